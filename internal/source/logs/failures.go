package logs

import (
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/dump"
)

// followFailure completes the event of a failure with what the lines around it say.
func (in *input) followFailure(e *observation.LogEvent, line string) {
	switch e.Kind {
	case seek:
		in.noteSeek(*e)
		return
	case observation.LogRetried:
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
	in.failure = new(observation.Failure)
	e.Failure = in.failure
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
	if in.failure != nil {
		dump.ReadTrace(in.failure, line)
	}
}
