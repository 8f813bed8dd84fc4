package rule

import (
	"fmt"
	"math"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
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
	}, Rival{
		Cause: "It commits after each record, and may spend most of its time waiting for that.", Codes: codes("commit-per-record"),
		Check:    "Compare the time for a record with the round trip to the brokers.",
		RuledOut: func(g Group) bool { return len(g.Commits.OneByOne) == 0 },
	}, smallFetches, throttled),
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
		if g.Kind.Live.Reads == clients.Assigned {
			return describeShortJob(all)
		}
		f := newFinding(StatusError, "")
		total, count := needed(g, f)
		each, partitions := g.Rate(measure.CapacityOfEach(assignmentsOf(all))), len(measure.PartitionsIn(g.Working))
		members, member := measure.Readers(g.Working), g.Kind.Live.Member
		handle := "the one " + member + " handles " + each
		if members > 1 {
			handle = fmt.Sprintf("the %s handle %s each", words.Count(members, member), each)
		}
		f.Message = fmt.Sprintf("Input is %s and %s. It needs %s.", g.Rate(measure.Demand(g.Working).Value), handle, count)
		f.note("The group reads %s. The number of consumers needed allows for 20%% spare capacity.", words.Count(partitions, "partition"))
		blameFetches(g, f)
		adviseScaling(g, f, total)
		if total.Low > g.Busy(total.Low, partitions) {
			f.advise("That is all the partitions allow. Beyond it, make each record cheaper, or add partitions.", partitionCost)
		}
		noteQuotas(g, f)
		f.avoid("Do not hand records to a thread pool and commit before they are processed: a crash would lose them.")
		return f
	})
}

// describeShortJob gives a factor, since the broker does not see how many readers a job has.
func describeShortJob(all []measure.Shortfall) *Finding {
	short := assignmentsOf(all)
	factor := math.Ceil(10*measure.Demand(short).Value/measure.Capacity(short).Value/measure.PlannedLoad) / 10
	f := newFinding(StatusError, "The job reads its partitions more slowly than they are written. It needs %s times its present capacity.",
		words.Number(factor))
	f.number("parallelism_factor", factor)
	f.note("Its commits are checkpoints, which may lag behind the work and come late under back pressure.")
	f.advise(fmt.Sprintf("Raise the parallelism of the job's busiest operator by that factor. Its source can use at most %d, "+
		"one for each partition. Judge that only after three more checkpoints, since Kafka does not show the restart. "+
		"If throughput has not risen by then, the sink is the limit.", all[0].Fed), "A restart from a savepoint or checkpoint.")
	return f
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
	members := measure.Readers(g.Working)
	next := members + (members+stepShare-1)/stepShare
	if sinkHasRoom(g) || next >= total.Assigned {
		f.number(ScaleTo, float64(total.Assigned))
		f.advise(fmt.Sprintf(g.Kind.Live.Scale+".", total.Assigned), scalingCost)
	} else {
		f.number(ScaleTo, float64(next))
		f.advise(g.Sprintf(g.Kind.Live.Scale+", as a first step. Then run %s: it says whether throughput rose.",
			next, ref.VerifyFix), scalingCost)
		f.advise(fmt.Sprintf("If it rose, go on to %s. If not, the sink is the limit.", words.Count(total.Assigned, g.Kind.Live.Member)), "")
	}
	if total.Assigned > total.Value {
		f.note("With fewer than %d, some would own more partitions than they can keep up with.", total.Assigned)
	}
}
