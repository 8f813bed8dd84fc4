package triage

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
	"kafkalag/internal/text/ref"
)

// stage reads a topic of its own name, and commits until a time.
func stage(name, input string, until int) *diagnose.Verdict {
	o := story.Tell(fmt.Sprintf("input %[1]s-0 %[2]s\nmember a .. %[1]s-0 topics=%[1]s\ncommits %[1]s-0 ..%[3]d every=5", name, input, until))
	o.Group.ID = name
	return diagnose.Diagnose(o)
}

// lagging is a group that has fallen behind and still commits, of which only a snapshot is known.
func lagging(name, input string, delay int) *diagnose.Verdict {
	o := story.Tell(fmt.Sprintf("input %[1]s-0 %[2]s\nmember a .. %[1]s-0 topics=%[1]s\ncommits %[1]s-0 .. every=5 delay=%[3]d",
		name, input, delay))
	o.Group.ID, o.History, o.Partitions[0].Commits = name, observation.History{}, nil
	return diagnose.Diagnose(o)
}

func TestUpstream(t *testing.T) {
	const steady, varying = "10 -600=0", "5 -1000=20 -800=10 -600=0"
	for name, c := range map[string]struct {
		input  string
		others []*diagnose.Verdict
		want   string
	}{
		"it stalled then":              {steady, []*diagnose.Verdict{stage("raw", "10", -600), stage("other", "25", -600)}, "raw"},
		"it filters a varying input":   {varying, []*diagnose.Verdict{stage("raw", "15 -1000=60 -800=30", -600)}, "raw"},
		"it may only lag":              {varying, []*diagnose.Verdict{lagging("raw", "15 -1000=60 -800=30", 600)}, ""},
		"it stalled at another time":   {steady, []*diagnose.Verdict{stage("raw", "10", -800)}, ""},
		"its rate was another":         {steady, []*diagnose.Verdict{stage("raw", "25", -600)}, ""},
		"its rate did not vary so":     {varying, []*diagnose.Verdict{stage("raw", "10", -600)}, ""},
		"its own input stopped":        {steady, []*diagnose.Verdict{stage("raw", steady, 0)}, ""},
		"two groups fit equally well.": {steady, []*diagnose.Verdict{stage("raw", "10", -600), stage("other", "10", -600)}, ""},
	} {
		down := stage("enriched", c.input, 0)
		cases := []Case{Of(down, true)}
		for _, other := range c.others {
			cases = append(cases, Of(other, true))
		}
		found, incidents := AddUpstream(ref.Agent, down, cases), pipelines(cases)
		action := down.Findings[0].Remedies[0].Action
		if c.want == "" {
			if len(found)+len(incidents) > 0 || !strings.HasPrefix(action, "Look at the producers") {
				t.Errorf("%s: %+v: %s", name, found, action)
			}
			continue
		}
		if len(found) != 1 || found[0] != (Upstream{c.want, "STOP", "group-stalled"}) || !strings.HasPrefix(action, `Diagnose group "raw"`) {
			t.Errorf("%s: %+v: %s", name, found, action)
		}
		if causes := SharedCauses(cases, nil); len(causes) == 0 || !strings.Contains(causes[0].Message, `the input of "enriched" stopped`) {
			t.Errorf("%s: a list must show one incident: %+v", name, causes)
		}
	}
}

func TestTheGroupThatStoppedAtThatMomentIsReadFirst(t *testing.T) {
	var cases []Case
	for _, delay := range []int{2000, 1500, 1200, 900, 600, 100} {
		cases = append(cases, Of(lagging(fmt.Sprint("waits", delay), "10", delay), false))
	}
	cases = append(cases, Of(stage("diagnosed", "10", -600), true))
	if names := MayFeed(stage("enriched", "10 -600=0", 0), cases); len(names) != 4 || names[0] != "waits600" {
		t.Error(names)
	}
}
