// Package replay keeps scenarios that ran on real Kafka, and diagnoses them again without it.
// A recording holds what any analysis might ask for, so that it outlives the one that it was made with.
package replay

import (
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

// A View is how much a server is allowed to see, and has seen.
type View string

// Full and FirstCall are servers that were just started. Sampled was first asked at least SampledFor earlier.
const (
	Full      View = "full ACLs"
	FirstCall View = "Describe, first call"
	Sampled   View = "Describe, sampled"
)

// SampledFor is two default poll intervals, and time to see the second one end.
const SampledFor = 12 * time.Minute

// Watches are the lengths of watch after which a Moment has a Snapshot.
var Watches = []time.Duration{0, observation.ShortWatch, observation.LongWatch}

// A Recording is one scenario's run.
type Recording struct {
	Kafka    string
	Scenario scenario.Scenario
	// Scripted is true where more was done than the Scenario says.
	Scripted bool `json:",omitzero"`
	// Blind are the views that hold nothing to tell the truth from a likelier story. There only a false fault that is sure is wrong.
	Blind []View `json:",omitzero"`
	// Zero is when the scenario began.
	Zero       time.Time
	Partitions []Partition
	Moments    []Moment
}

// A Partition is what really happened on one, read back after the run.
type Partition struct {
	Topic string
	Index int32
	// Ends is the log end against record timestamps. Commits has every commit, repeats too.
	Ends, Commits Curve
}

// A Moment is one question.
type Moment struct {
	Age  time.Duration
	View View
	// Snapshots has one for each of the Watches.
	Snapshots []Snapshot
}

// A Snapshot is an Observation with no look-ups and no Details, beside all the Details that could be had.
type Snapshot struct {
	Observation *observation.Observation
	Details     observation.Details `json:",omitzero"`
	// DetailGaps are what asking for every detail added to the gaps.
	DetailGaps []observation.Gap `json:",omitzero"`
}

// Lag is the group's true lag at an age.
func (r *Recording) Lag(age time.Duration) int64 {
	var lag int64
	for _, p := range r.Partitions {
		lag += max(0, p.Ends.Before(age)-p.Commits.Before(age))
	}
	return lag
}
