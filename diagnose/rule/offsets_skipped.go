package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/quote"
)

var offsetsSkipped = Rule{
	Code: "offsets-skipped",
	Signal: "A commit jumped over a backlog: while the group had no members, after it was deleted or had fallen out of the log, " +
		"or many times faster than the member worked before and after.",
	Unlike: "A fast drain; the gaps of a compacted topic; a sink that commits rarely.",
	Cure:   "Find what moved the commits.",
	Rivals: []Rival{{
		Cause: "The service read the topic again from its start, and had caught up by its first commit.",
		Check: resetCheck, Codes: codes(Healthy), RuledOut: jumpedOtherThan(measure.AfterDeletion),
	}, {
		Cause: "The service went on from the start of the log, and lost only the deleted records.",
		Check: resetCheck, Codes: codes("data-expired"), RuledOut: jumpedOtherThan(measure.AfterExpiry),
	}, {
		Cause: "A fast drain: the service really read them.",
		Check: sinkCheck, Codes: codes(Healthy), RuledOut: jumpedOtherThan(measure.TooFast),
	}, {
		Cause: "The topic is compacted, so few of those offsets hold a record.", Check: compactionCheck, Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			j := g.Commits.Skips[0]
			return j.Why != measure.TooFast || g.Topic(j.Partition.Topic).Name != ""
		},
	}},
	Check: checkOffsetsSkipped,
}

const (
	resetCheck      = "See what the service's auto.offset.reset is: latest, the default, skips the records that waited."
	sinkCheck       = "Look in the service's sink for a record from that range."
	compactionCheck = "See whether the topic's cleanup.policy is compact."
)

func jumpedOtherThan(why measure.Circumstance) func(Group) bool {
	return func(g Group) bool { return g.Commits.Skips[0].Why != why }
}

func checkOffsetsSkipped(g Group) Answer {
	jumps := g.Commits.Skips
	switch {
	case len(jumps) == 0 && len(g.Commits.Lost) > 0:
		return undecided("The committed offsets on "+Partitions(g.Commits.Lost)+" were deleted. "+resetCheck, 0)
	case len(jumps) == 0:
		return ruledOut
	case jumps[0].Why == measure.MayBeCompaction:
		return undecided("The committed offset on "+nameOf(jumps[0].Partition)+" jumped. "+compactionCheck+" "+sinkCheck, 0)
	case jumps[0].Why == measure.MayBeFast:
		return undecided(fmt.Sprintf("The committed offset on %s moved unusually far %s, from %d to %d. %s",
			nameOf(jumps[0].Partition), g.When(jumps[0].At), jumps[0].From, jumps[0].To, sinkCheck), 0)
	}
	skipped, first := list.Sum(jumps, measure.Jump.Records), jumps[0]
	f := newFinding(StatusError, "Committed offsets jumped over %s, which may not have been processed.", records(skipped))
	for _, j := range firstFew(jumps) {
		f.note("On %s the committed offset went from %d to %d %s.", nameOf(j.Partition), j.From, j.To, g.When(j.At))
	}
	f.number("skipped_records", float64(skipped))
	switch first.Why {
	case measure.AfterDeletion:
		f.note("The committed offsets were deleted, as they are with a group. The next commit was at the log end offset.")
	case measure.WhileEmpty:
		f.Message = "Committed offsets jumped over " + records(skipped) + " that nobody read. Those records were not processed."
		f.note("The group had no members then, which is when offsets can be reset.")
	case measure.AfterExpiry:
		f.note("The old committed offset is before the start of the log (%d). "+
			"Most clients then reset to the log end offset (auto.offset.reset=latest).", first.Partition.Log.Start)
	}
	partition := quote.Shell(fmt.Sprintf("%s:%d", first.Partition.Topic, first.Partition.Index))
	tool, topicFlag := groupTool(g)
	f.Remedies = []Remedy{{
		Action: "If they were not processed, and the data's owners did not agree to that, stop the consumers and move each committed " +
			"offset back while the records are retained. The command is a dry run; --execute in place of --dry-run applies it.",
		Command: fmt.Sprintf("%s %s --group %s %s %s --reset-offsets --to-offset %d --dry-run",
			tool, broker, quote.Shell(g.ID), topicFlag, partition, first.To-first.Records()),
		Cost: "What was read since the jump is processed again.",
	}}
	f.avoid("Do not take the drop in lag for a fix.")
	return holds(f)
}
