package model

import (
	"slices"
	"sort"

	"kafkalag/internal/observation"
)

// A Partition is one partition's part of the timeline.
type Partition struct {
	*observation.Partition
	// ends holds the past ends of the log and the present one. It is empty where the log could not be read.
	ends curve
	// dated is true where look-ups by timestamp are among them, and lent where the first is another partition's instead.
	dated, lent bool
	commits     []commit
	// firstUnread is when the first unread record was written, or Never.
	firstUnread float64
	// deleted is when the commit was deleted while the log was kept, or Never.
	deleted float64
}

// A commit is an offset that the group held from a time on.
type commit struct {
	at     float64
	offset int64
	// within is how long before that the previous offset is last known to have stood.
	within float64
	// undated is true where it was only found in place.
	undated bool
}

func (p *Partition) setEnds(ends curve) {
	ends = slices.DeleteFunc(ends, func(e point) bool { return e.at > 0 || e.at == Never })
	sortBy(ends, func(e point) float64 { return e.at })
	p.ends = slices.CompactFunc(ends, func(a, b point) bool { return a.at == b.at })
	for i := len(p.ends) - 2; i >= 0; i-- { // a look-up counts records that were still on their way
		p.ends[i].records = min(p.ends[i].records, p.ends[i+1].records)
	}
}

// Waits reports whether records wait that the group can read.
func (p *Partition) Waits() bool { return p.Unread() > Marker && !p.AtOpenTransaction() }

// AtOpenTransaction reports whether the group has read all that an open transaction lets it.
func (p *Partition) AtOpenTransaction() bool {
	if p.Log == nil || p.Log.LastStable == p.Log.End {
		return false
	}
	short := p.Log.LastStable - p.Position()
	return short >= 0 && short <= markersBeforeStable
}

// OpenFor is the least time for which a transaction has held the partition. Records before it may have waited longer, for a busy member.
func (p *Partition) OpenFor() float64 {
	waited := p.WaitedAtLeast()
	i := slices.IndexFunc(p.ends, func(end point) bool { return end.records > float64(p.Log.LastStable) })
	// The oldest record is not the transaction's if it lies well before it, or was there when the log had not reached it.
	if i >= 0 && p.Log.LastStable > p.Position()+Marker || i > 0 && -p.ends[i-1].at < waited {
		return min(waited, -p.ends[i].at)
	}
	return waited
}

// PastEnd reports whether the commit is beyond the end of the log.
func (p *Partition) PastEnd() bool {
	return p.Log != nil && p.Committed != nil && *p.Committed > p.Log.End
}

// Expired counts the records that were deleted before the group committed them.
func (p *Partition) Expired() int64 {
	if p.Log == nil || p.Committed == nil {
		return 0
	}
	return max(0, p.Log.Start-*p.Committed)
}

// Waited bounds how long the first unread record has been there. The upper bound may be infinite.
func (p *Partition) Waited() (atLeast, atMost float64) {
	if p.Unread() == 0 {
		return 0, 0
	}
	atMost = -Never
	for i, end := range p.ends {
		if i == 0 && p.lent {
			continue
		}
		// The first offset may be a transaction marker, which nobody waits for.
		if end.records > float64(p.Position()+min(Marker, p.Unread()-1)) {
			atLeast = -end.at
			break
		}
		if end.records <= float64(p.Position()) {
			atMost = -end.at
		}
	}
	if p.firstUnread == Never {
		// Where timestamps are no use, a backlog of far more than the input that was seen has waited since the commit last moved.
		if rate := p.ends.rate(p.ends.start(), 0); p.FirstUnread != nil && rate > 0 && len(p.commits) > 0 {
			atLeast = max(atLeast, min(-max(p.LastMove(), p.commits[0].at), float64(p.Unread())/rate/2, atMost))
		}
		return atLeast, atMost
	}
	age := min(atMost, -p.firstUnread)
	if p.FirstUnread.Precision != observation.NoLater {
		atMost = age
	}
	return max(atLeast, age), max(atLeast, atMost)
}

// WaitedAtLeast is the lower bound of Waited.
func (p *Partition) WaitedAtLeast() float64 {
	atLeast, _ := p.Waited()
	return atLeast
}

// moved reports whether commit i went forward. The first one known did, unless it was only found in place.
func (p *Partition) moved(i int) bool {
	return i == 0 && !p.commits[i].undated || i > 0 && p.commits[i].offset > p.commits[i-1].offset
}

// changed is moved, in either direction.
func (p *Partition) changed(i int) bool {
	return p.moved(i) || i > 0 && p.commits[i].offset < p.commits[i-1].offset
}

// made reports whether commit i shows a request to commit, be it a repeat of the offset before.
func (p *Partition) made(i int) bool {
	return !p.commits[i].undated || p.changed(i)
}

// LastMove is when the commit last went forward, or Never.
func (p *Partition) LastMove() float64 { return p.lastBefore(-Never, p.moved) }

// LastCommit is when the group last committed at all, or Never.
func (p *Partition) LastCommit() float64 { return p.lastBefore(-Never, p.made) }

func (p *Partition) lastBefore(until float64, counts func(int) bool) float64 {
	for i := p.indexAfter(until) - 1; i >= 0; i-- {
		if counts(i) {
			return p.commits[i].at
		}
	}
	return Never
}

// indexAfter is that of the first commit after a time.
func (p *Partition) indexAfter(at float64) int {
	return sort.Search(len(p.commits), func(i int) bool { return p.commits[i].at > at })
}

func (p *Partition) commitTimes(after float64) (times []float64) {
	for i := p.indexAfter(after); i < len(p.commits); i++ {
		if p.made(i) {
			times = append(times, p.commits[i].at)
		}
	}
	return times
}

// offsetAt is the last commit that is known by a time.
func (p *Partition) offsetAt(at float64) (int64, bool) {
	if i := p.indexAfter(at); i > 0 {
		return p.commits[i-1].offset, true
	}
	return 0, false
}

// lagAt estimates the lag at a time. Before the first commit, all that is unread now and had arrived counts.
func (p *Partition) lagAt(at float64) float64 {
	offset, known := p.offsetAt(at)
	if !known {
		offset = p.Position()
	}
	return max(0, p.ends.at(at)-float64(offset))
}

// Advance counts the records that were committed after one time and by another. A rewind takes none back.
func Advance(parts []*Partition, from, to float64) (records int64) {
	for _, p := range parts {
		for i := max(1, p.indexAfter(from)); i < len(p.commits) && p.commits[i].at <= to; i++ {
			records += max(0, p.commits[i].offset-p.commits[i-1].offset)
		}
	}
	return records
}

// Backlog counts the records that the group is not known to have read.
func Backlog(parts []*Partition) int64 {
	return Sum(parts, func(p *Partition) int64 { return p.Unread() })
}

// KeptFor is how long the partition keeps a record, or zero. Once a size limit has begun to delete, that is the age of the oldest.
func (t *Timeline) KeptFor(p *Partition) float64 {
	kept := t.Topic(p.Topic).Retention.Seconds()
	if bySize := -t.ago(p.Oldest); !p.Oldest.IsZero() && (kept == 0 || bySize < kept) {
		return max(0, bySize)
	}
	return kept
}
