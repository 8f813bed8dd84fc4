package deploy

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// These bound a chart that includes itself or counts without end. Real ones stay far below.
const (
	mostSubchartDepth = 8
	mostIncludeDepth  = 100
	mostSteps         = 2_000_000
	mostOutput        = 8 << 20
)

var errTooLarge = errors.New("it renders without end")

// An installation renders a chart as helm template does.
type installation struct {
	*renderer
	release   mapping
	templates *template.Template
	pages     []page
	// unseen are the workloads of charts and templates that cannot be rendered.
	unseen []object
	depth  int
	steps  int
}

// A page is a template that gives objects, with what its dot stands for.
type page struct {
	name, file, text string
	scope            mapping
}

// install takes the values with the strongest last.
func (r *renderer) install(c *chart, name string, given ...mapping) (objects []object) {
	in := &installation{renderer: r, release: mapping{"Name": name, "Namespace": "default", "Service": "Helm", "IsInstall": true,
		"Revision": 1}}
	in.templates = template.New("").Option("missingkey=zero").Funcs(functions()).Funcs(in.functions())
	values := mapping{}
	for _, layer := range given {
		values = overlaid(values, layer)
	}
	in.add(c, c.name(), c.name(), values, 0)
	// Helm parses the deepest first, so that a chart's own definition of a name wins.
	slices.SortStableFunc(in.pages, func(a, b page) int { return strings.Count(b.name, "/") - strings.Count(a.name, "/") })
	for _, p := range in.pages {
		_, _ = in.templates.New(p.name).Parse(p.text) // one that does not parse fails when it is used
	}
	var all strings.Builder
	for _, p := range in.pages {
		if strings.HasPrefix(path.Base(p.name), "_") {
			continue
		}
		p.scope["Template"] = mapping{"Name": p.name, "BasePath": p.name[:strings.LastIndex(p.name, "/templates/")] + "/templates"}
		text, err := in.include(p.name, p.scope)
		if err != nil || slices.ContainsFunc(documentBreak().Split(text, -1), func(part string) bool {
			return bearsOnPods().MatchString(part) && r.decode(part) == nil
		}) {
			in.fail(p)
			continue
		}
		all.WriteString(text + "\n---\n")
	}
	return append(r.objectsOf(all.String()), in.unseen...)
}

// fail notes a template that cannot be rendered. The error is left out, since it may quote a value.
func (in *installation) fail(p page) {
	why := "the template " + quote.Name(in.shown(p.file)) + " cannot be rendered here"
	if in.missing != "" {
		why = in.missing
	}
	switch name := textAt(p.scope, "Chart", "Name"); {
	case strings.Contains(p.text, "scaleTargetRef"):
		in.unread = why
	case strings.Contains(p.text, "containers:") || !strings.Contains(p.text, "kind:") && mayDeploy().MatchString(p.name+p.text):
		if !slices.ContainsFunc(in.unseen, func(o object) bool { return o.name() == name }) {
			in.unseen = append(in.unseen, unseenWorkload(name, why))
		}
	}
}

// mayDeploy matches a template that leaves its workload to a library chart.
var mayDeploy = lazy.Regexp(`(?i)deployment|statefulset|workload|\ball\b|loader`)

func (in *installation) file(c *chart, name string) string {
	if c.packed != nil {
		return c.packed[name]
	}
	text, _ := in.text(filepath.Join(c.dir, name))
	return text
}

// add gathers the templates of a chart and its subcharts, and gives its values.
func (in *installation) add(c *chart, name, at string, given mapping, depth int) mapping {
	values := mappingAt(merged(overlaid(nil, in.first(in.file(c, "values.yaml"))), given, false))
	subcharts := in.subcharts(c)
	dependencies := slices.Concat(listAt(c.metadata, "dependencies"), listAt(in.first(in.file(c, "requirements.yaml")), "dependencies"))
	for _, sub := range slices.Sorted(maps.Keys(subcharts)) {
		if !slices.ContainsFunc(dependencies, func(d any) bool { return textAt(d, "name") == sub }) {
			dependencies = append(dependencies, mapping{"name": sub})
		}
	}
	for _, d := range dependencies {
		sub, alias := subcharts[textAt(d, "name")], cmp.Or(textAt(d, "alias"), textAt(d, "name"))
		condition, _, _ := strings.Cut(textAt(d, "condition"), ",")
		switch {
		case valueAt(values, strings.Split(condition, ".")...) == false || depth == mostSubchartDepth:
		case sub != nil:
			own := overlaid(mappingAt(values, alias), mapping{"global": overlaid(nil, mappingAt(values, "global"))})
			values[alias] = in.add(sub, alias, at+"/charts/"+alias, own, depth+1)
		case !stockImage().MatchString(textAt(d, "name")):
			in.missing = in.cannotRead("the chart "+quote.Name(textAt(d, "name")), filepath.Join(c.dir, "Chart.yaml"))
			if values[alias] != nil {
				in.unseen = append(in.unseen, unseenWorkload(alias, in.missing))
			}
		}
	}
	scope := mapping{
		"Values": values, "Release": in.release, "Files": files{in, c},
		"Chart": mapping{"Name": name, "Version": textAt(c.metadata, "version"), "AppVersion": textAt(c.metadata, "appVersion")},
		"Capabilities": mapping{
			"KubeVersion": mapping{"Version": "v1.34.0", "GitVersion": "v1.34.0", "Major": "1", "Minor": "34"}, "APIVersions": versions{},
		},
	}
	for _, file := range c.files {
		if strings.HasPrefix(file, "templates/") && !strings.HasPrefix(file, "templates/tests/") && !strings.HasSuffix(file, "NOTES.txt") {
			in.pages = append(in.pages, page{at + "/" + file, filepath.Join(c.dir, file), in.file(c, file), scope})
		}
	}
	return values
}

// overlaid is a copy of both, since templates may change their values. It keeps a null, which later removes a chart's default.
func overlaid(base, over mapping) mapping {
	result := mapping{}
	for _, layer := range []mapping{base, over} {
		for key, value := range layer {
			if inner, isMapping := value.(mapping); isMapping {
				value = overlaid(mappingAt(result[key]), inner)
			} else if items, isList := value.([]any); isList {
				copies := make([]any, len(items))
				for i, item := range items {
					copies[i] = overlaid(nil, mapping{"": item})[""]
				}
				value = copies
			}
			result[key] = value
		}
	}
	return result
}

// An output fails once it is too large.
type output struct{ strings.Builder }

func (o *output) Write(data []byte) (int, error) {
	if o.Len() > mostOutput {
		return 0, errTooLarge
	}
	return o.Builder.Write(data)
}

func (in *installation) include(name string, scope any) (string, error) {
	in.depth++
	defer func() { in.depth-- }()
	if in.spend(100) != nil || in.depth > mostIncludeDepth {
		return "", errTooLarge
	}
	var text output
	err := in.templates.ExecuteTemplate(&text, name, scope)
	return strings.ReplaceAll(text.String(), "<no value>", ""), err
}

func (in *installation) spend(steps int) error {
	if in.steps += min(max(steps, -steps), mostSteps); in.steps >= mostSteps {
		return errTooLarge
	}
	return nil
}

// functions are those that need the installation.
func (in *installation) functions() template.FuncMap {
	untilStep := func(start, stop, step int) (counts []int, err error) {
		for i := start; err == nil && (stop-i)*step > 0; i += step {
			counts, err = append(counts, i), in.spend(1)
		}
		return counts, err
	}
	return template.FuncMap{
		"include": in.include, "untilStep": untilStep,
		"until": func(count int) ([]int, error) { return untilStep(0, count, 1) },
		"repeat": func(count int, text string) (string, error) {
			if err := cmp.Or(in.spend(count), in.spend(count*len(text))); err != nil {
				return "", err
			}
			return strings.Repeat(text, count), nil
		},
		"tpl": func(text string, scope any) (string, error) {
			if !strings.Contains(text, "{{") {
				return text, nil
			}
			if _, err := in.templates.New(text).Parse(text); err != nil {
				return "", err
			}
			return in.include(text, scope)
		},
	}
}

// functions are Helm's. None reads the environment or the network, and each gives the same result every time.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	for name := range sprig.TxtFuncMap() {
		switch {
		case strings.HasPrefix(name, "gen") && name != "genPrivateKey":
			all[name] = func(...any) mapping { return mapping{"Cert": "x", "Key": "x"} }
		case all[name] == nil, slices.Contains([]string{"genPrivateKey", "bcrypt", "htpasswd", "derivePassword", "encryptAES", "shuffle",
			"randInt", "seq"}, name):
			all[name] = func(...any) string { return "x" }
		}
	}
	decoded := func(text string) (value any) {
		_ = yaml.Unmarshal([]byte(text), &value) // as in Helm, an error does not end the rendering
		return value
	}
	toJSON := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	maps.Copy(all, template.FuncMap{
		"toYaml": toYAML, "toYamlPretty": toYAML, "mustToYaml": toYAML, "toJson": toJSON, "toToml": toJSON,
		"fromYaml":      func(text string) mapping { return overlaid(nil, mappingAt(decoded(text))) },
		"fromJson":      func(text string) mapping { return overlaid(nil, mappingAt(decoded(text))) },
		"fromYamlArray": func(text string) []any { return listAt(decoded(text)) },
		"fromJsonArray": func(text string) []any { return listAt(decoded(text)) },
		"lookup":        func(...any) mapping { return mapping{} },
		// What a chart demands is often a password or a tag, which the pipeline passes.
		"required": required,
		"fail":     func(...any) string { return "" },
	})
	return all
})

func required(_ string, value any) any {
	if value == nil || value == "" {
		return "x"
	}
	return value
}

func toYAML(value any) string {
	text, _ := yaml.Marshal(value) // as in Helm, what cannot be written is blank
	return strings.TrimSuffix(string(text), "\n")
}

func quoted(file workspace.File) string { return quote.Name(file.Path) }

// versions are the APIs of a cluster that has all that a chart asks for.
type versions struct{}

// Has is called by templates.
func (versions) Has(string) bool { return true }

// files is a chart's .Files.
type files struct {
	in    *installation
	chart *chart
}

// Get is called by templates.
func (f files) Get(name string) string {
	if !filepath.IsLocal(name) {
		return ""
	}
	return f.in.file(f.chart, name)
}

// Lines is called by templates.
func (f files) Lines(name string) []string {
	return strings.Split(strings.TrimSuffix(f.Get(name), "\n"), "\n")
}

// Glob is called by templates.
func (f files) Glob(pattern string) globbed {
	found := globbed{}
	for _, name := range f.chart.files {
		folder, _, isDeep := strings.Cut(pattern, "**")
		if matches, _ := path.Match(pattern, name); matches || isDeep && strings.HasPrefix(name, folder) {
			found[name] = f.Get(name)
		}
	}
	return found
}

type globbed map[string]string

// AsConfig is called by templates.
func (g globbed) AsConfig() string {
	byName := map[string]string{}
	for name, text := range g {
		byName[path.Base(name)] = text
	}
	return toYAML(byName)
}

// AsSecrets is called by templates. A Secret's values are never used.
func (g globbed) AsSecrets() string { return g.AsConfig() }
