package logs

import (
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/dump"
)

// A trace is what the stack trace below a line says.
type trace struct {
	observation.Failure
	// soughtRecord is true where a frame shows that Spring went back to the record that failed, and not to the start of its batch.
	soughtRecord bool
}

// followFailure completes the event of a failure with what the lines around it say.
func (in *input) followFailure(e *event, line string) {
	switch e.Kind {
	case seek:
		in.noteSeek(e.LogEvent)
		return
	case observation.LogRetried, observation.LogBatchRetried:
		sought := in.seeks[in.thread]
		delete(in.seeks, in.thread)
		e.PartitionID, e.Offset, e.Framework = sought.PartitionID, sought.Offset, observation.Spring
	case observation.LogBadRecord:
		if in.thread != "" {
			e.Framework = observation.Spring
		} else if strings.Contains(line, "askId") {
			e.Framework = observation.KafkaStreams
		}
	case observation.LogTaskKilled:
	default:
		return
	}
	in.trace = new(trace)
	e.trace = in.trace
	if strings.Contains(line, `\tat `) { // a JSON line holds its own trace
		for part := range strings.SplitSeq(traceBreaks.Replace(line), "\n") {
			in.readTrace(part)
		}
	}
}

var traceBreaks = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "", `"`, "\n")

// noteSeek keeps the first seek of a round. Spring seeks to the record that failed, and then to the rest of its batch on other partitions.
func (in *input) noteSeek(e observation.LogEvent) {
	if len(in.seeks) == 0 || len(in.seeks) >= mostAliases {
		in.seeks = map[string]observation.LogEvent{}
	}
	if first, open := in.seeks[in.thread]; !open || first.PartitionID == e.PartitionID || e.At.Sub(first.At) > time.Second {
		in.seeks[strings.Clone(in.thread)] = e
	}
}

func (in *input) readTrace(line string) {
	if in.trace == nil {
		return
	}
	dump.ReadTrace(&in.trace.Failure, line)
	if strings.Contains(line, ".SeekUtils.seekOrRecover(") || strings.Contains(line, ".SeekToCurrentErrorHandler.handle(") {
		in.trace.soughtRecord = true
	}
}

// addTrace completes an event once the lines below it have been read.
func (e *event) addTrace() {
	if e.trace == nil {
		return
	}
	if e.trace.Exception != "" {
		e.Failure = &e.trace.Failure
	}
	if e.Kind == observation.LogBatchRetried && e.trace.soughtRecord {
		e.Kind = observation.LogRetried
	}
}
