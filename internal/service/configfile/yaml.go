package configfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"

	"kafkalag/internal/text/lazy"
)

// A document is parsed YAML or JSON, and where it stands in the file: a ConfigMap can hold one inside another.
type document struct {
	*File
	firstLine, indent int
	isJSON            bool
}

// mavenToken is filled in at build time. Until then it is not YAML.
var mavenToken = lazy.Regexp(`@[\w.-]+@`)

func (f *File) readYAML() error { return document{File: f}.read(ascii(f.Text), "") }

var errorLine = lazy.Regexp(`line (\d+)|$`)

// readJSON allows comments and final commas, as .NET does. It has the YAML parser find the positions.
func (f *File) readJSON() error {
	standard, err := hujson.Standardize(append(ascii(f.Text), '\n'))
	if err != nil {
		line, _ := strconv.Atoi(errorLine().FindStringSubmatch(err.Error())[1])
		return fmt.Errorf("line %d is not valid JSON", min(line, len(f.lineStarts)))
	}
	// YAML refuses tabs for indents, and the surrogate pairs of JSON.
	masked := strings.NewReplacer("\t", " ", `\\`, `\\`, `\u`, "_u", `\/`, "_/").Replace(string(standard))
	return document{File: f, isJSON: true}.read([]byte(masked), "")
}

func (d document) read(text []byte, name string) error {
	text = mavenToken().ReplaceAllFunc(text, func(token []byte) []byte { return bytes.ReplaceAll(token, []byte("@"), []byte("_")) })
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return d.syntaxError(err, text)
		}
		top, sections := root.Content[0], len(d.Sections)
		if err := d.readEnvironments(top, name); err != nil {
			return err
		}
		if top.Kind == yaml.MappingNode && !deploys(top, len(d.Sections) > sections) {
			d.Sections = append(d.Sections, d.tree(top, name, Tree))
		}
	}
}

// deploys is true for Compose and Kubernetes, and false for Strimzi's objects, which hold settings as a config file does.
func deploys(top *yaml.Node, hasVariables bool) bool {
	if kind := childText(top, "kind"); kind != "" {
		return !strings.HasPrefix(kind, "Kafka")
	}
	services := child(top, "services")
	return services != nil && (hasVariables || slices.ContainsFunc(services.Content, func(service *yaml.Node) bool {
		return child(service, "image") != nil || child(service, "build") != nil
	}))
}

// syntaxError keeps only the line, since the parser's message can quote the file.
func (d document) syntaxError(err error, text []byte) error {
	line := 1
	if failed, ok := errors.AsType[*yaml.LoadError](err); ok {
		line = max(line, failed.Mark.Line)
		if failed.Stage == yaml.ScannerStage { // an open quote is noticed far below where it begins
			line = cmp.Or(failed.ContextMark.Line, line)
		}
	}
	if bytes.Contains(text, []byte("{{")) {
		return fmt.Errorf("it is not valid YAML at or near line %d; for a Helm template, give the values file", d.firstLine+line)
	}
	return fmt.Errorf("it is not valid YAML at or near line %d; check the indents, tabs and quotes there", d.firstLine+line)
}

func (d document) offset(n *yaml.Node) int {
	line := min(d.firstLine+n.Line, len(d.lineStarts))
	return min(d.lineStarts[line-1]+d.indent+n.Column-1, len(d.Text))
}

var quotedScalar = lazy.Regexp(`^("([^"\\]|\\(?s:.))*"|'([^']|'')*')`)

// scalar locates a value with its quotes. It is false for one that is not a simple literal.
func (d document) scalar(n *yaml.Node) (span, bool) {
	start := d.offset(n)
	end := min(start+len(n.Value), len(d.Text))
	switch {
	case n.Kind != yaml.ScalarNode || n.Anchor != "":
	case n.Style == yaml.DoubleQuotedStyle || n.Style == yaml.SingleQuotedStyle:
		length := len(quotedScalar().FindString(d.Text[start:]))
		return span{start, start + length}, length > 0
	case n.Style == 0 && n.Value != "" && string(ascii(d.Text[start:end])) == n.Value:
		return span{start, end}, true
	}
	return span{start, start}, false
}

// block locates the lines that are indented below a key.
func (d document) block(key *yaml.Node) span {
	start := d.lines(span{d.offset(key), d.offset(key)}).end
	end := start
	for line := range strings.Lines(d.Text[start:]) {
		if text := strings.TrimLeft(line, " "); strings.TrimSpace(text) != "" && len(line)-len(text) < d.indent+key.Column {
			break
		}
		end += len(line)
	}
	return span{start, end}
}

// pair makes the entry for a key and its value. With asText, a number or boolean gets quotes, unless it replaces one that had none.
func (d document) pair(name string, key, value *yaml.Node, asText bool) *Entry {
	e := &Entry{Key: name, Value: strings.TrimSpace(value.Value)}
	e.key, _ = d.scalar(key)
	located, literal := d.scalar(value)
	below := span{e.key.start, len(strings.TrimRight(d.Text[:d.extent(key, literal)], " \r\n"))}
	switch {
	case literal:
		e.whole, e.value = span{e.key.start, located.end}, located
		mark := ""
		if value.Style != 0 {
			mark = d.Text[located.start : located.start+1]
		}
		if raw := strings.Trim(d.at(located), mark); len(raw) == len(value.Value) {
			e.Value = strings.TrimSpace(raw)
		}
		e.spell = func(c Change) string { return d.quoted(c.Value, mark, asText && !bareValue().MatchString(value.Value)) }
	case value.Kind == yaml.AliasNode:
		e.whole, e.Value, e.Elsewhere = span{e.key.start, located.start + 1 + len(value.Value)}, value.Alias.Value, "it is set by a YAML anchor elsewhere"
	case value.Kind == yaml.ScalarNode && value.Anchor != "":
		e.whole, e.Elsewhere = below, "its value is a YAML anchor, which other keys may share"
	case value.Kind == yaml.ScalarNode && value.Value != "":
		e.whole, e.value = below, span{located.start, max(located.start, below.end)}
		e.spell = func(c Change) string { return d.quoted(c.Value, "", asText) }
	default:
		e.whole, e.Elsewhere, e.Unknown = below, noSingleValue, true
		for _, item := range value.Content {
			e.Items = append(e.Items, item.Value)
		}
	}
	return e
}

// extent is where a key's value ends at the latest. It is not worked out for a literal, which has its own end.
func (d document) extent(key *yaml.Node, literal bool) int {
	if literal || d.isJSON {
		located, _ := d.scalar(key)
		return located.end
	}
	return d.block(key).end
}

var bareValue = lazy.Regexp(`^(\d+|true|false)$`)

func (d document) quoted(value, mark string, asText bool) string {
	if bare := bareValue().MatchString(value); mark == "" && (bare && asText || !bare && d.isJSON) {
		mark = `"`
	}
	return mark + value + mark
}

// child is the value of a key in a mapping, or nil.
func child(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// childText is blank where the key is missing.
func childText(n *yaml.Node, key string) string {
	if value := child(n, key); value != nil {
		return value.Value
	}
	return ""
}
