// Package quote keeps other people's text harmless. Whoever can reach a cluster
// chooses its group ids, client ids and hosts, and a model or a shell reads them.
package quote

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// maxRunes is Kafka's limit for a topic name. Honest group and client ids stay below it too.
const maxRunes = 249

// Text caps s and spells out its control and invisible characters, so that an
// odd name can still be recognised.
func Text(s string) string {
	var b strings.Builder
	for count := 0; s != ""; count++ {
		if count == maxRunes {
			return b.String() + "…"
		}
		r, size := utf8.DecodeRuneInString(s)
		if r != utf8.RuneError && strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Name sets s apart from the sentence around it.
func Name(s string) string {
	return `"` + strings.ReplaceAll(Text(s), `"`, `\"`) + `"`
}

// Shell makes s one word of a POSIX command line. A name that Text would alter
// gives way to a placeholder, since the altered name would mean something else.
func Shell(s string) string {
	if Text(s) != s {
		return "'<name with unprintable characters>'"
	}
	return shellescape.Quote(s)
}
