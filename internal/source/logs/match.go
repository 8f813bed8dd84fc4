package logs

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"

	"kafkalag/internal/observation"
)

// longestName is Kafka's limit for a topic, with room for the suffix of a member id. A longer field is no name.
const longestName = 300

// A phrase is literals with a field between each two. Searching for literals is many times faster than a regular expression.
type phrase struct {
	kind     observation.LogKind
	byBroker bool
	// literals has one more than fields, and its last may be blank. key is the index of the longest.
	literals []string
	fields   []byte
	key      int
}

func newPhrase(template string, kind observation.LogKind, byBroker bool) phrase {
	p := phrase{kind: kind, byBroker: byBroker}
	for i, part := range strings.Split(template, "%") {
		if i > 0 {
			p.fields, part = append(p.fields, part[0]), part[1:]
		}
		if p.literals = append(p.literals, part); len(part) > len(p.literals[p.key]) {
			p.key = i
		}
	}
	return p
}

// hits are what was found on a line. Each set has a bit for each row of its table.
type hits struct {
	signs                                    sign
	groupErrors, faults, platform, libraries uint16
	// phrases are those that may fit.
	phrases []int
}

func (h *hits) add(more *hits) {
	h.signs, h.libraries = h.signs|more.signs, h.libraries|more.libraries
	h.groupErrors, h.faults, h.platform = h.groupErrors|more.groupErrors, h.faults|more.faults, h.platform|more.platform
}

// firstOf gives the kind of the first row that was found, or blank.
func firstOf(table []meaning, found uint16) observation.LogKind {
	if found == 0 {
		return ""
	}
	return table[bits.TrailingZeros16(found)].kind
}

// A dictionary finds all that is known in one pass over a line's letters and digits.
type dictionary struct {
	phrases []phrase
	keys    *ahocorasick.Automaton
	byKey   []hits
}

var known = sync.OnceValue(func() *dictionary {
	d := &dictionary{phrases: phrases()}
	var keys []string
	add := func(h hits, spellings ...string) {
		for _, spelling := range spellings {
			key := string(fold(nil, spelling))
			if !slices.Contains(keys, key) {
				keys, d.byKey = append(keys, key), append(d.byKey, hits{})
			}
			into := &d.byKey[slices.Index(keys, key)]
			into.add(&h)
			into.phrases = append(into.phrases, h.phrases...)
		}
	}
	for i, p := range d.phrases {
		add(hits{phrases: []int{i}}, p.literals[p.key])
	}
	for i, m := range groupErrors {
		add(hits{groupErrors: 1 << i}, m.keys()...)
	}
	for i, m := range faults {
		add(hits{faults: 1 << i}, m.keys()...)
	}
	for i, m := range platformErrors {
		add(hits{platform: 1 << i}, m.keys()...)
	}
	for i, library := range libraries {
		add(hits{libraries: 1 << i}, strings.Split(library[1], "|")...)
	}
	for s, words := range signs {
		add(hits{signs: s}, strings.Split(words, "|")...)
	}
	d.keys, _ = ahocorasick.NewBuilder().AddStrings(keys).Build() // it refuses only empty keys, and these are constants
	return d
})

// fold keeps the letters, in lower case, and the digits.
func fold(buffer []byte, text string) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	n := 0
	for i := range len(text) {
		if b := text[i]; isLetter(b) || isDigit(b) {
			buffer[n] = b | 0x20
			n++
		}
	}
	return buffer[:n]
}

func isLetter(b byte) bool { return (b|0x20)-'a' <= 'z'-'a' }
func isUpper(b byte) bool  { return b-'A' <= 'Z'-'A' }
func isDigit(b byte) bool  { return b-'0' <= 9 }

// lower keeps every byte in its place, which strings.ToLower does not.
func lower(text string) string {
	buffer := []byte(text)
	for i, b := range buffer {
		if isUpper(b) {
			buffer[i] = b | 0x20
		}
	}
	return string(buffer)
}

func (d *dictionary) search(folded []byte) (h hits) {
	for _, found := range d.keys.FindAllOverlapping(folded) {
		key := &d.byKey[found.PatternID]
		if h.add(key); len(key.phrases) > 0 && !slices.Contains(h.phrases, key.phrases[0]) {
			h.phrases = append(h.phrases, key.phrases...)
		}
	}
	return h
}

// A match is what a phrase took from a line. phrase counts from 1.
type match struct {
	observation.LogEvent
	group  string
	phrase int
}

// match gives what the first of the candidates that fits takes from the line.
func (d *dictionary) match(line string, candidates []int) match {
	slices.Sort(candidates)
	text := lower(line)
	for _, i := range candidates {
		if m, found := d.phrases[i].match(line, text); found {
			for reason, kind := range reasons {
				if m.Kind == observation.LogLeft && strings.Contains(text, reason) {
					m.Kind = kind
				}
			}
			m.phrase = i + 1
			return m
		}
	}
	return match{}
}

// match searches text, the line in lower case, for the key. It reads on from the nearest first literal.
func (p *phrase) match(line, text string) (m match, found bool) {
	start := strings.Index(text, p.literals[p.key])
	if start >= 0 && p.key > 0 {
		start = strings.LastIndex(text[:start], p.literals[0])
	}
	if start < 0 {
		return m, false
	}
	end := start + len(p.literals[0])
	for i, field := range p.fields {
		next := p.literals[i+1]
		length := strings.Index(text[end:], next)
		if next == "" {
			length = len(nameAt(text[end:]))
		}
		if length < 0 || !m.set(field, line[end:end+length]) {
			return m, false
		}
		end += length + len(next)
	}
	m.Kind, m.ByBroker = p.kind, p.byBroker
	return m, true
}

// nameAt gives the start of a text that is made of the characters of a topic's name.
func nameAt(text string) string {
	n := 0
	for n < len(text) && inName(text[n]) {
		n++
	}
	return text[:n]
}

func inName(b byte) bool { return nameBytes[b] }

var nameBytes = func() (set [256]bool) {
	for i := range set {
		set[i] = isLetter(byte(i)) || isDigit(byte(i)) || strings.IndexByte("._-", byte(i)) >= 0
	}
	return set
}()

// set refuses a text that is not of the field's shape, so that nothing but a name can come of a line. It copies, to let the line go.
func (m *match) set(field byte, text string) bool {
	if field != '_' && (text == "" || len(text) > longestName || strings.ContainsAny(text, `"{}`)) {
		return false
	}
	switch field {
	case 'g':
		m.group = strings.Clone(text)
	case 'm':
		m.Member = strings.Clone(text)
	case 'k':
		m.Task = strings.Clone(text)
	case 'i':
		m.InstanceID = strings.Clone(strings.TrimSuffix(strings.TrimPrefix(text, "Some("), ")"))
	case 'p':
		at := strings.LastIndexByte(text, '-')
		return at > 0 && m.set('n', text[at+1:]) && m.set('t', text[:at])
	case 't':
		m.Topic = strings.Clone(text)
		return nameAt(text) == text
	case 'n':
		n, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimRight(text, "."), ".0"), 10, 31)
		m.Index = int32(n)
		return err == nil
	case 'o':
		n, err := strconv.ParseUint(strings.TrimRight(text, "."), 10, 62)
		m.Offset = int64(n)
		return err == nil
	}
	return true
}

// findRecord reads a topic, a partition and an offset by those words, in any order and with any punctuation. All three or none are set.
func (m *match) findRecord(line string) bool {
	line, _, _ = strings.Cut(line, `{"`) // a payload may have the same words
	var found match
	text := lower(line)
	after := func(word string, field byte) bool {
		for rest := text; strings.Contains(rest, word); {
			var before string
			before, rest, _ = strings.Cut(rest, word)
			value := strings.TrimLeft(rest, ` =:"'[`)
			// With only a space after it, the word may be the end of a name, or be followed by the rest of a sentence.
			inProse := field == 't' && len(rest)-len(value) == 1 && rest[0] == ' ' &&
				(before != "" && inName(before[len(before)-1]) || slices.Contains([]string{"partition", "at", "and"}, nameAt(value)))
			if len(value) < len(rest) && !inProse && found.set(field, nameAt(line[len(line)-len(value):])) {
				return true
			}
		}
		return false
	}
	named := after("offset", 'o') && (after("partition", 'p') || after("partition", 'n') && after("topic", 't'))
	if named {
		m.PartitionID, m.Offset = found.PartitionID, found.Offset
	}
	return named
}
