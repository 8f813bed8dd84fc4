// Package properties reads Java .properties files, and edits them so that only the lines that must change do.
package properties

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\f"
)

// A File is a parsed .properties file.
type File struct {
	// lines are the logical lines. Joined, their raw texts are the file again, less the byte-order mark.
	lines []line
	mark  string
	// verbatim is false where the file had to be decoded, so that its bytes are not its text.
	verbatim bool
}

// A line is a comment, a blank, or one entry with its continuations.
type line struct {
	raw        string
	isEntry    bool
	key, value string
}

var physicalLine = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)

// Parse reads data as java.util.Properties does. Its errors name a line and never quote it.
func Parse(data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not a text file; save it as UTF-8")
	}
	f := &File{verbatim: bytes.HasSuffix(data, text)}
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		f.mark = byteOrderMark
	}
	physical := physicalLine.FindAllString(string(text), -1)
	for i := 0; i < len(physical); {
		logical, count := join(physical[i:])
		l := line{raw: strings.Join(physical[i:i+count], "")}
		if logical != "" {
			if l.key, l.value, err = parseEntry(logical); err != nil {
				return nil, fmt.Errorf(`line %d has a \u that four hex digits do not follow; in a path, write \\ or /`, i+1)
			}
			l.isEntry = true
		}
		f.lines, i = append(f.lines, l), i+count
	}
	return f, nil
}

// join gives the entry that begins on the first line, or "" for a comment or a blank, and the
// number of lines that it takes. The library gives no positions, and ends a continued line at CRLF.
func join(physical []string) (string, int) {
	var entry strings.Builder
	for i, raw := range physical {
		text := strings.TrimLeft(strings.TrimRight(raw, "\r\n"), blanks)
		if i == 0 && (text == "" || text[0] == '#' || text[0] == '!') {
			return "", 1
		}
		if !continues(text) {
			return entry.String() + text, i + 1
		}
		entry.WriteString(text[:len(text)-1])
	}
	return entry.String(), len(physical)
}

func continues(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

func parseEntry(entry string) (key, value string, err error) {
	// Java allows an empty key, as in a ruler of equals signs. The library does not, so every key gets a first letter.
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte("k" + entry))
	if err != nil {
		return "", "", err
	}
	key = parsed.Keys()[0]
	return key[1:], parsed.GetString(key, ""), nil
}

// Values gives each key's last value, trimmed as Kafka trims it.
func (f *File) Values() map[string]string {
	values := map[string]string{}
	for _, l := range f.lines {
		if l.isEntry {
			values[l.key] = strings.TrimSpace(l.value)
		}
	}
	return values
}

// last is the index of the line that decides a key, or -1.
func (f *File) last(key string) int {
	for i, l := range slices.Backward(f.lines) {
		if l.isEntry && l.key == key {
			return i
		}
	}
	return -1
}
