package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/source/parallel"
	"kafkalag/internal/text/quote"
)

// measure fills in the partitions of any number of groups, in a fixed number of requests to
// each broker. It reads commits first and log offsets second, so that lag is never negative.
func (c *client) measure(ctx context.Context, observations []*observation.Observation) error {
	groups, size := make([]observation.Group, len(observations)), 0
	named := map[string]bool{offsetslog.Topic: true}
	for i, o := range observations {
		groups[i], size = o.Group, size+sizeOf(o.Group)
		for _, name := range topicsOf(o, groupCommits{}) {
			named[name] = true
		}
	}
	if _, err := c.admit(ctx, size); err != nil {
		return err
	}
	var commits map[string]groupCommits
	var err error
	parallel.Run(func() { commits = c.readPositions(ctx, groups) }, func() { err = c.readTopics(ctx, slices.Sorted(maps.Keys(named))) })
	topics, all := make([][]string, len(observations)), map[string]bool{}
	size = 0
	for i, o := range observations {
		topics[i], size = topicsOf(o, commits[o.Group.ID]), size+len(commits[o.Group.ID].offsets)
		for _, name := range topics[i] {
			all[name] = true
		}
	}
	if err == nil {
		err = c.readTopics(ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return named[name] }))
	}
	if err != nil {
		return c.route.Explain(err)
	}
	switch waited, err := c.admit(ctx, size); {
	case err != nil:
		return err
	case waited:
		return c.measure(ctx, observations) // the commits are old by now
	}
	at := now()
	logs := c.readLogsOf(ctx, slices.Sorted(maps.Keys(all)))
	for i, o := range observations {
		o.At = at
		if offsets, found := c.offsetsPartition(o.Group.ID); found {
			o.OffsetsPartition = c.topics[offsets.Topic].replication(offsets.Index)
		}
		c.fillPartitions(o, topics[i], commits[o.Group.ID], logs)
	}
	c.rereadPassedEnds(ctx, observations)
	return ctx.Err()
}

// readLogsOf reads the offsets of whole topics, and meanwhile their settings.
func (c *client) readLogsOf(ctx context.Context, topics []string) (logs map[partitionID]logReading) {
	parallel.Run(func() { logs = c.readLogs(ctx, c.partitionsOf(topics)) }, func() { c.configs = c.readTopicConfigs(ctx, topics) })
	return logs
}

// topicsOf lists what the group has committed on, and what its members read: in a storm it may never have committed.
func topicsOf(o *observation.Observation, commits groupCommits) []string {
	topics := map[string]bool{}
	for id := range commits.offsets {
		topics[id.Topic] = true
	}
	for _, m := range o.LatestMembers() {
		for _, name := range m.Topics {
			topics[name] = true
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

func (c *client) fillPartitions(o *observation.Observation, topics []string, commits groupCommits, logs map[partitionID]logReading) {
	if commits.err != nil {
		addGap(o, gap(observation.PartCommits, "The group's committed offsets could not be read", commits.err, "Describe on the group"))
	} else if len(topics) == 0 && !o.Lacks(observation.PartMembers) && o.Group.ReadsTopics() {
		addGap(o, observation.Gap{
			Part:   observation.PartLag,
			Reason: "The group has no committed offset and no visible subscription, so its topics are unknown.",
			Remedy: "If it is rebalancing, diagnose it: that watches until the subscriptions appear. Committed offsets are hidden without Describe on their topic.",
		})
	}
	count := 0
	for _, name := range topics {
		count += len(c.topics[name].leaders)
	}
	o.Partitions = slices.Grow(o.Partitions, count)
	for _, name := range topics {
		info := c.topics[name]
		switch {
		case errors.Is(info.err, kerr.UnknownTopicOrPartition):
			addGap(o, observation.Gap{Part: observation.PartTopics, Reason: "The group subscribes to topic " + quote.Name(name) + ", which does not exist."})
		case info.err != nil:
			addGap(o, hiddenTopic(name, info.err))
			o.Partitions = append(o.Partitions, assignedOf(o.Group, name, connection.Reason(info.err))...)
			continue
		}
		for _, index := range slices.Sorted(maps.Keys(info.leaders)) {
			p := observation.Partition{PartitionID: partitionID{Topic: name, Index: index}, Replication: info.replication(index)}
			commit, committed := commits.offsets[p.PartitionID]
			if committed && commit.err == nil {
				p.Committed = new(commit.offset)
			}
			reading := logs[p.PartitionID]
			if err := cmp.Or(commits.err, commit.err, reading.err); err != nil {
				p.Problem = connection.Reason(err)
				addGap(o, gap(observation.PartLag, "Some partitions of "+quote.Name(name)+" could not be read", err, "Describe on the topic"))
			} else {
				p.Log = new(reading.log)
				if lag, counted := commits.shareLag[p.PartitionID]; counted {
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

// rereadPassedEnds gives a commit beyond the end a second chance: a new leader's high watermark
// trails for a moment, and a topic that was recreated after the commit was read has lost that commit.
func (c *client) rereadPassedEnds(ctx context.Context, observations []*observation.Observation) {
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
	commits := c.readPositions(ctx, groups)
	logs := c.readLogs(ctx, slices.Collect(maps.Keys(ids)))
	for group, parts := range passed {
		for _, p := range parts {
			if reading := logs[p.PartitionID]; reading.err == nil {
				p.Log = &reading.log
			}
			if _, stands := commits[group].offsets[p.PartitionID]; !stands && commits[group].err == nil {
				p.Committed = nil
			}
		}
	}
}
