package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
)

func TestAStormIsOverOnceItsFixHasPassed(t *testing.T) {
	// The rounds are evenly spaced but for one, and the first new member commits before the last old one has gone.
	known := story.Tell(`input orders-0,orders-1 10
		commit orders-0,orders-1 -3000 0
		member a -2400..-2100 orders-0,orders-1
		member a -2090..-1790 orders-0,orders-1
		member a -1780..-1480 orders-0,orders-1
		member a -1470..-1170 orders-0,orders-1
		member a -1000..-700 orders-0
		member b -900.. orders-1
		member c -690.. orders-0
		commits orders-1 -900.. every=5 rate=20
		commits orders-0 -690.. every=5 rate=20`)
	hidden := story.Tell(`input orders-0,orders-1 10
		commit orders-0,orders-1 -3000 0
		member a -1700..-1500 orders-0,orders-1
		member a -1490..-1290 orders-0,orders-1
		member a -1280..-1080 orders-0,orders-1
		member a -1070..-870 orders-0,orders-1
		member a -700..-500 orders-0
		member b -600.. orders-1
		member c -490.. orders-0
		commits orders-1 -600.. every=5 rate=20
		commits orders-0 -490.. every=5 rate=20`)
	for i := range hidden.History.Stays {
		hidden.History.Stays[i].Member.RebalanceTimeout, hidden.History.Stays[i].Member.SessionTimeout = 0, 0
	}
	for timeouts, o := range map[string]*observation.Observation{"known": known, "hidden": hidden} {
		if d, v := diagnose.Diagnose(o), diagnose.Diagnose(o).Verify(); d.Status != rule.StatusOK || !v.Passed {
			t.Errorf("with %s timeouts: %s\n%s", timeouts, d.Summary, v.Summary)
		}
	}
}

func TestAnIrregularStormPassesOnlyOnceItIsOver(t *testing.T) {
	for stable, over := range map[int]bool{201: false, 601: true} {
		text, joined := "input orders-0 10\ncommits orders-0 .. every=5\n", -stable
		text += fmt.Sprintf("member a %d.. orders-0\n", joined)
		for _, lasted := range []int{48, 108, 48, 48, 108, 48, 48} {
			text += fmt.Sprintf("member a %d..%d orders-0\n", joined-2-lasted, joined-2)
			joined -= lasted + 2
		}
		o := story.Tell(text)
		if d, v := diagnose.Diagnose(o), diagnose.Diagnose(o).Verify(); (d.Status == rule.StatusOK) != over ||
			v.Passed != over || !over && v.Wait == 0 {
			t.Errorf("stable for %d s: %s\n%s", stable, d.Summary, v.Summary)
		}
	}
}

func TestAJobPassesOnlyWhereItCannotBeACrashLoop(t *testing.T) {
	for period, passes := range map[int]bool{180: false, 900: true} {
		text := "input orders-0 10\n"
		for began := -3540; began < 0; began += period {
			text += fmt.Sprintf("member a %d..%d orders-0\ncommits orders-0 %[1]d..%[2]d every=5\n", began, began+40)
		}
		d := diagnose.Diagnose(story.Tell(text))
		if d.Finding("scheduled-consumer") == nil || d.Verify().Passed != passes {
			t.Errorf("with a run every %d s: %s\n%s", period, d.Summary, d.Verify().Summary)
		}
	}
}

func TestOneTimeoutInAShortHistoryTakesTwoPollIntervalsToPass(t *testing.T) {
	o := sampledSince(-720, "input orders-0 10\nmember a ..-400 orders-0\nmember b -390.. orders-0\n"+
		"commits orders-0 -720..-550 every=5\ncommits orders-0 -390.. every=5")
	if v := diagnose.Diagnose(o).Verify(); v.Passed || v.Wait != 210*time.Second {
		t.Error(v.Summary)
	}
}

func TestAnIdleMemberBesideABusyOneIsNotEven(t *testing.T) {
	v := diagnose.Diagnose(story.Tell(`input a-0,b-0,c-0 10
		member busy .. a-0,b-0,c-0 topics=a,b,c
		member idle .. none topics=a,b,c
		commits a-0,b-0,c-0 .. every=5`)).Verify()
	if even := v.Checks[2]; even.Passed {
		t.Error(even.Detail)
	}
}
