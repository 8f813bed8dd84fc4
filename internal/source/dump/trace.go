package dump

import (
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

var exceptionLine = lazy.Regexp(`^(Caused by: )?((?:[a-z]\w{0,40}\.){1,12}[A-Z][\w$]{0,100}(?:Exception|Error))(?::|$)`)

// ReadTrace adds a line of a Java stack trace to a failure. The last cause is the root.
func ReadTrace(into *observation.Failure, line string) {
	line = strings.TrimSpace(line)
	if call, found := strings.CutPrefix(line, "at "); found {
		into.Converting = into.Converting || strings.Contains(call, ".RetryWithToleranceOperator.")
		// Most lines of a failing service's log are libraries' frames, and parsing them would take most of the time.
		if len(into.Code) < keptFrames && !inJavaLibrary(call) {
			if f, _ := javaFrame(line); f.own {
				into.Code = append(into.Code, f.Location)
			}
		}
		return
	}
	if match := exceptionLine().FindStringSubmatch(line); match != nil && (match[1] != "" || into.Exception == "") {
		into.Exception, into.Code = strings.Clone(match[2]), nil
		into.Converting = into.Converting || strings.Contains(line, "Tolerance exceeded in error handler")
	}
}
