package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/words"
)

var poisonRecord = Rule{
	Code: recordFails.Code, Explains: recordFails.Explains,
	Signal: "Or each member that gets a partition dies at the same offset, well inside the poll interval " +
		"and without working through another backlog.",
	Rivals: []Rival{{
		Cause: "The members die of something else, such as a sink that is down, before they can commit.",
		Check: crashLogCheck, Codes: codes("rebalance-storm"),
		RuledOut: func(g Group) bool {
			fatal := g.Storm.Fatal
			return hasOddRecord(g, fatal.Frozen) && fatal.OnOnePartition && !fatal.MayOutlastPoll && g.Storm.NotDeploysOrChance
		},
	}},
	Check: checkPoisonRecord,
}

const (
	// listedCommits is how many frozen commits are given. partition_lag has the rest.
	listedCommits = 12

	crashLogCheck = "See whether the last lines that a consumer logged before it died name the same offset each time."
)

func checkPoisonRecord(g Group) Answer {
	if g.Storm == nil || g.Storm.End == measure.PollTimeout || g.Storm.Fatal == nil {
		return ruledOut
	}
	fatal := g.Storm.Fatal
	if !hasOddRecord(g, fatal.Frozen) && (!fatal.OnOnePartition || fatal.NeverReached || fatal.MayOutlastPoll) {
		return ruledOut.needing(shapesOf(fatal.Frozen))
	}
	f := newFinding(StatusError, "A record at or after the committed offset on %s kills whichever member reads it.", Partitions(fatal.Frozen))
	f.note("%s died in %s, each after about %s with that partition.", words.Count(len(fatal.Dead), "member"),
		Span(-g.Storm.Start), Span(fatal.Lasted))
	if fatal.OthersCarryOn {
		f.note("The other partitions did not stall.")
	}
	commits := list.Map(fatal.Frozen, func(p *measure.Partition) string { return fmt.Sprintf("%d on %s", p.Position, nameOf(p)) })
	f.note("Committed offsets: %s.", words.Series(commits, listedCommits))
	noteOddRecords(g, f, fatal.Frozen)
	f.number("deaths", float64(len(fatal.Dead)))
	f.number("frozen_partitions", float64(len(fatal.Frozen)))
	f.advise("Find the exception in the log of a member that died, and make the service handle that record.", "")
	f.Remedies = append(f.Remedies, deadLetterOf(g))
	f.avoid("Do not change timeouts or add consumers: each new owner dies too.", neverReset)
	return holds(f).needing(shapesOf(fatal.Frozen))
}
