package offline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// longestEntry is many times a JSON line with a deep stack trace.
const longestEntry = 16 * longestLine

// isArray reports whether the input is a JSON array of objects, as log services export them.
func isArray(head []byte) bool {
	for _, opening := range []string{"[", "{", `"`} {
		var found bool
		if head, found = bytes.CutPrefix(bytes.TrimSpace(head), []byte(opening)); !found {
			return false
		}
	}
	return true
}

var newline = []byte("\n")

type lineCounter struct {
	io.Reader
	lines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.lines += bytes.Count(p[:n], newline)
	return n, err
}

// readArray takes each entry for a line of a log, and gives what follows the array.
func (e *Evidence) readArray(r io.Reader) (io.Reader, error) {
	counted := &lineCounter{Reader: r}
	limited := &io.LimitedReader{R: counted, N: longestEntry}
	decoder := json.NewDecoder(limited)
	var entry json.RawMessage
	var line bytes.Buffer
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		line.Reset()
		if limited.N, err = longestEntry, decoder.Decode(&entry); err == nil && json.Compact(&line, entry) == nil {
			ahead := &lineCounter{Reader: decoder.Buffered()}
			_, _ = io.Copy(io.Discard, ahead) // it is in memory
			e.place.Line = 1 + counted.lines - ahead.lines - bytes.Count(entry, newline)
			e.logs.Line(line.String(), e.place)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if _, broken := errors.AsType[*json.SyntaxError](err); broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("its JSON array is damaged or cut short, or has an entry of over %d MB; export it again", longestEntry>>20)
	}
	return io.MultiReader(decoder.Buffered(), r), err
}
