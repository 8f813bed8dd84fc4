package rule

import (
	"fmt"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var offsetsSkipped = Rule{
	Code: "offsets-skipped",
	Signal: "A commit jumped over a backlog: while the group had no members, after it was deleted or had fallen out of the log, " +
		"or many times faster than the member worked before and after.",
	Unlike:   "A fast drain; the gaps of a compacted topic; a sink that commits rarely.",
	Measures: []Measure{commitJump, capacity},
	Cure:     "Find what moved the commits.",
	check:    checkOffsetsSkipped,
}

const compactionCheck = "See whether the topic's cleanup.policy is compact. If not, look in the service's sink for a record from that range."

const resetCheck = "See what the service's auto.offset.reset is: latest, the default, skips the records that waited."

func checkOffsetsSkipped(q *inquiry) answer {
	jumps := q.Skips()
	if len(jumps) == 0 {
		if lost := q.LostCommits(); len(lost) > 0 {
			return open("The committed offsets on "+nameAll(lost)+" were deleted. "+resetCheck, 0)
		}
		return ruledOut
	}
	if q.MayBeCompaction(jumps[0]) {
		return open("The committed offset on "+nameOf(jumps[0].Partition)+" jumped. "+compactionCheck, 0)
	}
	skipped, first := model.Sum(jumps, model.Jump.Records), jumps[0]
	f := newFinding(StatusError, "Committed offsets jumped over %s, which may not have been processed.", records(skipped))
	for _, j := range firstFew(jumps) {
		f.note("On %s the committed offset went from %d to %d %s.", nameOf(j.Partition), j.From, j.To, q.when(j.At))
	}
	f.number("skipped_records", float64(skipped))
	switch {
	case first.Deleted:
		f.note("The committed offsets were deleted %s, as they are with a group. The next commit was at the log end offset.",
			words.When(first.Partition.Deletion.At, q.At))
		f.rival("The service read the topic again from its start, and had caught up by its first commit.", resetCheck, healthy)
	case first.Empty:
		f.Message = fmt.Sprintf("Committed offsets jumped over %s that nobody read. That lowered the lag, and those records were not processed.", records(skipped))
		f.note("The group had no members then, which is when offsets can be reset.")
	case first.Expired:
		f.note("The old committed offset is before the start of the log (%d). Most clients then reset to the log end offset (auto.offset.reset=latest).", first.Partition.Log.Start)
		f.rival("The service went on from the start of the log, and lost only the deleted records.", resetCheck, "data-expired")
	case q.Topic(first.Partition.Topic).Name == "":
		f.rival("The topic is compacted, so few of those offsets hold a record. Or the service really read them.", compactionCheck, healthy)
	default:
		f.rival("A fast drain: the service really read them.", "Look in the service's sink for a record from that range.", healthy)
	}
	f.Remedies = []Remedy{{
		Action: "If they were not processed, and the data's owners did not agree to that, stop the consumers and move each committed offset back while the records are retained. The command is a dry run; --execute in place of --dry-run applies it.",
		Command: fmt.Sprintf("kafka-consumer-groups.sh %s --group %s --topic %s --reset-offsets --to-offset %d --dry-run",
			broker, quote.Shell(q.Group.ID), quote.Shell(fmt.Sprintf("%s:%d", first.Partition.Topic, first.Partition.Index)), first.To-first.Records()),
		Cost: "What was read since the jump is processed again.",
	}}
	f.avoid("Do not take the drop in lag for a fix.")
	return holds(f)
}
