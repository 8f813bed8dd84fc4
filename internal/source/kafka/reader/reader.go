// Package reader fills in observations from the brokers' answers: lag, its age, past log end offsets and the details that rules ask for.
// It keeps nothing between calls. What it cannot read becomes a gap.
package reader

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
	"kafkalag/internal/text/quote"
)

type partitionID = observation.PartitionID

// A Reader fills in observations through one call's client. Measure and FillPartitionsAt must not run beside its other methods.
type Reader struct {
	client *client.Client
	// configs holds those of the topics that were last measured.
	configs map[string]client.Configs
}

// New reads nothing yet.
func New(c *client.Client) *Reader { return &Reader{client: c} }

// Measure fills in the partitions of any number of groups, in a fixed number of requests to
// each broker. It reads commits first and log offsets second, so that lag is never negative.
func (r *Reader) Measure(ctx context.Context, observations []*observation.Observation) error {
	groups, size := make([]observation.Group, len(observations)), 0
	named := map[string]bool{offsetslog.Topic: true}
	for i, o := range observations {
		groups[i], size = o.Group, size+client.PartitionCount(o.Group)
		for _, name := range topicsOf(o, client.Commits{}) {
			named[name] = true
		}
	}
	if _, err := r.client.Reserve(ctx, size); err != nil {
		return err
	}
	var commits map[string]client.Commits
	var err error
	parallel.Run(
		func() { commits = r.client.ReadCommits(ctx, groups) },
		func() { err = r.client.ReadTopics(ctx, slices.Sorted(maps.Keys(named))) },
	)
	topics, all := make([][]string, len(observations)), map[string]bool{}
	size = 0
	for i, o := range observations {
		topics[i], size = topicsOf(o, commits[o.Group.ID]), size+len(commits[o.Group.ID].Offsets)
		for _, name := range topics[i] {
			all[name] = true
		}
	}
	if err == nil {
		err = r.client.ReadTopics(ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return named[name] }))
	}
	if err != nil {
		return r.client.Route.Explain(err)
	}
	switch waited, err := r.client.Reserve(ctx, size); {
	case err != nil:
		return err
	case waited:
		return r.Measure(ctx, observations) // the commits are old by now
	}
	at := client.Now()
	logs := r.readLogsOf(ctx, slices.Sorted(maps.Keys(all)))
	for i, o := range observations {
		o.At = at
		if offsets, err := r.client.OffsetsPartition(o.Group.ID); err == nil {
			o.OffsetsPartition = r.client.Topic(offsets.Topic).Replication(offsets.Index)
		}
		r.fillPartitions(o, topics[i], commits[o.Group.ID], logs)
	}
	r.rereadPassedEnds(ctx, observations)
	return ctx.Err()
}

// readLogsOf reads the offsets of whole topics, and meanwhile their settings.
func (r *Reader) readLogsOf(ctx context.Context, topics []string) (logs map[partitionID]client.LogOffsets) {
	parallel.Run(
		func() { logs = r.client.ReadLogOffsets(ctx, r.client.PartitionsOf(topics)) },
		func() { r.configs = r.readTopicConfigs(ctx, topics) },
	)
	return logs
}

// topicsOf lists what the group has committed on, and what its members read: in a storm it may never have committed.
func topicsOf(o *observation.Observation, commits client.Commits) []string {
	topics := map[string]bool{}
	for id := range commits.Offsets {
		topics[id.Topic] = true
	}
	for _, m := range o.LatestMembers() {
		for _, name := range m.Topics {
			topics[name] = true
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

func (r *Reader) fillPartitions(o *observation.Observation, topics []string, commits client.Commits,
	logs map[partitionID]client.LogOffsets) {
	if commits.Err != nil {
		gap.Add(o, gap.Of(observation.PartCommits, "The group's committed offsets could not be read", commits.Err, "Describe on the group"))
	} else if len(topics) == 0 && !o.Lacks(observation.PartMembers) && o.Group.ReadsTopics() {
		gap.Add(o, observation.Gap{
			Part:   observation.PartLag,
			Reason: "The group has no committed offset and no visible subscription, so its topics are unknown.",
			Remedy: "If it is rebalancing, diagnose it: that watches until the subscriptions appear. " +
				"Committed offsets are hidden without Describe on their topic.",
		})
	}
	count := 0
	for _, name := range topics {
		count += len(r.client.Topic(name).Leaders)
	}
	o.Partitions = slices.Grow(o.Partitions, count)
	for _, name := range topics {
		info := r.client.Topic(name)
		switch {
		case errors.Is(info.Err, kerr.UnknownTopicOrPartition):
			gap.Note(o, observation.PartTopics, "The group subscribes to topic "+quote.Name(name)+", which does not exist.")
		case info.Err != nil:
			gap.Add(o, HiddenTopic(name, info.Err))
			o.Partitions = append(o.Partitions, assignedOf(o.Group, name, connection.Reason(info.Err))...)
			continue
		}
		for _, index := range slices.Sorted(maps.Keys(info.Leaders)) {
			p := observation.Partition{PartitionID: partitionID{Topic: name, Index: index}, Replication: info.Replication(index)}
			if leader := info.Leaders[index]; leader >= 0 {
				p.Leader = &leader
			}
			commit, committed := commits.Offsets[p.PartitionID]
			if committed && commit.Err == nil {
				p.Committed = new(commit.Offset)
			}
			reading := logs[p.PartitionID]
			if err := cmp.Or(commits.Err, commit.Err, reading.Err); err != nil {
				p.Problem = connection.Reason(err)
				gap.Add(o, gap.Of(observation.PartLag, "Some partitions of "+quote.Name(name)+" could not be read", err,
					"Describe on the topic"))
			} else {
				p.Log = new(reading.Log)
				if lag, counted := commits.ShareLag[p.PartitionID]; counted {
					p.Acknowledged = max(0, p.Unread()-lag)
				}
			}
			o.Partitions = append(o.Partitions, p)
		}
	}
}

// assignedOf gives the partitions of a hidden topic as far as the members' assignments show them.
func assignedOf(g observation.Group, topic, problem string) []observation.Partition {
	var indexes []int32
	for _, m := range g.Members {
		for _, a := range m.Assigned {
			if a.Topic == topic {
				indexes = append(indexes, a.Partitions...)
			}
		}
	}
	var parts []observation.Partition
	for _, index := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
		parts = append(parts, observation.Partition{PartitionID: partitionID{Topic: topic, Index: index}, Problem: problem})
	}
	return parts
}

// rereadPassedEnds reads again where a commit is beyond the log end offset. A new leader's high watermark is behind for a moment, and a
// topic that was recreated after the commit was read has lost that commit.
func (r *Reader) rereadPassedEnds(ctx context.Context, observations []*observation.Observation) {
	passed := map[string][]*observation.Partition{}
	var groups []observation.Group
	ids := map[partitionID]bool{}
	for _, o := range observations {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Log != nil && p.Committed != nil && *p.Committed > p.Log.End {
				passed[o.Group.ID], ids[p.PartitionID] = append(passed[o.Group.ID], p), true
			}
		}
		if passed[o.Group.ID] != nil {
			groups = append(groups, o.Group)
		}
	}
	commits := r.client.ReadCommits(ctx, groups)
	logs := r.client.ReadLogOffsets(ctx, slices.Collect(maps.Keys(ids)))
	for group, parts := range passed {
		for _, p := range parts {
			if reading := logs[p.PartitionID]; reading.Err == nil {
				p.Log = &reading.Log
			}
			if _, kept := commits[group].Offsets[p.PartitionID]; !kept && commits[group].Err == nil {
				p.Committed = nil
			}
		}
	}
}

// HiddenTopic is the gap for a topic whose metadata could not be read.
func HiddenTopic(name string, err error) observation.Gap {
	return gap.Of(observation.PartLag, "Topic "+quote.Name(name)+" is left out", err, "Describe on the topic")
}
