package rule

import (
	"fmt"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/quote"
)

var offsetsSkipped = Rule{
	Code: "offsets-skipped",
	Signal: "A commit jumped over a backlog: while the group had no members, after it had fallen out of the log, " +
		"or many times faster than the member worked before and after.",
	Unlike:   "A fast drain; a sink that commits rarely.",
	Measures: []Measure{commitJump, capacity},
	Cure:     "Find what moved the commits.",
	check:    checkOffsetsSkipped,
}

func checkOffsetsSkipped(q *inquiry) answer {
	jumps := q.Skips()
	if len(jumps) == 0 {
		return ruledOut
	}
	skipped, first := model.Sum(jumps, model.Jump.Records), jumps[0]
	f := newFinding(StatusError, "Committed offsets jumped over %s that nobody read. That lowered the lag, and those records were not processed.", records(skipped))
	for _, j := range firstFew(jumps) {
		f.note("On %s the committed offset went from %d to %d %s.", nameOf(j.Partition), j.From, j.To, q.when(j.At))
	}
	f.number("skipped_records", float64(skipped))
	switch {
	case first.Empty:
		f.note("The group had no members then, which is when offsets can be reset.")
	case first.Expired:
		f.note("The old committed offset is before the start of the log (%d). Most clients then reset to the log end offset (auto.offset.reset=latest).", first.Partition.Log.Start)
		f.rival("The service went on from the start of the log, and lost only the deleted records.", "See what auto.offset.reset is.", "data-expired")
	default:
		f.rival("A fast drain: the service really read them.", "Look in its sink for a record from that range.", healthy)
	}
	f.Remedies = []Remedy{{
		Action: "Unless the data's owners agreed to lose them, stop the consumers and move each committed offset back while the records are retained. The command is a dry run; --execute in place of --dry-run applies it.",
		Command: fmt.Sprintf("kafka-consumer-groups.sh %s --group %s --topic %s --reset-offsets --to-offset %d --dry-run",
			broker, quote.Shell(q.Group.ID), quote.Shell(fmt.Sprintf("%s:%d", first.Partition.Topic, first.Partition.Index)), first.To-first.Records()),
		Cost: "What was read since the jump is processed again.",
	}}
	f.avoid("Do not treat the drop in lag as a fix: the records were skipped.")
	return holds(f)
}
