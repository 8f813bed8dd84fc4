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

// readArray takes each entry for a line of a log, and gives what follows the array.
func (e *Evidence) readArray(r io.Reader) (io.Reader, error) {
	limited := &io.LimitedReader{R: r, N: longestEntry}
	decoder := json.NewDecoder(limited)
	var entry json.RawMessage
	var line bytes.Buffer
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		line.Reset()
		if limited.N, err = longestEntry, decoder.Decode(&entry); err == nil && json.Compact(&line, entry) == nil {
			e.logs.Line(line.String())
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
