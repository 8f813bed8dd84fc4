package configfile

import (
	"strings"

	"kafkalag/internal/text/lazy"
)

var (
	timeImport  = lazy.Regexp(`(?m)^\s*(import\s*\(?\s*)?"time"`)
	firstImport = lazy.Regexp(`(?m)^import[ \t]*(\([ \t]*\r?\n)?`)
	// earlierImports are those of the standard library that gofmt sorts before time.
	earlierImports = lazy.Regexp(`^([ \t]*"([a-s][^".]*|te[^".]*)"[^\n]*\n)*`)
	otherImport    = lazy.Regexp(`^[ \t]*(\w+ )?"[^"/]*\.`)
)

// withTimeImported adds the import that a Go duration needs.
func (f *File) withTimeImported(text string) (string, error) {
	if timeImport().MatchString(text) {
		return text, nil
	}
	found := firstImport().FindStringSubmatchIndex(text)
	switch {
	case found == nil:
		return "", errNoPlace
	case found[2] < 0:
		return text[:found[0]] + `import "time"` + f.newline() + text[found[0]:], nil
	}
	at := found[1] + len(earlierImports().FindString(text[found[1]:]))
	line := "\t\"time\"" + f.newline()
	if at == found[1] && otherImport().MatchString(text[at:]) {
		line += f.newline()
	}
	return text[:at] + line + text[at:], nil
}

func needsTime(f *File, c Change) bool {
	return f.Language == "go" && c.Expression && strings.Contains(c.Value, "time.")
}
