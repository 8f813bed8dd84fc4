package configfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafkalag/internal/text/lazy"
)

// workloadKey matches what says how many instances of which program run, in Kubernetes, KEDA and Compose.
var workloadKey = lazy.Regexp(`^(kind|metadata\.name|spec\.(replicas|maxReplicas|maxReplicaCount|scaleTargetRef\.name)|image|build|build\.context|scale|deploy\.replicas)$`)

// readWorkloads gives a Kubernetes object, or each Compose service, a section of its own. Its containers are among the sections from the first on.
func (d document) readWorkloads(top *yaml.Node, first int) {
	containers := d.Sections[first:]
	add := func(n *yaml.Node, name string, has func(*Section) bool) {
		workload := d.tree(n, name, Workload)
		workload.Entries = slices.DeleteFunc(workload.Entries, func(e *Entry) bool { return !workloadKey().MatchString(e.Key) })
		workload.Images = images(n)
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
	services := child(top, "services")
	for i := 0; services != nil && services.Kind == yaml.MappingNode && i < len(services.Content); i += 2 {
		if name, service := services.Content[i].Value, services.Content[i+1]; child(service, "image") != nil || child(service, "build") != nil {
			add(service, name, func(container *Section) bool { return container.Name == name })
		}
	}
}

func images(n *yaml.Node) (found []string) {
	if image := childText(n, "image"); image != "" {
		return []string{image}
	}
	for _, item := range n.Content {
		found = append(found, images(item)...)
	}
	return found
}
