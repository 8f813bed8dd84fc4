package deploy

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// Settings are what a container starts with.
type Settings struct {
	// Layers has the strongest first: arguments, variables, then mounted files.
	Layers []*Layer
	// Unread says which source of variables could not be read. Secrets names those that should hold only credentials.
	Unread  string
	Secrets []string
	// ConfigMaps names those from which it takes variables or files.
	ConfigMaps []string
}

// A Layer is settings as the program sees them, each with its origin.
type Layer struct {
	*configfile.File
	// Mounted is the name of a file, and blank for arguments and variables.
	Mounted string
	Values  map[*configfile.Entry]*Value
}

var (
	// argument is a system property or one of Spring's options.
	argument = lazy.Regexp(`(?:^|\s)["']?(?:-D|--)([\w%-]+\.[\w.\[\]-]+)=["']?([^\s"']+)`)
	// holdsSettings matches the name of a Secret that is more than credentials.
	holdsSettings = lazy.Regexp(`(?i)config|setting|propert|(^|-)env($|-)`)
	variableUse   = lazy.Regexp(`^\$\((\w+)\)$`)
)

func anyRelease(*release) bool { return true }

func (x *Index) settingsOf(pod, container node) *Settings {
	s := &Settings{}
	variables := x.variables(s, container)
	var arguments []*Value
	for _, v := range variables {
		if strings.Contains(v.Key, "OPT") || strings.Contains(v.Key, "ARGS") {
			arguments = append(arguments, x.argumentsIn(v.leaf)...)
		}
	}
	for _, word := range slices.Concat(container.at("command").items(), container.at("args").items()) {
		arguments = append(arguments, x.argumentsIn(word)...)
	}
	s.Layers = []*Layer{layerOf(configfile.Properties, arguments)}
	if i := slices.IndexFunc(variables, func(v *Value) bool { return v.Key == "SPRING_APPLICATION_JSON" }); i >= 0 {
		x.mount(s, "application.yml", variables[i].leaf)
	}
	s.Layers = append(s.Layers, layerOf(configfile.Environment, variables))
	for _, volume := range pod.at("volumes").items() {
		for _, source := range append(volume.at("projected", "sources").items(), volume) {
			if name := source.at("configMap", "name").text(); name != "" {
				x.mountConfigMap(s, name, pod)
			}
		}
	}
	return s
}

// variables has one value for each name. A later source wins, and env wins over envFrom.
func (x *Index) variables(s *Settings, container node) (all []*Value) {
	set := func(v *Value) {
		all = append(slices.DeleteFunc(all, func(other *Value) bool { return other.Key == v.Key }), v)
	}
	for _, from := range container.at("envFrom").items() {
		kind, name := "ConfigMap", from.at("configMapRef", "name").text()
		if name == "" {
			kind, name = "Secret", from.at("secretRef", "name").text()
		}
		source, found := x.find(kind+"/"+name, container, anyRelease)
		switch {
		case found:
			s.ConfigMaps = append(s.ConfigMaps, name)
			for _, key := range slices.Concat(source.at("data").keys(), source.at("stringData").keys()) {
				v := x.value(from.at("prefix").text()+key, source.at("data", key))
				if v.Shared = true; kind == "Secret" {
					v = x.hidden(v.Key, container, kind, name)
				}
				set(v)
			}
		case kind == "ConfigMap" || holdsSettings().MatchString(name):
			s.Unread = x.cannotRead("the "+kind+" "+quote.Name(name), container.from.home.Abs())
		default:
			s.Secrets = append(s.Secrets, name)
		}
	}
	for _, item := range container.at("env").items() {
		key, from := item.at("name").text(), item.at("valueFrom")
		v := x.value(key, item.at("value"))
		v.whole, v.Own = item.id, true
		if use := variableUse().FindStringSubmatch(v.Text); use != nil {
			if i := slices.IndexFunc(all, func(other *Value) bool { return other.Key == use[1] }); i >= 0 {
				*v = *all[i]
				v.Key = key
			}
		} else if name := from.at("configMapKeyRef", "name").text(); name != "" {
			source, _ := x.find("ConfigMap/"+name, container, anyRelease)
			if v = x.hidden(key, container, "ConfigMap", name); source.value != nil {
				leaf := source.at("data", from.at("configMapKeyRef", "key").text())
				if leaf.value == nil {
					continue
				}
				v = x.value(key, leaf)
				v.Own, v.Shared = true, true
			}
		} else if name := from.at("secretKeyRef", "name").text(); name != "" {
			v = x.hidden(key, container, "Secret", name)
		} else if from.value != nil {
			v = x.hidden(key, container, "field", from.at("fieldRef", "fieldPath").text())
		}
		set(v)
	}
	return all
}

func (x *Index) hidden(key string, user node, kind, name string) *Value {
	v := x.value(key, user.at("hidden"))
	v.Elsewhere = quote.Name(user.from.home.Path) + " takes " + quote.Text(key) + " from the " + kind + " " + quote.Name(name) +
		", which is not read"
	return v
}

func (x *Index) argumentsIn(leaf node) (found []*Value) {
	for _, match := range argument().FindAllStringSubmatch(leaf.text(), -1) {
		v := x.value(match[1], leaf)
		v.Text, v.Own, v.read = match[2], true, func(text string) (last string) {
			for _, again := range argument().FindAllStringSubmatch(text, -1) {
				if again[1] == match[1] {
					last = again[2]
				}
			}
			return last
		}
		found = append(found, v)
	}
	return found
}

func layerOf(style configfile.Style, values []*Value) *Layer {
	section := &configfile.Section{Style: style}
	layer := &Layer{File: &configfile.File{Sections: []*configfile.Section{section}}, Values: map[*configfile.Entry]*Value{}}
	for i, v := range values {
		e := &configfile.Entry{Key: v.Key, Value: strings.TrimSpace(v.Text), Line: i + 1, Elsewhere: v.Elsewhere, Unknown: v.Elsewhere != ""}
		section.Entries, layer.Values[e] = append(section.Entries, e), v
	}
	return layer
}

func (x *Index) mountConfigMap(s *Settings, name string, pod node) {
	source, found := x.find("ConfigMap/"+name, pod, anyRelease)
	if !found && holdsSettings().MatchString(name) {
		s.Unread = cmp.Or(s.Unread, x.cannotRead("the ConfigMap "+quote.Name(name), pod.from.home.Abs()))
	}
	s.ConfigMaps = append(s.ConfigMaps, name)
	// A profile's file sorts before the main one, which it overrides.
	for _, key := range source.at("data").keys() {
		if configfile.Readable(key) && !configfile.IsCode(key) {
			x.mount(s, key, source.at("data", key))
		}
	}
}

func (x *Index) mount(s *Settings, name string, leaf node) {
	file, err := configfile.Parse(name, []byte(leaf.text()))
	if err != nil {
		if strings.HasPrefix(name, "app") {
			s.Unread = cmp.Or(s.Unread, x.cannotRead("the mounted file "+quote.Name(name), leaf.from.home.Abs()))
		}
		return
	}
	layer := &Layer{File: file, Mounted: name, Values: map[*configfile.Entry]*Value{}}
	for i, section := range file.Sections {
		for _, e := range section.Entries {
			v := x.value(e.Key, leaf)
			v.Text, v.Shared, v.read = e.Value, true, func(text string) string {
				if again, err := configfile.Parse(name, []byte(text)); err == nil && i < len(again.Sections) && again.Sections[i].Last(e.Key) != nil {
					return again.Sections[i].Last(e.Key).Value
				}
				return ""
			}
			layer.Values[e] = v
		}
	}
	s.Layers = append(s.Layers, layer)
}
