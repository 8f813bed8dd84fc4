package logs

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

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

// A phrasebook finds the keys of all its phrases in one pass over a line.
type phrasebook struct {
	phrases []phrase
	keys    *ahocorasick.Automaton
	// byKey lists, for each key, the phrases that have it.
	byKey [][]int
}

func newPhrasebook(phrases []phrase) *phrasebook {
	book := &phrasebook{phrases: phrases}
	var keys []string
	for i, p := range phrases {
		at := slices.Index(keys, p.literals[p.key])
		if at < 0 {
			at, keys, book.byKey = len(keys), append(keys, p.literals[p.key]), append(book.byKey, nil)
		}
		book.byKey[at] = append(book.byKey[at], i)
	}
	book.keys, _ = ahocorasick.NewBuilder().AddStrings(keys).Build() // it refuses only empty keys, and these are constants
	return book
}

// match gives what the first phrase that fits takes from the line, and that phrase's index, or -1. lower is the line in lower case.
func (book *phrasebook) match(line string, lower []byte) (match, int) {
	var candidates []int
	for _, found := range book.keys.FindAllOverlapping(lower) {
		if phrases := book.byKey[found.PatternID]; !slices.Contains(candidates, phrases[0]) {
			candidates = append(candidates, phrases...)
		}
	}
	if len(candidates) == 0 {
		return match{}, -1
	}
	slices.Sort(candidates)
	text := string(lower)
	for _, i := range candidates {
		m, found := book.phrases[i].match(line, text)
		if !found {
			continue
		}
		for _, reason := range reasons {
			if m.Kind == reason.of && strings.Contains(text, reason.text) {
				m.Kind = reason.kind
			}
		}
		return m, i
	}
	return match{}, -1
}

// A match is what a phrase took from a line.
type match struct {
	observation.LogEvent
	group string
}

// match searches lower, the line in lower case, for the key. It reads on from the nearest first literal.
func (p *phrase) match(line, lower string) (m match, found bool) {
	start := strings.Index(lower, p.literals[p.key])
	if start >= 0 && p.key > 0 {
		start = strings.LastIndex(lower[:start], p.literals[0])
	}
	if start < 0 {
		return m, false
	}
	end := start + len(p.literals[0])
	for i, field := range p.fields {
		if field == 'j' {
			m.setFromJSON(line, p.kind)
			break
		}
		next := p.literals[i+1]
		length := strings.Index(lower[end:], next)
		if next == "" {
			length = len(lower[end:]) - len(strings.TrimLeftFunc(lower[end:], inName))
		}
		if length < 0 || !m.set(field, line[end:end+length]) {
			return m, false
		}
		end += length + len(next)
	}
	m.Kind, m.ByBroker = p.kind, p.byBroker
	return m, true
}

// inName is true for the characters of a topic's name.
func inName(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' || r == '-'
}

// set refuses a text that is not of the field's shape, so that nothing but a name can come of a line. It copies, to let the line go.
func (m *match) set(field byte, text string) bool {
	if field == '_' {
		return true
	}
	if text == "" || len(text) > longestName || strings.ContainsAny(text, `"{}`) {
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
		return at > 0 && m.set('t', text[:at]) && m.set('n', text[at+1:])
	case 't':
		m.Topic = strings.Clone(text)
		return strings.TrimLeftFunc(text, inName) == ""
	case 'n':
		n, err := strconv.ParseUint(text, 10, 31)
		m.Index = int32(n)
		return err == nil
	case 'o':
		n, err := strconv.ParseUint(strings.TrimRight(text, ".,"), 10, 62)
		m.Offset = int64(n)
		return err == nil
	}
	return true
}

// setFromJSON goes by the keys, since a service's own logger passes them on in an order of its own.
func (m *match) setFromJSON(line string, kind observation.LogKind) {
	var fields struct {
		GroupID, MemberID, Topic string
		Partition, Offset        json.Number
	}
	_ = json.NewDecoder(strings.NewReader(line[max(0, strings.IndexByte(line, '{')):])).Decode(&fields) // what does not decode stays unknown
	if kind != observation.LogBadRecord {                                                               // that line names neither, so they would be a payload's
		m.set('g', fields.GroupID)
		m.set('m', fields.MemberID)
		return
	}
	whole := func(n json.Number) string { return strings.TrimSuffix(n.String(), ".0") }
	if !m.set('t', fields.Topic) || !m.set('n', whole(fields.Partition)) || !m.set('o', whole(fields.Offset)) {
		m.PartitionID, m.Offset = observation.PartitionID{}, 0
	}
}

// lowerASCII keeps every byte in its place, which strings.ToLower does not.
func lowerASCII(buffer []byte, line string) []byte {
	buffer = append(buffer[:0], line...)
	for i, b := range buffer {
		if b-'A' <= 'Z'-'A' {
			buffer[i] = b + ('a' - 'A')
		}
	}
	return buffer
}
