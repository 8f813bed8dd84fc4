package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/diagnose"
	"kafkalag/internal/connection"
	"kafkalag/internal/offsetslog"
	"kafkalag/internal/quote"
)

// measure fills in the partitions of any number of groups, in a fixed number of requests to
// each broker. It reads commits first and log offsets second, so that lag is never negative.
func (c *client) measure(ctx context.Context, observations []*diagnose.Observation) error {
	groups := make([]diagnose.Group, len(observations))
	for i, o := range observations {
		groups[i] = o.Group
	}
	commits := c.readPositions(ctx, groups)
	topics, all := make([][]string, len(observations)), map[string]bool{}
	for i, o := range observations {
		topics[i] = topicsOf(o, commits[o.Group.ID])
		for _, name := range topics[i] {
			all[name] = true
		}
	}
	if err := c.readTopics(ctx, append(slices.Sorted(maps.Keys(all)), offsetslog.Topic)); err != nil {
		return c.route.Explain(err)
	}
	at := now()
	logs := c.readLogs(ctx, c.partitionsOf(slices.Sorted(maps.Keys(all))))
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

// topicsOf lists what the group has committed on, and what its members read: in a storm it may never have committed.
func topicsOf(o *diagnose.Observation, commits groupCommits) []string {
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

func (c *client) fillPartitions(o *diagnose.Observation, topics []string, commits groupCommits, logs map[partitionID]logReading) {
	if commits.err != nil {
		addGap(o, gap(diagnose.PartCommits, "The group's commits could not be read", commits.err, "Describe on the group"))
	} else if len(topics) == 0 && !o.Lacks(diagnose.PartMembers) && o.Group.ReadsTopics() {
		addGap(o, diagnose.Gap{
			Part:   diagnose.PartLag,
			Reason: "The group shows no commit and no subscription, so its topics are unknown.",
			Remedy: "If it is rebalancing, diagnose_group watches until they show. Commits are hidden without Describe on their topic.",
		})
	}
	for _, name := range topics {
		info := c.topics[name]
		if errors.Is(info.err, kerr.UnknownTopicOrPartition) {
			continue // a member may subscribe to a topic that does not exist yet
		}
		if info.err != nil {
			addGap(o, gap(diagnose.PartLag, "Topic "+quote.Name(name)+" is left out", info.err, "Describe on the topic"))
		}
		for _, index := range slices.Sorted(maps.Keys(info.leaders)) {
			p := diagnose.Partition{PartitionID: partitionID{Topic: name, Index: index}, Replication: info.replication(index)}
			commit, committed := commits.offsets[p.PartitionID]
			if committed && commit.err == nil {
				p.Committed = &commit.offset
			}
			reading := logs[p.PartitionID]
			if err := cmp.Or(commits.err, commit.err, reading.err); err != nil {
				p.Problem = connection.Reason(err)
				addGap(o, gap(diagnose.PartLag, "Some partitions of "+quote.Name(name)+" could not be read", err, "Describe on the topic"))
			} else {
				p.Log = &reading.log
				if lag, counted := commits.shareLag[p.PartitionID]; counted {
					p.Acknowledged = max(0, p.Unread()-lag)
				}
			}
			o.Partitions = append(o.Partitions, p)
		}
	}
}

// rereadPassedEnds gives a commit beyond the end a second chance: a new leader's high watermark trails for a moment.
func (c *client) rereadPassedEnds(ctx context.Context, observations []*diagnose.Observation) {
	var passed []*diagnose.Partition
	var ids []partitionID
	for _, o := range observations {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Log != nil && p.Committed != nil && *p.Committed > p.Log.End {
				passed, ids = append(passed, p), append(ids, p.PartitionID)
			}
		}
	}
	logs := c.readLogs(ctx, ids)
	for _, p := range passed {
		if reading := logs[p.PartitionID]; reading.err == nil {
			p.Log = &reading.log
		}
	}
}
