package logs

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"unicode"

	"kafkalag/internal/observation"
)

const (
	// mostShapes are counted at once. Beyond that the rarest are forgotten, so what recurs outlasts any number of messages that do not.
	mostShapes = 4000
	// shapeWords of a message tell one statement of a program from another.
	shapeWords = 8
)

// A shape is found by a hash, so none of its message is kept.
type shape struct {
	observation.LogShape
	group string
	clock clock
	// order is that in which the shapes came.
	order int
}

var seed = maphash.MakeSeed()

// wordsOf hashes the first words of a message, up to anything quoted. It leaves out those with digits, and the names in brackets.
func wordsOf(message string) (hash uint64) {
	count := 0
	for at := 0; at < len(message) && count < shapeWords; at++ {
		word := nameAt(message[at:])
		switch {
		case message[at] == '[':
			at += max(0, strings.IndexByte(message[at:min(len(message), at+longestName)], ']'))
		case count > 1 && isQuote(message[at]):
			return hash
		case word != "" && isLetter(word[0]) && !strings.ContainsFunc(word, unicode.IsDigit):
			hash, count = hash*31+maphash.String(seed, word), count+1
		}
		at += len(word)
	}
	return hash
}

func (r *Reader) count(e *entry, group string, kinds []observation.LogKind) {
	key := wordsOf(e.message) + uint64(r.input.clock)
	for _, part := range []string{group, e.failure.Exception} {
		key = key*31 + maphash.String(seed, part)
	}
	for _, kind := range kinds {
		key = key*31 + maphash.String(seed, string(kind))
	}
	s := r.shapes[key]
	if s == nil {
		for rare, full := 1, len(r.shapes) >= mostShapes; full && len(r.shapes) > mostShapes/2; rare *= 2 {
			maps.DeleteFunc(r.shapes, func(_ uint64, s *shape) bool { return s.Count <= rare })
		}
		r.shapesSeen++
		s = &shape{group: strings.Clone(group), clock: r.input.clock, order: r.shapesSeen, LogShape: observation.LogShape{
			First: e.At, Severe: e.level == severe || e.failure.Exception != "" || e.traced || e.inTraceback,
			Exception: e.failure.Exception, Logger: strings.Clone(e.loggerName()), Kinds: slices.Clone(kinds), LogPlace: e.LogPlace,
		}}
		r.shapes[key] = s
	}
	if s.Count++; e.At.Before(s.First) { // rotated files come in any order
		s.First, s.LogPlace = e.At, e.LogPlace
	}
	if e.At.After(s.Last) {
		s.Last = e.At
	}
}
