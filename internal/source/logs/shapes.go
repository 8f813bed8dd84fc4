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

// A shapeKey has only a hash of the message, so none of its text is kept.
type shapeKey struct {
	words            uint64
	group, exception string
	kind, fault      observation.LogKind
	clock            clock
}

type shape struct {
	observation.LogShape
	shapeKey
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

func (r *Reader) count(e *entry, key shapeKey) {
	key.words, key.exception, key.clock = wordsOf(e.message), e.failure.Exception, r.input.clock
	s := r.shapes[key]
	if s == nil {
		for rare, full := 1, len(r.shapes) >= mostShapes; full && len(r.shapes) > mostShapes/2; rare *= 2 {
			maps.DeleteFunc(r.shapes, func(_ shapeKey, s *shape) bool { return s.Count <= rare })
		}
		key.group = strings.Clone(key.group)
		r.shapesSeen++
		s = &shape{shapeKey: key, order: r.shapesSeen, LogShape: observation.LogShape{
			First: e.At, Severe: e.level == severe || key.exception != "" || e.traced || e.inTraceback, Exception: key.exception,
			Logger: strings.Clone(e.loggerName()), LogPlace: e.LogPlace,
			Kinds: slices.DeleteFunc([]observation.LogKind{key.kind, key.fault}, func(k observation.LogKind) bool { return k == mention }),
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
