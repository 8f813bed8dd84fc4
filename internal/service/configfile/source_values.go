package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/text/lazy"
)

var (
	stringLiteral = lazy.Regexp("^(\"([^\"\\\\$#]|\\\\[$]|#[^{\"])*\"|'[^'\\\\]*'|`[^`$]*`)$")
	// javaString may hold a placeholder, since Java fills in none.
	javaString    = lazy.Regexp(`^"[^"\\]*"$`)
	numberLiteral = lazy.Regexp(`^-?\d[\d_]*([lL]|[eE]\d)?$`)
	boolLiteral   = lazy.Regexp(`^(true|True|false|False)$`)
	// libraryValue is made of nothing but a library's own names for assignors and start positions.
	libraryValue = lazy.Regexp(`^([\s\[\](){},+"]|(\w+\.)*\w*(Assignor|Balancer|BalanceStrategy\w*)|\.class\.get(Canonical)?Name|::class\.java(\.name)?|\.class|` +
		`List\.of|Arrays\.asList|Collections\.singletonList|listOf|sarama\.Offset\w+|(AutoOffsetReset|PartitionAssigners|PartitionAssignmentStrategy|GroupProtocol|(ContainerProperties\.)?AckMode)\.\w+)*$`)
	goUnits = map[string]int64{"time.Millisecond": 1, "time.Second": 1000, "time.Minute": 60_000, "time.Hour": 3_600_000}
)

const computed = "the code computes its value"

// readValue gives a Go duration as milliseconds with their unit.
func (s *source) readValue(e *Entry) {
	raw, mark := s.at(e.value), ""
	product, isProduct := multiply(raw)
	switch {
	case stringLiteral().MatchString(raw), s.Language == "java" && javaString().MatchString(raw):
		e.Value, mark = s.unescaped(strings.TrimSpace(raw[1:len(raw)-1])), raw[:1]
	case boolLiteral().MatchString(raw):
		e.Value = strings.ToLower(raw)
	case isProduct:
		e.Value = product
	case libraryValue().MatchString(s.code[e.value.start:e.value.end]) && !strings.HasPrefix(s.code[e.value.start:], `"`):
		e.Value, e.Expression = raw, true
	case s.readVariable(e):
		if e.spell != nil {
			return
		}
	default:
		e.Value, e.Expression, e.Unknown, e.Elsewhere = raw, true, true, computed
	}
	e.spell = func(c Change) string { return s.literal(c, mark) }
}

// multiply works out a number, or a product such as 5 * 60 * 1000 or 45 * time.Second.
func multiply(expression string) (string, bool) {
	product, unit := 1.0, ""
	for factor := range strings.SplitSeq(expression, "*") {
		factor = strings.TrimSpace(factor)
		if ms, isUnit := goUnits[factor]; isUnit {
			product, unit = product*float64(ms), "ms"
		} else if numberLiteral().MatchString(factor) {
			n, _ := strconv.ParseFloat(strings.ReplaceAll(strings.TrimRight(factor, "lL"), "_", ""), 64)
			product *= n
		} else {
			return "", false
		}
	}
	return strconv.FormatFloat(product, 'f', -1, 64) + unit, true
}

// resolveConstants reads a value that is given by name, where the file gives that name one literal. It is still not edited: other code may use it.
func (s *source) resolveConstants() {
	constants := map[string][]*Entry{}
	for _, section := range s.Sections {
		for _, e := range section.Entries {
			if s.isVariable(e) {
				constants[e.Key] = append(constants[e.Key], e)
			}
		}
		section.Entries = slices.DeleteFunc(section.Entries, s.isVariable)
	}
	s.Constants = map[string]string{}
	for name, named := range constants {
		if len(named) == 1 && !named[0].Expression {
			s.Constants[name] = named[0].Value
		}
	}
	for _, section := range s.Sections {
		for _, e := range section.Entries {
			if named := constants[e.Value]; e.Unknown && len(named) == 1 && !named[0].Expression {
				e.Value, e.Expression, e.Unknown = named[0].Value, false, false
				e.Elsewhere = fmt.Sprintf("it is set by the constant on line %d", s.LineAt(named[0].whole.start))
			}
		}
	}
}

var variableName = lazy.Regexp(`^((self|this)\.)?\w+$`)

// isVariable is true for an assignment that only names a value, and sets nothing on a client.
func (s *source) isVariable(e *Entry) bool {
	return !e.inList && e.whole.start == e.key.start && variableName().MatchString(s.at(e.key)) && !strings.HasPrefix(s.code[e.key.end:], "(")
}

// literal writes a value in quotes if the one that it replaces had them, or if it is text.
func (s *source) literal(c Change, mark string) string {
	switch {
	case c.Expression:
		return c.Value
	case mark != "" || !bareValue().MatchString(c.Value):
		mark = cmp.Or(mark, `"`)
		return mark + s.escaped(c.Value) + mark
	case s.Language == "python" && boolLiteral().MatchString(c.Value):
		return strings.ToUpper(c.Value[:1]) + c.Value[1:]
	}
	return c.Value
}

var textMap = lazy.Regexp(`(?i)\bstring\s*[,\]]\s*string\b[^;]*$`)

// mostPairs is the longest form of Java's Map.of.
const mostPairs = 10

// add copies a neighbour, so that a new setting is written like the others.
func (s *source) add(section *Section, c Change) (edit, error) {
	name, nested := strings.CutPrefix(c.Key, nestedBlock+".")
	if section.Open && (section.loads || !c.SetNowhere) {
		return edit{}, errors.New("the code also loads settings from elsewhere, which may include this one")
	}
	model := section.model(c)
	if surest := s.surest(section); model != nil && s.conditional(model, surest) {
		model = surest
	}
	switch declared := section.declaration; {
	case s.Language == "go" && declared != nil && model != nil && s.around(model.whole.start) != s.around(declared.whole.start):
		return s.beside(declared, name+" = "+s.literal(c, "")) // every statement is in a branch
	case s.Language == "ruby" && strings.HasPrefix(name, "config.") && section.Last("config.kafka") != nil:
		return s.beside(section.Last("config.kafka"), name+" = "+s.literal(c, ""))
	case s.Language == "ruby" && strings.HasPrefix(name, "config."):
		return edit{}, errors.New("it is Karafka's own, and does not go among librdkafka's keys")
	case s.Language == "ruby":
		model = (&Section{Entries: slices.DeleteFunc(slices.Clone(section.Entries), func(e *Entry) bool { return !e.inList })}).model(c)
	case model != nil && oneSetting().MatchString(model.Key):
		return s.addCall(model, name+"("+s.literal(c, "")+")")
	}
	if near := section.Last(c.Near); near != nil && near.key == near.value && strings.HasPrefix(near.Key, nestedBlock+".") == nested {
		return s.beside(near, s.newKey(s.at(near.key), name, `"`)+": "+s.literal(c, "")) // a shorthand has no colon to copy
	}
	if model == nil || strings.HasPrefix(model.Key, nestedBlock+".") != nested {
		model = section.Last(nestedBlock)
	}
	if model == nil || model.Key == nestedBlock && nested {
		return edit{}, errNoPlace
	}
	if bracket := s.around(model.key.start); bracket >= 0 && pairsCall().MatchString(s.ahead(bracket)) && len(section.Entries) >= mostPairs {
		return edit{}, errors.New("the call to Map.of takes no more than ten pairs")
	}
	mark := `"`
	if s.Language == "python" || s.Language == "ruby" || strings.HasSuffix(s.Language, "script") {
		mark = cmp.Or(regexp.MustCompile(`["']`).FindString(s.Text[model.whole.start:]), mark)
	}
	key := s.newKey(s.at(model.key), name, mark)
	if s.Language == "ruby" && !strings.ContainsAny(s.at(model.key), `"'`) {
		key = mark + name + mark
	}
	// Java's Properties, Rust's ClientConfig and a map of strings take text, whatever the value.
	if bareValue().MatchString(c.Value) && !slices.Contains([]string{"java", "kotlin", "scala", "rust"}, s.Language) && !strings.Contains(s.at(model.whole), ".Set(") && !textMap().MatchString(section.Head) {
		mark = ""
	}
	return s.beside(model, s.copyOf(model, key, s.literal(c, mark)))
}

// addCall chains a builder's method ahead of another.
func (s *source) addCall(model *Entry, call string) (edit, error) {
	at, gap := model.whole.start, "."
	if ahead := s.before(at); strings.TrimSpace(ahead) == "." {
		gap = s.newline() + ahead
	}
	return edit{span{at, at}, call + gap}, nil
}

func (s *source) newKey(model, name, mark string) string {
	constant := kafkaConstant().FindStringSubmatch(model)
	switch {
	case constant != nil && constant[1] == "ConsumerConfig." && !strings.Contains(name, "consumer."):
		return strings.TrimSuffix(model, constant[2]+"_CONFIG") + strings.ToUpper(strings.ReplaceAll(name, ".", "_")) + "_CONFIG"
	case constant != nil, strings.ContainsAny(model, "\"'`("), strings.Contains(name, ".") && !strings.Contains(model, "."):
		return mark + name + mark
	}
	return name
}
