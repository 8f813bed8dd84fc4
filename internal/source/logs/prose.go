package logs

import (
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

var levels = []string{"INFO", "WARN", "ERROR", "DEBUG", "TRACE", "FATAL", "SEVERE", "CRITICAL", "level=", "[info]", "[warn", "[error]"}

var (
	sentenceStart = lazy.Regexp(`^[>*\- ]*(\pL[\p{Ll}'’]*,? +["'‘“` + "`" + `]?[\pL\d]|["'‘“])`)
	logLineStart  = lazy.Regexp(`^((Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec),? |Caused by: |Exception in thread |[\w-]+ (\d{4}[-/]|[A-Z]{4,}))`)
	// A logger, the class of an exception, or a client's name in brackets.
	loggerName = lazy.Regexp(`\w\.\w+\.\w+[ :\]]|\w(Exception|Error)[:({]|^\[[^\]]+\]|^(kafka|warn|error|info|fail): `)
)

// isLogLine reports whether a program wrote the line, and not a person who quotes its message. timed is whether it has a time.
func isLogLine(line string, timed bool) bool {
	head := line[:min(len(line), 2*headLength)]
	level := slices.ContainsFunc(levels, func(level string) bool { return strings.Contains(head, level) })
	if level && timed || strings.Contains(head, `{"`) || strings.Contains(head, "[thrd:") || strings.Contains(head, "KafkaError{") {
		return true
	}
	if sentenceStart().MatchString(head) && !logLineStart().MatchString(head) {
		return false
	}
	return level || timed || loggerName().MatchString(head[:min(len(head), headLength)])
}

// isTrouble reports whether a line's level is that of a warning or worse. JSON may have it anywhere.
func isTrouble(line string) bool {
	head := line[:min(len(line), headLength)]
	if line[0] == '{' {
		_, head, _ = strings.Cut(line, `evel":`)
		head = strings.ToUpper(head[:min(len(head), len(` "CRITICAL`))])
	}
	return slices.ContainsFunc(troubleLevels, func(level string) bool { return strings.Contains(head, level) })
}

var troubleLevels = []string{"WARN", "ERROR", "FATAL", "SEVERE", "CRITICAL", "level=warn", "level=error", "%3|", "%4|"}
