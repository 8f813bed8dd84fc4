package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/words"
)

// PartArchive is the long history that Prometheus keeps.
const PartArchive Part = "prometheus"

// An Archive is a group's past as a lag exporter reported it. No rule reads it: its samples are
// minutes apart and of the whole group, and would blur the rates and commits that a cause rests on.
type Archive struct {
	Exporter string `json:"exporter"`
	// Samples are oldest first, and closer together where the lag began.
	Samples []Sample `json:"samples"`
	// Doubtful is true where the exporter's offsets do not fit this cluster's.
	Doubtful bool `json:"doubtful,omitempty"`
}

// A Sample is the group at one time. Members is nil where unknown.
type Sample struct {
	At      time.Time `json:"at"`
	Lag     int64     `json:"lag"`
	Members *int      `json:"members,omitempty"`
}

// An Onset says when the present backlog began: after Calm, which is the last sample without it, and by the time By.
type Onset struct {
	// Calm is nil where every sample shows a backlog.
	Calm *Sample
	By   time.Time
	// Sharp is true where the two are close enough to be given as one moment.
	Sharp bool
}

const (
	// Lag is calm where today's input and commits account for it, up to mostCalm of the backlog.
	// Traffic may have been heavier then, so surelyCalm of the backlog always is.
	mostCalm, surelyCalm = 0.25, 0.01
	// sharpOnset is the share of its age, and sharpAnyway the time, within which an onset is given as one moment.
	sharpOnset, sharpAnyway = 0.1, 2 * time.Minute
	// beforeOnset is how long before the lag the members are counted: if their going caused it, they went first.
	beforeOnset = 2 * time.Minute
)

// LagOnset is nil where the group has no backlog, or there is no Archive.
func (o *Observation) LagOnset() *Onset {
	if o.Archive == nil {
		return nil
	}
	return newFacts(o).lagOnset()
}

func (f *facts) lagOnset() *Onset {
	var now int64
	for _, p := range f.read {
		now += p.waiting()
	}
	if f.Archive == nil || len(f.Archive.Samples) == 0 || now == 0 || len(f.lagging()) == 0 {
		return nil
	}
	samples := f.Archive.Samples
	cadence := cmp.Or(cadenceOf(f.History, f.read), rareCommit)
	sawtooth := valueOf(sumFlows(f.loads).in) * max(minOverdue, freshCycles*cadence).Seconds()
	usual := int64(min(max(sawtooth, float64(len(f.read)*lagThatNeverClears)), mostCalm*float64(now)))
	i := len(samples) - 1
	for i >= 0 && samples[i].Lag > max(usual, int64(surelyCalm*float64(now))) {
		i--
	}
	for i > 0 && samples[i].Lag > usual && samples[i-1].Lag < samples[i].Lag { // down to the foot of the rise
		i--
	}
	onset := &Onset{By: f.At}
	if i+1 < len(samples) {
		onset.By = samples[i+1].At
	}
	if i >= 0 {
		blur := onset.By.Sub(samples[i].At)
		onset.Calm, onset.Sharp = &samples[i], blur <= sharpAnyway || blur.Seconds() <= sharpOnset*f.At.Sub(samples[i].At).Seconds()
	}
	return onset
}

// DescribeOnset says when the present backlog began, after a space. It is blank where LagOnset is nil.
func (o *Observation) DescribeOnset() string {
	onset := o.LagOnset()
	if onset == nil {
		return ""
	}
	ago := func(t time.Time) string { return words.Duration(o.At.Sub(t)) }
	source := " Prometheus"
	if o.Archive.Doubtful {
		source += ", whose series may be of another cluster,"
	}
	calm := onset.Calm
	if calm == nil {
		return fmt.Sprintf("%s shows a backlog throughout the %s that were read.", source, ago(onset.By))
	}
	when := fmt.Sprintf("%s ago, at %s", ago(calm.At), calm.At.UTC().Format("2006-01-02 15:04 UTC"))
	switch {
	case !onset.Sharp && onset.By.Equal(o.At):
		when = "after its last sample, " + ago(calm.At) + " ago"
	case !onset.Sharp:
		when = fmt.Sprintf("between %s and %s ago, a time of which it has no samples", ago(calm.At), ago(onset.By))
	}
	text := fmt.Sprintf("%s shows that the lag began %s.", source, when)
	if before, since := o.Archive.membersBy(calm.At.Add(-beforeOnset)), o.Archive.membersBy(o.At); before != nil && since != nil && *before != *since {
		text += fmt.Sprintf(" The group had %s before that, and %d at the last sample.", words.Count(*before, "member"), *since)
	}
	return text
}

// membersBy is the last count at or before t, or nil.
func (a *Archive) membersBy(t time.Time) *int {
	for _, s := range slices.Backward(a.Samples) {
		if s.Members != nil && !s.At.After(t) {
			return s.Members
		}
	}
	return nil
}

// Peaks cuts the time from the first sample until end into equal parts, and gives the sample with the most lag in each.
func (a *Archive) Peaks(end time.Time, parts int) []Sample {
	var peaks []Sample
	last := time.Duration(-1)
	for _, s := range a.Samples {
		if !s.At.Before(end) {
			break
		}
		first := a.Samples[0].At
		if part := s.At.Sub(first) * time.Duration(parts) / end.Sub(first); part != last {
			peaks, last = append(peaks, s), part
		} else if s.Lag > peaks[len(peaks)-1].Lag {
			peaks[len(peaks)-1] = s
		}
	}
	return peaks
}
