package measure

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// An ArchiveOnset says when Prometheus shows the present backlog to begin: after Before, the last sample without it, and by the time By.
type ArchiveOnset struct {
	// Before is nil where every sample shows a backlog.
	Before *observation.Sample
	By     float64
	// Sharp is true where the two are close enough to be given as one moment.
	Sharp bool
}

const (
	// A lag is no backlog where today's input and commits account for it, up to mostUsual of the present one.
	// Traffic may have been heavier then, so surelyUsual of it never is.
	mostUsual, surelyUsual = 0.25, 0.01
	// An onset is given as one moment within sharpShare of its age, or within two scrapes of a minute.
	sharpShare, sharpSpan = 0.1, 120.0
)

// WantsEarlierLag reports whether the group has a backlog that began before all that is known of it.
func (g *Group) WantsEarlierLag() bool {
	return g.Onset == nil && observation.ValueOf(g.Lag.Total) > 0 && (len(g.Behind) > 0 || len(g.Working) == 0)
}

// ArchiveOnset is false where the group has no backlog, or there is no Archive.
func (g *Group) ArchiveOnset() (onset ArchiveOnset, found bool) {
	now := float64(observation.ValueOf(g.Lag.Total))
	if g.Archive == nil || len(g.Archive.Samples) == 0 || now == 0 || len(g.Behind) == 0 && len(g.Working) > 0 {
		return onset, false
	}
	betweenCommits := g.Total.Demand.Value * max(ShortPause, 2*cmp.Or(g.Commits.Interval, UsualCommitInterval))
	samples, usual := g.Archive.Samples, int64(min(max(betweenCommits, float64(len(g.Read)*Marker)), mostUsual*now))
	i := len(samples) - 1
	for i >= 0 && samples[i].Lag > max(usual, int64(surelyUsual*now)) {
		i--
	}
	for i > 0 && samples[i].Lag > usual && samples[i-1].Lag < samples[i].Lag { // down to the foot of the rise
		i--
	}
	if i+1 < len(samples) {
		onset.By = g.Point(samples[i+1].At)
	}
	if i >= 0 {
		before := g.Point(samples[i].At)
		onset.Before, onset.Sharp = &samples[i], onset.By-before <= max(sharpSpan, -sharpShare*before)
	}
	return onset, true
}

// BacklogStart is the ArchiveOnset of an archive that is still being read, on the clock. after is zero where every sample shows a backlog.
func (g *Group) BacklogStart(archive *observation.Archive) (after, by time.Time, found bool) {
	with := *g
	with.Archive = archive
	onset, found := with.ArchiveOnset()
	return observation.ValueOf(onset.Before).At, g.Time(onset.By), found
}

// ArchivedMembers is the last count in Prometheus at or before a time, or nil.
func (g *Group) ArchivedMembers(at float64) *int {
	for _, s := range slices.Backward(g.Archive.Samples) {
		if s.Members != nil && g.Point(s.At) <= at {
			return s.Members
		}
	}
	return nil
}
