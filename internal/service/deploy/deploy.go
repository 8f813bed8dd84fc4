// Package deploy works out what a repository's deployment files run in each environment, and which text in them decides each value.
//
// Each tool that deploys has a file here, which only turns its files into Kubernetes objects. Where a value comes from is found by
// changing the files and rendering them again, so no such file keeps track of it. Nothing is fetched, and no program is started.
package deploy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// finders list the releases of each tool. Each leaves the files that it reads to none after it.
var finders = []func(*Index) []*release{gitOpsReleases, kustomizeReleases, helmReleases, templateReleases, composeReleases, plainReleases}

// Edits hold the new content of files, by their absolute path.
type Edits map[string][]byte

// A release is the objects that are deployed together.
type release struct {
	// home is the file that tells it from the others: its values file, its overlay or its only manifest.
	home        workspace.File
	environment string
	// manifest is the file of an Application or a HelmRelease that an overlay builds.
	manifest *workspace.File
	// loose is true for a manifest that is applied as it is, and compose for a Compose file.
	loose, compose bool
	render         func(*renderer) []object
	// rendering is that of the files as they are.
	*rendering
}

type rendering struct {
	objects []object
	// inputs are the files that were read, the strongest first as a rule.
	inputs []workspace.File
	// missing names a base or a chart that could not be read, and unread anything that may change the objects and could not be read.
	missing, unread string
}

// An Index is the deployment files of a workspace.
type Index struct {
	roots       workspace.Roots
	files       []workspace.File
	read        map[string]*workspace.File
	below       map[string][]workspace.File
	decoded     map[string][]any
	charts      map[string]*chart
	taken       map[string]bool
	releases    []*release
	latePatches []latePatch
	// named has the ConfigMaps and Secrets of all releases by their kind and name. An autoscaler goes by the name of what it scales.
	named     map[string][]node
	workloads []*Workload
}

var deploymentFile = lazy.Regexp(`\.(ya?ml|tpl|tgz|params?)$|(^|/)(Kustomization$|templates/)`)

// Wants reports whether a file's path allows for it to be part of a deployment. Helm renders a template of any name.
func Wants(file string) bool { return deploymentFile().MatchString(file) }

// NewIndex reads each of the files when it needs it, unless it comes with its data.
func NewIndex(roots workspace.Roots, files []workspace.File) *Index {
	x := &Index{
		roots: roots, files: files, read: map[string]*workspace.File{}, below: map[string][]workspace.File{},
		decoded: map[string][]any{}, charts: map[string]*chart{}, taken: map[string]bool{},
	}
	for i, file := range files {
		if file.Data != nil {
			x.read[file.Abs()] = &files[i]
		}
		for dir := path.Dir(file.Path); ; dir = path.Dir(dir) {
			x.below[filepath.Join(file.Root, dir)] = append(x.below[filepath.Join(file.Root, dir)], file)
			if dir == "." {
				break
			}
		}
	}
	x.findLatePatches()
	for _, find := range finders {
		found := find(x)
		for _, r := range found {
			r.rendering = x.run(r, nil)
			for _, input := range r.inputs {
				x.taken[input.Abs()] = true
			}
		}
		x.releases = append(x.releases, found...)
	}
	x.link()
	for _, r := range x.releases {
		x.workloads = append(x.workloads, x.workloadsOf(r)...)
	}
	return x
}

// After is the index as it would be after some edits, with only this workload in it.
func (w *Workload) After(edits Edits) *Index {
	after := *w.index
	after.releases, after.workloads = nil, nil
	var own *release
	for _, r := range w.index.releases {
		again := r
		if slices.ContainsFunc(r.inputs, func(input workspace.File) bool { return edits[input.Abs()] != nil }) {
			again = new(*r)
			again.rendering = w.index.run(r, edits)
		}
		if after.releases = append(after.releases, again); r == w.release {
			own = again
		}
	}
	after.link()
	after.workloads = slices.DeleteFunc(after.workloadsOf(own), func(other *Workload) bool { return other.Name != w.Name })
	return &after
}

// Workloads lists those of all environments.
func (x *Index) Workloads() []*Workload { return x.workloads }

func (x *Index) link() {
	x.named = map[string][]node{}
	for _, r := range x.releases {
		for _, o := range r.objects {
			key := o.kind() + "/" + o.name()
			if target := textAt(o.body, "spec", "scaleTargetRef", "name"); target != "" {
				key = autoscalerOf + target
			} else if o.kind() != "ConfigMap" && o.kind() != "Secret" {
				continue
			}
			x.named[key] = append(x.named[key], o.node(r))
		}
	}
}

// open is nil for a file that is not in the workspace, or cannot be read.
func (x *Index) open(abs string) *workspace.File {
	file, tried := x.read[abs]
	if !tried {
		if read, err := x.roots.Read(abs); err == nil {
			file = &read
		}
		x.read[abs] = file
	}
	return file
}

// manifests are the YAML files that came with their data, have all of the words, and are no part of an earlier release or of a chart.
func (x *Index) manifests(words ...string) (found []workspace.File) {
	for _, file := range x.files {
		has := isYAML(file.Path) && !x.taken[file.Abs()]
		for _, word := range words {
			has = has && strings.Contains(string(file.Data), word)
		}
		if has {
			found = append(found, file)
		}
	}
	return found
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// A renderer reads the files of one release, as they would be after some edits.
type renderer struct {
	*Index
	rendering
	edits Edits
}

func (x *Index) run(r *release, edits Edits) *rendering {
	run := &renderer{Index: x, edits: edits}
	run.objects = r.render(run)
	return &run.rendering
}

// text is false for a file that cannot be read.
func (r *renderer) text(abs string) (string, bool) {
	found := r.open(abs)
	if found == nil {
		return "", false
	}
	file := *found
	if edited := r.edits[file.Abs()]; edited != nil {
		file.Data = edited
	}
	r.inputs = append(r.inputs, file)
	return strings.TrimPrefix(string(file.Data), "\ufeff"), true
}

// documents is false for a file that cannot be read or is not YAML.
func (r *renderer) documents(abs string) ([]any, bool) {
	text, found := r.text(abs)
	documents := r.decode(text)
	return documents, found && documents != nil
}

// shown is a path as answers give it.
func (x *Index) shown(abs string) string {
	for _, file := range x.files[:min(1, len(x.files))] {
		if name, err := filepath.Rel(file.Root, abs); err == nil {
			return filepath.ToSlash(name)
		}
	}
	return abs
}
