package rule

import (
	"fmt"

	"kafkalag/diagnose/model"
	"kafkalag/internal/text/words"
)

var tooFewConsumers = Rule{
	Code:     "too-few-consumers",
	Signal:   "The floor of the lag climbs: input, averaged over whole cycles, exceeds what the members commit, and they are fewer than the partitions.",
	Unlike:   "Bursts that always clear; a saturated shared sink, where more members did not raise the total.",
	Measures: []Measure{lagFloor, demand, capacity},
	check:    checkTooFewConsumers,
}

func checkTooFewConsumers(q *inquiry) answer {
	if len(q.allShortfalls()) == 0 {
		return q.mayFallShort(true)
	}
	if idle, all := q.IdleMembers(); q.Snapshots && (!all || idle > 0) {
		return open("The table of offsets leaves out idle members, and more of those would not help. Add the output of --members.", 0)
	}
	return q.judgeShortfalls("too-few-consumers", func([]shortfall) *Finding {
		working := q.Working()
		short := model.Filter(working, func(a *model.Assignment) bool { return a.Trend == model.Grows })
		f := newFinding(StatusError, "")
		needed, count := q.needed(f)
		each, partitions := q.rate(model.Capacity(short).Value/float64(len(short))), len(model.PartitionsIn(working))
		handle := "the one consumer handles " + each
		if len(working) > 1 {
			handle = fmt.Sprintf("the %d consumers handle %s each", len(working), each)
		}
		f.Message = fmt.Sprintf("Input is %s and %s. It needs %s.", q.rate(model.Demand(working).Value), handle, count)
		f.note("The group reads %s. The number of consumers needed allows for 20%% spare capacity.", words.Count(partitions, "partition"))
		f.rival("A sink that they share is saturated.", "Add one consumer, and check again. If the group's records/s does not rise, the sink is the limit.", "slow-processing")
		if 2*len(short) <= len(working) {
			f.rival(fmt.Sprintf("Member %s is slower than the others, which keep up with less input.", series(short, ownerName)), "Compare its time per record with theirs.", "slow-member")
		}
		f.advise(fmt.Sprintf("Scale the service to %d consumers.", min(needed.Value, partitions)), "A rebalance, and more load on the sink.")
		if needed.Low > partitions {
			f.advise("That is all the partitions allow. Beyond it, make each record cheaper, or add partitions.", partitionCost)
		}
		q.noteQuotas(f)
		f.avoid("Do not hand records to a thread pool and commit before they are processed: a crash would lose them.")
		return f
	})
}
