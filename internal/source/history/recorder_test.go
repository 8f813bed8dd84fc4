package history

import (
	"fmt"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
)

var (
	epoch     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	partition = observation.PartitionID{Topic: "t"}
)

// call watches a Stable group with one member for 15 s, as a tool call does, and gives what the rules would then see.
func call(r *Recorder, at time.Duration, member string, committed int64) *observation.Observation {
	g := observation.Group{ID: "g", Type: observation.Classic, State: observation.Stable, ProtocolType: "consumer", Members: []observation.Member{{
		ID: member, Topics: []string{"t"}, Assigned: []observation.Assignment{{Topic: "t", Partitions: []int32{0}}},
	}}}
	o := &observation.Observation{Group: g, Watched: observation.ShortWatch, Partitions: []observation.Partition{
		{PartitionID: partition, Committed: &committed, Log: &observation.Log{LastStable: 9000, End: 9000}},
	}}
	for watched := time.Duration(0); watched <= observation.ShortWatch; watched += time.Second {
		o.At = epoch.Add(at + watched)
		r.Members(o.At, g)
		r.Offsets(o.At, o.Partitions)
	}
	o.History, _ = r.History(o.At.Add(-time.Hour))
	o.Partitions[0].Commits, o.Partitions[0].SeenEnds = r.Marks(partition, o.History.From, o.At)
	return o
}

func firstCode(o *observation.Observation) string {
	for _, finding := range diagnose.Diagnose(o).Findings {
		return finding.Code + "/" + finding.Confidence
	}
	return ""
}

func TestEarlierCallsShowAStormThatTurnsSlowly(t *testing.T) {
	var r Recorder
	var codes []string
	for round := range time.Duration(4) {
		codes = append(codes, firstCode(call(&r, round*6*time.Minute, fmt.Sprint("member", round), 8997+int64(round))))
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
	if code := firstCode(o); code != "group-stalled/likely" || o.At.Sub(o.History.Unbroken) != observation.ShortWatch {
		t.Errorf("got %s, complete since %s", code, o.History.Unbroken)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var r Recorder
	var o *observation.Observation
	for round := range 2 * keptEvents {
		at := epoch.Add(time.Duration(round) * time.Second)
		r.Members(at, observation.Group{State: []string{observation.Stable, "PreparingRebalance"}[round%2], Members: []observation.Member{{ID: fmt.Sprint(round)}}})
		r.Offsets(at, []observation.Partition{{PartitionID: partition, Committed: new(int64(round)), Log: &observation.Log{End: int64(round)}}})
		o = &observation.Observation{At: at}
	}
	h, _ := r.History(epoch)
	commits, ends := r.Marks(partition, epoch, o.At)
	if len(h.Stays) > keptEvents+1 || len(h.States) > keptEvents || len(commits) > mostCommits || len(ends) > mostEnds || !h.From.After(epoch) {
		t.Errorf("%d stays, %d states, %d commits and %d ends, from %s", len(h.Stays), len(h.States), len(commits), len(ends), h.From)
	}
}

func TestGenerationsShowRebalancesThatEndBetweenTwoSamples(t *testing.T) {
	var r Recorder
	for second := range int32(30) {
		r.Members(epoch.Add(time.Duration(second)*time.Second), observation.Group{
			Type: observation.Classic, State: observation.Stable,
			Members: []observation.Member{{ID: "a", Topics: []string{"t"}, Subscription: &observation.Subscription{Generation: second / 4}}},
		})
	}
	if h, _ := r.History(epoch); len(h.Rebalances) != 7 {
		t.Errorf("every sample is Stable, and the generation rose seven times: %+v", h.Rebalances)
	}
}
