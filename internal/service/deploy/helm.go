package deploy

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// A chart is one of Helm's, in a folder or an archive.
type chart struct {
	// dir is absolute. For a packed chart it leads into its archive, which gives packed its files.
	dir      string
	packed   map[string]string
	metadata mapping
	// files are relative to dir.
	files []string
}

func (c *chart) name() string { return textAt(c.metadata, "name") }

// chartAt is nil for a folder with no chart.
func (x *Index) chartAt(dir string) *chart {
	c, known := x.charts[dir]
	if file := x.open(filepath.Join(dir, "Chart.yaml")); !known && file != nil {
		c = &chart{dir: dir, metadata: x.first(string(file.Data))}
		ignored := x.helmIgnores(dir)
		for _, below := range x.below[dir] {
			name, _ := filepath.Rel(dir, below.Abs())
			if parts := strings.Split(filepath.ToSlash(name), "/"); parts[0] != "templates" || !ignored.Match(parts, false) {
				c.files = append(c.files, filepath.ToSlash(name))
			}
		}
		x.charts[dir] = c
	}
	return c
}

// helmIgnores matches what Helm leaves out of a chart: hidden templates, and what its .helmignore names.
func (x *Index) helmIgnores(dir string) gitignore.Matcher {
	patterns := []gitignore.Pattern{gitignore.ParsePattern("templates/.?*", nil)}
	if file := x.open(filepath.Join(dir, ".helmignore")); file != nil {
		for line := range strings.Lines(string(file.Data)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, nil))
			}
		}
	}
	return gitignore.NewMatcher(patterns)
}

// mostUnpacked bounds what an archive may hold.
const mostUnpacked = 16 << 20

// unpack gives a chart from an archive. It is nil for one that is damaged.
func (x *Index) unpack(abs, archive string) *chart {
	if c, known := x.charts[abs]; known {
		return c
	}
	x.charts[abs] = nil
	unzipped, err := gzip.NewReader(strings.NewReader(archive))
	if err != nil {
		return nil
	}
	files, entries := map[string]string{}, tar.NewReader(io.LimitReader(unzipped, mostUnpacked))
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		data, _ := io.ReadAll(io.LimitReader(entries, workspace.MaxFileSize))
		_, name, _ := strings.Cut(header.Name, "/")
		files[name] = string(data)
	}
	x.charts[abs] = x.packedChart(abs, files, "")
	return x.charts[abs]
}

func (x *Index) packedChart(dir string, files map[string]string, below string) *chart {
	c := &chart{dir: dir, packed: map[string]string{}, metadata: x.first(files[below+"Chart.yaml"])}
	for name, text := range files {
		if name, isBelow := strings.CutPrefix(name, below); isBelow {
			c.packed[name] = text
		}
	}
	c.files = slices.Sorted(maps.Keys(c.packed))
	return c
}

var subchartFile = lazy.Regexp(`^charts/([^/]+/Chart\.yaml|[^/]+\.tgz)$`)

// subcharts are those in the chart's own folder for them, and those that it names by a path, which win over a packed copy.
func (x *Index) subcharts(c *chart) map[string]*chart {
	found := map[string]*chart{}
	add := func(sub *chart) {
		if sub != nil {
			found[sub.name()] = sub
		}
	}
	for _, name := range c.files {
		switch abs := filepath.Join(c.dir, name); {
		case !subchartFile().MatchString(name):
		case path.Ext(name) != ".tgz" && c.packed != nil:
			add(x.packedChart(filepath.Dir(abs), c.packed, path.Dir(name)+"/"))
		case path.Ext(name) != ".tgz":
			add(x.chartAt(filepath.Dir(abs)))
		case c.packed == nil && x.open(abs) != nil:
			add(x.unpack(abs, string(x.open(abs).Data)))
		}
	}
	for _, dependency := range listAt(c.metadata, "dependencies") {
		if dir, isLocal := strings.CutPrefix(textAt(dependency, "repository"), "file://"); isLocal && c.packed == nil {
			add(x.chartAt(filepath.Join(c.dir, dir)))
		}
	}
	return found
}

// helmReleases has one for each values file of each chart that is no part of another.
// A chart's own values are an environment too, unless another file is production's.
func helmReleases(x *Index) (found []*release) {
	var charts []*chart
	isPart := map[*chart]bool{}
	for _, file := range x.files {
		if path.Base(file.Path) != "Chart.yaml" {
			continue
		}
		if c := x.chartAt(filepath.Dir(file.Abs())); c != nil {
			charts = append(charts, c)
			for _, sub := range x.subcharts(c) {
				isPart[sub] = true
			}
		}
	}
	for _, file := range x.files {
		if isTemplate(file) {
			x.taken[file.Abs()] = true
		}
	}
	charts = slices.DeleteFunc(charts, func(c *chart) bool { return isPart[c] || textAt(c.metadata, "type") == "library" })
	valuesOf := x.valuesFiles(charts)
	for _, c := range charts {
		own := cmp.Or(x.open(filepath.Join(c.dir, "values.yaml")), x.open(filepath.Join(c.dir, "Chart.yaml")))
		isUsed := x.taken[own.Abs()]
		for _, file := range valuesOf[c] {
			name, environment := c.name(), valuesEnvironment(file.Path)
			if !environmentWord().MatchString(environment) && !strings.Contains(stem(file.Path), "values") {
				name, isUsed = stem(file.Path), true // one chart serves several services
			}
			isUsed = isUsed || IsProduction(environment)
			found = append(found, &release{home: file, environment: environment, render: func(r *renderer) []object {
				text, _ := r.text(file.Abs())
				return r.install(c, name, r.first(text))
			}})
		}
		if !isUsed {
			found = append(found, &release{home: *own, environment: environmentOf(own.Path), render: func(r *renderer) []object {
				return r.install(c, c.name())
			}})
		}
	}
	for _, file := range valuesOf[nil] {
		found = append(found, &release{home: file, environment: valuesEnvironment(file.Path), render: func(r *renderer) []object {
			r.text(file.Abs())
			r.missing = "the chart that takes the values in " + quoted(file) + " is not in the workspace"
			return nil
		}})
	}
	return found
}

var valuesWord = lazy.Regexp(`[._-]?values[._-]?`)

func valuesEnvironment(file string) string {
	if name := valuesWord().ReplaceAllString(stem(file), ""); name != "" && (environmentOf(path.Dir(file)+"/") == Default) {
		return name
	}
	return environmentOf(file)
}

var (
	valuesPath  = lazy.Regexp(`(?i)values|(^|/)(envs?|environments?)/`)
	chartValues = lazy.Regexp(`(?m)^\s*(replicaCount|extraEnv\w*|env):`)
	topKind     = lazy.Regexp(`(?m)^(kind|apiVersion|openapi|swagger):`)
)

// valuesFiles gives each to the chart that it lies in, else to the nearest one that its path names or whose keys it has.
// Those of a chart that is not in the workspace go under nil.
func (x *Index) valuesFiles(charts []*chart) map[*chart][]workspace.File {
	found := map[*chart][]workspace.File{}
	for _, listed := range x.files {
		dir := filepath.Dir(listed.Abs())
		isBeside := x.charts[dir] != nil
		if !isYAML(listed.Path) || x.taken[listed.Abs()] || !valuesPath().MatchString(listed.Path) && !isBeside ||
			isBeside && path.Base(listed.Path) == "values.yaml" || strings.Contains(listed.Path, "/templates/") || x.open(listed.Abs()) == nil {
			continue
		}
		file := *x.open(listed.Abs())
		if topKind().Match(file.Data) || slices.Contains([]string{"Chart", "requirements"}, stem(file.Path)) ||
			len(x.first(string(file.Data))) == 0 {
			continue
		}
		var best *chart
		nearest := 0
		for _, c := range charts {
			nearness := commonPrefix(c.dir, file.Abs())
			switch {
			case workspace.Within(c.dir, file.Abs()):
				nearness += 2 * len(file.Abs())
			case slices.Contains(strings.Split(file.Path, "/"), c.name()) || strings.Contains(path.Base(file.Path), c.name()):
				nearness += len(file.Abs()) + len(c.name())
			case nearness <= nearest || !x.sharesKeys(c, file):
				continue
			}
			if nearness > nearest {
				best, nearest = c, nearness
			}
		}
		if best != nil || strings.Contains(path.Base(file.Path), "values") && chartValues().Match(file.Data) {
			found[best] = append(found[best], file)
		}
	}
	return found
}

// sharesKeys reports whether a chart has a default for most of a file's keys, and the file names no other chart's image.
func (x *Index) sharesKeys(c *chart, file workspace.File) bool {
	own := x.open(filepath.Join(c.dir, "values.yaml"))
	if own == nil {
		return false
	}
	given, defaults, shared := x.first(string(file.Data)), x.first(string(own.Data)), 0
	for key := range given {
		if _, has := defaults[key]; has {
			shared++
		}
	}
	return 2*shared > len(given) && !stockImage().MatchString(textAt(given, "image", "repository")) &&
		!stockImage().MatchString(stem(file.Path)) &&
		!bytes.Contains(file.Data, []byte("{{"))
}
