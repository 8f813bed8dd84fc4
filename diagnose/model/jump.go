package model

import (
	"math"
	"slices"
	"sort"
	"strings"

	"kafkalag/internal/observation"
)

// A Jump is a commit that moved as no processing could.
type Jump struct {
	Partition *Partition
	At        float64
	From, To  int64
	// Empty is true where the group had no members then, and Expired where the commit had fallen out of the log.
	Empty, Expired bool
	// Deleted is true where the commit had been deleted, and the next one was at the end of the log.
	Deleted bool
}

// Records counts those that were passed over and are still retained.
func (j Jump) Records() int64 { return j.To - max(j.From, j.Partition.Log.Start) }

const (
	// jumpFactor is how many times faster than the commits before and after it one must move to have skipped records.
	// Where it cleared the backlog no later one compares, and a sink that recovers may gain up to recoveryFactor.
	jumpFactor, recoveryFactor = 4, 12
	// rarePace is more records a second than hardly any service reads from one partition, and usualPace what an ordinary one may.
	rarePace, usualPace = 50_000, 5_000
)

// Skips lists the jumps forward that have not been undone, the largest first.
func (t *Timeline) Skips() (jumps []Jump) {
	if t.Manual || t.Group.ProtocolType == "" || !t.Consumes() {
		return nil
	}
	churn, stormed := t.Churn() // in a storm each commit may be another member's
	stormed = stormed || churn.Suspect
	for _, a := range t.Assignments() {
		usual := Median(Map(Filter(a.steps, a.seen), func(s step) float64 { return s.records }))
		for _, p := range Filter(a.Partitions, func(p *Partition) bool { return p.Log != nil }) {
			for i := max(1, p.indexAfter(t.From)); i < len(p.commits); i++ {
				before, c := p.commits[i-1], p.commits[i]
				j := Jump{Partition: p, At: c.at, From: before.offset, To: c.offset}
				if j.Records() <= Marker || j.To > p.Log.End || c.undated && !t.Snapshots && before.at != p.deleted {
					continue
				}
				if t.RebalancedBetween(before.at-ClockSlack, c.at) || t.Changed < c.at && len(t.Group.Members) == 0 {
					// Samples miss the briefest members of a storm.
					j.Empty, j.Expired = t.byOperator(p, i) && (!stormed || t.resolution() == 0), t.resumedAfterExpiry(j, before.at)
				}
				j.Deleted = p.deleted != Never && before.at == p.deleted && t.resumedAtTheEnd(p, j.To)
				exact := c.within <= t.resolution()+sameMoment && float64(j.Records()) > Several*usual
				byMember := !stormed && a.Trend != Delayed && (exact || t.Snapshots) && t.passedABacklog(j, before.at) && a.outran(float64(j.Records()), c.at)
				undone := func(later commit) bool { return later.offset < j.To-j.Records()/2 }
				if (j.Empty || j.Expired || j.Deleted || byMember) && !slices.ContainsFunc(p.commits[i+1:], undone) {
					jumps = append(jumps, j)
				}
			}
		}
	}
	sortBy(jumps, func(j Jump) float64 { return -float64(j.Records()) })
	return jumps
}

// MayBeCompaction reports whether a member's jump may be a gap that compaction left: the topic's cleanup.policy is
// hidden, and no look-up has found a record in the middle half of the jump.
func (t *Timeline) MayBeCompaction(j Jump) bool {
	inside := func(end point) bool { return math.Abs(end.records-float64(j.From+j.To)/2) <= float64(j.To-j.From)/4 }
	return !j.Empty && !j.Expired && !j.Deleted && t.Lacks(observation.PartTopicSettings) && !slices.ContainsFunc(j.Partition.ends, inside)
}

// passedABacklog reports whether the offsets of a jump are known to have been records that waited. A compacted
// log has gaps, and wrong timestamps show no past end of the log but those that were read or could be corrected.
func (t *Timeline) passedABacklog(j Jump, since float64) bool {
	p := j.Partition
	return !t.Topic(p.Topic).Compacted && (!misdated(p) || p.ends.atLeast(since) >= float64(j.From+j.Records()/2))
}

// resumedAtTheEnd reports whether the first commit after a deletion had passed all that was there when the new members joined.
func (t *Timeline) resumedAtTheEnd(p *Partition, offset int64) bool {
	return float64(offset) >= p.ends.at(t.firstJoinAfter(p.deleted)-ClockSlack-t.resolution())
}

// firstJoinAfter is the time itself where no member is known to have joined since.
func (t *Timeline) firstJoinAfter(at float64) float64 {
	if i, _ := slices.BinarySearch(t.joins, at); i < len(t.joins) {
		return t.joins[i]
	}
	return at
}

// LostCommits lists the partitions whose commit was deleted, where nothing shows yet whether records were skipped:
// the deleted offset is not known and reading began at the end, or records waited and there is no new commit.
func (t *Timeline) LostCommits() []*Partition {
	return Filter(t.Read, func(p *Partition) bool {
		if p.deleted < t.From || p.Log == nil || len(t.Group.Members) == 0 {
			return false
		}
		if len(p.commits) == 0 {
			return p.Log.End-observation.ValueOf(p.Deletion.Offset) > Marker
		}
		return p.Deletion.Offset == nil && t.resumedAtTheEnd(p, p.commits[0].offset)
	})
}

// outran reports whether the commit at a time took in far more of a backlog than the owner could do, by its pace before and after.
func (f *Flow) outran(records, at float64) bool {
	i := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].at > at }) - 1
	if i < 0 {
		return false
	}
	s := f.steps[i]
	if f.t.Snapshots {
		if i > 0 && f.steps[i-1].measured {
			return f.vanished(i) && s.rate() >= recoveryFactor*f.steps[i-1].rate()
		}
		return f.vanished(i) && f.t.Timed && s.rate() >= rarePace
	}
	var before, after []step
	for j := i - 1; j > 0 && len(before) < recentSteps && !f.leavesNoBacklog(f.steps[j]); j-- {
		if f.busy(j) {
			before = append(before, f.steps[j])
		}
	}
	for j := i + 1; j < len(f.steps) && len(after) < recentSteps; j++ {
		if f.busy(j) {
			after = append(after, f.steps[j])
		}
	}
	// A new owner may be far faster. Where the rebalance left the group empty, there was none.
	members, _ := f.t.MembersAt(at + sameMoment)
	from := -Most(before, -s.from, func(s step) float64 { return -s.from })
	if len(before) < Several && (len(after) < Several || !f.busy(i)) || f.t.RebalancedBetween(from, at) && members > 0 {
		return false
	}
	factor := float64(jumpFactor)
	if len(after) == 0 || len(before) < Several {
		factor = recoveryFactor
	}
	seen := Filter(before, f.seen)
	// Commits that come in bursts must not be compared within one.
	seconds := max(s.seconds(), Most(seen, 0, step.seconds)/2, min(f.Interval, f.steps[i-1].seconds()))
	usual := paceOf(Filter(f.steps, func(s step) bool { return s.measured && f.leavesNoBacklog(s) && s.at != f.steps[i].at }))
	records -= sigmas * math.Sqrt(records) // what luck gives
	return records > Several*Most(Filter(slices.Concat(before, after), f.seen), 0, func(s step) float64 { return s.records }) && records/seconds >= factor*max(paceOf(before), paceOf(after), usual)
}

// vanished reports whether a backlog that dwarfs the input was gone after one step.
func (f *Flow) vanished(i int) bool {
	s := f.steps[i]
	return s.measured && f.leavesNoBacklog(s) && s.records > recoveryFactor*max(DefaultBatch, f.in.at(s.at)-f.in.at(s.from))
}

// Vanished reports whether a backlog went between two snapshots, too fast for them to tell a drain from a skip.
func (f *Flow) Vanished() bool {
	for i, s := range f.steps {
		sudden := i == 0 || s.rate() >= recoveryFactor*f.steps[i-1].rate()
		// A reset needs the members to leave, so across a rebalance any pace may be one.
		reset := f.t.RebalancedBetween(s.from, s.at) && s.records > recoveryFactor*max(missedRecords, s.left, f.in.at(s.at)-f.in.at(s.from))
		if f.t.Snapshots && (reset || f.vanished(i) && sudden && (!f.t.Timed || s.rate() > usualPace)) {
			return true
		}
	}
	return false
}

// byOperator reports whether commit i came while the group was empty, and was not one of a series.
func (t *Timeline) byOperator(p *Partition, i int) bool {
	empty := func(j int) bool {
		if j < 0 || j >= len(p.commits) || p.commits[j].undated {
			return false
		}
		now, known := t.MembersAt(p.commits[j].at)
		// Sampling may notice a member's last commit after it has seen the member go.
		before, _ := t.MembersAt(p.commits[j].at - p.commits[j].within - 2*t.resolution())
		return known && now+before == 0
	}
	return empty(i) && (!empty(i-1) || !empty(i-2) && !empty(i+1)) && (!empty(i+1) || !empty(i+2)) && !t.byEvictedMember(p.commits[i].at)
}

// byEvictedMember reports whether a commit was the last act of a member that had been thrown out and then
// came back. An empty group accepts a commit from anybody, and a KIP-848 client does send that one.
func (t *Timeline) byEvictedMember(at float64) bool {
	return slices.ContainsFunc(t.Departures(), func(l Lifetime) bool {
		if l.Left > at || !l.Evicted && l.End < SessionTimeout {
			return false
		}
		return l.Back == Never && -at < Hiccup || l.Back >= at-ClockSlack && l.Back-at < Hiccup
	})
}

// resumedAfterExpiry reports whether new members found their commit deleted, upon which most clients go to the
// end. On a topic that is trimmed soon after it is read, the start of the log passes every old commit.
func (t *Timeline) resumedAfterExpiry(j Jump, since float64) bool {
	p, topic := j.Partition, t.Topic(j.Partition.Topic)
	if p.Log.Start-j.From <= DefaultBatch || j.Records() <= DefaultBatch || float64(j.To) < p.ends.at(j.At-Hiccup) {
		return false
	}
	kept := t.KeptFor(p)
	trimmedSince := kept > 0 && kept < -2*t.From && kept > j.At-since
	return topic.Name != "" && !topic.SizeLimited && !trimmedSince && !strings.HasSuffix(p.Topic, "-repartition")
}

// Rewinds lists the commits that went back, and have not regained their place.
func (t *Timeline) Rewinds() (jumps []Jump) {
	for _, p := range Filter(t.Read, (*Partition).Waits) {
		var peak, fall commit
		for _, c := range p.commits {
			if c.offset >= peak.offset {
				peak, fall = c, c
			} else if c.offset < fall.offset {
				fall = c
			}
		}
		if peak.offset <= p.Position()+Marker || peak.offset > p.Log.End || fall.at < t.From {
			continue
		}
		// A member that lost its partition may still commit the batch that it had in hand.
		if count, known := t.MembersAt(fall.at); peak.offset-fall.offset > DefaultBatch || known && count == 0 {
			jumps = append(jumps, Jump{Partition: p, At: fall.at, From: peak.offset, To: fall.offset})
		}
	}
	return jumps
}
