package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/words"
)

const tooFew growthCause = "too-few-consumers"

var tooFewConsumers = Rule{
	Code: string(tooFew),
	Signal: "The floor of the lag climbs: input, averaged over whole cycles, exceeds what the members commit, " +
		"and they are fewer than the partitions.",
	Unlike: "Bursts that always clear; a saturated shared sink, where more members did not raise the total.",
	Rivals: tooFew.withCommonRivals(Rival{
		Cause: "A sink that the consumers share is saturated.", Codes: codes("slow-processing"),
		Check: "Add one consumer, and check again. If the group's records/s does not rise, the sink is the limit.",
	}, Rival{
		Cause: "The members that fall behind are slower than the others, which keep up with less input.",
		Check: "Compare their time per record with the others'.", Codes: codes("slow-member"),
		RuledOut: func(g Group) bool { return 2*len(measure.WithTrend(g.Working, measure.Grows)) > len(g.Working) },
	}, throttled),
	Check: checkTooFewConsumers,
}

// The backlogs that grow for this cause are chosen by growthCauseOf.
func checkTooFewConsumers(g Group) Answer {
	if len(g.Shortfalls) == 0 {
		return mayFallShort(g, true)
	}
	if !g.Known.EachCommit && (g.MembersHidden || g.IdleMembers > 0) {
		return undecided("The table of offsets leaves out idle members, and more of those would not help. Add the output of --members.", 0)
	}
	return tooFew.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		f := newFinding(StatusError, "")
		total, count := needed(g, f)
		each, partitions := g.Rate(measure.Capacity(assignmentsOf(all)).Value/float64(len(all))), len(measure.PartitionsIn(g.Working))
		handle := "the one consumer handles " + each
		if len(g.Working) > 1 {
			handle = fmt.Sprintf("the %d consumers handle %s each", len(g.Working), each)
		}
		f.Message = fmt.Sprintf("Input is %s and %s. It needs %s.", g.Rate(measure.Demand(g.Working).Value), handle, count)
		f.note("The group reads %s. The number of consumers needed allows for 20%% spare capacity.", words.Count(partitions, "partition"))
		f.advise(fmt.Sprintf("Scale the service to %d consumers.", min(total.Value, partitions)), "A rebalance, and more load on the sink.")
		if total.Low > partitions {
			f.advise("That is all the partitions allow. Beyond it, make each record cheaper, or add partitions.", partitionCost)
		}
		noteQuotas(g, f)
		f.avoid("Do not hand records to a thread pool and commit before they are processed: a crash would lose them.")
		return f
	})
}
