package offline

import (
	"slices"
	"strings"

	"kafkalag/internal/source/connect"
	"kafkalag/internal/source/paste"
)

const (
	// longestDocument holds Actuator's dump of some thousand threads.
	longestDocument = 32 << 20
	// markWithin is how far into a document on one line its mark stands.
	markWithin = 400
)

// marks are keys near the start of the documents that are read, which tell them from the JSON lines of a log.
var marks = []string{`"threads"`, `"worker_id"`, `"tasks"`, `"replyq"`, `"complete"`}

// A document is a JSON object that is being gathered from lines, among other text.
type document struct {
	lines             []string
	size, depth       int
	inString, escaped bool
}

// documentIn gives the offset at which a document may begin, or -1. A prompt or a log's prefix can stand before it.
func documentIn(line string) int {
	start := strings.IndexByte(line, '{')
	if start < 0 {
		return -1
	}
	head := line[start:min(len(line), start+markWithin)]
	if strings.TrimSpace(line) == "{" || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(head, mark) }) {
		return start
	}
	return -1
}

// scan gives the offset after the object's end, or -1.
func scan[T string | []byte](d *document, text T) int {
	for i := range len(text) {
		switch c := text[i]; {
		case d.escaped:
			d.escaped = false
		case d.inString:
			d.inString, d.escaped = c != '"', c == '\\'
		case c == '"':
			d.inString = true
		case c == '{':
			d.depth++
		case c == '}':
			if d.depth--; d.depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// line reads one line, or one part of a long one.
func (e *Evidence) line(line string) error {
	start := 0
	if e.document == nil {
		if start = documentIn(line); start < 0 {
			return e.plainLine(line)
		}
		e.document = new(document)
	}
	d := e.document
	d.lines, d.size = append(d.lines, line), d.size+len(line)+1
	end := scan(d, line[start:])
	if end < 0 && (d.size > longestDocument || d.inString && len(line) < longestLine/2) {
		return e.dropDocument()
	}
	if end < 0 {
		return nil
	}
	rest, whole := line[start+end:], strings.Join(d.lines, "")
	found, err := e.readDocument([]byte(whole[strings.IndexByte(whole, '{') : len(whole)-len(rest)]))
	if err != nil {
		return err
	}
	if !found {
		return e.dropDocument()
	}
	e.document = nil
	e.documents++
	return e.line(rest) // curl ends no line, so the next answer or a date runs on
}

// dropDocument reads what was gathered as plain lines.
func (e *Evidence) dropDocument() error {
	d := e.document
	if e.document = nil; d == nil {
		return nil
	}
	for _, line := range d.lines {
		if err := e.plainLine(line); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evidence) readDocument(text []byte) (bool, error) {
	if listing, found := paste.Burrow(text); found {
		return true, e.pastes.Add(listing)
	}
	if sinks, found := connect.Decode(text); found {
		for _, sink := range sinks {
			if len(e.connectors) < mostConnectors {
				e.connectors[sink.Name] = &sink
			}
		}
		return true, nil
	}
	if e.metrics.Document(text) {
		return true, nil
	}
	return e.dumps.Document(text)
}

// mostConnectors is several times those of a large Connect cluster.
const mostConnectors = 10_000

// plainLine gives a line to the first reader that takes it.
func (e *Evidence) plainLine(line string) error {
	taken, err := e.metrics.Line(line)
	if !taken && err == nil {
		taken, err = e.dumps.Line(line)
	}
	if !taken && err == nil {
		taken, err = e.pastes.Line(line)
	}
	if !taken && err == nil {
		e.logs.Line(line)
	}
	return err
}
