package app

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/diagnose"
	"kafkalag/diagnose/model"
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
	return kafka.New(connection.Settings{BootstrapServers: fake.ListenAddrs()[0]})
}

func TestATimelineIsBuiltOnlyWhenTheObservationChanges(t *testing.T) {
	var seen []*model.Timeline
	q := ForDiagnosis()
	q.Lookups = func(timeline *model.Timeline, round int) []observation.Lookup {
		if seen = append(seen, timeline); round > 0 {
			return nil
		}
		return []observation.Lookup{{Times: []time.Time{timeline.At.Add(-time.Minute)}}}
	}
	q.Needs = func(_ context.Context, timeline *model.Timeline) (observation.Needs, error) {
		seen = append(seen, timeline)
		return observation.Needs{}, nil
	}
	last, err := Observe(Call{Context: t.Context()}, clusterWith(t, "g"), "g", q)
	if err != nil {
		t.Fatal(err)
	}
	if built := len(slices.Compact(append(seen, last))); built != 2 || len(last.Partitions[0].DatedEnds) != 1 {
		t.Errorf("want a timeline before the look-up and one after it, got %d", built)
	}
}

func TestTheAnalysisOfNeedsStopsAtCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	timeline := model.New(&observation.Observation{Group: observation.Group{Members: []observation.Member{{}}}})
	for name, needs := range map[string]func(context.Context, *model.Timeline) (observation.Needs, error){"diagnosis": ForDiagnosis().Needs, "verification": diagnose.ForVerification().Needs, "autoscaler": planKind(keda).needs} {
		if _, err := needs(Call{Context: ctx}, timeline); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
