package model

import (
	"slices"
	"sort"
	"time"

	"kafkalag/internal/observation"
)

// A Change is what was different once a backlog had begun.
type Change string

// The changes.
const (
	InputChanged      Change = "input"
	ProcessingChanged Change = "processing"
	MembersChanged    Change = "members"
	NothingChanged    Change = "none"
)

// An Onset is when the floor of the lag began to climb. Before and After are records a second for a change of
// the input or of processing, and counts for one of the members.
type Onset struct {
	At            float64
	Change        Change
	Before, After float64
}

// Onset dates the largest backlog that does not drain. It is false where that began before the history.
func (t *Timeline) Onset() (Onset, bool) {
	behind := Filter(t.Behind(), func(a *Assignment) bool { return !a.Trend.Healthy() })
	if len(behind) == 0 || t.Snapshots {
		return Onset{}, false
	}
	f := behind[0].Flow
	if i := slices.IndexFunc(t.Stalls(), func(s Stall) bool { return s.Flow == f && !s.Whole }); i >= 0 {
		f = t.Flow(t.Stalls()[i].Frozen)
	}
	o := Onset{At: f.caughtUp, Change: NothingChanged}
	if f.Trend != Grows {
		o.At = max(o.At, -f.Waited)
	}
	// A group that never kept up has no onset.
	if f.caughtUp == Never || len(f.steps) == 0 || f.steps[0].at > o.At {
		return o, false
	}
	span := min(max(Restart, -o.At), Deploy)
	if f.Cycles {
		span = f.DemandTo - f.DemandFrom
	}
	from := max(o.At-span, t.From, f.in.flatUntil())
	before, after := t.inputRate(f.in, from, o.At), f.Demand
	if !before.Known {
		return o, true
	}
	// The last commit without a backlog comes a little before or after what caused one.
	near := max(ShortestFault, 2*f.Interval)
	had, known := t.MembersAt(max(o.At-near, f.steps[0].at))
	switch has := len(t.Members()); {
	case known && had > 0 && t.RebalancedBetween(o.At-near, o.At+max(near, Restart)) && (has < had || t.presentSince > o.At-Deploy && t.presentSince > f.steps[0].at):
		o.Change, o.Before, o.After = MembersChanged, float64(had), float64(has)
	case after.Low > before.High && after.Value >= ClearlyMore*before.Value && (!f.Capacity.Known || f.Capacity.High >= before.Value):
		o.Change, o.Before, o.After = InputChanged, t.InputRate(t.Read, from, o.At).Value, Demand(t.Assignments()).Value
	case f.Trend != Grows && f.LastMove() <= o.At+near && before.Value > 0:
		o.Change, o.Before = ProcessingChanged, before.Value
	case f.Trend == Grows && f.Capacity.High < before.Low && (!f.Cycles || ClearlyMore*f.Capacity.Value < before.Value):
		o.Change, o.Before, o.After = ProcessingChanged, before.Value, f.Capacity.Value
	}
	return o, true
}

// An Episode is a backlog that has cleared. The lag was at least Peak at the time At.
type Episode struct{ At, Peak, Cleared float64 }

// LastEpisode finds the highest lag in the history, if records then waited far longer than a commit takes, and did so only once.
func (t *Timeline) LastEpisode() (Episode, bool) {
	f := t.Total()
	var e Episode
	var episodes int
	within := false
	for _, p := range f.in {
		// Records that had arrived by then and were not committed until much later.
		written := f.Lag + p.records
		i := sort.Search(len(f.work), func(i int) bool { return f.work[i].records >= written-Marker })
		late := p.at > f.work[min(1, len(f.steps))].at && i < len(f.work) && f.work[i].at-p.at > max(ShortestFault, Several*f.Interval)
		if late && !within {
			episodes++
		}
		if lag := written - f.committedAt(p.at+t.thinnedAt(p.at)); late && lag > e.Peak {
			e.At, e.Peak = p.at, lag
		}
		within = late
	}
	i := slices.IndexFunc(f.steps, func(s step) bool { return s.at > e.At && f.leavesNoBacklog(s) })
	if episodes != 1 || i < 0 || t.Snapshots {
		return e, false
	}
	e.Cleared = f.steps[i].at
	return e, true
}

// thinnedAt is how long after a time the commits are next known, where some around it were left out.
func (t *Timeline) thinnedAt(at float64) float64 {
	return Most(t.Read, 0, func(p *Partition) float64 {
		if i := p.indexAfter(at); i < len(p.commits) && p.commits[i].at-p.commits[i].within < at {
			return p.commits[i].at - at
		}
		return 0
	})
}

// An ArchiveOnset says when Prometheus shows the present backlog to begin: after Calm, the last sample without it, and by the time By.
type ArchiveOnset struct {
	// Calm is nil where every sample shows a backlog.
	Calm *observation.Sample
	By   float64
	// Sharp is true where the two are close enough to be given as one moment.
	Sharp bool
}

const (
	// Lag is calm where today's input and commits account for it, up to mostCalm of the backlog.
	// Traffic may have been heavier then, so surelyCalm of the backlog always is.
	mostCalm, surelyCalm = 0.25, 0.01
	// sharpOnset is the share of its age within which an onset is given as one moment.
	sharpOnset = 0.1
)

// ArchiveOnset is false where the group has no backlog, or there is no Archive.
func (t *Timeline) ArchiveOnset() (onset ArchiveOnset, found bool) {
	if t.Archive == nil || len(t.Archive.Samples) == 0 || t.Lag.Total == nil || *t.Lag.Total == 0 || len(t.Behind()) == 0 && len(t.Working()) > 0 {
		return onset, false
	}
	samples, now := t.Archive.Samples, float64(*t.Lag.Total)
	interval := t.CommitInterval()
	if interval == 0 {
		interval = UsualCommitInterval
	}
	usual := int64(min(max(t.Total().Demand.Value*max(Hiccup, 2*interval), float64(len(t.Read)*Marker)), mostCalm*now))
	i := len(samples) - 1
	for i >= 0 && samples[i].Lag > max(usual, int64(surelyCalm*now)) {
		i--
	}
	for i > 0 && samples[i].Lag > usual && samples[i-1].Lag < samples[i].Lag { // down to the foot of the rise
		i--
	}
	if i+1 < len(samples) {
		onset.By = t.ago(samples[i+1].At)
	}
	if i >= 0 {
		calm := t.ago(samples[i].At)
		onset.Calm, onset.Sharp = &samples[i], onset.By-calm <= max(2*Restart, -sharpOnset*calm)
	}
	return onset, true
}

// BacklogStart is ArchiveOnset on the clock, for the source that reads more samples there. after is zero without a calm one.
func (t *Timeline) BacklogStart() (after, by time.Time, found bool) {
	onset, found := t.ArchiveOnset()
	if onset.Calm != nil {
		after = onset.Calm.At
	}
	return after, t.Clock(onset.By), found
}

// ArchivedMembers is the last count in Prometheus at or before a time, or nil.
func (t *Timeline) ArchivedMembers(at float64) *int {
	for _, s := range slices.Backward(t.Archive.Samples) {
		if s.Members != nil && t.ago(s.At) <= at {
			return s.Members
		}
	}
	return nil
}
