package configfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafkalag/internal/text/lazy"
)

// workloadKey matches what says how many instances of which program run, in Kubernetes, KEDA, Compose and Helm's values.
var workloadKey = lazy.Regexp(`^(kind|metadata\.name|spec\.(replicas|maxReplicas|maxReplicaCount|scaleTargetRef\.name)|image|build|build\.context|scale|deploy\.replicas|replicaCount|autoscaling\.(enabled|maxReplicas))$`)

// readWorkloads gives a Kubernetes object, or each Compose service, a section of its own. Its containers are among the sections from the first on.
func (d document) readWorkloads(top *yaml.Node, first int) {
	containers := d.Sections[first:]
	add := func(n *yaml.Node, name string, has func(*Section) bool) {
		workload := d.tree(n, name, Workload)
		workload.Entries = slices.DeleteFunc(workload.Entries, func(e *Entry) bool { return !workloadKey().MatchString(e.Key) })
		workload.Images, workload.Mounts = collect(n, func(n *yaml.Node) string { return childText(n, "image") }), collect(n, func(n *yaml.Node) string { return childText(child(n, "configMap"), "name") })
		for _, container := range containers {
			if container.Style == Environment && has(container) {
				workload.Containers = append(workload.Containers, container)
			}
		}
		d.Sections = append(d.Sections, workload)
	}
	if kind := childText(top, "kind"); kind != "" {
		if kind != "ConfigMap" && !strings.HasPrefix(kind, "Kafka") {
			add(top, childText(child(top, "metadata"), "name"), func(*Section) bool { return true })
		}
		return
	}
	if child(top, "replicaCount") != nil {
		add(top, "", func(*Section) bool { return true })
	}
	services := child(top, "services")
	for i := 0; services != nil && services.Kind == yaml.MappingNode && i < len(services.Content); i += 2 {
		if name, service := services.Content[i].Value, services.Content[i+1]; child(service, "image") != nil || child(service, "build") != nil {
			add(service, name, func(container *Section) bool { return container.Name == name })
		}
	}
}

// collect gives what pick finds anywhere below n.
func collect(n *yaml.Node, pick func(*yaml.Node) string) (found []string) {
	if text := pick(n); text != "" {
		return []string{text}
	}
	for _, item := range n.Content {
		found = append(found, collect(item, pick)...)
	}
	return found
}
