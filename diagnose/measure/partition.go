package measure

import (
	"iter"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Partition is where the group stands on one.
type Partition struct {
	observation.PartitionID
	// Committed is nil without a commit, Log where the offsets could not be read, and Replication where all replicas are in sync.
	Committed   *int64
	Log         *observation.Log
	Replication *observation.Replication
	// Leader is nil where it is not known.
	Leader *int32
	// Position is the first offset that the group is not known to have read, and Unread counts the records from there on.
	// Expired counts those that were deleted before the group committed them.
	Position, Unread, Expired int64
	// Waits is true where records wait that the group can read, and Waited is how long the first unread one has been there.
	Waits  bool
	Waited Bounds
	// PastEnd is true where the commit is beyond the end of the log.
	PastEnd bool
	// AtOpenTransaction is true where the group has read all that an open transaction lets it.
	AtOpenTransaction bool
	// LastMove is when the commit last went forward, and LastCommit when the group last committed at all. Either may be Never.
	LastMove, LastCommit float64
	// KeptFor is how long the partition keeps a record, or zero.
	KeptFor float64

	line *timeline.Partition
}

// markersBeforeStable is how far short of the last stable offset a commit may rest: one marker for each producer.
const markersBeforeStable = 8

func partitionOf(t *timeline.Timeline, line *timeline.Partition) *Partition {
	p := &Partition{
		PartitionID: line.PartitionID, Committed: line.Committed, Log: line.Log, Replication: line.Replication, Leader: line.Leader,
		Position: line.Position, Unread: line.Unread, KeptFor: t.KeptFor(line), line: line,
		LastMove: line.LastBefore(0, line.Moved), LastCommit: line.LastBefore(0, line.Made),
	}
	if p.Log == nil {
		return p
	}
	if p.Committed != nil {
		p.PastEnd, p.Expired = *p.Committed > p.Log.End, max(0, p.Log.Start-*p.Committed)
	}
	short := p.Log.LastStable - p.Position
	p.AtOpenTransaction = p.Log.LastStable != p.Log.End && short >= 0 && short <= markersBeforeStable
	p.Waits = p.Unread > Marker && !p.AtOpenTransaction
	p.Waited.Low, p.Waited.High = line.Waited()
	return p
}

// setStaleApart goes by the last members where there are none now, and by the commits where there never are any.
func setStaleApart(g *Group, all []*Partition) (read, stale []*Partition) {
	topics := map[string]bool{}
	switch {
	case g.Manual && !g.Known.WatchOnly && g.Known.EachCommit:
		for _, p := range all {
			topics[p.Topic] = topics[p.Topic] || p.LastCommit >= g.Known.From
		}
	case !g.Manual && observation.ShowSubscriptions(g.LatestMembers):
		for _, m := range g.LatestMembers {
			for _, topic := range m.Topics {
				topics[topic] = true
			}
		}
	default:
		return all, nil
	}
	read = list.Filter(all, func(p *Partition) bool { return topics[p.Topic] })
	return read, list.Filter(all, func(p *Partition) bool { return !topics[p.Topic] && p.Committed != nil })
}

// PartitionsOf gives those that a member owns, or owned last.
func (g *Group) PartitionsOf(m observation.Member) (parts []*Partition) {
	for _, a := range m.Assigned {
		for _, index := range a.Partitions {
			if p := g.byID[observation.PartitionID{Topic: a.Topic, Index: index}]; p != nil {
				parts = append(parts, p)
			}
		}
	}
	slices.SortFunc(parts, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	return parts
}

// Waiting gives the partitions on which records wait that the group can read.
func Waiting(parts []*Partition) []*Partition {
	return list.Filter(parts, func(p *Partition) bool { return p.Waits })
}

// Backlog counts the records that the group is not known to have read.
func Backlog(parts []*Partition) int64 {
	return list.Sum(parts, func(p *Partition) int64 { return p.Unread })
}

// Advance counts the records that were committed after one time and by another.
func Advance(parts []*Partition, from, to float64) int64 {
	return list.Sum(parts, func(p *Partition) int64 { return p.line.Advance(from, to) })
}

// LongestWait is the least time for which the oldest unread record has been there.
func LongestWait(parts []*Partition) float64 {
	return list.Max(parts, 0, func(p *Partition) float64 { return p.Waited.Low })
}

// LastCommit is when the group last committed on any of them, or Never.
func LastCommit(parts []*Partition) float64 {
	return list.Max(parts, Never, func(p *Partition) float64 { return p.LastCommit })
}

// LastMove is when a commit last went forward on any of them, or Never.
func LastMove(parts []*Partition) float64 {
	return list.Max(parts, Never, func(p *Partition) float64 { return p.LastMove })
}

// IDs names the partitions.
func IDs(parts []*Partition) []observation.PartitionID {
	return list.Map(parts, func(p *Partition) observation.PartitionID { return p.PartitionID })
}

// TopicsOf names the topics of sorted partitions.
func TopicsOf(parts []*Partition) (names []string) {
	for topic := range byTopic(parts) {
		names = append(names, topic[0].Topic)
	}
	return names
}

func byTopic(parts []*Partition) iter.Seq[[]*Partition] {
	return list.Runs(parts, func(p *Partition) string { return p.Topic })
}
