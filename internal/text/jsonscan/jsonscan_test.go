package jsonscan

import (
	"strings"
	"testing"
)

func TestScanGivesTheSameInAnyParts(t *testing.T) {
	for _, c := range []struct {
		text            string
		entries, nested int
		tooDeep         bool
	}{
		{text: `{"a":"}],[\"\\","b":{"c":1}}`},
		{text: `{"a":[1,{"b":[{},null,""],"c":2}]}`, entries: 5, nested: 3},
		{text: `{` + strings.Repeat(`"a":0,`, mostFields+2) + `"a":0}`, entries: 3},
		{text: strings.Repeat(`{"a":`, deepest) + `{`, tooDeep: true},
	} {
		for cut := range len(c.text) {
			var o Object
			first, second := Scan(&o, c.text[:cut]), Scan(&o, []byte(c.text[cut:]+" {more}"))
			if first != -1 || cut+second != len(c.text) || o.Bytes != len(c.text) {
				t.Fatalf("%s, cut at %d: it ends at %d and %d, after %d bytes", c.text, cut, first, second, o.Bytes)
			}
			if o.Entries != c.entries || o.Nested != c.nested || o.TooDeep != c.tooDeep {
				t.Fatalf("%s, cut at %d: %+v", c.text, cut, o)
			}
		}
	}
}
