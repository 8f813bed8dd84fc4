package app

import (
	"slices"
	"testing"

	"kafkalag/internal/observation"
)

func TestAListKeepsEachKindOfGapWithItsOwnRemedy(t *testing.T) {
	denied := func(topic string) observation.Gap {
		return observation.Gap{Part: observation.PartTopicSettings, Reason: `The retention of "` + topic + `" is unknown.`, Remedy: "Grant it."}
	}
	tiered := observation.Gap{Part: "tiered-storage", Reason: `Topic "t" uses tiered storage.`}
	group := func(gaps ...observation.Gap) rankedGroup {
		return rankedGroup{Observation: &observation.Observation{Gaps: gaps}}
	}
	got := gapsOfTopics([]rankedGroup{group(denied("a"), tiered), group(denied("b"), tiered), group(denied("c"), observation.Gap{Part: observation.PartAge})})
	want := []observation.Gap{denied("a"), tiered}
	if want[0].Reason += " Other topics have the same gap."; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
