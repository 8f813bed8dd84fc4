package diagnose

import (
	"slices"
	"time"

	"kafkalag/internal/words"
)

const (
	// minFrozen is the least wait after which a commit is frozen, however often the group commits.
	minFrozen = 30 * time.Second
	// frozenWithoutCadence is over two of the longest common commit interval, Kafka Connect's minute.
	frozenWithoutCadence = 150 * time.Second
)

func frozenAfter(cadence time.Duration) time.Duration {
	if cadence == 0 {
		return frozenWithoutCadence
	}
	return max(minFrozen, rateCycles*cadence)
}

// stillFor is how long no commit on the partitions is known to have moved.
func (f *facts) stillFor(parts []*Partition) time.Duration {
	if f.History.Source == "" {
		return 0
	}
	return f.At.Sub(later(f.History.From, lastMove(parts)))
}

// A stall is the partitions of one load whose commits are frozen while old data waits.
type stall struct {
	load
	frozen []*Partition
	// still is how long all of them have stood still since they were assigned.
	still time.Duration
	// proven is false where the member's own commit interval was not seen: it may be longer than its peers'.
	proven bool
}

// stallOf finds the frozen ones among a load's lagging partitions. Where the history is too short to hold
// three commit intervals, old data and a long watch without a move make a freeze likely.
func (f *facts) stallOf(l load, parts []*Partition, needs *Needs) stall {
	s := stall{load: l, proven: l.flow.cadence > 0}
	limit := frozenAfter(l.cadence)
	for _, p := range parts {
		if f.waitedAtLeast(p) < limit {
			continue
		}
		still := min(f.quiet, f.stillFor([]*Partition{p}))
		if still < limit {
			if f.History.Whole || still < f.At.Sub(f.History.From) {
				continue
			}
			if needs.watch(f, LongWatch); still < LongWatch {
				continue
			}
			s.proven = false
		}
		if len(s.frozen) == 0 || still < s.still {
			s.still = still
		}
		s.frozen = append(s.frozen, p)
	}
	return s
}

// stalls lists the working loads that have a frozen commit and are not merely busy with another backlog.
func (f *facts) stalls(needs *Needs) []stall {
	var stalls []stall
	for _, l := range f.working() {
		if f.takesTurns(l) {
			continue
		}
		if s := f.stallOf(l, only(l.behind, func(p *Partition) bool { return p.Committed != nil }), needs); len(s.frozen) > 0 {
			stalls = append(stalls, s)
		}
	}
	return stalls
}

// takesTurns reports whether a member has lately been working through a backlog, now or just finished. It reads
// one partition's fetch to the end before the next, so its other commits may stand still for minutes.
func (f *facts) takesTurns(l load) bool {
	limit := frozenAfter(l.cadence)
	return slices.ContainsFunc(l.parts, func(p *Partition) bool {
		if f.At.Sub(lastMove([]*Partition{p})) >= limit {
			return false
		}
		end, dated := f.endBy(p, f.At.Add(-limit))
		committed, known := p.committedAt(f.At.Add(-limit / 2))
		return slices.Contains(l.behind, p) || dated && known && committed+lagThatNeverClears < end.Offset
	})
}

// whole reports whether the fault lies with the member rather than with one partition: nothing of its moves, and
// either several partitions are frozen, or its only one is and no odd record there accounts for that.
func (f *facts) whole(s stall) bool {
	if f.At.Sub(lastMove(s.parts)) < min(s.still, frozenAfter(s.cadence)) {
		return false
	}
	return len(s.frozen) > 1 || len(s.parts) == 1 && !f.hasOddRecord(s.frozen)
}

// doubtSilence lowers the confidence in a stall whose owners have stopped committing altogether, for no longer than
// one batch may take. They may be inside that batch, or dead with their sessions still open.
func (f *facts) doubtSilence(finding *Finding, stalls []stall, needs *Needs) {
	for _, s := range stalls {
		silent := f.At.Sub(later(f.History.From, lastCommit(s.parts)))
		if s.owner == nil || silent < s.still/2 {
			continue
		}
		if rest := s.owner.SessionTimeout - silent + lateSlack; s.owner.SessionTimeout > silent {
			if rest+f.Watched <= LongWatch {
				needs.watch(f, rest+f.Watched)
			}
			finding.Confidence = likely
			finding.Alternative = &Alternative{"The process is gone, and its session has not run out yet.", "See whether it runs."}
			return
		}
		if finding.Alternative == nil && (s.owner.RebalanceTimeout == 0 || s.owner.RebalanceTimeout > silent) {
			finding.Confidence = likely
			finding.Alternative = &Alternative{"It is inside one very long batch.", "A thread dump tells, or a second call in five minutes."}
		}
	}
}

// stallFinding begins a finding on frozen commits with what all of them share.
func (f *facts) stallFinding(status Status, stalls []stall, needs *Needs, format string, args ...any) *Finding {
	var frozen []*Partition
	proven, still := true, stalls[0].still
	for _, s := range stalls {
		frozen, proven, still = append(frozen, s.frozen...), proven && s.proven, min(still, s.still)
	}
	finding := newFinding(status, proven, format, args...)
	finding.note("No commit has moved on %s for at least %s, while %s wait.", nameAll(frozen), words.Duration(still), words.Count(backlog(frozen), "record"))
	finding.number("frozen_seconds", still.Seconds())
	if proven {
		finding.note("It used to commit every %s.", words.Duration(stalls[0].cadence))
	} else {
		finding.Alternative = &Alternative{"It commits rarely, or is inside one very long batch.", "Call again in five minutes: the commit will have moved."}
	}
	f.doubtSilence(finding, stalls, needs)
	f.describeRecords(finding, frozen, needs)
	f.blameDeploy(finding, frozen)
	finding.Avoid = []string{"Do not add consumers or partitions: nothing is short of capacity.", neverReset}
	return finding
}

// threadDump is the check that tells why a live consumer makes no progress.
var threadDump = Remedy{Action: "Take a thread dump of the consumer before it is restarted, and read its log: it is blocked on a sink or a lock, retrying one record, or paused."}
