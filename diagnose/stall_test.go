package diagnose_test

import (
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
)

func TestAPartitionIsPassedOverOnlySinceItsOwnerCommitsElsewhere(t *testing.T) {
	const silent = "input orders-0,orders-1 0.05\nmember a .. orders-0,orders-1\ncommit orders-0,orders-1 -4000 160\n"
	if d := diagnose.Diagnose(story.Tell(silent + "commit orders-0 -3 359")); d.Finding("partition-stalled") != nil {
		t.Errorf("just after an outage: %s", d.Summary)
	}
	if d := diagnose.Diagnose(story.Tell(silent + "commits orders-0 -900.. every=20")); d.Finding("partition-stalled") == nil {
		t.Errorf("15 minutes after it: %s", d.Summary)
	}
}

func TestAStuckPartitionIsNotSureWhereNoBatchWasMeasured(t *testing.T) {
	o := story.Tell("input orders-0,orders-1 10\nmember a .. orders-0,orders-1\ncommits orders-0 .. every=5\ncommit orders-1 -4000 32000")
	for i := range o.Partitions[0].Commits {
		o.Partitions[0].Commits[i].Within = time.Hour // commits were left out before each
	}
	d := diagnose.Diagnose(o)
	if f := d.Finding("partition-stalled"); f == nil || f.Alternative == nil {
		t.Errorf("%+v", d.Findings)
	}
}

func TestAStalledGroupIsWatchedInCaseItsBrokerHasJustComeBack(t *testing.T) {
	o := story.Tell("input orders-0 10\nmember a .. orders-0\ncommits orders-0 ..-400 every=5")
	o.Watched = 0
	if d := diagnose.Diagnose(o); d.Finding("group-stalled") == nil || d.Needs.Watch != observation.ShortWatch {
		t.Errorf("it watches for %s: %s", d.Needs.Watch, d.Summary)
	}
}
