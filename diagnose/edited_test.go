package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
)

// These edit a real recording into a case that cannot be staged quickly, or on one machine.
func TestEditedRecordings(t *testing.T) {
	for _, c := range []struct {
		intent, recording string
		edit              func(*observation.Observation)
		want              string
	}{
		{"hosts that take turns make a duplicate id sure", "static-id-twice-on-one-host.full", func(o *observation.Observation) {
			for i := range o.History.Stays {
				o.History.Stays[i].Member.Host = fmt.Sprint("/10.0.0.", i%2)
			}
		}, "duplicate-instance-id/warning/sure"},
		{"a storm whose service was stopped long ago has no consumers", "storm-that-never-committed.full", func(o *observation.Observation) {
			o.Group.State, o.Group.Members = observation.Empty, nil
			o.History.Stays = slices.DeleteFunc(o.History.Stays, func(s observation.Lifetime) bool { return s.Left.IsZero() })
			o.At = o.At.Add(10 * time.Minute)
		}, "STOP verified=false no-consumers"},
		{"a size limit counts as retention once it has begun to delete", "slow-after-a-deploy.full", func(o *observation.Observation) {
			o.Partitions[0].Oldest = o.At.Add(-10 * time.Minute)
		}, "ERROR verified=false retention-risk"},
		{"a log that was cut before the members' record shows no reset", "a-record-every-few-minutes.full", func(o *observation.Observation) {
			o.History.Whole, o.History.Stays, o.History.Rebalances = false, nil, nil
			commits := o.Partitions[0].Commits
			o.Partitions[0].Commits = []observation.Commit{commits[0], commits[len(commits)-1]}
			o.Partitions[0].Commits[0].Offset = 0
			o.Group.Members[0].RebalanceTimeout = time.Minute // which the log covers
		}, "OK"},
		{"a partition that cannot be read is never OK", "drained-and-idle.full", func(o *observation.Observation) {
			o.Partitions[0].Log, o.Gaps = nil, []observation.Gap{{Part: observation.PartLag}}
		}, "UNKNOWN verified=false"},
		{"one commit speaks for a group for little over a minute", "commits-once-a-minute.full", func(o *observation.Observation) {
			for i := range o.Partitions {
				o.Partitions[i].Commits = o.Partitions[i].Commits[len(o.Partitions[i].Commits)-1:]
			}
			o.At = o.Partitions[0].Commits[0].At.Add(100 * time.Second)
		}, "UNKNOWN verified=false"},
		{"a silent partition that lacks a replica is not OK while its minimum is unknown",
			"partition-under-min-isr-x-x.describe", func(*observation.Observation) {}, "UNKNOWN"},
		{"a watch may miss a few rejoins", "storm-of-rejoins.describe", func(o *observation.Observation) {
			o.History.Rebalances = o.History.Rebalances[:len(o.History.Rebalances)-2]
		}, "rebalance-storm"},
		{"a long batch may follow a short one", "too-few-with-growing-batches.full", func(o *observation.Observation) {
			o.At = o.At.Add(55 * time.Second)
			for _, p := range o.Partitions {
				p.Log.End, p.Log.LastStable = p.Log.End+55, p.Log.End+55
			}
		}, "too-few-consumers"},
		{"a cure does not pass with an uneven assignment", "storm-cured.full", func(o *observation.Observation) {
			o.Group.Members[0].Assigned[0].Partitions, o.Group.Members[1].Assigned = []int32{0, 1}, nil
		}, "verified=false"},
	} {
		o := recorded(c.recording)
		if c.edit(o); !strings.Contains(outline(o), c.want) {
			t.Errorf("%s: got %s", c.intent, outline(o))
		}
	}
}

func TestMembersThatShareAClientIDBoundABatchAlike(t *testing.T) {
	o := recorded("storm-on-one-partition.full")
	want := diagnose.Measure(o).Storm.BatchAtMost()
	for i := range o.History.Stays {
		o.History.Stays[i].Member.ClientID = "rdkafka"
	}
	if got := diagnose.Measure(o).Storm.BatchAtMost(); got < want || want == 0 {
		t.Errorf("the bound fell from %v to %v", want, got)
	}
}

func TestALagThatCannotBeReadHasNoSlopeOfZero(t *testing.T) {
	for _, name := range []string{"transaction-left-open.full", "commit-from-another-cluster.full"} {
		if rates := diagnose.Diagnose(recorded(name)).Group.Rates; rates.Slope != nil || rates.Out != nil || rates.In == nil {
			t.Errorf("%s: only the input is known: %+v", name, rates)
		}
	}
}
