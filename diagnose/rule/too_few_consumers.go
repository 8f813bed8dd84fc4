package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const tooFew growthCause = "too-few-consumers"

var tooFewConsumers = Rule{
	Code: string(tooFew),
	Signal: "The floor of the lag climbs: input, averaged over whole cycles, exceeds what the members commit, " +
		"and they are fewer than the partitions.",
	Unlike: "Bursts that always clear; a saturated shared sink, where more members did not raise the total.",
	Rivals: tooFew.withCommonRivals(Rival{
		Cause: "A sink that the consumers share is saturated.", Codes: codes("sink-saturated"),
		Check:    "Add a few consumers, and check again. If the group's records/s does not rise, the sink is the limit.",
		RuledOut: sinkHasRoom,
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
		adviseScaling(g, f, total)
		if total.Low > partitions {
			f.advise("That is all the partitions allow. Beyond it, make each record cheaper, or add partitions.", partitionCost)
		}
		noteQuotas(g, f)
		f.avoid("Do not hand records to a thread pool and commit before they are processed: a crash would lose them.")
		return f
	})
}

// sinkHasRoom reports whether more members got more done, or the group has kept up with this input before it lost some.
func sinkHasRoom(g Group) bool {
	r := g.Scaling
	keptUp := r != nil && r.Before.Members > r.After.Members && measure.Demand(g.Working).Exceeds(r.Before.Output) != measure.Yes &&
		r.Before.Output.Known
	return keptUp || g.ScalesOut() == measure.Yes
}

// adviseScaling gives the full count only where the sink is known to have room. Otherwise a small step shows whether it has.
func adviseScaling(g Group, f *Finding, total measure.Needed) {
	// A third more members is the least that shows clearly in the throughput.
	const stepShare = 3
	members := len(g.Working)
	next := members + (members+stepShare-1)/stepShare
	if sinkHasRoom(g) || next >= total.Assigned {
		f.number(ScaleTo, float64(total.Assigned))
		f.advise(fmt.Sprintf("Scale the service to %d consumers.", total.Assigned), scalingCost)
	} else {
		f.number(ScaleTo, float64(next))
		f.advise(g.Sprintf("Scale the service to %d consumers, as a first step. Then run %s: it says whether throughput rose.",
			next, ref.VerifyFix), scalingCost)
		f.advise(fmt.Sprintf("If it rose, go on to %d consumers. If not, the sink is the limit.", total.Assigned), "")
	}
	if total.Assigned > total.Value {
		f.note("With fewer than %d, some would own more partitions than they can keep up with.", total.Assigned)
	}
}
