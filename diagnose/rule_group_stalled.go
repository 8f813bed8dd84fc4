package diagnose

import (
	"slices"
	"time"
)

var groupStalled = rule{
	code:     "group-stalled",
	signal:   "Members are present and old data waits, yet no commit moves.",
	unlike:   "A sink that commits rarely.",
	explains: []string{"member-stalled", "partition-stalled"},
	check:    checkGroupStalled,
}

func checkGroupStalled(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	stalls := g.stalls(needs)
	if len(stalls) == 0 || slices.ContainsFunc(stalls, func(s stall) bool { return !g.whole(s) }) || !g.nothingMoves(stalls) {
		return nil
	}
	// From a clock that runs fast, commits and input both seem to have stopped. The next commit would give it away.
	if valueOf(sumFlows(f.loads).in) == 0 && f.At.Sub(f.History.LastRecord) > minFrozen {
		needs.watch(f, min(ShortWatch, max(time.Second, freshCycles*stalls[0].cadence)))
	}
	finding := g.stallFinding(StatusStop, stalls, needs, "The members hold their partitions, but none of them commits any progress.")
	if finding.Alternative == nil {
		finding.Alternative = &Alternative{"They do process records, and only the commit is missing or failing.", "See whether the service's output shows recent records."}
	}
	finding.Remedies = append(finding.Remedies, Remedy{Action: "Check what all members depend on: the sink, a lock, a schema registry, expired credentials."}, threadDump)
	return finding
}
