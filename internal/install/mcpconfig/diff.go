package mcpconfig

import (
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/patch"
)

// token matches a string or a bare word. What lies between tokens is blanks and punctuation.
var token = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'|[^ \t\r\n{}\[\],:=.]+`)

// Diff shows a change to one server. No rule can tell a secret from other text, so it shows only the words that
// it is given, and the syntax around them: any other line is left out of the context, and masked where it changes.
func Diff(path, before, after string, words []string) string {
	shown := map[string]bool{}
	for _, word := range slices.Concat(words, []string{jsonServers, tomlServers}) {
		shown[word], shown[encode(word)], shown["'"+word+"'"] = true, true, true
	}
	var lines []patch.Line
	for line := range strings.Lines(before) {
		lines = append(lines, patch.Line{Content: line, Private: mask(line, shown) != line})
	}
	diff := patch.Unified(path, lines, after)
	var b strings.Builder
	const headerLines = 2
	for i, line := range slices.Collect(strings.Lines(diff)) {
		if i >= headerLines && (line[0] == '+' || line[0] == '-') {
			line = line[:1] + mask(line[1:], shown)
		}
		b.WriteString(strings.TrimRight(line, "\r\n") + "\n")
	}
	return b.String()
}

// mask puts one ellipsis for each run of tokens that are not to be shown.
func mask(line string, shown map[string]bool) string {
	var b strings.Builder
	done, hiding := 0, false
	for _, at := range token().FindAllStringIndex(line, -1) {
		switch {
		case shown[line[at[0]:at[1]]]:
			b.WriteString(line[done:at[1]])
		case !hiding:
			b.WriteString(line[done:at[0]] + "…")
		}
		done, hiding = at[1], !shown[line[at[0]:at[1]]]
	}
	return b.String() + line[done:]
}
