package kafka

import (
	"context"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// readOldest dates the first record of lagging partitions that a size limit has begun to trim.
func (c *client) readOldest(ctx context.Context, observations []*observation.Observation, ahead time.Duration) {
	asks := map[partitionID]int64{}
	trimmed := map[*observation.Observation][]*observation.Partition{}
	for _, o := range observations {
		limited := map[string]bool{}
		for _, t := range o.Topics {
			limited[t.Name] = t.SizeLimited
		}
		var own []*observation.Partition
		for i := range o.Partitions {
			if p := &o.Partitions[i]; limited[p.Topic] && p.Unread() > 0 && p.Log.Start > 0 {
				own = append(own, p)
			}
		}
		trimmed[o] = c.spareRemote(o, own)
		for _, p := range trimmed[o] {
			asks[p.PartitionID] = 0
		}
	}
	answers := c.listOffsets(ctx, readUncommitted, asks)
	for o, parts := range trimmed {
		for _, p := range parts {
			switch first := answers[p.PartitionID]; {
			case first.err != nil:
				addGap(o, unknownExpiry(p.Topic, first.err))
			case first.offset >= 0:
				p.Oldest = time.UnixMilli(first.timestamp).UTC().Add(-ahead)
			}
		}
	}
}

func unknownExpiry(topic string, err error) observation.Gap {
	what := "Whether retention is about to delete unread records of " + quote.Name(topic) + " is unknown"
	return gap(observation.PartRetention, what, err, "Describe on the topic")
}

// readExpiry finds, for any number of groups at once, where each lagging partition ended at the time before which its records are about to be deleted.
func (c *client) readExpiry(ctx context.Context, observations []*observation.Observation) {
	present := now()
	expiry := map[string]time.Time{}
	asks := map[partitionID]int64{}
	for _, o := range observations {
		for _, t := range o.Topics {
			expiry[t.Name] = t.ExpiryTime(present)
		}
		for _, p := range o.Partitions {
			switch {
			case p.Unread() <= 0 || expiry[p.Topic].UnixMilli() <= 0:
			case c.configs[p.Topic].tiered():
				addGap(o, tieredGap(p.Topic, "this list does not check whether its unread records are about to expire"))
			default:
				asks[p.PartitionID] = expiry[p.Topic].UnixMilli()
			}
		}
	}
	answers := c.listOffsets(ctx, readUncommitted, asks)
	for _, o := range observations {
		for i := range o.Partitions {
			p := &o.Partitions[i]
			switch found, asked := answers[p.PartitionID]; {
			case !asked || p.Log == nil:
			case found.err == nil:
				p.DatedEnds = []observation.Mark{{At: expiry[p.Topic], Offset: found.endOf(p)}}
			case p.Unread() > 0:
				addGap(o, unknownExpiry(p.Topic, found.err))
			}
		}
	}
}
