//go:build kafka

package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/kafkatest"
)

// TestIncidentsOfTheCluster has three brokers, of which the last is killed. Its offsets log is compacted every few seconds.
func TestIncidentsOfTheCluster(t *testing.T) {
	const victim = 2
	// The brokers start before the other tests do, since that takes both cores.
	three, err := kafka.Start(3, "log.cleaner.backoff.ms=500", "offsets.topic.num.partitions=12")
	must(t, err)
	t.Cleanup(three.Stop)
	t.Parallel()
	three.CreateTopic(t, "first", 1)
	three.Commit(t, "first", "first", 0)
	offsets := &offsetsTopic{T: t, kafka: three}
	offsets.configure("min.insync.replicas=2", "segment.ms=20000", "min.cleanable.dirty.ratio=0.01")

	incidents := []struct {
		name string
		// offsets and data are the brokers that hold the group's offsets and its topic's second partition.
		offsets, data []int32
		minInSync     string
		truth         truth
	}{
		{"coordinator-lost", []int32{victim}, []int32{0}, "1", says("coordinator-unavailable", "has no leader")},
		{"offsets-under-min-isr", []int32{0, victim}, []int32{0}, "1", truth{Cause: "coordinator-unavailable", Says: []string{"1 of 2 replicas"}, Hidden: needsSettings}},
		{"partition-without-leader", []int32{0}, []int32{victim}, "1", says("partition-offline", "has no leader")},
		{"partition-under-min-isr", []int32{0}, []int32{0, 1, victim}, "3", truth{Cause: "partition-offline", Says: []string{"2 of 3"}, Hidden: needsSettings}},
		{"one-replica-lost-of-three", []int32{1}, []int32{victim, 0, 1}, "2", truth{}},
	}
	var scenes []*scene
	for _, in := range incidents {
		s := &scene{T: t, kafka: three, name: offsets.place(in.name, in.offsets)}
		s.placedTopic(in.minInSync, in.data)
		s.franz(0)
		s.awaitCommits(50)
		scenes = append(scenes, s)
	}
	compacted := &scene{T: t, kafka: three, name: offsets.place("storm-in-a-compacted-log", []int32{1})}
	compacted.placedTopic("1", []int32{1})
	compacted.keep(func(int) {
		_, end := compacted.franz(0)
		compacted.pass(6)
		end()
	})

	must(t, three.Kill(victim))
	compacted.pass(30)
	for i, in := range incidents {
		t.Run(in.name, func(t *testing.T) {
			t.Parallel()
			(&scene{T: t, kafka: three, name: scenes[i].name}).judge(in.truth)
		})
	}
	t.Run("storm-in-a-compacted-log", func(t *testing.T) {
		t.Parallel()
		agent := serve(t, "--bootstrap-server", three.Plain)
		kafkatest.Eventually(t, func() error {
			if h := agent.Call(t, "group_history", args{"group": compacted.name, "window_seconds": 0}); !strings.Contains(h.Text, "compacted before that") || h.CoversSeconds > 45 {
				return errors.New("the history should own up to compaction: " + h.Text)
			}
			return nil
		})
		(&scene{T: t, kafka: three, name: compacted.name}).judge(says("rebalance-storm"))
	})
	t.Run("listing", func(t *testing.T) {
		t.Parallel()
		for _, flags := range [][]string{{"--bootstrap-server", three.Plain}, {"--bootstrap-server", three.SASL, "--command-config", describerConfig(t)}} {
			list := serve(t, flags...).Call(t, "list_groups", nil)
			if len(list.Groups) < len(incidents) || !strings.Contains(list.Text, "partition-offline") || !strings.Contains(list.Text, "Groups may be missing") {
				t.Errorf("a lost broker must not spoil the listing, nor go unmentioned: %s", list.Text)
			}
		}
	})
}

// An offsetsTopic hands out the partitions of the offsets log, one to a group.
type offsetsTopic struct {
	*testing.T
	kafka *kafkatest.Cluster
	taken []int32
}

func (o *offsetsTopic) configure(settings ...string) {
	var changes []kadm.AlterConfig
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		changes = append(changes, kadm.AlterConfig{Name: key, Value: &value})
	}
	altered, err := o.kafka.Admin.AlterTopicConfigs(o.Context(), changes, offsetslog.Topic)
	must(o.T, err)
	must(o.T, altered[0].Err)
}

// place gives a group id that begins with name and has an offsets partition to itself, which it moves to the brokers.
func (o *offsetsTopic) place(name string, brokers []int32) string {
	for slices.Contains(o.taken, offsetslog.PartitionFor(name, 12)) {
		name += "-x"
	}
	partition := offsetslog.PartitionFor(name, 12)
	o.taken = append(o.taken, partition)
	o.kafka.Place(o.T, offsetslog.Topic, partition, brokers...)
	return name
}

// placedTopic makes the main topic with one partition on the first broker and one on those given. A producer of its own feeds
// each, since one that cannot write would hold up the other.
func (s *scene) placedTopic(minInSync string, brokers []int32) {
	s.kafka.CreateTopic(s, s.name, 2, "min.insync.replicas="+minInSync)
	s.kafka.Place(s.T, s.name, 0, 0)
	s.kafka.Place(s.T, s.name, 1, brokers...)
	for partition := range int32(2) {
		own := *s.kafka
		var err error
		own.Client, err = kgo.NewClient(kgo.SeedBrokers(s.kafka.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()))
		must(s.T, err)
		s.Cleanup(own.Client.Close)
		own.Feed(s, s.name, partition, 5)
	}
}
