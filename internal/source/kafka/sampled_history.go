package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// With less history than shortLog in the offsets log, a group is sampled too. It is three cycles of the default poll interval.
const shortLog = 15 * time.Minute

// keepSampling saves the group's samples and has more taken, if the offsets log cannot show its past. The history's gap says so.
func (c *Cluster) keepSampling(s *Session, o *observation.Observation) {
	r := c.groups.Remember(o.Group.ID)
	r.Locate(o.Group)
	short := !o.History.Whole && o.At.Sub(o.History.From) < min(shortLog, s.scope.LookBack)
	short = short || s.share.err != nil
	if s.log != nil && !short && !o.At.Before(r.SampledUntil()) {
		return
	}
	var note string
	if o.Remembered = c.groups.Save(r); o.Remembered {
		note = " The samples are saved, and a later run builds on them."
	}
	if c.sampler != nil {
		every, until := c.sampler.Follow(r, len(o.Partitions))
		note = fmt.Sprintf(" The server now samples this group every %s until %s, so a later call covers the time in between.",
			words.Duration(every), until.Format("15:04 UTC"))
	}
	if g := historyGap(o); g != nil && (s.log == nil || short) {
		g.Reason += note
	}
}

// historyGap is the one that says why the history is short, which is the last of its part.
func historyGap(o *observation.Observation) *observation.Gap {
	for i, g := range slices.Backward(o.Gaps) {
		if g.Part == observation.PartHistory {
			return &o.Gaps[i]
		}
	}
	return nil
}

// addSampledPast puts the samples before a history that compaction has cut short, where they reach further back without a pause.
func (s *Session) addSampledPast(o *observation.Observation) {
	if !s.logHasCommits() || o.History.Whole {
		return
	}
	h, logFrom := &o.History, o.History.From
	sampled, _ := s.recorder.History(o.At.Add(-s.scope.LookBack))
	if sampled.Resolution == 0 || !sampled.Unbroken.Before(logFrom) {
		return
	}
	h.Source, h.Resolution = sampled.Source, sampled.Resolution
	h.From, h.Unbroken, h.Pauses, h.States = sampled.From, sampled.Unbroken, sampled.Pauses, sampled.States
	h.Stays = joinLifetimes(sampled.Stays, h.Stays, logFrom)
	h.Rebalances = joinAt(logFrom, sampled.Rebalances, h.Rebalances, func(r observation.Rebalance) time.Time { return r.At })
	for i := range o.Partitions {
		p := &o.Partitions[i]
		commits, _ := s.recorder.Marks(p.PartitionID, h.From, o.At)
		p.Commits = joinCommits(commits, p.Commits, logFrom)
	}
	if g := historyGap(o); g != nil && strings.HasPrefix(g.Reason, "The history is complete for") {
		g.Reason = fmt.Sprintf("__consumer_offsets shows only the last %s. The %s before that come from samples.",
			words.Duration(o.At.Sub(logFrom)), words.Duration(logFrom.Sub(h.From)))
	}
}

// joinAt takes what was sampled before the log's history begins, and what was logged from then on.
// With no such sample the log's older entries stay.
func joinAt[T any](logFrom time.Time, sampled, logged []T, timeOf func(T) time.Time) []T {
	sampled = slices.DeleteFunc(sampled, func(v T) bool { return !timeOf(v).Before(logFrom) })
	if len(sampled) == 0 {
		return logged
	}
	return append(sampled, slices.DeleteFunc(logged, func(v T) bool { return timeOf(v).Before(logFrom) })...)
}

// joinCommits keeps a commit that the log holds from just before its history begins, and that no sample saw in time.
func joinCommits(sampled, logged []observation.Commit, logFrom time.Time) []observation.Commit {
	sampled = slices.DeleteFunc(sampled, func(c observation.Commit) bool { return !c.At.Before(logFrom) })
	if len(sampled) == 0 {
		return logged
	}
	last := sampled[len(sampled)-1]
	logged = slices.DeleteFunc(logged, func(c observation.Commit) bool {
		return !c.At.After(last.At) || c.Standing && c.Offset == last.Offset
	})
	if len(logged) > 0 && logged[0].Offset != last.Offset {
		logged[0].Within = logged[0].At.Sub(last.At) // neither source shows what came between
	}
	return append(sampled, logged...)
}

// joinLifetimes adds the members that only the samples saw, and dates the arrivals that the log has lost.
func joinLifetimes(sampled, logged []observation.Lifetime, logFrom time.Time) []observation.Lifetime {
	all := slices.Clone(logged)
	leftBefore := func(s observation.Lifetime) bool { return !s.Left.IsZero() && s.Left.Before(logFrom) }
	for _, lifetime := range sampled {
		// Under KIP-848 a member keeps its id when it joins again, so both must have left before logFrom, or neither.
		i := slices.IndexFunc(logged, func(l observation.Lifetime) bool {
			return l.Member.ID == lifetime.Member.ID && leftBefore(l) == leftBefore(lifetime)
		})
		switch {
		case !lifetime.Joined.Before(logFrom):
		case i < 0 && !lifetime.Left.IsZero():
			all = append(all, lifetime)
		case i >= 0 && all[i].Joined.IsZero():
			all[i].Joined, all[i].Rough = lifetime.Joined, lifetime.Rough
			all[i].FirstAssigned = cmp.Or(lifetime.FirstAssigned, all[i].FirstAssigned)
		}
	}
	slices.SortStableFunc(all, func(a, b observation.Lifetime) int { return a.Joined.Compare(b.Joined) })
	return all
}
