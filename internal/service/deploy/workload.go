package deploy

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A Workload runs one program in one environment.
type Workload struct {
	Name, Environment string
	// File is its values file, its overlay or its manifest.
	File workspace.File
	// Names are its own and those of its container and image. Hints are those of its chart and folders, if it is alone in them.
	Names, Hints []string
	// Command is what it runs in its Image, and Builds the folder from which Compose builds that.
	Command, Image, Builds string
	Compose                bool
	// Unread says what may change any of its values and could not be read.
	Unread string
	// Settings gives what its container starts with, and Size how many instances run.
	Settings func() *Settings
	Size     func() Size

	index   *Index
	release *release
}

// Inputs are the files of its release, the strongest first.
func (w *Workload) Inputs() []workspace.File { return w.release.inputs }

// Feels reports whether further edits change anything in the workload's release.
func (w *Workload) Feels(before, after Edits) bool {
	return changedBesides("", leaves(w.index.run(w.release, before).objects), leaves(w.index.run(w.release, after).objects)) != ""
}

// A Size has replicas, or else an autoscaler's bounds, since an autoscaler overrides the replicas. Those that do not apply are nil.
type Size struct {
	Replicas, Min, Max *Value
	// StopsAtPartitions is true for KEDA's Kafka scaler, unless it allows idle consumers.
	StopsAtPartitions bool
}

const (
	autoscalerOf = "autoscaler of "
	// kedaMaximum is the maxReplicaCount of a ScaledObject that sets none.
	kedaMaximum = "100"
)

var (
	workloadKinds = []string{"Deployment", "StatefulSet", "Rollout", "DeploymentConfig", "Pod", composeKind}
	// stockImage runs something that a service needs, and never the service.
	stockImage = lazy.Regexp(`(^|/)(cp-[\w-]+|kafka(-ui|-native|-exporter)?|kafdrop|akhq|zookeeper|redpanda|console|postgres(ql)?|` +
		`postgis|mysql|mariadb|mongo(db)?|redis|valkey|minio|keycloak|elasticsearch|kibana|prometheus|grafana|nginx|` +
		`envoy|zipkin|all-in-one|busybox|wiremock|mockserver|localstack|mailhog|apicurio[\w-]*|otel-lgtm|rabbitmq|(activemq|artemis)[\w-]*|` +
		`cloud-?sql-proxy|gce-proxy|oauth2?-proxy|fluent-?bit|opentelemetry-collector[\w-]*)(:|@|$)`)
)

func (x *Index) workloadsOf(r *release) (found []*Workload) {
	for _, o := range r.objects {
		n := o.node(r)
		switch spec := n.at("spec"); {
		case o.kind() == "Pod":
			found = x.addWorkload(found, n, spec, spec.at("containers").items(), func() Size { return Size{} })
		case slices.Contains(workloadKinds, o.kind()):
			pod := spec.at("template", "spec")
			found = x.addWorkload(found, n, pod, pod.at("containers").items(), func() Size { return x.sizeOf(o, n) })
		case o.kind() == "ClowdApp":
			for _, d := range spec.at("deployments").items() {
				before, size := len(found), func() Size { return x.clowderSize(d) }
				if found = x.addWorkload(found, n, d.at("podSpec"), []node{d.at("podSpec")}, size); len(found) > before {
					w := found[before]
					w.Name += "-" + d.at("name").text()
					w.Names = append(w.Names, w.Name)
				}
			}
		}
	}
	if why := cmp.Or(r.unread, r.missing); len(found) == 0 && why != "" { // it runs something, and nothing shows what
		n := unseenWorkload(path.Base(path.Dir(r.home.Path)), why).node(r)
		found = x.addWorkload(found, n, n.at("spec"), nil, func() Size { return Size{} })
	}
	own := slices.DeleteFunc(slices.Clone(found), func(w *Workload) bool { return w.Unread != "" && len(found) > 1 })
	if len(own) == 1 && !r.compose {
		file := cmp.Or(r.manifest, &r.home).Path
		own[0].Hints = append(strings.Split(path.Dir(file), "/"), stem(file))
	}
	return found
}

// unseen is the key under which an object says why it could not be read.
const unseen = "unseen"

// unseenWorkload stands for one that a base or a chart makes, of which only the name is known.
func unseenWorkload(name, why string) object {
	return object{body: mapping{"kind": "Deployment", "metadata": mapping{"name": name}, unseen: why}}
}

// addWorkload takes the container that is named as the object is, else the first that is no stock image.
func (x *Index) addWorkload(found []*Workload, n, pod node, containers []node, size func() Size) []*Workload {
	name := n.at("metadata", "name").text()
	own := slices.DeleteFunc(slices.Clone(containers), func(c node) bool { return stockImage().MatchString(c.at("image").text()) })
	if len(own) == 0 && len(containers) > 0 {
		return found
	}
	container := n.at("no container")
	if len(own) > 0 {
		container = own[max(0, slices.IndexFunc(own, func(c node) bool { return c.at("name").text() == name }))]
	}
	_, fullName, _ := strings.Cut(n.id, " ")
	r := n.from
	w := &Workload{Name: fullName, Environment: r.environment, File: r.home, Compose: r.compose, index: x, release: r}
	w.Unread = cmp.Or(r.unread, x.latePatchOf(r))
	image, _, _ := strings.Cut(path.Base(container.at("image").text()), ":")
	w.Image, w.Names = container.at("image").text(), []string{name, fullName, container.at("name").text(), image}
	for _, word := range slices.Concat(container.at("command").items(), container.at("args").items()) {
		w.Command += " " + word.text()
	}
	if context := n.at("build").text(); context != "" {
		w.Builds = filepath.Join(filepath.Dir(n.from.home.Abs()), context)
	}
	if why := n.at(unseen).text(); why != "" {
		w.Unread = cmp.Or(w.Unread, why)
	}
	w.Settings, w.Size = sync.OnceValue(func() *Settings { return x.settingsOf(pod, container) }), sync.OnceValue(size)
	return append(found, w)
}

func (x *Index) sizeOf(o object, n node) Size {
	scaler, found := x.find(autoscalerOf+o.name(), n, func(other *release) bool { return n.from.loose && other.loose })
	spec := scaler.at("spec")
	switch {
	case n.from.compose && n.at("spec", "replicas").value == nil:
		return Size{}
	case !found:
		return Size{Replicas: x.number(n.at("spec"), "replicas", "1")}
	case scaler.at("kind").text() != "ScaledObject":
		return Size{Min: x.number(spec, "minReplicas", "1"), Max: x.number(spec, "maxReplicas", "")}
	}
	return x.kedaSize(spec, x.number(spec, "minReplicaCount", "0"))
}

func (x *Index) kedaSize(spec node, least *Value) Size {
	triggers := spec.at("triggers").items()
	return Size{Min: least, Max: x.number(spec, "maxReplicaCount", kedaMaximum), StopsAtPartitions: len(triggers) > 0 &&
		!slices.ContainsFunc(triggers, func(t node) bool {
			return !strings.Contains(t.at("type").text(), "kafka") || t.at("metadata", "allowIdleConsumers").text() == "true"
		})}
}

// clowderSize is that of one deployment of Red Hat's Clowder, which takes replicas before the older minReplicas.
func (x *Index) clowderSize(d node) Size {
	replicas := x.number(d, "replicas", "1")
	if d.at("replicas").value == nil && d.at("minReplicas").value != nil {
		replicas = x.number(d, "minReplicas", "1")
	}
	if simple := d.at("autoScalerSimple", "replicas"); simple.value != nil {
		return Size{Min: x.number(simple, "min", "1"), Max: x.number(simple, "max", "")}
	} else if keda := d.at("autoScaler"); keda.at("triggers").value != nil {
		if keda.at("minReplicaCount").value != nil {
			replicas = x.number(keda, "minReplicaCount", "")
		}
		return x.kedaSize(keda, replicas)
	}
	return Size{Replicas: replicas}
}

func (x *Index) number(parent node, key, otherwise string) *Value {
	v := x.value("spec."+key, parent.at(key))
	v.Text = cmp.Or(v.Text, otherwise)
	return v
}

// find takes an object from the release of another. Else it takes the nearest one of that environment, or of none, that may be shared.
func (x *Index) find(key string, user node, shared func(*release) bool) (node, bool) {
	distance := func(n node) int {
		far := len(user.from.home.Path) - commonPrefix(user.from.home.Path, n.from.home.Path)
		switch {
		case n.from == user.from && n.affixes == user.affixes:
			return -2
		case n.from == user.from:
			return -1
		case n.from.environment != user.from.environment:
			return far + len(user.from.home.Path)
		}
		return far
	}
	found := slices.DeleteFunc(slices.Clone(x.named[key]), func(n node) bool {
		fits := n.from.environment == user.from.environment || n.from.environment == Default ||
			user.from.environment == Default && len(x.named[key]) == 1
		return n.from != user.from && (!fits || !shared(n.from))
	})
	if len(found) == 0 {
		return node{}, false
	}
	return slices.MinFunc(found, func(a, b node) int { return distance(a) - distance(b) }), true
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// cannotRead ends a sentence that begins with "There is no diff:".
func (x *Index) cannotRead(what, namedIn string) string {
	return what + ", which " + quote.Name(x.shown(namedIn)) + " names, cannot be read here"
}
