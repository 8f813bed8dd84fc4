package configfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// environmentKeys hold a container's variables in Kubernetes, Compose and most Helm charts.
var environmentKeys = []string{"env", "environment", "extraEnv", "extraEnvVars"}

// readEnvironments finds the variables of every container and ConfigMap below n.
func (d document) readEnvironments(n *yaml.Node, name string) error {
	name = cmp.Or(childText(n, "name"), childText(child(n, "metadata"), "name"), name)
	if data := child(n, "data"); data != nil && childText(n, "kind") == "ConfigMap" {
		return d.readConfigMap(data, name)
	}
	for i, item := range n.Content {
		inner := name
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			key := n.Content[i-1].Value
			if slices.Contains(environmentKeys, key) && (item.Kind == yaml.SequenceNode || isMapping(item)) {
				d.readEnvironment(n, item, name)
				continue
			}
			if child(item, "environment") != nil {
				inner = key // a Compose service
			}
		}
		if err := d.readEnvironments(item, inner); err != nil {
			return err
		}
	}
	return nil
}

func (d document) readEnvironment(container, variables *yaml.Node, name string) {
	section := &Section{Name: name, Style: Environment}
	if variables.Kind == yaml.SequenceNode {
		d.readVariableList(section, variables)
	} else {
		section = d.tree(variables, name, Environment)
	}
	if from := child(container, "envFrom"); from != nil {
		for _, source := range from.Content {
			if configMap := childText(child(source, "configMapRef"), "name"); configMap != "" {
				section.Extends = append(section.Extends, configMap)
			}
		}
	}
	d.Sections = append(d.Sections, section)
}

// readConfigMap reads the variables, and each config file that is held as a literal block.
func (d document) readConfigMap(data *yaml.Node, name string) error {
	if data.Kind != yaml.MappingNode {
		return nil
	}
	variables := d.tree(data, name, Environment)
	variables.ConfigMap, d.Sections = true, append(d.Sections, variables)
	for i := 0; i < len(data.Content); i += 2 {
		key, value := data.Content[i], data.Content[i+1]
		if value.Style != yaml.LiteralStyle || strings.TrimSpace(value.Value) == "" {
			continue
		}
		var err error
		switch lines := d.block(key); path.Ext(key.Value) {
		case ".properties":
			err = d.readProperties(lines, key.Value)
		case ".yaml", ".yml":
			err = document{File: d.File, firstLine: d.LineAt(lines.start) - 1, indent: firstIndent(d.at(lines)) - firstIndent(value.Value)}.read([]byte(value.Value), key.Value)
		default:
			continue
		}
		if err != nil {
			return err
		}
		variables.Entries = slices.DeleteFunc(variables.Entries, func(e *Entry) bool { return e.Key == key.Value })
	}
	return nil
}

// readVariableList reads Kubernetes' name and value, and Compose's NAME=value.
func (d document) readVariableList(section *Section, list *yaml.Node) {
	for _, item := range list.Content {
		e := d.namedVariable(item)
		if item.Kind == yaml.ScalarNode {
			e = d.assignedVariable(item)
		}
		if e == nil {
			continue
		}
		if ahead := d.before(e.whole.start); list.Style == yaml.FlowStyle {
			e.inList = true
		} else if dash := strings.LastIndex(ahead, "-"); dash >= 0 {
			e.whole.start -= len(ahead) - dash
		}
		section.Entries = append(section.Entries, e)
	}
	section.add = func(c Change) (edit, error) {
		model := section.model(c)
		if model == nil {
			return d.addFirstVariable(section, list, c)
		}
		return d.beside(model, d.copyOf(model, c.Key, model.spelled(c)))
	}
}

// addFirstVariable is for a list with no entry to copy.
func (d document) addFirstVariable(section *Section, list *yaml.Node, c Change) (edit, error) {
	if len(section.Entries) == 0 || list.Style == yaml.FlowStyle {
		return edit{}, errNoPlace
	}
	at := section.Entries[0].whole.start
	next := d.newline() + d.before(at)
	if list.Content[0].Kind == yaml.ScalarNode {
		return edit{span{at, at}, "- " + c.Key + "=" + c.Value + next}, nil
	}
	return edit{span{at, at}, "- name: " + c.Key + next + `  value: "` + c.Value + `"` + next}, nil
}

func (d document) namedVariable(item *yaml.Node) *Entry {
	name := child(item, "name")
	if name == nil {
		return nil
	}
	located, _ := d.scalar(name)
	e := &Entry{Key: name.Value, Elsewhere: "it comes from a ConfigMap, a Secret or a field", Unknown: true}
	for i := 0; i < len(item.Content); i += 2 {
		if key := item.Content[i]; key.Value == "value" {
			e = d.pair(name.Value, key, item.Content[i+1], true)
		} else if key.Value == "valueFrom" {
			e.whole.end = len(strings.TrimRight(d.Text[:d.extent(key, false)], " \r\n"))
		}
	}
	e.whole = span{d.offset(item), max(e.whole.end, located.end)}
	if closing := strings.IndexByte(d.Text[e.whole.end:], '}'); item.Style == yaml.FlowStyle && closing >= 0 {
		e.whole.end += closing + 1
	}
	e.key = unquoted(located, name)
	return e
}

func (d document) assignedVariable(item *yaml.Node) *Entry {
	located, literal := d.scalar(item)
	inner := unquoted(located, item)
	if !literal {
		return nil
	}
	name, value, assigned := strings.Cut(d.at(inner), "=")
	if !assigned {
		return &Entry{Key: name, whole: located, Elsewhere: "Compose takes it from the shell", Unknown: true}
	}
	return &Entry{
		Key: name, Value: strings.TrimSpace(value), whole: located,
		key: span{inner.start, inner.start + len(name)}, value: span{inner.end - len(value), inner.end},
	}
}

func unquoted(s span, n *yaml.Node) span {
	if n.Style == 0 || s.end-s.start < 2 {
		return s
	}
	return span{s.start + 1, s.end - 1}
}

// firstIndent is that of the first line that is not blank.
func firstIndent(text string) int {
	blank := text[:len(text)-len(strings.TrimLeft(text, " \r\n"))]
	return len(blank) - strings.LastIndex(blank, "\n") - 1
}
