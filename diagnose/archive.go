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
	// calmShare is the most of today's backlog that can pass for none.
	calmShare = 0.25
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
	// Calm is what commit intervals account for, or near the least that this group ever has.
	sawtooth := valueOf(sumFlows(f.loads).in) * max(minOverdue, freshCycles*cadenceOf(f.History, f.read)).Seconds()
	least := slices.MinFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Lag, b.Lag) }).Lag
	calm := min(max(sawtooth, float64(2*least), float64(len(f.read)*lagThatNeverClears)), calmShare*float64(now))
	onset := &Onset{By: f.At}
	for i, s := range slices.Backward(samples) {
		if float64(s.Lag) <= calm {
			blur := onset.By.Sub(s.At)
			onset.Calm, onset.Sharp = &samples[i], blur <= sharpAnyway || blur.Seconds() <= sharpOnset*f.At.Sub(s.At).Seconds()
			break
		}
		onset.By = s.At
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
