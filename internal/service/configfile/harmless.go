package configfile

import (
	"bytes"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/patch"
)

// Any text in a config file may be a secret. These patterns list what is known not to be one, and nothing else is quoted.
var (
	// settingKey matches, folded, the ends of the keys whose values are numbers or Kafka's own words.
	settingKey = lazy.Regexp(`(group(protocol(type)?|remoteassignor)|securityprotocol|maxpoll(records|interval)|(session|rebalance|request|read)timeout|` +
		`(heartbeat|commit)interval|recordmaxage|maxidle|(max|min)(partitionfetch)?bytes(perpartition)?|fetchdefault|batchsize|` +
		`(assignment|commit)strategy|groupstrategies|balancers|assigners|autocommit(enable)?|offset(reset|store|sinitial)|frombeginning|` +
		`isolationlevel|ackmode|tasksmax|concurrency|threads|replicas|replicacount|transactiontimeout|maxmessages|errorstolerance|` +
		`deadletterqueue(topicreplicationfactor|contextheadersenable))(ms)?$`)
	settingValue = lazy.Regexp(`^([\s"'\[\](){},*+-]|\\\r?\n|\\?\$\{[\w.-]+[:}]|\b(\d[\d_]{0,12}(ms|[smhdlL])?|PT(\d+[HMS])+|time\.[A-Z][a-z]+|` +
		`(\w+\.)*\w*(Assignor|Balancer|BalanceStrategy\w*)(\.class)?|(?i:true|false|earliest|latest|smallest|largest|beginning|end|none|all|` +
		`range|round_?robin|(cooperative[_-]?)?sticky|uniform|classic|consumer|streams|read_(un)?committed|record|batch|manual(_immediate)?|` +
		`throttled|ignore|(sasl_)?(ssl|plaintext)))\b)*$`)

	// nameKey matches, folded, the ends of the keys that name groups, topics, brokers and classes.
	nameKey = lazy.Regexp(`(group(instance)?id|consumergroup|applicationid|bootstrapservers|(key|value)((de)?serializer|converter)|` +
		`connectorclass|containerfactory|offsetstoragetopic|deadletterqueuetopicname)$|^(spec)?(config)?topics$|` +
		`kafka(consumer)?topics?$|^mpmessagingincoming.*(topics?|connector)$|^springcloudstreambindings.*(group|destination)$`)
	nameValue = lazy.Regexp(`^([\w.:"'\[\]{}-]|\\?\$\{|, *)*$`)

	punctuation = lazy.Regexp(`^[ \t\r\n\f(){}\[\]<>,;.:="'@&+*?|!-]*$`)
	word        = lazy.Regexp(`[A-Za-z0-9]+`)
	identifier  = lazy.Regexp(`\b[A-Za-z_]\w*`)
	// heading is a line that only opens a mapping, a block or a table.
	heading    = lazy.Regexp(`^\s*("?[\w.%-]+"?\s*(:\s*\{?|=?\s*\{)|\[[\w.-]+\])\s*$`)
	importTime = lazy.Regexp(`^\s*(import )?"time"\s*$`)
)

var (
	// syntaxWords stand around a setting's key and value, or head the part of a file that holds it.
	syntaxWords = []string{"env", "environment", "export", "name", "value", "property", "data", "application", "micronaut", "quarkus"}
	// hasBareText lists the languages whose heredocs or JSX are read as code, so that a name in them may be text.
	hasBareText = []string{"ruby", "javascript"}
)

// Harmless reports whether a value may be quoted, given that the service reads it as one of its consumer's settings.
func Harmless(key, value string) bool {
	return settingValue().MatchString(value) || nameKey().MatchString(Fold(key)) && nameValue().MatchString(value)
}

// recognised reports whether an entry has one of Kafka's keys.
func (e *Entry) recognised() bool {
	return settingKey().MatchString(Fold(e.Key)) || nameKey().MatchString(Fold(e.Key))
}

// written is where the file has an entry's value.
func (e *Entry) written() span {
	if e.injected.end > 0 {
		return e.injected
	}
	return e.value
}

// What a mask holds in place of a byte that needs no further check, and of one that is never quoted.
const cleared, hidden = ' ', 0

// A mask is a copy of a file's text, from which what is known to be harmless has been cleared.
type mask struct {
	*File
	rest []byte
	// words are those of the known keys, in lower case. hasSetting is true for the numbers of the lines that hold them.
	words      map[string]bool
	hasSetting map[int]bool
}

func (m *mask) fill(s span, b byte) { copy(m.rest[s.start:], bytes.Repeat([]byte{b}, s.end-s.start)) }

// classified marks every line as private, except those made of nothing but known settings and their syntax.
// The key of a change is known whatever its name, since the service reads it as a setting.
func (f *File) classified(changes []Change) []patch.Line {
	m := &mask{File: f, rest: []byte(f.Text), words: map[string]bool{}, hasSetting: map[int]bool{}}
	for _, literal := range f.literals {
		m.fill(literal, hidden)
	}
	for _, c := range changes {
		m.learn(c.Key)
	}
	var others []*Entry
	for _, section := range f.Sections {
		for _, e := range section.Entries {
			if i := slices.IndexFunc(changes, func(c Change) bool { return Fold(c.Key) == Fold(e.Key) }); i >= 0 {
				m.admit(e, changes[i].Value)
			} else if e.recognised() {
				m.admit(e, "")
			} else {
				others = append(others, e)
			}
		}
	}
	for _, e := range others {
		// In code, a call or an object may hold known settings. Its own entries and literals are judged one by one.
		if f.Language == "" || !strings.ContainsAny(f.Code[e.value.start:e.value.end], "({") {
			m.fill(e.value, hidden)
		}
	}
	return m.judgeLines()
}

func (m *mask) learn(key string) {
	for _, w := range word().FindAllString(key, -1) {
		m.words[strings.ToLower(w)] = true
	}
}

// admit clears a known setting's value if it is harmless, or the one that a change wrote.
func (m *mask) admit(e *Entry, changedTo string) {
	m.learn(e.Key)
	at := e.written()
	for _, s := range []span{e.whole, at} {
		for line := m.LineAt(s.start); s.end > 0 && line <= m.LineAt(s.end); line++ {
			m.hasSetting[line] = true
		}
	}
	if e.key.end > e.key.start {
		m.fill(e.key, cleared)
	}
	if e.variable.end > 0 {
		m.fill(span{e.variable.start - 1, e.variable.end + 1}, cleared)
	}
	switch value := m.at(at); {
	case !Harmless(e.Key, value) && m.unescaped(strings.Trim(value, `"'`)) != changedTo:
		if !e.Expression { // the literals of an expression are hidden already
			m.fill(at, hidden)
		}
	case e.injected.end > 0 && e.variable.end == 0:
		m.fill(span{at.start - len(`"`), at.end + len(`"`)}, cleared)
	default:
		if e.key.end == 0 { // an annotation's property has its key and its value in one string
			copy(m.rest[e.whole.start:], m.at(e.whole))
		}
		m.fill(at, cleared)
	}
}

func (m *mask) judgeLines() (lines []patch.Line) {
	at := 0
	for content := range strings.Lines(m.Text) {
		lines = append(lines, patch.Line{Content: content, Private: !m.isHarmless(span{at, at + len(content)})})
		at += len(content)
	}
	if len(lines) > 0 {
		lines[0].Content = m.mark + lines[0].Content
	} else if m.mark != "" {
		lines = []patch.Line{{Content: m.mark}}
	}
	return lines
}

func (m *mask) isHarmless(line span) bool {
	text, hasSetting := m.at(line), m.hasSetting[m.LineAt(line.start)]
	switch {
	case !bytes.Equal(ascii(text), []byte(text)):
		return false
	case m.Language == "go" && importTime().MatchString(text):
		return true
	case m.Language != "" && (hasSetting || !slices.Contains(hasBareText, m.Language)): // a name in code is no value
		for _, name := range identifier().FindAllStringIndex(m.Code[line.start:line.end], -1) {
			if m.rest[line.start+name[0]] != hidden {
				m.fill(span{line.start + name[0], line.start + name[1]}, cleared)
			}
		}
	}
	rest := string(m.rest[line.start:line.end])
	if m.Language == "" { // it begins a profile of Quarkus, and in Ruby a string
		rest = strings.ReplaceAll(rest, "%", "")
	}
	if hasSetting || heading().MatchString(text) {
		rest = word().ReplaceAllStringFunc(strings.ReplaceAll(rest, "_", " "), func(w string) string {
			if m.words[strings.ToLower(w)] || slices.Contains(syntaxWords, strings.ToLower(w)) {
				return ""
			}
			return w
		})
	}
	return punctuation().MatchString(rest)
}
