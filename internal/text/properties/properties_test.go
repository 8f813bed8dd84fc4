package properties

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func TestParseReadsAsJavaDoes(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a=1\r\n")
	for text, want := range map[string]map[string]string{
		"a=1\nb : 2\n  c\t3 \nd\n":      {"a": "1", "b": "2", "c": "3", "d": ""},
		"\ufeffa=1\r\nb=2\rc=3":         {"a": "1", "b": "2", "c": "3"},
		"a=1\na=2\n":                    {"a": "2"},
		"a=x,\\\r\n   y\r\nb=2":         {"a": "x,y", "b": "2"},
		"max.\\\n poll=1\n":             {"max.poll": "1"},
		"# a=1 \\\nb=2\n! c=3\n":        {"b": "2"},
		"a=C:\\\\\nb=\\u0041 # kept\n":  {"a": `C:\`, "b": "A # kept"},
		"a=x\\\n# not a comment\nb=1\\": {"a": "x# not a comment", "b": "1"},
		"=====\na=${a}\n":               {"": "====", "a": "${a}"},
		"# caf\xe9\na=1\n":              {"a": "1"},
		utf16:                           {"a": "1"},
	} {
		f, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(want, f.Values()); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestParseNamesTheLineAndNeverQuotesIt(t *testing.T) {
	_, err := Parse([]byte("a=1\nstore=C:\\users\\canary\n"))
	if err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "canary") {
		t.Errorf("got %v", err)
	}
}
