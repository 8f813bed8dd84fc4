package measure

import (
	"cmp"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// An End is how a member's time in the group ended. The broker records no reason, so unless a log states it, its timing points to it.
type End int

// The ends. From Silent on, a timeout removed the member.
const (
	UnknownEnd End = iota
	// Closed is a member that left by itself.
	Closed
	// Silent is one that stopped committing well before it left, where the timeouts are unknown or too alike to tell.
	Silent
	SessionTimeout
	PollTimeout
)

// A Departure is the lifetime of a member that has left, and how it ended.
type Departure struct {
	timeline.Lifetime
	End End
	// Held is the time from the start of its last batch to its departure, or its whole length if it closed.
	Held float64
	// Worked is how long it committed with the partitions that it had last, and Silence how long before its departure it last did.
	Worked, Silence float64
	// Evicted is true where the group threw it out while its process ran on, which no deploy does.
	Evicted bool
	// Untimed is true where it left between two scrapes, which say nothing of its last batch.
	Untimed bool
	// Back is when the same process joined again, or Never.
	Back float64
	// Progressed is true where it moved a commit, and CommittedToTheEnd where no commit was overdue when it left.
	Progressed, CommittedToTheEnd bool

	// replaced is true where another member took its place, and stuck where records had long waited for it when it left.
	replaced, stuck bool
	parts           []*Partition
}

// Forced reports whether the member did not leave of its own accord.
func (d Departure) Forced() bool { return d.Evicted || d.End >= Silent || d.stuck }

// LastedAtLeast is how long the member is known to have been there, in a history that begins at from.
func (d Departure) LastedAtLeast(from float64) float64 {
	switch {
	case d.Joined != Never:
		return d.Length()
	case d.FirstAssigned != Never:
		return d.Left - min(d.FirstAssigned, from)
	}
	return max(0, d.Left-from)
}

func (d Departure) left() float64 { return d.Left }
func (d Departure) held() float64 { return d.Held }

func (d Departure) sessionTimeout() float64 {
	return cmp.Or(d.Member.SessionTimeout.Seconds(), DefaultSessionTimeout)
}

// overlap is by how much a successor may come before the member has gone: one that was killed stays until its session runs out.
func (d Departure) overlap() float64 {
	return max(0, min(d.sessionTimeout()+heartbeatSlack, d.Length()/2, d.Silence))
}

const (
	// judgedDepartures bounds the work in a large group, which has tens of thousands in a storm.
	judgedDepartures = 2000
	// recentDepartures say how members end now. Commits around older ones may have been thinned out.
	recentDepartures = 32
)

// A process is what stays the same when a member is evicted and joins again.
type process struct{ id, clientID, host, instanceID string }

// processOf goes by the member id where that outlives an eviction, as it does under KIP-848.
func processOf(kind observation.GroupType, m observation.Member) process {
	if kind.HasEpochs() {
		return process{id: m.ID}
	}
	return process{clientID: m.ClientID, host: m.Host, instanceID: m.InstanceID}
}

func departuresOf(g *Group) []Departure {
	gone := list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return l.Gone })
	slices.SortFunc(gone, func(a, b timeline.Lifetime) int {
		return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.LastAssigned, b.LastAssigned))
	})
	arrivals, lastJoinOn := map[process][]float64{}, map[string]float64{}
	for _, l := range list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return !l.Rough }) {
		p := processOf(g.Type, l.Member)
		arrivals[p] = append(arrivals[p], l.Joined)
		if last, found := lastJoinOn[l.Member.Host]; !found || l.Joined > last {
			lastJoinOn[l.Member.Host] = l.Joined
		}
	}
	for _, times := range arrivals {
		slices.Sort(times)
	}
	return list.Map(list.Last(gone, max(judgedDepartures, (closedRounds+1)*len(g.LatestMembers))), func(l timeline.Lifetime) Departure {
		d, p := Departure{Lifetime: l, Back: Never, parts: g.PartitionsOf(l.Member)}, processOf(g.Type, l.Member)
		if l.Counted {
			d.parts = likelyPartitions(g, l)
		}
		// Several processes may share a client id and a host. They are taken to come back in the order in which they left.
		if next, _ := slices.BinarySearch(arrivals[p], max(l.Left, l.Joined+sameMoment)); next < len(arrivals[p]) && !l.Rough {
			d.Back, arrivals[p] = arrivals[p][next], arrivals[p][next+1:]
		}
		d.judge(g.line)
		d.replaced = d.wasReplaced(g.line, !l.Rough && lastJoinOn[l.Member.Host] > l.Left)
		return d
	})
}

// wasReplaced reports whether a member joined about when this one left, or may be about to. No autoscaler leaves a
// group empty or brings back a host whose member timed out, so there a restart may have backed off.
func (d Departure) wasReplaced(t *timeline.Timeline, hostCameBack bool) bool {
	patience := RestartTime
	if remaining, _ := t.MembersAt(d.Left + sameMoment); remaining == 0 || d.Forced() && hostCameBack {
		patience = LongestBackOff
	}
	if t.IsScraped(d.Left) { // the next member is noticed up to a scrape late
		patience += t.Resolution
	}
	next, found := t.FirstJoinFrom(d.Left - d.overlap())
	return found && next-d.Left <= patience || -d.Left < patience
}

// A lastWork is what the commits on a member's partitions show of its last moments.
type lastWork struct {
	// began is when it first had partitions, committed when it last committed, and interval the time from the commit before.
	began, committed, interval float64
	// waited is true where records waited during its last silence, and thinned where commits of that time may be missing.
	waited, thinned bool
}

// likelyPartitions are those of a member that was only counted: the ones that had long stood still when it left, or else any.
func likelyPartitions(g *Group, l timeline.Lifetime) []*Partition {
	all := list.Map(g.line.Partitions, func(p *timeline.Partition) *Partition { return g.byID[p.PartitionID] })
	before := l.Left - g.Known.Resolution
	stood := list.Filter(all, func(p *Partition) bool {
		moved := max(g.Known.From, p.line.LastBefore(before, p.line.Moved))
		return before-moved > LongestCommitInterval && p.line.LagAt((moved+before)/2) > Marker
	})
	if len(stood) > 0 {
		return stood
	}
	return all
}

// judgeScraped tells only a silence far longer than the time between two scrapes from a member that closed.
func (d *Departure) judgeScraped(t *timeline.Timeline) {
	had, _ := t.MembersAt(d.Left - sameMoment)
	has, _ := t.MembersAt(d.Left + sameMoment)
	until := d.Left + clockSlack
	if has > 0 { // what the scrape that misses it shows may be another member's
		until = d.Left - sameMoment
	}
	w := d.lastWork(t, until)
	d.Worked, d.Silence = max(0, w.committed-max(d.Joined, d.LastAssigned)), d.Left-w.committed
	d.Progressed = list.Any(d.parts, func(p *Partition) bool { return p.line.LastBefore(d.Left, p.line.Moved) >= w.began })
	d.CommittedToTheEnd = d.Silence <= ClearlyMore*max(w.interval, t.Resolution)
	// One that was only counted must have left a gap in the count, and a whole member's share of the partitions must have stood.
	isItsOwn := !d.Counted || has < had && len(d.parts) >= len(t.Partitions)/had
	if d.Held = d.Silence; isItsOwn && w.waited && d.Silence > max(UsualCommitInterval+t.Resolution, missedIntervals*w.interval) {
		d.End = Silent
	}
	d.Untimed = d.End == UnknownEnd
	d.Evicted = d.End == Silent && d.Back != Never && d.Held-t.Resolution > 2*d.sessionTimeout()
}

func (d *Departure) judge(t *timeline.Timeline) {
	if t.IsScraped(d.Left) {
		d.judgeScraped(t)
		return
	}
	resolution := t.ResolutionAt(d.Left)
	// Sampling may notice a member's last commit after it has seen the member go, unless a successor took its static id.
	until := d.Left
	if d.Member.InstanceID == "" {
		until += resolution
	}
	w := d.lastWork(t, until)
	d.Worked, d.Silence = max(0, w.committed-max(d.Joined, d.LastAssigned)), d.Left-w.committed
	d.Progressed = list.Any(d.parts, func(p *Partition) bool {
		return p.line.LastBefore(min(until, w.committed+resolution), p.line.Moved) >= max(w.began, d.LastAssigned)
	})
	d.CommittedToTheEnd = w.interval > 0 && d.Silence <= ClearlyMore*w.interval+t.ResolutionAt(w.committed)+sameMoment
	// Where old commits are thinned out, a silence is still exact if it is long compared with its age.
	exact := !w.thinned || d.Silence > -d.Left/recentDepartures
	if d.Held = d.Silence; !d.Rough && d.Left >= t.From && exact {
		d.End, d.Held = d.end(t, w)
	}
	d.stuck = w.waited && !d.Rough && d.End == UnknownEnd && d.Held >= ShortestFault
	// A process has lived on if it kept its member id, which it does only under KIP-848, or if it came back after a
	// silence that no session allows. One that went before its poll interval was over was restarted.
	outlivedSession := d.Forced() && d.End != SessionTimeout && d.Held > 2*d.sessionTimeout() &&
		d.Held > d.Member.RebalanceTimeout.Seconds()-2*heartbeatSlack
	keptItsID := t.Type.HasEpochs() && d.Member.InstanceID == ""
	d.Evicted = d.End == PollTimeout || d.Back != Never && (outlivedSession || keptItsID)
}

func (d *Departure) lastWork(t *timeline.Timeline, until float64) lastWork {
	began := max(d.Joined, d.FirstAssigned, t.From)
	w := lastWork{began: began, committed: began}
	successors, _ := t.MembersAt(d.Left + sameMoment)
	for _, part := range d.parts {
		p := part.line
		last := p.LastBefore(until, p.Made)
		if successors > 0 && bySuccessor(t, p, d.Left, began, last) {
			last = p.LastBefore(d.Left-sameMoment, p.Made)
		}
		if before := p.LastBefore(last-sameMoment, p.Made); last > w.committed && before > began {
			w.interval = last - before
		}
		w.committed = max(w.committed, min(last, d.Left))
		if next := p.IndexAfter(max(last, began)); next < len(p.Commits) && t.Resolution == 0 {
			w.thinned = w.thinned || p.Commits[next].At-p.Commits[next].Within < d.Left-sameMoment
		}
	}
	middle := (w.committed + d.Left) / 2
	arrived := list.Sum(d.parts, func(p *Partition) float64 { return p.line.Ends.At(middle) - p.line.Ends.At(w.committed) })
	w.waited = list.Any(d.parts, func(p *Partition) bool { return p.line.LagAt(middle) > Marker }) ||
		d.Left-w.committed > LongestCommitInterval && arrived > Marker // rare records may each be alone on a partition
	return w
}

// missedIntervals is how many of its own commit intervals a member must let pass to have gone silent.
const missedIntervals = 3

// bySuccessor reports whether the commits that sampling saw just as it missed a member are those of the next owner:
// they end a long silence. A member's only commit is its own, as it closed, unless the next follows at once.
func bySuccessor(t *timeline.Timeline, p *timeline.Partition, left, began, last float64) bool {
	own := p.LastBefore(left-sameMoment, p.Made)
	silent := left-max(own, began) > max(ShortestTimeout, missedIntervals*(own-max(began, p.LastBefore(own-sameMoment, p.Made))))
	followed := p.LastBefore(last+2*t.ResolutionAt(left), p.Made) > last
	return t.Resolution > 0 && silent && t.RebalancedBetween(left-sameMoment, last) && (own > began || followed)
}
