package observation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/text/words"
)

// ClockSlack is how far a producer's clock may run ahead before an age counts as negative, and so as unknown.
const ClockSlack = 2 * time.Second

// Lag is a group's backlog. A number that is unknown is nil, never zero.
type Lag struct {
	// Total sums the partitions whose lag is known. Unknown counts the others.
	Total   *int64
	Unknown int
	// Partial is true where Total leaves out partitions or topics that are hidden or out of reach.
	Partial bool
	// Uncommitted counts the records retained on partitions with no commit.
	Uncommitted int64
	// MaxSeconds is the greatest age found. Undated counts the lagging partitions whose age is not known.
	MaxSeconds *int64
	Undated    int
	// UpperBound is true where compaction may have removed some of the records counted.
	UpperBound bool
	// Partitions are worst first. Unsubscribed are those of topics that the live group no longer reads.
	Partitions   []PartitionLag
	Unsubscribed []PartitionLag
}

// PartitionLag is the backlog of one partition.
type PartitionLag struct {
	PartitionID
	Committed         *int64 `json:"committed,omitempty"`
	End               *int64 `json:"end,omitempty"`
	Lag               *int64 `json:"lag,omitempty"`
	LagSeconds        *int64 `json:"lag_seconds,omitempty"`
	AgeEstimated      bool   `json:"lag_seconds_estimated,omitempty"`
	LagSecondsAtLeast *int64 `json:"lag_seconds_at_least,omitempty"`
	// Expired counts records that were deleted unread. They are not part of Lag.
	Expired int64 `json:"expired,omitempty"`
	// HeldBack counts the part of Lag that waits behind an open transaction.
	HeldBack int64 `json:"held_back,omitempty"`
	// Retained is given in place of Lag where there is no commit.
	Retained   *int64 `json:"retained,omitempty"`
	PastEnd    int64  `json:"commit_past_end,omitempty"`
	UpperBound bool   `json:"upper_bound,omitempty"`
	Problem    string `json:"problem,omitempty"`
}

// Lag works out the backlog of every partition.
func (o *Observation) Lag() Lag {
	compacted := map[string]bool{}
	for _, t := range o.Topics {
		compacted[t.Name] = t.Compacted
	}
	reads := o.Group.Reads()
	lag := Lag{Partitions: slices.Grow([]PartitionLag(nil), len(o.Partitions))}
	printed := map[PartitionID]*int64{}
	for _, paste := range o.Pastes {
		for _, row := range paste.Offsets {
			if row.Lag != nil || printed[row.PartitionID] != nil {
				printed[row.PartitionID] = row.Lag
			}
		}
	}
	for i := range o.Partitions {
		row := o.Partitions[i].lag(o.At)
		row.Lag = cmp.Or(row.Lag, printed[row.PartitionID])
		row.UpperBound = compacted[row.Topic] && ValueOf(row.Lag) > 0
		if reads(row.Topic) {
			lag.add(row)
		} else if row.Committed != nil {
			lag.Unsubscribed = append(lag.Unsubscribed, row)
		}
	}
	lag.Partial = lag.Total != nil && o.Lacks(PartLag)
	if (lag.Undated > 0 || lag.Partial) && ValueOf(lag.MaxSeconds) == 0 {
		lag.MaxSeconds = nil // the drained partitions say nothing of the others
	}
	slices.SortFunc(lag.Partitions, worstFirst)
	slices.SortFunc(lag.Unsubscribed, worstFirst)
	return lag
}

// Reads tells which topics the group reads. Only live members can rule one out.
func (g Group) Reads() func(topic string) bool {
	if !ShowSubscriptions(g.Members) {
		return func(string) bool { return true }
	}
	topics := map[string]bool{}
	for _, m := range g.Members {
		for _, topic := range m.Topics {
			topics[topic] = true
		}
	}
	return func(topic string) bool { return topics[topic] }
}

func (l *Lag) add(row PartitionLag) {
	l.Partitions = append(l.Partitions, row)
	l.Uncommitted += ValueOf(row.Retained)
	l.UpperBound = l.UpperBound || row.UpperBound
	if row.Lag == nil {
		l.Unknown++
		return
	}
	l.Total = new(ValueOf(l.Total) + *row.Lag)
	if row.LagSeconds == nil {
		l.Undated++
		return
	}
	l.MaxSeconds = new(max(ValueOf(l.MaxSeconds), *row.LagSeconds))
}

func (p *Partition) lag(now time.Time) PartitionLag {
	row := PartitionLag{PartitionID: p.PartitionID, Committed: p.Committed, Problem: p.Problem}
	if p.Log == nil {
		return row
	}
	row.End = &p.Log.End
	held := p.Log.End - p.Log.LastStable
	switch {
	case p.Committed == nil:
		row.Retained = new(p.Log.End - p.Log.Start)
		row.HeldBack = held
	case *p.Committed > p.Log.End:
		row.PastEnd = *p.Committed - p.Log.End
	default:
		row.Lag = new(p.waiting())
		row.Expired = max(0, p.Log.Start-*p.Committed)
		row.HeldBack = min(held, *row.Lag)
		row.date(p.FirstUnread, now)
	}
	return row
}

func (row *PartitionLag) date(first *Dating, now time.Time) {
	if *row.Lag == 0 {
		row.LagSeconds = new(int64(0))
		return
	}
	if first == nil || first.At.After(now.Add(ClockSlack)) {
		return
	}
	seconds := new(int64(math.Round(max(0, now.Sub(first.At).Seconds()))))
	if first.Precision == NoLater {
		row.LagSecondsAtLeast = seconds
		return
	}
	row.LagSeconds, row.AgeEstimated = seconds, first.Precision == Estimated
}

// waiting counts the records after the commit that can still be read.
func (p *Partition) waiting() int64 {
	if p.Log == nil || p.Committed == nil || p.OnlyMarkers {
		return 0
	}
	return max(0, p.Log.End-max(*p.Committed, p.Log.Start)-p.Acknowledged)
}

// worstFirst puts what is lost or unreadable before any backlog, so that a short page cannot hide it.
func worstFirst(a, b PartitionLag) int {
	weight := func(row PartitionLag) int64 {
		if row.End == nil || row.PastEnd > 0 || row.Expired > 1 {
			return math.MaxInt64
		}
		return ValueOf(row.Lag) + ValueOf(row.Retained)
	}
	return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(ValueOf(b.Lag), ValueOf(a.Lag)), a.Compare(b.PartitionID))
}

// ValueOf is zero for nil.
func ValueOf[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}

// Describe puts the backlog into a sentence or two.
func (l Lag) Describe() string {
	var b strings.Builder
	if l.Total == nil {
		b.WriteString("Lag is unknown")
	} else {
		bound := ""
		switch {
		case l.Partial:
			bound = "at least "
		case l.UpperBound:
			bound = "at most " // compaction
		}
		fmt.Fprintf(&b, "Lag is %s%s on %s", bound, words.Count(*l.Total, "record"), words.Count(len(l.Partitions)-l.Unknown, "partition"))
		if age := ValueOf(l.MaxSeconds); age > 0 {
			fmt.Fprintf(&b, "; the oldest has waited %s", words.Duration(time.Duration(age)*time.Second))
		}
		if l.Undated > 0 && l.Undated < len(l.Partitions) {
			fmt.Fprintf(&b, " (%s not dated)", words.Count(l.Undated, "lagging partition"))
		}
		if l.Unknown > 0 {
			fmt.Fprintf(&b, ". It is unknown on %s", words.Count(l.Unknown, "other partition"))
		} else if l.Partial {
			b.WriteString(". The present lag of some partitions is unknown")
		}
	}
	if l.Uncommitted > 0 {
		fmt.Fprintf(&b, ": partitions with no commit retain %s", words.Count(l.Uncommitted, "record"))
	}
	return b.String() + "."
}
