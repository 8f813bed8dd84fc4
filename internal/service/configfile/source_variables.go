package configfile

import (
	"cmp"
	"strings"

	"kafkalag/internal/text/lazy"
)

var (
	// conversion matches a call that only turns text into a number, and what is left of it after its argument.
	conversion = lazy.Regexp(`^(?:int|Number|parseInt|Number\.parseInt|Integer|Integer\.(?:parseInt|valueOf)|int\.Parse)\(\s*`)
	converted  = lazy.Regexp(`^(?:\s*(?:,\s*10)?\s*\)|\.to_i|\??\.toInt\(\)|!)*$`)
	// variableRead matches the ways to read an environment variable, helpers of the service's own included.
	// Its groups are the name, twice, and the default.
	variableRead = lazy.Regexp(`^(?:process\.env\.(\w+)|(?i:[\w.]*env\w*(?:\(\))?(?:\.(?:get|fetch|` +
		`getOrDefault))?)[(\[]\s*["'](\w+)["'][)\]]?)` +
		`(?:\)?\s*(?:,|\|\||\?\?|\?:|or)\s*(\d[\d_]*|"[\w.-]*"|'[\w.-]*'))?`)
)

// readVariable gives a value that code takes from the environment as ${NAME:default}. An edit changes the default.
func (s *source) readVariable(e *Entry) bool {
	start := e.value.start + len(conversion().FindString(s.at(e.value)))
	text := s.Text[start:e.value.end]
	found := variableRead().FindStringSubmatchIndex(text)
	if found == nil || !converted().MatchString(text[found[1]:]) {
		return false
	}
	name := span{start + max(found[2], found[4]), start + max(found[3], found[5])}
	if s.at(name) != strings.ToUpper(s.at(name)) {
		return false
	}
	if e.Value, e.variable = "${"+s.at(name)+"}", name; found[6] < 0 {
		return true
	}
	e.injected = span{start + found[6], start + found[7]}
	literal := s.at(e.injected)
	mark := literal[:len(literal)-len(strings.TrimLeft(literal, `"'`))]
	otherwise, _ := multiply(literal)
	e.Value = "${" + s.at(name) + ":" + cmp.Or(otherwise, strings.Trim(literal, `"'`)) + "}"
	e.spell = func(c Change) string {
		_, value, _ := strings.Cut(strings.TrimSuffix(c.Value, "}"), ":")
		return s.literal(Change{Value: value}, mark)
	}
	return true
}
