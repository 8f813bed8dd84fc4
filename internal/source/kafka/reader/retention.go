package reader

import (
	"context"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
)

// readOldest dates the first record of lagging partitions that a size limit has begun to trim.
func (r *Reader) readOldest(ctx context.Context, observations []*observation.Observation, ahead time.Duration) {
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
		trimmed[o] = r.limitTiered(o, own)
		for _, p := range trimmed[o] {
			asks[p.PartitionID] = 0
		}
	}
	answers := r.client.LookUp(ctx, asks)
	for o, parts := range trimmed {
		for _, p := range parts {
			switch first := answers[p.PartitionID]; {
			case first.Err != nil:
				gap.Add(o, unknownExpiry(p.Topic, first.Err))
			case first.Offset >= 0:
				p.Oldest = time.UnixMilli(first.Timestamp).UTC().Add(-ahead)
			}
		}
	}
}

func unknownExpiry(topic string, err error) observation.Gap {
	what := "Whether retention is about to delete unread records of " + quote.Name(topic) + " is unknown"
	return gap.Of(observation.PartRetention, what, err, "Describe on the topic")
}

// readExpiry finds, in each lagging partition, the offset below which retention.ms is about to delete the records.
func (r *Reader) readExpiry(ctx context.Context, observations []*observation.Observation) {
	present := client.Now()
	expiry := map[string]time.Time{}
	asks := map[partitionID]int64{}
	for _, o := range observations {
		for _, t := range o.Topics {
			expiry[t.Name] = t.ExpiryTime(present)
		}
		for _, p := range o.Partitions {
			switch {
			case p.Unread() <= 0 || expiry[p.Topic].UnixMilli() <= 0:
			case r.tiered(p.Topic):
				gap.Add(o, tieredGap(p.Topic, "this list does not check whether its unread records are about to expire"))
			default:
				asks[p.PartitionID] = expiry[p.Topic].UnixMilli()
			}
		}
	}
	answers := r.client.LookUp(ctx, asks)
	for _, o := range observations {
		for i := range o.Partitions {
			p := &o.Partitions[i]
			switch found, asked := answers[p.PartitionID]; {
			case !asked || p.Log == nil:
			case found.Err == nil:
				p.DatedEnds = []observation.Mark{{At: expiry[p.Topic], Offset: found.EndOf(p)}}
			case p.Unread() > 0:
				gap.Add(o, unknownExpiry(p.Topic, found.Err))
			}
		}
	}
}
