package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var stateRestoring = Rule{
	Code: "state-restoring",
	Signal: "A Streams thread commits nothing on some tasks, and reports that it restores them. " +
		"Where it cannot report that, it has committed nothing since it got them, and their large state was not on its disk.",
	Unlike:   "A thread that hangs after it has committed; a silence that is too long for the size of the changelogs.",
	Explains: slices.Concat(codes("never-committed", "group-stalled", "member-stalled", "partition-stalled"), capacityCodes),
	Cure:     "Wait for the restore to end.",
	Rivals: []Rival{{
		Cause: "The restore has ended, and the thread hangs on one of its first records.", Check: restoreCheck,
		Codes: codes("group-stalled", "member-stalled"),
		RuledOut: func(g Group) bool {
			return !list.Any(shownRestores(g), func(r measure.Restore) bool { return !r.Reported })
		},
	}},
	Check: checkStateRestoring,
}

const restoreCheck = `See whether its log still gets lines of "Restoration in progress".`

// mayBeRestoring is a rival of each stall. Where it is not known when a thread got its tasks, a restore looks the same.
var mayBeRestoring = Rival{
	Cause: "It is restoring its state, which a restart would only prolong.", Check: restoreCheck, Codes: codes("state-restoring"),
	RuledOut: func(g Group) bool { return len(g.Restores) == 0 },
}

func shownRestores(g Group) []measure.Restore { return list.Filter(g.Restores, measure.Restore.Shown) }

func checkStateRestoring(g Group) Answer {
	if len(g.Restores) == 0 || g.Rebalancing {
		return ruledOut
	}
	stillFor := list.Max(g.Restores, 0, func(r measure.Restore) float64 { return r.StillFor })
	unreported := list.Any(g.Restores, func(r measure.Restore) bool { return !r.Reported })
	needs := observation.Needs{Changelogs: unreported && stillFor >= measure.StreamsCommitInterval}
	switch shown, rest := shownRestores(g), measure.StreamsCommitInterval-stillFor; {
	case len(shown) > 0:
		return holds(describeRestores(g, shown)).needing(needs)
	case rest > 0 && list.Any(g.Restores, func(r measure.Restore) bool { return r.Reported }):
		return undecided(restoreCheck, rest).watching(rest + 1)
	case rest <= 0 && len(g.Details.Changelogs) > 0:
		return undecided(restoreCheck, 0).needing(needs)
	}
	return ruledOut.needing(needs)
}

func describeRestores(g Group, restores []measure.Restore) *Finding {
	var held []*measure.Partition
	for _, r := range restores {
		held = append(held, r.Held...)
	}
	f := newFinding(StatusWarn, "Kafka Streams is restoring state from its changelogs, and processes nothing on %s until that ends.",
		Partitions(held))
	left := list.Sum(restores, func(r measure.Restore) int64 { return r.Left })
	if r := restores[0]; r.Reported {
		f.note("Up to %s of the changelogs were left at the last report, which is at most a minute old by default.", records(left))
	} else {
		f.note("%s got its tasks %s, and their state was not on its disk. The changelogs hold up to %s that it lacked.",
			ownerName(r.Flow), g.When(r.Assigned), records(left))
	}
	f.number("restore_records", float64(left))
	f.note("No committed offset has advanced there %s.", g.Lasting(restores[0].StillFor))
	wait := "Wait for the restore to end"
	if seconds := list.Max(restores, 0, measure.Restore.TimeLeft); seconds > 0 {
		wait += fmt.Sprintf(": about %s more, if it began with empty stores", Span(seconds))
		f.number("restore_seconds_left", seconds)
	}
	return adviseOnRestore(f, wait)
}

func adviseOnRestore(f *Finding, wait string) *Finding {
	f.advise(wait+`. The log's lines of "Restoration in progress" show how far it is.`, "")
	f.advise("To spare the next deploy this, keep state.dir on a volume that outlives the instance, or keep standby replicas.",
		"Disk for the state, and a further copy of it for each standby.")
	f.avoid("Do not restart it or roll the deploy back: an instance with an empty disk begins the restore again.",
		"Do not add instances or threads now: tasks that move are restored anew.", neverReset)
	return f
}
