package timeline

import (
	"iter"
	"math"
	"slices"
	"sort"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Partition is one partition's part of the timeline.
type Partition struct {
	observation.PartitionID
	// Committed is nil without a commit, Log where the offsets could not be read, and Replication where all replicas are in sync.
	Committed   *int64
	Log         *observation.Log
	Replication *observation.Replication
	// Leader is nil where it is not known.
	Leader *int32
	// Position is the first offset that the group is not known to have read, and Unread counts the records from there on.
	Position, Unread int64

	// Ends holds the past ends of the log and the present one. It is empty where the log could not be read.
	Ends Curve
	// Dated is true where look-ups by timestamp are among the Ends, and Estimated where the first is a guess from other partitions.
	Dated, Estimated bool
	// Misdated is true where record timestamps disagree with the clock, or with ends that were read.
	Misdated bool
	// Commits are oldest first.
	Commits []Commit
	// Deleted is when the commit was deleted while the log was kept, or Never. DeletedOffset is nil where unknown.
	Deleted       float64
	DeletedOffset *int64

	observed *observation.Partition
	// firstUnread is when the first unread record was written, or Never.
	firstUnread float64
}

// A Commit is an offset that the group held from a time on.
type Commit struct {
	At     float64
	Offset int64
	// Within is how long before that the previous offset is last known to have stood.
	Within float64
	// Found is true where it was only found in place, so that it was made some time before.
	Found bool
}

func partitionsOf(observed []observation.Partition) []*Partition {
	all, parts := make([]Partition, len(observed)), make([]*Partition, len(observed))
	for i := range observed {
		p := &observed[i]
		all[i] = Partition{
			PartitionID: p.PartitionID, Committed: p.Committed, Log: p.Log, Replication: p.Replication, Leader: p.Leader,
			Position: p.Position(), Unread: p.Unread(), Deleted: Never, observed: p, firstUnread: Never,
		}
		parts[i] = &all[i]
	}
	slices.SortFunc(parts, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	return parts
}

// byTopic cuts sorted partitions into their topics.
func byTopic(parts []*Partition) iter.Seq[[]*Partition] {
	return list.Runs(parts, func(p *Partition) string { return p.Topic })
}

func (p *Partition) setEnds(ends Curve) {
	ends = slices.DeleteFunc(ends, func(e Point) bool { return e.At > 0 || e.At == Never })
	list.SortBy(ends, func(e Point) float64 { return e.At })
	p.Ends = slices.CompactFunc(ends, func(a, b Point) bool { return a.At == b.At })
	for i := len(p.Ends) - 2; i >= 0; i-- { // a look-up counts records that were still on their way
		p.Ends[i].Records = min(p.Ends[i].Records, p.Ends[i+1].Records)
	}
}

// Waited bounds how long the first unread record has been there. The upper bound may be infinite.
func (p *Partition) Waited() (atLeast, atMost float64) {
	if p.Unread == 0 {
		return 0, 0
	}
	atLeast, atMost = p.waitedByEnds()
	dating := p.observed.FirstUnread
	if p.firstUnread != Never {
		age := min(atMost, -p.firstUnread)
		if dating.Precision != observation.NoLater {
			atMost = age
		}
		return max(atLeast, age), max(atLeast, atMost)
	}
	// Where timestamps are no use, a backlog of far more than the input that was seen has waited since the commit last moved.
	if rate := p.Ends.Rate(Never, 0); dating != nil && rate > 0 && len(p.Commits) > 0 {
		still := -max(p.LastBefore(0, p.Moved), p.Commits[0].At)
		atLeast = max(atLeast, min(still, float64(p.Unread)/rate/2, atMost))
	}
	return atLeast, atMost
}

func (p *Partition) waitedByEnds() (atLeast, atMost float64) {
	atMost = math.Inf(1)
	for i, end := range p.Ends {
		switch {
		case i == 0 && p.Estimated:
		case end.Records > float64(p.Position+min(Marker, p.Unread-1)): // the first offset may be a marker, which nobody waits for
			return -end.At, atMost
		case end.Records <= float64(p.Position):
			atMost = -end.At
		}
	}
	return 0, atMost
}

// Moved reports whether commit i went forward. The first one known did, unless it was only found in place.
func (p *Partition) Moved(i int) bool {
	return i == 0 && !p.Commits[i].Found || i > 0 && p.Commits[i].Offset > p.Commits[i-1].Offset
}

// Changed is Moved, in either direction.
func (p *Partition) Changed(i int) bool {
	return p.Moved(i) || i > 0 && p.Commits[i].Offset < p.Commits[i-1].Offset
}

// Made reports whether commit i shows a request to commit, be it a repeat of the offset before.
func (p *Partition) Made(i int) bool { return !p.Commits[i].Found || p.Changed(i) }

// LastBefore is the time of the last commit by a time that counts, or Never.
func (p *Partition) LastBefore(until float64, counts func(i int) bool) float64 {
	for i := p.IndexAfter(until) - 1; i >= 0; i-- {
		if counts(i) {
			return p.Commits[i].At
		}
	}
	return Never
}

// IndexAfter is that of the first commit after a time.
func (p *Partition) IndexAfter(at float64) int {
	return sort.Search(len(p.Commits), func(i int) bool { return p.Commits[i].At > at })
}

// LagAt estimates the lag at a time. Before the first commit, all that is unread now and had arrived counts.
func (p *Partition) LagAt(at float64) float64 {
	offset := p.Position
	if i := p.IndexAfter(at); i > 0 {
		offset = p.Commits[i-1].Offset
	}
	return max(0, p.Ends.At(at)-float64(offset))
}

// Advance counts the records that were committed after one time and by another. A rewind takes none back.
func (p *Partition) Advance(from, to float64) (records int64) {
	for i := max(1, p.IndexAfter(from)); i < len(p.Commits) && p.Commits[i].At <= to; i++ {
		records += max(0, p.Commits[i].Offset-p.Commits[i-1].Offset)
	}
	return records
}

// KeptFor is how long a partition keeps a record, or zero. Once a size limit has begun to delete, that is the age of the oldest.
func (t *Timeline) KeptFor(p *Partition) float64 {
	kept := t.Topic(p.Topic).Retention.Seconds()
	if oldest := t.Point(p.observed.Oldest); oldest != Never && (kept == 0 || -oldest < kept) {
		return max(0, -oldest)
	}
	return kept
}

// Partition is nil for one that the group does not show.
func (t *Timeline) Partition(id observation.PartitionID) *Partition {
	if i, found := slices.BinarySearchFunc(t.Partitions, id, (*Partition).Compare); found {
		return t.Partitions[i]
	}
	return nil
}
