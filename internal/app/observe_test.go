package app

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka"
)

// clusterWith has a group that has committed on an empty topic.
func clusterWith(t *testing.T, group string) *kafka.Cluster {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(fake.ListenAddrs()...))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 0, -1)
	if err := admin.CommitAllOffsets(t.Context(), group, offsets); err != nil {
		t.Fatal(err)
	}
	return kafka.New(connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}, kafka.Sampling{})
}

func TestMeasuresAreTakenOnlyWhenTheObservationChanges(t *testing.T) {
	var seen []*measure.Group
	q := ForDiagnosis()
	q.Window = new(time.Duration(0))
	q.Lookups = func(o *observation.Observation, g *measure.Group, round int) []observation.Lookup {
		if seen = append(seen, g); round > 0 {
			return nil
		}
		return []observation.Lookup{{Times: []time.Time{o.At.Add(-time.Minute)}}}
	}
	last, err := Observe(Call{Context: t.Context()}, clusterWith(t, "g"), "g", q)
	if err != nil {
		t.Fatal(err)
	}
	if built := len(slices.Compact(append(seen, last.Group))); built != 2 || len(last.Observation.Partitions[0].DatedEnds) != 1 {
		t.Errorf("want measures before the look-up and after it, got %d", built)
	}
}
