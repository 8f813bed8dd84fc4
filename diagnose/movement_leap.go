package diagnose

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/internal/words"
)

const (
	// largeBacklog is twenty batches. Any consumer may clear less between two pastes.
	largeBacklog = 20 * oneBatch
	// usualPace is how many records a second an ordinary service may read from one partition, and rarePace how many hardly any does.
	usualPace, rarePace = 5_000, 50_000
)

// A pastedLeap is a backlog that was gone from one paste to the next, though it dwarfed the input and was not seen to drain.
type pastedLeap struct {
	part     *Partition
	from, to int64
	// span is zero without times.
	span time.Duration
	// tooFast is true where the times make a skip likelier than a drain.
	tooFast bool
}

// pastedLeaps lists them, the largest first.
func (f *facts) pastedLeaps() []pastedLeap {
	var leaps []pastedLeap
	pastes := withOffsets(f.Pastes)
	for _, p := range f.read {
		var paceBefore float64
		for i := 1; i < len(pastes); i++ {
			a, b := pastes[i-1].offset(p.PartitionID), pastes[i].offset(p.PartitionID)
			if a.Committed == nil || a.End == nil || b.Committed == nil || b.End == nil {
				continue
			}
			l := pastedLeap{part: p, from: *a.Committed, to: *b.Committed, span: spanOf(pastes[i-1 : i+1])}
			out, timed := l.to-l.from, l.span > 0
			pace := float64(out) / cmp.Or(l.span.Seconds(), 1)
			gone := *a.End-l.from >= largeBacklog && l.to >= *a.End && l.to <= *b.End && out/leapFactor >= *b.End-*a.End
			sudden := pace >= leapFactor*paceBefore
			undone := valueOf(p.Committed) < l.to
			// New members may be the fix, and far faster than the old.
			outran := paceBefore > 0 && !pastes[i].changedSince(pastes[i-2])
			if l.tooFast = timed && (pace >= rarePace || outran); gone && sudden && !undone && (l.tooFast || !timed || pace > usualPace) {
				leaps = append(leaps, l)
			}
			paceBefore = pace
		}
	}
	slices.SortStableFunc(leaps, func(a, b pastedLeap) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	return leaps
}

func (f *facts) pastedSkip() *Finding {
	leaps := only(f.pastedLeaps(), func(l pastedLeap) bool { return l.tooFast })
	if len(leaps) == 0 {
		return nil
	}
	var skipped int64
	for _, l := range leaps {
		skipped += l.to - l.from
	}
	finding := newFinding(StatusError, false, leapt, words.Count(skipped, "record"))
	for _, l := range firstFew(leaps) {
		finding.note("On %s the commit went from %d to %d, at the end of the log, within %s.", l.part.name(), l.from, l.to, words.Duration(l.span))
	}
	finding.number("skipped_records", float64(skipped))
	finding.Alternative = &Alternative{"A fast drain: the service really read them, or one commit covered a long stretch of work.", "Look in its sink for a record from that range."}
	return f.adviseMovingBack(finding, leaps[0].part, leaps[0].from)
}
