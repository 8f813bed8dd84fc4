//go:build kafka && slow

package slow

import (
	"time"

	"kafkalag/internal/testkit/replay"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/stage"
)

// sets holds the cases by the name that -set takes. Each set adds itself, from a file of its own.
var sets = map[string][]Case{}

// usualAge leaves time for a first question, and then for replay.SampledFor.
const usualAge = 12*time.Minute + 30*time.Second

// usualMoments are spaced so that they fall into different phases of a cycle of whole minutes.
var usualMoments = []time.Duration{0, 130 * time.Second, 260 * time.Second, 390 * time.Second}

// A Case is a scenario, whose Truth must hold from its Age to its last moment. Its Kind names its group, and must be unique in its set.
type Case struct {
	scenario.Scenario
	// Moments are when it is asked about, counted from its Age. Nil is the usual four.
	Moments []time.Duration
	// Blind are the views that hold nothing to tell the truth from a likelier story, as when the fault is over before a first call.
	Blind []replay.View
	// Script, if set, is called at the start. It schedules what a scenario cannot describe.
	Script func(*stage.Run)
}

func (c Case) ages() (ages []time.Duration) {
	moments := c.Moments
	if moments == nil {
		moments = usualMoments
	}
	for _, moment := range moments {
		ages = append(ages, c.Age+moment)
	}
	return ages
}
