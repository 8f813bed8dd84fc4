package demo

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
)

// The product's own reader must find in the log what the cluster says of the group.
func TestTheOffsetsLogTellsWhatTheMembersDid(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	in, err := Start(ctx)
	ok(err)
	defer in.Close()
	const pollInterval = 3 * time.Second // of consumer.properties
	ok(until(ctx, heartbeat, func() bool { return in.service.failedCommits.Load() >= consumers }))
	ok(os.WriteFile(in.configPath(), []byte("max.poll.records=50\nmax.poll.interval.ms=20000\n"), 0o600))

	a := app.New(in.Configure(app.Config{NoSampling: true}))
	defer a.Close()
	args := app.DiagnoseArgs{GroupArg: app.GroupArg{Group: group}, WindowArg: app.WindowArg{WindowSeconds: new(0)}}
	var o *observation.Observation
	ok(until(ctx, heartbeat, func() bool {
		d, err := call(ctx, nil, a.Diagnose, args)
		ok(err)
		o = d.Observation
		settled := o.Group.State == observation.Stable && len(o.Group.Members) == consumers
		return settled && slices.ContainsFunc(o.Partitions, func(p observation.Partition) bool { return len(p.Commits) > 3 })
	}))

	info := in.kafka.GroupInfo(group)
	h, generation := o.History, observation.ValueOf(o.Group.Epoch)
	if h.Source != observation.FromOffsetsLog || !h.Whole || len(o.Gaps) > 0 || generation != earlierGenerations+info.Epoch {
		t.Fatalf("the cluster is at generation %d, and the log shows %+v, %+v, %+v", info.Epoch, o.Group, h, o.Gaps)
	}
	var present []string
	evicted, owned := 0, 0
	for _, l := range o.History.Stays {
		switch m := l.Member; {
		case l.Left.IsZero() && m.RebalanceTimeout == 20*time.Second && slices.Equal(m.Topics, []string{topic}):
			present, owned = append(present, m.ID), owned+m.PartitionCount()
		case !l.Left.IsZero() && m.RebalanceTimeout == pollInterval:
			evicted++
		}
	}
	for _, m := range info.Members {
		if !slices.Contains(present, m.MemberID) {
			t.Errorf("the log lacks %s", m.MemberID)
		}
	}
	if len(present) != consumers || owned != partitions || evicted < (earlierRounds+1)*consumers {
		t.Errorf("%d members own %d partitions, and %d have left", len(present), owned, evicted)
	}
	for _, p := range o.Partitions {
		first, last := p.Commits[0], p.Commits[len(p.Commits)-1]
		if first.Offset != 0 || o.At.Sub(first.At) < backlogAge || last.Offset > info.Commits[topic][p.Index].Offset {
			t.Errorf("partition %d has the commits %v", p.Index, p.Commits)
		}
	}
}
