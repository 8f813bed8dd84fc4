package offline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"kafkalag/internal/source/connect"
	"kafkalag/internal/source/paste"
	"kafkalag/internal/text/jsonscan"
)

const (
	// longestDocument holds Actuator's dump of some thousand threads.
	longestDocument = 32 << 20
	// mostEntries is more frames than such a dump has. It also bounds the tasks of all connectors.
	mostEntries = 250_000
	// markWithin is how far into a document on one line its mark stands.
	markWithin = 400
)

var errManyEntries = errors.New("its JSON is over the limit of 250,000 threads, frames, partitions or tasks; " +
	"give that of one process or group")

// marks are keys near the start of the documents that are read, which tell them from the JSON lines of a log.
var marks = []string{`"threads"`, `"threadDump"`, `"worker_id"`, `"tasks"`, `"replyq"`, `"complete"`}

// A document is a JSON object that is being gathered from lines, among other text.
type document struct {
	jsonscan.Object
	// lines are each ended by a newline, and start is the offset of the object in the first.
	lines bytes.Buffer
	start int
	// firstLine is its number in the input.
	firstLine int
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

// line reads one line, or one part of a long one.
func (e *Evidence) line(line string) error {
	start := 0
	if e.document == nil {
		if start = documentIn(line); start < 0 {
			return e.plainLine(line)
		}
		e.document = &document{start: start, firstLine: e.place.Line}
	}
	d := e.document
	end := jsonscan.Scan(&d.Object, line[start:])
	if end < 0 {
		d.lines.WriteString(line)
		d.lines.WriteByte('\n')
		if d.lines.Len() > longestDocument || d.InString && len(line) < longestLine/2 {
			return e.dropDocument()
		}
		return nil
	}
	last, rest := line[:start+end], line[start+end:]
	whole := append(bytes.ReplaceAll(d.lines.Bytes(), []byte("\n"), nil), last...)
	found, err := e.readDocument(whole[d.start:], d.Entries)
	if err != nil {
		return err
	}
	if !found {
		return cmp.Or(e.dropDocument(), e.plainLine(line))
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
	defer func(present int) { e.place.Line = present }(e.place.Line)
	e.place.Line = d.firstLine - 1
	for line := range bytes.Lines(d.lines.Bytes()) {
		e.place.Line++
		if err := e.plainLine(string(line[:len(line)-1])); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evidence) readDocument(text []byte, entries int) (bool, error) {
	if entries > mostEntries && json.Valid(text) {
		return false, errManyEntries
	}
	if listing, found := paste.Burrow(text); found {
		return true, e.pastes.Add(listing)
	}
	if sinks, found := connect.Decode(text); found {
		for _, sink := range sinks {
			if e.tasks += len(sink.Tasks); e.tasks > mostEntries {
				return false, errManyEntries
			}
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
	if taken = taken || e.pods.Line(line); !taken && err == nil {
		taken, err = e.pastes.Line(line)
	}
	if !taken && err == nil {
		e.logs.Line(line, e.place)
	}
	return err
}
