package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
)

const allFour = "orders-0,orders-1,orders-2,orders-3"

// rolledOut has 10 records a second on each of four partitions from 30 minutes ago. Its members change 15 minutes ago.
func rolledOut(members, before, after string) *observation.Observation {
	return story.Tell(fmt.Sprintf(`input %[1]s 2 -1800=10
		%[2]s
		commits %[1]s ..-1800 every=5
		commits %[1]s -1800..-900 every=5 %[3]s
		commits %[1]s -900.. every=5 %[4]s`, allFour, members, before, after))
}

const (
	oneToTwo = "member a ..-900 " + allFour + "\nmember b -900.. orders-0,orders-1\nmember c -900.. orders-2,orders-3"
	twoToOne = "member a ..-900 orders-0,orders-1\nmember b ..-900 orders-2,orders-3\nmember c -900.. " + allFour
	oneToOne = "member a ..-905 " + allFour + "\nmember b -900.. " + allFour
)

func TestVerifySaysWhatTheLastChangeDid(t *testing.T) {
	for name, c := range map[string]struct {
		o      *observation.Observation
		effect diagnose.Effect
		says   string
	}{
		"a step that bought nothing": {rolledOut(oneToTwo, "rate=3", "rate=3"), diagnose.NoEffect,
			"1 consumer became 2, and throughput stayed at 12 records/s. Undo it; the sink is the limit."},
		"a step that helped": {rolledOut(oneToTwo, "rate=3", "rate=6"), diagnose.Better,
			"from 12 to 24 records/s. That helped, and is not enough: go on to 4"},
		"a step that cured":    {rolledOut(oneToTwo, "rate=8", "rate=16"), diagnose.Better, "Passed"},
		"a slow deploy":        {rolledOut(oneToOne, "", "rate=6"), diagnose.Worse, "from 40 to 24 records/s. Undo it."},
		"a deploy that is all": {rolledOut(oneToOne, "", ""), diagnose.NoEffect, "A deploy replaced 1 consumer, and throughput stayed at 40"},
	} {
		v := diagnose.Diagnose(c.o).Verify()
		if v.Change == nil || v.Change.Effect != c.effect || !strings.Contains(v.Summary, c.says) {
			t.Errorf("%s: %+v: %s", name, v.Change, v.Summary)
		}
	}
	if change := diagnose.Diagnose(rolledOut("member a .. "+allFour, "", "")).Verify().Change; change != nil {
		t.Errorf("nothing has changed: %+v", change)
	}
}

func TestAStormThatBeganWithADeployIsToldToRollBack(t *testing.T) {
	const storm = "input orders-0 10\nmember b -950..-650 orders-0\nmember b -600..-300 orders-0\nmember b -250.. orders-0\n"
	for name, c := range map[string]struct {
		before    string
		rollsBack bool
	}{
		"a deploy":                     {"member a ..-960 orders-0\ncommits orders-0 ..-960 every=5", true},
		"the old member timed out too": {"member a ..-960 orders-0\ncommits orders-0 ..-1260 every=5", false},
		"an outage came between":       {"member a ..-2000 orders-0\ncommits orders-0 ..-2000 every=5", false},
		"one old member has stayed": {"input orders-1 10\nmember c .. orders-1\ncommits orders-1 .. every=5\n" +
			"member a ..-960 orders-0\ncommits orders-0 ..-960 every=5", false},
	} {
		f := diagnose.Diagnose(story.Tell(storm + c.before)).Findings[0]
		if f.Code != "rebalance-storm" || !strings.HasPrefix(f.Remedies[0].Action, "Lower") ||
			strings.HasPrefix(f.Remedies[1].Action, "Roll back") != c.rollsBack {
			t.Errorf("%s: %s: %+v", name, f.Code, f.Remedies)
		}
	}
}

func TestASaturatedSinkIsRememberedAfterTheStepBack(t *testing.T) {
	for after, want := range map[string]string{"rate=6": "sink-saturated", "rate=3": "too-few-consumers"} {
		if v := diagnose.Diagnose(rolledOut(twoToOne, "rate=6", after)); v.Findings[0].Code != want {
			t.Errorf("%s: %s", after, v.Summary)
		}
	}
}

func TestAnExhaustedPoolComesBeforeScaling(t *testing.T) {
	o := rolledOut("member a .. "+allFour, "rate=3", "rate=3")
	o.SinkWaits = []observation.SinkWait{{Kind: observation.WaitPool, Name: "HikariCP", Size: 2, Setting: "pool.size",
		Waiting: 4, Handlers: 6}}
	v := diagnose.Diagnose(o)
	if f := v.Findings[0]; f.Code != "sink-saturated" || f.Remedies[0].Action != "Raise pool.size from 2 to at least 6." ||
		v.ConsumersNeeded() != 0 {
		t.Errorf("%+v", f)
	}
	healthy := rolledOut("member a .. "+allFour, "", "")
	if healthy.SinkWaits = o.SinkWaits; len(diagnose.Diagnose(healthy).Faults()) > 0 {
		t.Error("a queue is no fault of a group that keeps up")
	}
}

func TestNewMembersGetTimeBeforeTheSinkIsBlamed(t *testing.T) {
	for since, blamed := range map[int]bool{20: false, 90: true} {
		v := diagnose.Diagnose(story.Tell(fmt.Sprintf(`input %[1]s 2 -1800=10
			%[2]s
			commits %[1]s ..-1800 every=2
			commits %[1]s -1800.. every=2 rate=3`, allFour, strings.ReplaceAll(oneToTwo, "900", fmt.Sprint(since)))))
		if r := v.Verify(); strings.Contains(r.Summary, "the sink is the limit") != blamed || (v.Finding("sink-saturated") != nil) != blamed {
			t.Errorf("after %d s: %s\n%s", since, v.Summary, r.Summary)
		}
	}
}

func TestScalingInStepsIsNoStorm(t *testing.T) {
	const first = "input %[1]s 10\ncommits %[1]s .. every=2\nmember a -400..-280 %[1]s\nmember b -280..-180 %[1]s\n"
	for last, passes := range map[string]bool{
		"member c -180..-80 orders-0,orders-1\nmember d -180..-80 orders-2,orders-3\n" +
			"member e -80.. orders-0\nmember f -80.. orders-1\nmember g -80.. orders-2\nmember h -80.. orders-3": true,
		"member c -180..-80 " + allFour + "\nmember d -80.. " + allFour: false,
	} {
		if v := diagnose.Diagnose(story.Tell(fmt.Sprintf(first, allFour) + last)).Verify(); v.Passed != passes {
			t.Errorf("%s\n%s", last, v.Summary)
		}
	}
}

func TestAStepThatHelpedInPartIsNotUndone(t *testing.T) {
	oneToFour := "member a ..-900 " + allFour + "\nmember b -900.. orders-0\nmember c -900.. orders-1\n" +
		"member d -900.. orders-2\nmember e -900.. orders-3"
	v := diagnose.Diagnose(rolledOut(oneToFour, "rate=3", "rate=5"))
	if r := v.Verify(); v.Finding("sink-saturated") == nil || v.ScaleTo() != 0 || r.Change.Effect != diagnose.Better {
		t.Errorf("%s\n%s", v.Summary, r.Summary)
	}
}
