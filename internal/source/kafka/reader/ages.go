package reader

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// datedPartitions is how many of the worst partitions get an age. Groups that are observed together share them, down to
	// fewestDated each.
	datedPartitions, fewestDated = 50, 3
	// fewMarkers is the most lag that is checked for being only transaction markers: one for
	// each producer that ended a transaction after the last record. markerBytes holds as many.
	fewMarkers, markerBytes = 8, 1 << 10
	// A producer's default batch is 16 KB, and a broker's default limit is 1 MB.
	usualBatch, largestBatch = 20 << 10, 1<<20 + 12
	// recordBudget bounds each round of reading records, and recordTime and recordTrips all dating.
	recordBudget            = 4 << 20
	recordTime, recordTrips = 4 * time.Second, 20
)

// An ageSearch finds the timestamps of first unread records.
type ageSearch struct {
	*Reader
	// ahead is how far the cluster's clock is ahead of the local one.
	ahead time.Duration
	// present is when the logs had the ends that are known, on the local clock. It is zero for now.
	present time.Time
	// unreadable holds the topics whose records could not be read, and why.
	unreadable map[string]error
	// failed holds those on which a look-up by time failed.
	failed map[string]error
}

func (r *Reader) newAgeSearch(ahead time.Duration) *ageSearch {
	return &ageSearch{Reader: r, ahead: ahead, unreadable: map[string]error{}, failed: map[string]error{}}
}

// AddAges adds the topics' configs, and dates the first unread record of each group's worst partitions: those of one topic
// if it is named, and those of the page that begins at skip. ahead is how far the cluster's clock is ahead of the local one.
func (r *Reader) AddAges(ctx context.Context, observations []*observation.Observation, ahead time.Duration, topic string, skip int) {
	r.addTopicConfigs(observations)
	d := r.newAgeSearch(ahead)
	if o := observations[0]; o.Past {
		d.present = o.At
	} else {
		r.readOldest(ctx, observations, ahead)
	}
	d.dateWorst(ctx, observations, topic, skip)
}

// findMarkers checks every partition with so little lag that it may be nothing but transaction markers.
func (d *ageSearch) findMarkers(ctx context.Context, observations []*observation.Observation) {
	var small []*observation.Partition
	for _, o := range observations {
		for i := range o.Partitions {
			if p := &o.Partitions[i]; p.Unread() > 0 && p.Unread() <= fewMarkers {
				small = append(small, p)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, d.client.Budget(recordTime, recordTrips))
	defer cancel()
	d.read(ctx, small, markerBytes)
}

// dateWorst dates the worst partitions of each group, of one topic if it is named, and those of the page that begins at skip.
func (d *ageSearch) dateWorst(ctx context.Context, observations []*observation.Observation, topic string, skip int) {
	count := max(fewestDated, datedPartitions/max(1, len(observations)))
	if slices.ContainsFunc(observations, func(o *observation.Observation) bool { return len(o.Partitions) > count }) {
		d.findMarkers(ctx, observations) // in a narrow group, dating finds them too
	}
	chosen := make([][]*observation.Partition, len(observations))
	for i, o := range observations {
		chosen[i] = worstPartitions(o, count, topic, skip)
	}
	limit := d.client.Budget(recordTime, recordTrips)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	d.read(ctx, undated(slices.Concat(chosen...)), usualBatch) // a broker reads remote storage for one partition of a fetch at most
	var all []*observation.Partition
	for i, o := range observations {
		all = append(all, d.limitTiered(o, undated(chosen[i]))...)
	}
	d.read(ctx, undated(all), largestBatch)
	d.bisect(ctx, undated(all))
	for i, o := range observations {
		for _, p := range chosen[i] {
			if err := d.unreadable[p.Topic]; err != nil &&
				(p.FirstUnread == nil || p.FirstUnread.Precision != observation.Exact || p.Unread() <= fewMarkers) {
				what := "Records of " + quote.Name(p.Topic) +
					" were not read, so ages come from timestamp look-ups and a transaction marker counts as lag"
				gap.Add(o, gap.Of(observation.PartAge, what, err, "Read on the topic"))
			}
			if err := d.failed[p.Topic]; err != nil && p.FirstUnread == nil && ctx.Err() == nil {
				what := "Some ages on " + quote.Name(p.Topic) + " could not be looked up"
				gap.Add(o, gap.Of(observation.PartAge, what, err, "Describe on the topic"))
			}
		}
		if ctx.Err() != nil && len(undated(chosen[i])) > 0 {
			gap.Note(o, observation.PartAge, "Some ages are unknown: the "+words.Duration(limit)+
				" allowed for reading records ran out.")
		}
	}
}

func worstPartitions(o *observation.Observation, count int, topic string, skip int) []*observation.Partition {
	var chosen []*observation.Partition
	rank, lagging := 0, 0
	for _, row := range o.Lag().Partitions {
		if topic != "" && row.Topic != topic {
			continue
		}
		if lagging >= count && rank >= skip+count {
			break
		}
		i, _ := slices.BinarySearchFunc(o.Partitions, row.PartitionID,
			func(p observation.Partition, id partitionID) int { return p.Compare(id) })
		if p := &o.Partitions[i]; p.Unread() > 0 {
			if lagging++; lagging <= count || rank >= skip && rank < skip+count {
				chosen = append(chosen, p)
			}
		}
		rank++
	}
	return chosen
}

func undated(parts []*observation.Partition) []*observation.Partition {
	return slices.DeleteFunc(slices.Clone(parts), func(p *observation.Partition) bool { return p.FirstUnread != nil || p.OnlyMarkers })
}

// read dates partitions by their first unread record. Only its timestamp is kept.
// Groups that stand at different offsets of one partition take a round each.
func (d *ageSearch) read(ctx context.Context, parts []*observation.Partition, bytesEach int32) {
	for range fewMarkers {
		parts = slices.DeleteFunc(parts, func(p *observation.Partition) bool { return d.unreadable[p.Topic] != nil })
		if len(parts) == 0 {
			return
		}
		offsets, readers := map[partitionID]int64{}, map[partitionID][]*observation.Partition{}
		parts = slices.DeleteFunc(parts, func(p *observation.Partition) bool {
			if offset, taken := offsets[p.PartitionID]; taken && offset != p.Position() {
				return false
			}
			offsets[p.PartitionID], readers[p.PartitionID] = p.Position(), append(readers[p.PartitionID], p)
			return true
		})
		d.client.FetchRaw(ctx, offsets, bytesEach, recordBudget, func(id partitionID, raw client.RawFetch) {
			first, err := d.client.FindFirst(raw, offsets[id])
			if client.Denied(err) {
				d.unreadable[id.Topic] = cmp.Or(d.unreadable[id.Topic], err)
			}
			for _, p := range readers[id] {
				p.OnlyMarkers = err == nil && first.Offset >= p.Log.End
				if first.Found && !p.OnlyMarkers && first.At.UnixMilli() >= 0 { // a record may have no timestamp
					p.FirstUnread = &observation.Dating{At: first.At.UTC().Add(-d.ahead), Precision: observation.Exact}
				}
			}
		})
	}
}
