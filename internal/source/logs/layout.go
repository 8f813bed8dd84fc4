package logs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"kafkalag/internal/list"
	"kafkalag/internal/text/lazy"
)

type level int

const (
	noLevel level = iota
	debug
	info
	warning
	severe
)

var levels = map[string]level{
	"TRACE": debug, "DEBUG": debug, "DBG": debug, "20": debug, "INFO": info, "INF": info, "INFORMATION": info, "NOTICE": info, "30": info,
	"WARN": warning, "WARNING": warning, "WRN": warning, "40": warning,
	"ERROR": severe, "ERR": severe, "ERRO": severe, "FAIL": severe, "FATAL": severe, "SEVERE": severe, "CRITICAL": severe,
	"50": severe, "60": severe,
}

var initials = map[byte]level{'D': debug, 'I': info, 'W': warning, 'E': severe, 'F': severe}

// A line is one of a log, taken apart whatever its layout.
type line struct {
	at    time.Time
	clock clock
	level level
	// text is all that is searched, and message what follows its time and level.
	text, message string
	// The rest is of a JSON line. below has its other fields and then its stack trace, as a plain layout would print them.
	json                          bool
	logger, thread, group, member string
	below                         string
}

// headLength is how far into a plain line its time and level may stand, after the names of a pod and a thread.
const headLength = 160

func parse(text string) line {
	if name, _, found := strings.Cut(text[:min(len(text), headLength)], " | "); found && nameAt(name) == strings.TrimSpace(name) {
		text = strings.TrimSpace(text[len(name)+len(" | "):]) // docker compose
	}
	head := text[:min(len(text), headLength)]
	if payload := strings.IndexByte(head, '{'); payload >= 0 {
		head = head[:payload]
	}
	l, end := line{text: text}, 0
	if before, _, thrown := strings.Cut(head, "Exception"); !thrown || strings.ContainsAny(before, "0123456789") {
		l.at, l.clock, end = timeIn(head)
	}
	var levelEnd int
	l.level, levelEnd = levelIn(head)
	l.message = strings.TrimLeft(text[max(end, levelEnd):], " \t]>:|")
	// After a level, JSON is a payload, unless a logger has passed on KafkaJS's own fields.
	if object := strings.Index(text, `{"`); object >= 0 &&
		(l.level == noLevel && strings.Count(text[:object], " ") <= 2 || strings.Contains(text, `"logger":"kafkajs"`)) {
		l.readJSON(text[:object], text[object:])
	}
	if _, below, _ := strings.Cut(text, `\n`); !l.json && strings.Contains(text, `\n\tat `) { // a layout that keeps each entry on one line
		l.below = traceBreaks.Replace(below)
	}
	return l
}

var traceBreaks = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "", `"`, "\n")

// levelIn finds a level in capitals, or in any case where the punctuation shows that it is no word of a sentence.
func levelIn(head string) (_ level, end int) {
	if at := strings.IndexByte(head, '%'); at >= 0 && shaped(head[at:], "%0|0000000000") { // librdkafka's, which is syslog's
		return [...]level{severe, severe, severe, severe, warning, info, info, debug, debug, debug}[head[at+1]-'0'], at
	}
	if len(head) > 0 && shaped(head[1:], "0000 00:00:00") { // glog's
		return initials[head[0]], 0
	}
	if at := strings.Index(head, "! "); at > 0 && (at == 1 || head[at-2] == ' ') && initials[head[at-1]] != noLevel { // Telegraf's
		return initials[head[at-1]], at + 1
	}
	const longest = len("INFORMATION")
	for start := 0; start < len(head); start = end + 1 {
		for end = start; end < len(head) && inName(head[end]); {
			end++
		}
		if end-start < len("ERR") || end-start > longest || !isLetter(head[start]) {
			continue
		}
		word, before := head[start:end], head[:start]
		if start == 0 && !isUpper(word[0]) && strings.HasPrefix(head[end:], ": ") ||
			start > 0 && head[start-1] != ' ' && (strings.HasSuffix(before, "level=") || enclosed(head[start-1], head[end:])) {
			word = strings.ToUpper(word)
		}
		if isUpper(word[1]) && levels[word] != noLevel {
			return levels[word], end
		}
	}
	return noLevel, 0
}

func enclosed(opening byte, rest string) bool {
	at := strings.IndexByte("[<\t", opening)
	return at >= 0 && strings.HasPrefix(strings.TrimLeft(rest, " "), "]>\t"[at:at+1])
}

// readJSON knows the keys of ECS, Logstash, Log4j, Quarkus, KafkaJS, pino, zap, slog, Python, Serilog, Docker, Fluent Bit and GELF.
func (l *line) readJSON(before, object string) {
	var j line
	var message, fields, trace string
	var read func(key, value gjson.Result) bool
	read = func(key, value gjson.Result) bool {
		switch name := strings.ToLower(key.Str); {
		case value.IsObject():
			if slices.Contains([]string{"log", "process", "thread", "instant"}, name) {
				value.ForEach(read)
			} else if slices.Contains([]string{"error", "err", "exception", "thrown", "causedby", "cause"}, name) {
				trace += "\n" + cmp.Or(value.Get("type").Str, value.Get("exceptionType").Str, value.Get("name").Str) + ": " + value.Get("message").Str
				value.ForEach(read)
			}
		case value.IsArray():
		case slices.Contains([]string{"@timestamp", "timestamp", "time", "ts", "timemillis", "epochsecond", "asctime", "@t", "date"}, name):
			if j.at, j.clock = epochOf(value.String()); j.clock == noClock {
				j.at, j.clock, _ = timeIn(value.Str)
			}
		case slices.Contains([]string{"level", "log.level", "severity", "levelname", "lvl", "@l"}, name):
			j.level = cmp.Or(j.level, levels[strings.ToUpper(value.String())])
		case slices.Contains([]string{"logger", "logger_name", "loggername", "log.logger", "sourcecontext"}, name):
			j.logger = value.Str
		case slices.Contains([]string{"message", "msg", "log", "@m", "@mt", "textpayload", "short_message", "event"}, name):
			message = cmp.Or(message, value.Str)
		case strings.Contains(value.Str, "\n"):
			trace += "\n" + value.Str
		case len(fields) < longestFields:
			j.thread = cmp.Or(j.thread, listenerThreadOf(value.Str))
			fields += name + "=" + value.String() + " "
		}
		return true
	}
	gjson.Parse(object).ForEach(read)
	if j.logger == "kafkajs" {
		j.group, j.member = gjson.Get(object, "groupId").Str, gjson.Get(object, "memberId").Str
		message = cmp.Or(message, before)
	}
	if message == "" {
		return
	}
	message, more, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if j.text, j.message = message, message; j.level == noLevel { // a collector has wrapped the line
		inner := parse(message)
		inner.at, inner.clock = cmp.Or(inner.at, j.at), cmp.Or(inner.clock, j.clock)
		j = inner
	}
	j.json, j.below = true, j.below+"\n"+fields+"\n"+more+trace
	j.at, j.clock = cmp.Or(j.at, l.at), cmp.Or(j.clock, l.clock)
	*l = j
}

// longestFields is many times what a logger adds to a message.
const longestFields = 2000

var (
	sentenceStart = lazy.Regexp(`^[>*\- ]*(\pL[\p{Ll}'’]*,? +["'‘“` + "`" + `]?[\pL\d]|["'‘“])`)
	logLineStart  = lazy.Regexp(`^((Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec),? |Caused by: |` +
		`(Exception|Error|Failed|Unable|Cannot|Could not|Traceback|fatal error:|panic:) |[\w-]+ (\d{4}[-/]|[A-Z]{4,}))`)
	programsWord = lazy.Regexp(`\w\.\w+\.\w+[ :\]]|\w(Exception|Error)\b|^\[[^\]]+\]|^(kafka( server)?|Error): |\[thrd:`)
)

// byProgram reports whether a program wrote the line, and not a person who quotes its message.
func (l *line) byProgram() bool {
	head := l.text[:min(len(l.text), headLength)]
	if l.json || l.clock != noClock && (l.level != noLevel || !isLetter(head[0])) ||
		strings.Contains(head, "KafkaError{") || logLineStart().MatchString(head) {
		return true
	}
	return !sentenceStart().MatchString(head) && (l.level != noLevel || l.clock != noClock || programsWord().MatchString(head))
}

const longestLogger = 120

var pythonLogger = lazy.Regexp(`^(aiokafka|kafka\.[a-z]+)(\.[a-z_]+)*$`)

// isLogger admits only what no payload is likely to be: a Java class with two packages or more, or a logger of a Python client.
func isLogger(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	packages, own := name[:dot+1], name[dot+1:]
	isClass := strings.Count(packages, ".") > 1 && own != "" && isUpper(own[0]) && isLetter(name[0]) &&
		strings.ToLower(packages) == packages && !strings.ContainsAny(name, "-_")
	return len(name) <= longestLogger && (isClass || pythonLogger().MatchString(name))
}

// loggerName takes the first word after the level that is outside brackets, or else the class that ends a line of Kafka's own layout.
func (l *line) loggerName() string {
	if len(l.logger) <= longestLogger && l.logger != "" && isLetter(l.logger[0]) && nameAt(l.logger) == l.logger {
		return l.logger
	}
	rest := l.message
	for rest != "" && !isLetter(rest[0]) && !isQuote(rest[0]) {
		if rest[0] == '[' && !isLogger(nameAt(rest[1:])) {
			_, rest, _ = strings.Cut(rest, "]")
		} else {
			rest = rest[1:]
		}
	}
	if name := nameAt(rest); l.level != noLevel && isLogger(name) {
		return name
	}
	name := nameAt(l.text[strings.LastIndexByte(l.text, '(')+1:])
	if l.level != noLevel && strings.HasSuffix(l.text, ")") && isLogger(name) {
		return name
	}
	return ""
}

// classIn finds the last class of an exception before anything that is quoted. leads is true where the text begins with one.
func classIn(text string) (class string, leads bool) {
	if !strings.Contains(text, "Exception") && !strings.Contains(text, "rror") {
		return "", false
	}
	if _, rest, found := strings.Cut(text, `Exception in thread "`); found {
		_, text, _ = strings.Cut(rest, `" `)
	}
	text = strings.TrimPrefix(text[:min(len(text), 2*longestName)], "Caused by: ")
	for at := 0; at < len(text) && !isQuote(text[at]); at++ {
		name := nameAt(text[at:])
		after := text[at+len(name):]
		if isThrown(name) && (at == 0 && after == "" || strings.HasPrefix(after, ":") || strings.Contains(name, ".")) {
			class, leads = name, leads || at == 0
		}
		at += len(name)
	}
	return class, leads
}

func isQuote(b byte) bool { return b == '{' || b == '"' || b == '\'' }

// inErrors is a Python module of errors, whose classes may be named anything.
var inErrors = lazy.Regexp(`^[a-z_]+\.errors\.[A-Z][A-Za-z]+$`)

// isThrown allows the few digits of names such as s3 and log4j, and so no number or token.
func isThrown(name string) bool {
	const longest, mostDigits = 160, 3
	if !strings.HasSuffix(name, "Exception") && !strings.HasSuffix(name, "Error") &&
		(!strings.Contains(name, ".errors.") || !inErrors().MatchString(name)) {
		return false
	}
	own := name[strings.LastIndexByte(name, '.')+1:]
	return len(name) <= longest && len(own) > len("Error") && isUpper(own[0]) && isLetter(name[0]) && !strings.Contains(name, "-") &&
		list.Count([]byte(name), isDigit) <= mostDigits
}

// addressIn finds the first host and port. Java writes the host's address between the two.
func addressIn(text string) string {
	text, _, _ = strings.Cut(text[:min(len(text), 3*longestName)], `{"`)
	for at := range len(text) {
		if !shaped(text[at:], ":000") && !shaped(text[at:], "', 000") {
			continue
		}
		start, rest := at, strings.TrimLeft(text[at:], ":', ")
		for start > 0 && (inName(text[start-1]) || text[start-1] == '/') {
			start--
		}
		host, _, _ := strings.Cut(strings.TrimLeft(text[start:at], "/"), "/")
		port := strings.TrimRight(nameAt(rest), ".")
		isSource := slices.ContainsFunc([]string{".java", ".go", ".py", ".js", ".c"}, func(end string) bool { return strings.HasSuffix(host, end) })
		if !isPort(host) && !isSource && !isLogger(host) && isPort(port) && !strings.HasPrefix(rest[len(port):], "@") {
			return host + ":" + port
		}
	}
	return ""
}

func isPort(text string) bool {
	return len(text) <= len("65535") && strings.Trim(text, "0123456789") == ""
}

// listenerThreadOf finds the end of a Spring listener's thread name, such as 1-0-C-1. Its errors name no group, but its client's lines do.
func listenerThreadOf(line string) string {
	at := strings.Index(line, "-C-")
	if at < 0 {
		return ""
	}
	const kept = len("ntainer#1-0") // what Spring Boot's own layout leaves of it
	end := len(line) - len(strings.TrimLeft(line[at+len("-C-"):], "0123456789"))
	return line[max(0, at-kept):end]
}

// A javaPrefix is what the Java client puts before each message.
type javaPrefix struct{ group, client, instance string }

func javaPrefixOf(line string) (p javaPrefix) {
	_, text, found := strings.Cut(line, "[Consumer ")
	if text, _, _ = strings.Cut(text[:min(len(text), 3*longestName)], "] "); !found || strings.ContainsAny(text, `"{}`) {
		return p
	}
	text, p.group, _ = strings.Cut(strings.TrimSuffix(text, "]"), ", groupId=")
	text, p.client, found = strings.Cut(text, "clientId=")
	if !found || p.group == "null" || len(p.group) > longestName {
		return javaPrefix{}
	}
	p.instance = strings.TrimSuffix(strings.TrimPrefix(text, "instanceId="), ", ")
	return p
}
