package configfile

import (
	"strings"
	"testing"
)

// Each holds brackets and comment marks in every kind of literal that its language has, and then the word "code".
var trickyLiterals = map[string]string{
	".java":  "f(\"(\\\"\", '(', \"\"\"\n(\\\"\"\"\n\"\"\") /* ( /* */ // (\ncode",
	".kt":    "f(\"${g(\"(//\")}\", \"\"\"(\\\"\"\"\", `it's (`) /* /* ( */ ( */ code",
	".scala": "f('(', 'symbol, s\"${g(\")\")}\", \"${\", sql\"${g(\"(\")}\", f\"$${\", s\"$\"(\", `it's (`) // (\rcode",
	".py":    "f(f\"{d[\"(\"]:#x}{{\", r'\\'(', '''(\n''', \"(\\\r\n\") # (\ncode",
	".go":    "f(`(\\`, '\"', \"//(\") // '\ncode",
	".cs":    "f(@\"(\\\", @\"\"\"(\", $\"{g(\"(\")}{{\", \"\"\"(\"\"\") /* ( */ code",
	".rs":    "fn f<'a>(x: &'a str) { g('(', 'é', '\\'', r#\"(\"\\\"#, \"(\n\") } code",
	".js":    "f(/[(/]\\//, a / (b / c), `${g(`(`)}(`, <p>it's</p>)\ncode",
}

func blanked(extension, text string) (*source, error) {
	s := &source{File: &File{}, closer: map[int]int{}}
	s.Text = text
	return s, s.blankLiterals(languages[extension])
}

func TestLiteralsHideTheirBrackets(t *testing.T) {
	for extension, text := range trickyLiterals {
		s, err := blanked(extension, text)
		if err != nil || s.matchBrackets() != nil || !strings.HasSuffix(s.code, "code") {
			t.Errorf("%s: %v: %s", extension, err, s.code)
		}
	}
	if _, err := blanked(".js", "f(`${"); err == nil {
		t.Error("a string that never ends should be refused")
	}
}

func FuzzBlankLiterals(f *testing.F) {
	for extension, text := range trickyLiterals {
		f.Add(extension, text)
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		if _, known := languages[extension]; !known {
			return
		}
		if s, err := blanked(extension, text); err == nil && len(s.code) != len(text) {
			t.Errorf("offsets have shifted: %q", s.code)
		}
	})
}
