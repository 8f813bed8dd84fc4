// Package properties reads Java .properties files, and says where in the text each entry stands.
package properties

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalag/internal/text/lazy"
)

const blanks = " \t\f"

// A File is a parsed .properties file.
type File struct {
	Entries []Entry
}

// An Entry is one key and its value, trimmed as Kafka trims it. Start and End are the
// offsets of its lines, continuations included, in the text after any byte-order mark.
type Entry struct {
	Key, Value string
	Start, End int
}

var physicalLine = lazy.Regexp(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)

// Parse reads data as java.util.Properties does. Its errors name a line and never quote it.
func Parse(data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not a text file; save it as UTF-8")
	}
	f := &File{}
	physical := physicalLine().FindAllString(string(text), -1)
	for i, start := 0, 0; i < len(physical); {
		logical, count := join(physical[i:])
		end := start + len(strings.Join(physical[i:i+count], ""))
		if logical != "" {
			key, value, err := parseEntry(logical)
			if err != nil {
				return nil, fmt.Errorf(`line %d has a \u that four hex digits do not follow; in a path, write \\ or /`, i+1)
			}
			f.Entries = append(f.Entries, Entry{key, strings.TrimSpace(value), start, end})
		}
		i, start = i+count, end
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

// Values gives each key's last value.
func (f *File) Values() map[string]string {
	values := map[string]string{}
	for _, e := range f.Entries {
		values[e.Key] = e.Value
	}
	return values
}
