package logs

import (
	"cmp"
	"strconv"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/dump"
	"kafkalag/internal/source/pools"
)

// An entry is a line with the stack trace below it.
type entry struct {
	line
	match
	hits
	place   observation.LogPlace
	prefix  javaPrefix
	failure observation.Failure
	// named is true where it gives a topic, a partition and an offset by those words.
	named bool
	// traced is true once frames have followed an exception. In a Python traceback they come before it.
	traced, inTraceback bool
	// soughtRecord is true where a frame shows that Spring went back to the record that failed, and not to the start of its batch.
	soughtRecord bool
}

// troubled also goes by the words where the level says nothing: the Go clients have none, so services log all that they say as INFO.
func (e *entry) troubled() bool {
	tells := e.signs&failed != 0 || e.groupErrors|e.faults|e.platform != 0
	ofGoClient := e.level == info && e.signs&(ofClient|ofBroker) == ofClient && e.prefix.client == "" && !e.ByBroker
	return e.level >= warning || tells && (e.level == noLevel || ofGoClient) || e.Kind == observation.LogSlowHandler
}

// continues reports whether a line that has no level belongs to the entry. A collector may have put a time before it.
func (e *entry) continues(l *line) bool {
	if e.inTraceback && !l.json {
		return true
	}
	text := l.message
	switch class, leads := classIn(text); {
	case strings.HasPrefix(text, "Exception in thread") || !e.troubled() && e.Kind == mention:
		return false
	case strings.HasPrefix(text, "Caused by"):
		return true
	case leads:
		return !e.traced && class != e.failure.Exception
	}
	return isFrame(text) || strings.HasPrefix(text, "Traceback (") || strings.HasPrefix(text, "... ") ||
		strings.HasPrefix(text, "During handling of") || strings.HasPrefix(text, "The above exception") ||
		l.clock == noClock && e.clock != noClock && !l.byProgram()
}

func isFrame(text string) bool { return strings.HasPrefix(text, "at ") }

// read takes the entry's first line, or one below it.
func (r *Reader) read(text string) {
	e := &r.entry
	if e.Pool == "" && firstOf(platformErrors, e.platform) == observation.LogPoolExhausted {
		e.Pool = pools.LibraryOf(text)
	}
	if isFrame(text) {
		if e.traced = true; e.Kind != mention || e.Topic != "" || e.faults|e.platform != 0 {
			dump.ReadTrace(&e.failure, text)
			e.soughtRecord = e.soughtRecord || e.Kind == observation.LogBatchRetried &&
				(strings.Contains(text, ".SeekUtils.seekOrRecover(") || strings.Contains(text, ".SeekToCurrentErrorHandler.handle("))
		}
		return
	}
	if e.inTraceback && !isThrown(nameAt(text)) {
		return // a frame or its source code
	}
	e.inTraceback = strings.HasPrefix(text, "Traceback (")
	r.folded = fold(r.folded, text)
	found, before := known().search(r.folded), e.signs
	if e.add(&found); e.Kind == mention && !e.ByBroker && len(found.phrases) > 0 {
		if m := known().match(text, found.phrases); m.phrase > 0 {
			m.group, m.PartitionID, m.Offset = cmp.Or(m.group, e.match.group), cmp.Or(m.PartitionID, e.PartitionID), cmp.Or(m.Offset, e.Offset)
			e.match = m
		}
	}
	if e.Topic == "" && (e.troubled() || found.groupErrors != 0) && strings.Contains(text, "ffset") {
		if e.named = e.findRecord(text); e.named { // a topic may be named orders-retry or commits
			r.folded = fold(r.folded, strings.ReplaceAll(text, e.Topic, ""))
			e.signs = before | known().search(r.folded).signs
		}
	}
	if e.troubled() && (found.signs&failed != 0 || found.faults|found.platform != 0) {
		if class, _ := classIn(text); class != "" {
			e.failure.Exception, e.failure.Code = strings.Clone(class), nil
			e.failure.Converting = e.failure.Converting || strings.Contains(text, "Tolerance exceeded in error handler")
		}
	}
	if e.Broker == "" && e.platform != 0 {
		e.Broker = cmp.Or(addressIn(e.message), addressIn(text))
	}
}

// fault gives the error that the entry tells of, or blank. At level INFO only the client's own lines count: others may quote a record.
func (e *entry) fault() observation.LogKind {
	if e.faults|e.platform == 0 || e.ByBroker || !e.troubled() && e.prefix.client == "" {
		return ""
	}
	kind := firstOf(platformErrors, e.platform)
	byClient := e.prefix.client != "" || e.signs&ofClient != 0 || strings.Contains(e.Broker, ":909") ||
		pythonLogger().MatchString(e.loggerName())
	byHandler := e.signs&ofHandler != 0 || !byClient && (e.named || e.thread != "" || e.signs&(ofWrite|retried) != 0)
	switch {
	case e.faults != 0 && (e.signs&ofHandler == 0 || e.faults&1 != 0):
		return firstOf(faults, e.faults)
	case kind == observation.LogPoolExhausted:
		return kind
	case byHandler && e.platform != 0 && (e.signs&ofTelemetry == 0 || e.signs&ofHandler != 0):
		return observation.LogSinkFailed
	case byClient && kind != observation.LogSinkFailed:
		return kind
	}
	return ""
}

// kind gives what happened to the group or to a record. An error that names a record is a failure to handle it, whoever logs it.
func (e *entry) kind() observation.LogKind {
	ofRecord := e.named && e.troubled() && e.faults == 0 && (e.prefix.client == "" || e.signs&ofHandler != 0)
	switch {
	case e.Kind != mention || e.ByBroker:
		return e.Kind
	case e.groupErrors != 0:
		return firstOf(groupErrors, e.groupErrors)
	case !ofRecord || e.signs&(ofOffsets|ofHandler) == ofOffsets:
		return mention
	case e.signs&givenUp != 0:
		return observation.LogSkipped
	case e.level == severe || e.signs&failed != 0 && e.signs&retried == 0:
		return observation.LogBadRecord
	case e.signs&retried != 0:
		return observation.LogRetried
	}
	return mention
}

// sum adds up the numbers that follow a key.
func sum(text, key string) (total int64) {
	for _, rest := range strings.Split(text, key)[1:] {
		n, _ := strconv.ParseUint(nameAt(rest), 10, 40)
		total += int64(n)
	}
	return total
}
