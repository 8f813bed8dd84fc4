package service

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// A workload runs the service: a Deployment or StatefulSet, a Compose service, or a Helm chart's values.
type workload struct {
	place
	// variables are its containers' and those of their ConfigMaps, then the application files that it mounts.
	variables []place
}

var (
	applicationName = lazy.Regexp(`^(spring|quarkus|micronaut)\.application\.name$`)
	kindKey         = lazy.Regexp(`^kind$`)
	buildContext    = lazy.Regexp(`^build(\.context)?$`)
	scaleTarget     = lazy.Regexp(`^spec\.scaletargetref\.name$`)
	// stockImage runs something that a service needs, and never the service.
	stockImage = lazy.Regexp(`(^|/)(cp-[\w-]+|kafka(-ui|-native)?|kafdrop|akhq|zookeeper|redpanda|console|postgres|mysql|mariadb|mongo|redis|elasticsearch|prometheus|grafana|nginx|zipkin)(:|@|$)`)
)

func isWorkload(section *configfile.Section) bool {
	return section.Style == configfile.Workload && slices.Contains([]string{"", "Deployment", "StatefulSet", "Rollout", "DeploymentConfig", "Pod"}, valueIn(section, kindKey)) &&
		(len(section.Images) == 0 || slices.ContainsFunc(section.Images, func(image string) bool { return !stockImage().MatchString(image) }))
}

func (s *Service) module() string { return s.repo.moduleOf(s.source.File) }

// workloadsOf lists what runs a file's module: those that bear its name or build it, else the only one that lies in it.
func (r *Repository) workloadsOf(source *Source, group string) []place {
	module := r.moduleOf(source.File)
	names := []string{filepath.Base(module), group}
	for _, file := range r.applicationFiles(source, isMain) {
		for _, section := range file.parsed.Sections {
			names = append(names, valueIn(section, applicationName))
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	var named, inside []place
	for _, file := range r.sources(r.deployments, func(file workspace.File) bool {
		return r.moduleOf(file) == module || workspace.Within(module, file.Abs()) || holding(names...)(file)
	}) {
		for _, p := range placesIn(file, isWorkload) {
			if p.bears(names, module) {
				named = append(named, p)
			} else if r.moduleOf(file.File) == module || len(r.manifests[r.moduleOf(file.File)]) == 0 && workspace.Within(module, file.Abs()) {
				inside = append(inside, p)
			}
		}
	}
	if len(named) == 0 && !slices.ContainsFunc(inside, func(p place) bool { return p.entries().Name != inside[0].entries().Name }) {
		return inside
	}
	return named
}

// mounting lists the workloads that take variables or files from a file's ConfigMaps.
func (r *Repository) mounting(configMaps *Source) (found []place) {
	for _, file := range r.sources(r.deployments, func(file workspace.File) bool { return path.Dir(file.Path) == path.Dir(configMaps.Path) }) {
		found = append(found, slices.DeleteFunc(placesIn(file, isWorkload), func(p place) bool {
			return !slices.ContainsFunc(r.workloadAt(p).variables, func(v place) bool { return v.source == configMaps })
		})...)
	}
	return found
}

func (p place) bears(names []string, module string) bool {
	section, folder := p.entries(), filepath.Dir(p.source.Abs())
	own := []string{section.Name}
	if section.Last("replicaCount") != nil {
		own = []string{filepath.Base(folder)} // a chart
	}
	for _, image := range section.Images {
		name, _, _ := strings.Cut(path.Base(image), ":")
		own = append(own, name)
	}
	context := valueIn(section, buildContext)
	return context != "" && filepath.Join(folder, context) == module || slices.ContainsFunc(own, func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return configfile.Fold(name) == configfile.Fold(other) })
	})
}

// findWorkload prefers the file that was given, then Kubernetes to Compose, then production. It is nil where that leaves several.
func (s *Service) findWorkload() *workload {
	if s.source.parsed.Language == "" && len(placesIn(s.source, isWorkload)) > 0 {
		return nil // which one is known once the consumer is
	}
	left := s.repo.workloadsOf(s.source, s.hints.Group)
	if len(placesIn(s.source, func(section *configfile.Section) bool { return section.ConfigMap })) > 0 {
		left = s.repo.mounting(s.source)
	}
	for _, keep := range []func(place) bool{
		func(p place) bool { return p.source == s.given },
		func(p place) bool { return !strings.Contains(p.source.parsed.Text, "services:") },
		func(p place) bool {
			return strings.Contains(p.source.Path, "prod/") || strings.Contains(path.Base(p.source.Path), "prod.") || strings.Contains(p.source.Path, "production")
		},
	} {
		left, _ = narrowed(left, keep)
	}
	if len(left) > 1 {
		const few = 3
		var paths []string
		for _, p := range left {
			paths = append(paths, quote.Name(p.source.Path))
		}
		s.warn("Several manifests deploy this service: %s. Their variables and replicas are not read, and may override the diff.", words.Series(slices.Compact(paths), few))
	}
	if len(left) != 1 {
		return nil
	}
	return s.repo.workloadAt(left[0])
}

func (r *Repository) workloadAt(p place) *workload {
	w := &workload{place: p, variables: placesIn(p.source, func(section *configfile.Section) bool { return slices.Contains(p.entries().Containers, section) })}
	var mounted []place
	for _, source := range r.sources(r.deployments, func(file workspace.File) bool {
		return path.Dir(file.Path) == path.Dir(p.source.Path) && holding("ConfigMap")(file)
	}) {
		used := false
		for i, section := range source.parsed.Sections {
			switch {
			case section.ConfigMap:
				used = slices.Contains(p.entries().Mounts, section.Name)
				if slices.ContainsFunc(p.entries().Containers, func(c *configfile.Section) bool { return slices.Contains(c.Extends, section.Name) }) {
					w.variables = append(w.variables, place{source, i})
				}
			case used && profileFile().MatchString(section.Name):
				mounted = append(mounted, place{source, i})
			}
		}
	}
	w.variables = append(w.variables, mounted...)
	return w
}

// ownWorkload is the one whose container holds the consumer's variables, or nil.
func (s *Service) ownWorkload() *workload {
	for _, p := range placesIn(s.source, isWorkload) {
		if w := s.repo.workloadAt(p); slices.Contains(w.variables, s.consumer.place) || p.entries().Last("replicaCount") != nil {
			return w
		}
	}
	return nil
}

// sizeOf finds where the replicas, or the autoscaler's maximum, are set. The entry is nil where the key can be added.
func (s *Service) sizeOf(key string) (at place, name string, e *configfile.Entry) {
	w := s.workload
	if w == nil || s.Client.ThreadsAreTotal {
		return place{}, "", nil
	}
	places, names := []place{w.place}, []string{"spec.replicas", "deploy.replicas", "scale", "replicaCount"}
	if key == clients.MaxReplicas {
		places, names = s.autoscalers(), []string{"spec.maxReplicas", "spec.maxReplicaCount", "autoscaling.maxReplicas"}
	}
	for _, p := range places {
		for _, name := range names {
			if e := p.entries().Last(name); e != nil {
				return p, name, e
			}
		}
	}
	if kind := valueIn(w.entries(), kindKey); key == clients.Replicas && kind != "" && kind != "Pod" {
		return w.place, names[0], nil
	}
	return place{}, "", nil
}

func (s *Service) autoscalers() (found []place) {
	w := s.workload
	if enabled := w.entries().Last("autoscaling.enabled"); enabled != nil && enabled.Value == "true" {
		return []place{w.place}
	}
	for _, source := range s.repo.sources(s.repo.deployments, holding("scaleTargetRef")) {
		found = append(found, placesIn(source, func(section *configfile.Section) bool {
			return section.Style == configfile.Workload && section.Name != "" && valueIn(section, scaleTarget) == w.entries().Name
		})...)
	}
	found, _ = narrowed(found, func(p place) bool { return path.Dir(p.source.Path) == path.Dir(w.source.Path) })
	return found
}
