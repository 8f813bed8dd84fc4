package logs

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var levels = []string{"INFO", "WARN", "ERROR", "DEBUG", "TRACE", "FATAL", "SEVERE", "CRITICAL", "level=", "[info]", "[warn", "[error]"}

var openings = sync.OnceValue(func() (o struct{ sentence, notSentence, source *regexp.Regexp }) {
	o.sentence = regexp.MustCompile(`^[>*\- ]*(\pL[\p{Ll}'’]*,? +["'‘“` + "`" + `]?[\pL\d]|["'‘“])`)
	o.notSentence = regexp.MustCompile(`^((Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec),? |Caused by: |Exception in thread |[\w-]+ (\d{4}[-/]|[A-Z]{4,}))`)
	// A logger, the class of an exception, or a client's name in brackets.
	o.source = regexp.MustCompile(`\w\.\w+\.\w+[ :\]]|\w(Exception|Error)[:({]|^\[[^\]]+\]|^(kafka|warn|error|info|fail): `)
	return o
})

// isLogLine reports whether a program wrote the line, and not a person who quotes its message. timed is whether it has a time.
func isLogLine(line string, timed bool) bool {
	head := line[:min(len(line), 2*headLength)]
	level := slices.ContainsFunc(levels, func(level string) bool { return strings.Contains(head, level) })
	if level && timed || strings.Contains(head, `{"`) || strings.Contains(head, "[thrd:") || strings.Contains(head, "KafkaError{") {
		return true
	}
	if openings().sentence.MatchString(head) && !openings().notSentence.MatchString(head) {
		return false
	}
	return level || timed || openings().source.MatchString(head[:min(len(head), headLength)])
}
