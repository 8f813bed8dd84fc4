package deploy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// mostTrials bounds the renderings that one value may cost. The likeliest places are tried first.
const mostTrials = 120

// A Value is one that a workload gets.
type Value struct {
	Key, Text string
	// Elsewhere says why it is not known.
	Elsewhere string
	// Own is true for what the container sets itself, which wins over all that it copies in. Shared is true for what a ConfigMap holds.
	Own, Shared bool
	// Origin is the file and line that decide it. The line is zero where there is none, and the file is then the release's.
	Origin func() (workspace.File, int)

	index *Index
	leaf  node
	// whole is the id of what goes with it if it is removed, and read takes it from a leaf that holds more.
	whole string
	read  func(string) string
}

// An Edit replaces a part of a file.
type Edit struct {
	File       workspace.File
	Start, End int
	Text       string
}

func (e Edit) line() int { return 1 + bytes.Count(e.File.Data[:e.Start], []byte("\n")) }

func (x *Index) value(key string, leaf node) *Value {
	v := &Value{Key: key, Text: leaf.text(), index: x, leaf: leaf, whole: leaf.id, read: func(text string) string { return text }}
	v.Origin = sync.OnceValues(func() (workspace.File, int) {
		if origin, found := v.origin(nil); found {
			return origin.File, origin.line()
		}
		return leaf.from.home, 0
	})
	return v
}

// Users counts the workloads of its environment that get the value from the same ConfigMap.
func (v *Value) Users() (count int) {
	for _, w := range v.index.workloads {
		if v.Shared && w.Environment == v.leaf.from.environment && slices.ContainsFunc(w.Settings().Layers, func(l *Layer) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(l.Values)), func(other *Value) bool {
				return other.leaf.id == v.leaf.id && other.leaf.from == v.leaf.from
			})
		}) {
			count++
		}
	}
	return count
}

// A trial renders a value's release with one edit after another.
type trial struct {
	*Value
	edits  Edits
	inputs []workspace.File
	before map[string]any
	left   int
}

func (v *Value) newTrial(edits Edits) *trial {
	now := v.leaf.from.rendering
	if len(edits) > 0 {
		now = v.index.run(v.leaf.from, edits)
	}
	var inputs []workspace.File
	for _, input := range now.inputs {
		if path.Ext(input.Path) != ".tgz" && !slices.ContainsFunc(inputs, func(other workspace.File) bool { return other.Path == input.Path }) {
			inputs = append(inputs, input)
		}
	}
	return &trial{Value: v, edits: edits, inputs: inputs, before: leaves(now.objects), left: mostTrials}
}

// after is nil once the trials are used up.
func (t *trial) after(e Edit) map[string]any {
	if t.left--; t.left < 0 {
		return nil
	}
	return leaves(t.index.run(t.leaf.from, t.with(e)).objects)
}

func (t *trial) with(e Edit) Edits {
	edits := Edits{}
	maps.Copy(edits, t.edits)
	edits[e.File.Abs()] = slices.Concat(e.File.Data[:e.Start], []byte(e.Text), e.File.Data[e.End:])
	return edits
}

// otherService names an object that an edit changes in a release of another service, as through a chart or a base that they share.
func (t *trial) otherService(e Edit) string {
	for _, r := range t.index.releases {
		if r == t.leaf.from || !slices.ContainsFunc(r.inputs, func(input workspace.File) bool { return input.Path == e.File.Path }) ||
			slices.ContainsFunc(r.objects, func(o object) bool { return o.name() == t.leaf.object }) && r.environment != t.leaf.from.environment {
			continue
		}
		if other := changedBesides("", leaves(t.index.run(r, t.edits).objects), leaves(t.index.run(r, t.with(e)).objects)); other != "" {
			return other
		}
	}
	return ""
}

// overlaid gives an overlay a count of its own.
func (t *trial) overlaid(text string) []Edit {
	if t.Key != "spec.replicas" || !slices.Contains(kustomizationNames, path.Base(t.leaf.from.home.Path)) {
		return nil
	}
	file := t.inputs[0]
	newline := newlineOf(file)
	entry := func(indent string) string {
		return indent + "- name: " + t.leaf.object + newline + indent + "  count: " + text + newline
	}
	if list := replicasList().FindSubmatchIndex(file.Data); list != nil {
		return []Edit{{file, list[2], list[2], entry(string(file.Data[list[2]:list[3]]))}}
	}
	if bytes.Contains(file.Data, []byte("\nreplicas:")) {
		return nil
	}
	at := lineStart(file.Data, len(file.Data))
	if field := topField().FindIndex(file.Data); field != nil {
		at = field[0]
	}
	return []Edit{{file, at, at, "replicas:" + newline + entry("  ")}}
}

var (
	replicasList = lazy.Regexp(`(?m)^replicas:\s*\n( *)-`)
	topField     = lazy.Regexp(`(?m)^\w+:\s*$`)
)

func (t *trial) in(leaves map[string]any) string {
	return strings.TrimSpace(t.read(textAt(leaves[t.leaf.id])))
}

func (v *Value) origin(edits Edits) (Edit, bool) {
	t := v.newTrial(edits)
	probe := t.in(t.before) + "x"
	if n, err := strconv.Atoi(t.in(t.before)); err == nil {
		probe = strconv.Itoa(n + 1)
	}
	for _, e := range t.replacements(t.inputs, probe) {
		if t.in(t.after(e)) == probe {
			return e, true
		}
	}
	return Edit{}, false
}

// Set finds the edit, on top of others, after which the release has this text for the value and no other change.
func (v *Value) Set(text string, edits Edits) (Edit, error) {
	if v.Elsewhere != "" {
		return Edit{}, errors.New(v.Elsewhere)
	}
	t := v.newTrial(edits)
	templates := slices.DeleteFunc(slices.Clone(t.inputs), func(file workspace.File) bool { return !isTemplate(file) })
	values := slices.DeleteFunc(slices.Clone(t.inputs), isTemplate)
	why := fmt.Errorf("no one line decides it: look for %s in the files of %s", quote.Name(v.Key), quote.Name(v.leaf.from.home.Path))
	for _, e := range slices.Concat(t.replacements(values, text), t.additions(values, templates, text), t.overlaid(text),
		t.replacements(templates, text)) {
		after := t.after(e)
		if old := t.before[v.leaf.id]; t.in(after) != text || old != nil && !sameType(old, after[v.leaf.id]) {
			continue
		}
		other := cmp.Or(changedBesides(v.leaf.id, t.before, after), t.otherService(e))
		if other == "" {
			return e, nil
		}
		why = fmt.Errorf("line %d of %s sets %s, and also a value of %s", e.line(), quote.Name(e.File.Path), quote.Name(v.Key), quote.Name(other))
	}
	return Edit{}, why
}

// Remove finds the lines without which the release lacks the value, and has no other change.
func (v *Value) Remove(edits Edits) (Edit, error) {
	if e, found := v.origin(edits); found {
		t, data := v.newTrial(edits), e.File.Data
		e.Start, e.End, e.Text = lineStart(data, e.Start), lineEnd(data, e.End), ""
		for range 2 { // a variable's name may have the line above
			if after := t.after(e); t.in(after) == "" && after[v.whole+"\x00name"] == nil && changedBesides(v.whole, t.before, after) == "" {
				return e, nil
			}
			e.Start = lineStart(data, max(0, e.Start-1))
		}
	}
	return Edit{}, errors.New("the deployment sets it, on no line of its own")
}

func lineStart(data []byte, at int) int { return bytes.LastIndexByte(data[:at], '\n') + 1 }

func lineEnd(data []byte, at int) int {
	if rest := bytes.IndexByte(data[at:], '\n'); rest >= 0 {
		return at + rest + 1
	}
	return len(data)
}

func newlineOf(file workspace.File) string {
	if bytes.Contains(file.Data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func isTemplate(file workspace.File) bool {
	return strings.Contains("/"+file.Path, "/templates/") && bytes.Contains(file.Data, []byte("{{"))
}

var (
	// beforeValue matches a line up to a value, and afterValue what may follow one.
	beforeValue = lazy.Regexp(`^\s*[^#\s].*([:=]-?\s*|default\s+)["']?$`)
	afterValue  = lazy.Regexp(`^($|[\s"'},)\]\\])`)
	keyWord     = lazy.Regexp(`[A-Z]?[a-z]{3,}|[A-Z]{3,}`)
	// commonWords stand in too many keys to tell one from another.
	commonWords = []string{"spec", "spring", "kafka", "consumer", "properties"}
)

// replacements put a text wherever the files have the present one, bare and in quotes: Helm would print a bare million as 1e+06.
// Those come first whose lines have most of the key's words.
func (t *trial) replacements(files []workspace.File, text string) (found []Edit) {
	const longestLine = 2000
	old := []byte(t.in(t.before))
	for _, file := range files {
		for at := 0; len(old) > 0; at += len(old) {
			next := bytes.Index(file.Data[at:], old)
			if next < 0 {
				break
			}
			at += next
			reach := file.Data[max(0, at-longestLine):at]
			ahead := reach[lineStart(reach, len(reach)):]
			if !afterValue().Match(file.Data[at+len(old):]) || !beforeValue().Match(ahead) {
				continue
			}
			if found = append(found, Edit{file, at, at + len(old), text}); !bytes.ContainsAny(ahead[len(ahead)-1:], `"'`) {
				found = append(found, Edit{file, at, at + len(old), `"` + text + `"`})
			}
		}
	}
	return ranked(found, t.Key+" "+t.leaf.id)
}

// ranked sorts edits by how many words of a name stand on their line and the few above.
func ranked(edits []Edit, name string) []Edit {
	const reach = 120
	words := keyWord().FindAllString(name, -1)
	scores := map[*byte]int{}
	place := func(e Edit) *byte { return &e.File.Data[max(0, e.Start-1)] }
	for _, e := range edits {
		near, score := configfile.Fold(string(e.File.Data[max(0, e.Start-reach):e.Start])), 0
		for _, word := range words {
			if word = strings.ToLower(word); !slices.Contains(commonWords, word) && strings.Contains(near, strings.TrimSuffix(word, "s")) {
				score++
			}
		}
		scores[place(e)] = score
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(scores[place(b)], scores[place(a)]) })
	return edits
}

var (
	// heading opens a mapping. Its group is the indent of the first key in it.
	heading    = lazy.Regexp(`(?m)^[ -]*["']?[\w.-]+["']?:[ \t]*(?:#.*)?\r?\n(?:\s*#.*\n|\s*\n)*( +)["\w]`)
	fieldChain = lazy.Regexp(`\.(\w+)(?:[\s)|}]|$)`)
)

// additions give a value that is left to a default a line of its own: under a name that its template uses, or in a manifest's spec.
func (t *trial) additions(values, templates []workspace.File, text string) (found []Edit) {
	key, isField := strings.CutPrefix(t.Key, "spec.")
	var names []string
	for _, file := range templates {
		lines := strings.Split(string(file.Data), "\n")
		for i, line := range lines {
			if !strings.Contains(line, key) {
				continue
			}
			if !strings.Contains(line, "{{") && i+1 < len(lines) {
				line = lines[i+1]
			}
			for _, field := range fieldChain().FindAllStringSubmatch(line, -1) {
				if !slices.Contains(names, field[1]) {
					names = append(names, field[1])
				}
			}
		}
	}
	if !isField {
		text = `"` + text + `"`
	}
	for _, file := range values {
		newline := newlineOf(file)
		for at := 0; ; {
			match := heading().FindSubmatchIndex(file.Data[at:])
			if match == nil {
				break
			}
			own, indent := names, string(file.Data[at+match[2]:at+match[3]])
			if isField && bytes.HasPrefix(bytes.TrimSpace(file.Data[at+match[0]:]), []byte("spec:")) {
				own = []string{key}
			}
			at = lineEnd(file.Data, at+match[0])
			for _, name := range own {
				found = append(found, Edit{file, at, at, indent + name + ": " + text + newline})
			}
		}
		for _, name := range names {
			if at := bytes.LastIndexByte(file.Data, '\n') + 1; at > 0 && at == len(file.Data) {
				found = append(found, Edit{file, at, at, name + ": " + text + newline})
			}
		}
	}
	return ranked(found, t.leaf.id)
}
