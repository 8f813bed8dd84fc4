package timeline

import (
	"fmt"
	"testing"
	"time"

	"kafkalag/diagnose"
)

var (
	epoch     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	partition = diagnose.PartitionID{Topic: "t"}
)

// call watches a Stable group with one member for 15 s, as a tool call does, and gives what the rules would then see.
func call(r *Recorder, at time.Duration, member string, committed int64) *diagnose.Observation {
	g := diagnose.Group{ID: "g", Type: diagnose.Classic, State: diagnose.Stable, ProtocolType: "consumer", Members: []diagnose.Member{{
		ID: member, Topics: []string{"t"}, Assigned: []diagnose.Assignment{{Topic: "t", Partitions: []int32{0}}},
	}}}
	o := &diagnose.Observation{Group: g, Watched: diagnose.ShortWatch, Partitions: []diagnose.Partition{
		{PartitionID: partition, Committed: &committed, Log: &diagnose.Log{LastStable: 9000, End: 9000}},
	}}
	for watched := time.Duration(0); watched <= diagnose.ShortWatch; watched += time.Second {
		o.At = epoch.Add(at + watched)
		r.Look(o.At, g)
		r.Offsets(o.At, o.Partitions)
	}
	o.History, _ = r.History(o.At.Add(-time.Hour))
	o.Partitions[0].Commits, o.Partitions[0].SeenEnds = r.Marks(partition, o.History.From, o.At)
	return o
}

func firstCode(o *diagnose.Observation) string {
	for _, finding := range diagnose.Diagnose(o).Findings {
		return finding.Code + "/" + finding.Confidence
	}
	return ""
}

func TestEarlierCallsShowAStormThatTurnsSlowly(t *testing.T) {
	var r Recorder
	var codes []string
	for round := range time.Duration(4) {
		codes = append(codes, firstCode(call(&r, round*6*time.Minute, fmt.Sprint("member", round), 0)))
	}
	if codes[1] == "rebalance-storm/likely" || codes[2] == "rebalance-storm/likely" || codes[3] != "rebalance-storm/likely" {
		t.Errorf("two changes may be a deploy and its rollback, and a third is a storm: %q", codes)
	}
}

func TestEarlierCallsShowAFrozenCommit(t *testing.T) {
	var r Recorder
	if code := firstCode(call(&r, 0, "member", 5)); code != "" {
		t.Errorf("one short watch proves nothing: %s", code)
	}
	o := call(&r, 5*time.Minute, "member", 5)
	if code := firstCode(o); code != "group-stalled/likely" || o.At.Sub(o.History.Unbroken) != diagnose.ShortWatch {
		t.Errorf("got %s, complete since %s", code, o.History.Unbroken)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var r Recorder
	var o *diagnose.Observation
	for round := range 2 * keptEvents {
		at := epoch.Add(time.Duration(round) * time.Second)
		r.Look(at, diagnose.Group{State: []string{diagnose.Stable, "PreparingRebalance"}[round%2], Members: []diagnose.Member{{ID: fmt.Sprint(round)}}})
		r.Offsets(at, []diagnose.Partition{{PartitionID: partition, Committed: new(int64(round)), Log: &diagnose.Log{End: int64(round)}}})
		o = &diagnose.Observation{At: at}
	}
	h, _ := r.History(epoch)
	commits, ends := r.Marks(partition, epoch, o.At)
	if len(h.Stays) > keptEvents+1 || len(h.States) > keptEvents || len(commits) > mostCommits || len(ends) > mostEnds || !h.From.After(epoch) {
		t.Errorf("%d stays, %d states, %d commits and %d ends, from %s", len(h.Stays), len(h.States), len(commits), len(ends), h.From)
	}
}
