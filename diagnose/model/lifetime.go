package model

import (
	"cmp"
	"math"
	"slices"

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

// A Lifetime is one member's time in the group.
type Lifetime struct {
	Member observation.Member
	// Joined is Never for a member that was there before the history. Left means nothing unless Gone is true.
	Joined, Left float64
	Gone         bool
	// Rough is true where those are only the times at which it was noticed.
	Rough bool

	End End
	// Held is the time from the start of its last batch to its departure, or its whole length if it closed.
	Held float64
	// Evicted is true where the group threw it out while its process ran on, which no deploy does.
	Evicted bool
	// Back is when the same process joined again, or Never.
	Back float64
	// Progressed is true where it moved a commit, and CommittedToTheEnd where no commit was overdue when it left.
	Progressed, CommittedToTheEnd bool

	// replaced is true where another member took its place, and stuck where records had long waited for it when it left.
	replaced, stuck                         bool
	firstAssigned, lastAssigned, lastCommit float64
	parts                                   []*Partition
}

// Length is infinite where the start is not known.
func (l Lifetime) Length() float64 { return l.Left - l.Joined }

// LastedAtLeast is how long a member that has gone is known to have been there.
func (t *Timeline) LastedAtLeast(l Lifetime) float64 {
	switch {
	case l.Joined != Never:
		return l.Length()
	case l.firstAssigned != Never:
		return l.Left - min(l.firstAssigned, t.From)
	}
	return max(0, l.Left-t.From)
}

// Worked is how long it committed with the partitions that it had last.
func (l Lifetime) Worked() float64 { return max(0, l.lastCommit-max(l.Joined, l.lastAssigned)) }

// Silence is how long before its departure it last committed.
func (l Lifetime) Silence() float64 { return l.Left - l.lastCommit }

// judgedLifetimes bounds the work in a large group, which has tens of thousands in a storm. Older commits are too thin to judge by.
const judgedLifetimes = 2000

// Departures gives the lifetimes that have ended, in that order.
func (t *Timeline) Departures() []Lifetime {
	if t.departures != nil {
		return t.departures
	}
	gone := Filter(t.lifetimes, func(l Lifetime) bool { return l.Gone })
	slices.SortFunc(gone, func(a, b Lifetime) int {
		return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.lastAssigned, b.lastAssigned))
	})
	t.departures = append([]Lifetime{}, lastOf(gone, max(judgedLifetimes, (closedRounds+1)*len(t.LatestMembers())))...)
	arrivals := map[process][]float64{}
	for _, l := range Filter(t.lifetimes, func(l Lifetime) bool { return !l.Rough }) {
		arrivals[t.processOf(l.Member)] = append(arrivals[t.processOf(l.Member)], l.Joined)
	}
	for _, times := range arrivals {
		slices.Sort(times)
	}
	for i := range t.departures {
		l := &t.departures[i]
		// Several processes may share a client id and a host. They are taken to come back in the order in which they left.
		times := arrivals[t.processOf(l.Member)]
		next, _ := slices.BinarySearch(times, max(l.Left, l.Joined+sameMoment))
		if l.Back = Never; next < len(times) && !l.Rough {
			l.Back, arrivals[t.processOf(l.Member)] = times[next], times[next+1:]
		}
		t.judge(l)
		l.replaced = t.wasReplaced(l)
	}
	return t.departures
}

// LastEviction finds a member that was removed for polling late, and whose process is a member again with no deploy since.
func (t *Timeline) LastEviction() (Lifetime, bool) {
	for _, l := range slices.Backward(t.Departures()) {
		returned := func(next Lifetime) bool { return next.Joined == l.Back && !next.Gone }
		if l.End == PollTimeout && l.Back != Never && slices.ContainsFunc(t.lifetimes, returned) {
			return l, true
		}
	}
	return Lifetime{}, false
}

// overlap is by how much a successor may come before the member has gone: one that was killed stays until its session runs out.
func (l Lifetime) overlap() float64 {
	session := cmp.Or(l.Member.SessionTimeout.Seconds(), DefaultSessionTimeout)
	return max(0, min(session+heartbeatSlack, l.Length()/2, l.Silence()))
}

// wasReplaced reports whether a member joined about when this one left, or may be about to. No autoscaler leaves a
// group empty or brings back a process that timed out, so there a restart may have backed off.
func (t *Timeline) wasReplaced(l *Lifetime) bool {
	patience := Restart
	sameHost := func(next Lifetime) bool { return next.Joined > l.Left && next.Member.Host == l.Member.Host }
	if left, _ := t.MembersAt(l.Left + sameMoment); left == 0 || l.Forced() && slices.ContainsFunc(t.lifetimes, sameHost) {
		patience = ClearlyMore * LongestBackOff
	}
	next, _ := slices.BinarySearch(t.joins, l.Left-l.overlap())
	return next < len(t.joins) && t.joins[next]-l.Left <= patience || -l.Left < patience
}

// Forced reports whether the member did not leave of its own accord.
func (l Lifetime) Forced() bool { return l.Evicted || l.End >= Silent || l.stuck }

// A process is what stays the same when a member is evicted and joins again.
type process struct{ id, clientID, host, instanceID string }

// processOf goes by the member id where that outlives an eviction, as it does under KIP-848.
func (t *Timeline) processOf(m observation.Member) process {
	if t.Group.Type == observation.Consumer {
		return process{id: m.ID}
	}
	return process{clientID: m.ClientID, host: m.Host, instanceID: m.InstanceID}
}

// resolution is how late sampling notices a change.
func (t *Timeline) resolution() float64 {
	if !t.Sampled {
		return 0
	}
	return max(1, t.History.Resolution.Seconds())
}

func (t *Timeline) judge(l *Lifetime) {
	l.parts = t.PartitionsOf(l.Member)
	// Sampling may notice a member's last commit after it has seen the member go, unless a successor took its static id.
	began, until := max(l.Joined, l.firstAssigned, t.From), l.Left
	if l.Member.InstanceID == "" {
		until += t.resolution()
	}
	successors, _ := t.MembersAt(l.Left + sameMoment)
	worked, interval, arrived, waited, thinned := began, 0.0, 0.0, false, false
	for _, p := range l.parts {
		last := p.lastBefore(until, p.made)
		if successors > 0 && t.bySuccessor(p, l.Left, began, last) {
			last = p.lastBefore(l.Left-sameMoment, p.made)
		}
		if before := p.lastBefore(last-sameMoment, p.made); last > worked && before > began {
			interval = last - before
		}
		worked = max(worked, min(last, l.Left))
		next := p.indexAfter(max(last, began))
		thinned = thinned || next < len(p.commits) && t.resolution() == 0 && p.commits[next].at-p.commits[next].within < l.Left-sameMoment
	}
	for _, p := range l.parts {
		l.Progressed = l.Progressed || p.lastBefore(min(until, worked+t.resolution()), p.moved) >= max(began, l.lastAssigned)
		middle := (worked + l.Left) / 2
		waited, arrived = waited || p.lagAt(middle) > Marker, arrived+p.ends.at(middle)-p.ends.at(worked)
	}
	waited = waited || l.Left-worked > LongestCommitInterval && arrived > Marker // rare records may each be alone on a partition
	l.lastCommit = worked
	l.CommittedToTheEnd = interval > 0 && l.Left-worked <= ClearlyMore*interval+t.resolution()+sameMoment
	// Thinning keeps the ends of a pause that is long for its age.
	if l.Held = l.Left - worked; !l.Rough && l.Left >= t.From && (!thinned || l.Held > -l.Left/recentLifetimes) {
		l.End, l.Held = t.endOf(l, began, worked, interval, waited)
	}
	l.stuck = waited && !l.Rough && l.End == UnknownEnd && l.Held >= ShortestFault
	// A process has lived on if it kept its member id, which it does only under KIP-848, or if it came back after a
	// silence that no session allows.
	outlivedSession := l.Forced() && l.End != SessionTimeout && l.Held > 2*cmp.Or(l.Member.SessionTimeout.Seconds(), DefaultSessionTimeout)
	l.Evicted = l.End == PollTimeout || l.Back != Never && (outlivedSession || t.Group.Type == observation.Consumer && l.Member.InstanceID == "")
}

// bySuccessor reports whether the commits that sampling saw just as it missed a member are those of the next owner:
// they end a long silence. A member's only commit is its own, as it closed, unless the next follows at once.
func (t *Timeline) bySuccessor(p *Partition, left, began, last float64) bool {
	own := p.lastBefore(left-sameMoment, p.made)
	silent := left-max(own, began) > max(ShortestTimeout, Several*(own-max(began, p.lastBefore(own-sameMoment, p.made))))
	return t.resolution() > 0 && silent && t.RebalancedBetween(left-sameMoment, last) && (own > began || p.lastBefore(last+2*t.resolution(), p.made) > last)
}

// endOf compares the member's last silence with its timeouts.
func (t *Timeline) endOf(l *Lifetime, began, worked, interval float64, waited bool) (End, float64) {
	silence := l.Left - worked
	// The last batch began with a commit, or with partitions that the member was handed.
	spans := []float64{silence}
	if l.lastAssigned > worked {
		spans = append(spans, l.Left-l.lastAssigned)
	}
	if worked-began <= heartbeatSlack && l.Joined != Never {
		spans = append(spans, l.Left-began) // a timer may commit the old position once the batch is under way
	}
	slices.Sort(spans)
	poll, session := l.Member.RebalanceTimeout.Seconds(), l.Member.SessionTimeout.Seconds()
	ranOut := func(timeout, early float64) (held, off float64) {
		for _, span := range spans {
			// One that reaches back to the start of the history is longer than it seems.
			if timeout > 0 && span < l.Left-t.From && span >= timeout-early-t.resolution() && span <= timeout+lateBy(timeout)+t.resolution() {
				return span, max(span-timeout, timeout-span)
			}
		}
		return 0, -Never
	}
	// A background thread may commit once more after the last poll, and heartbeats go on after the last commit.
	byPoll, offPoll := ranOut(cmp.Or(poll, DefaultPollInterval), exactly+min(interval, heartbeatSlack, cmp.Or(poll, DefaultPollInterval)/Several))
	if offPoll == -Never && l.Member.InstanceID != "" { // a static member sends no LeaveGroup, so its session runs out as well, from its last heartbeat
		byPoll, offPoll = ranOut(cmp.Or(poll, DefaultPollInterval)+cmp.Or(session, DefaultSessionTimeout), exactly+2*heartbeatSlack)
	}
	bySession, offSession := ranOut(cmp.Or(session, DefaultSessionTimeout), exactly+min(heartbeatSlack, session/2))
	quiet := waited && spans[0] > max(ShortestTimeout-exactly, Several*interval)
	switch {
	case !waited && interval == 0 && l.Joined == Never:
		return UnknownEnd, silence
	case l.Member.InstanceID != "" && l.Back == l.Left && spans[0] < cmp.Or(poll, DefaultPollInterval)-heartbeatSlack && (poll > 0 || !quiet):
		return Closed, l.Left - began // its id was taken over
	case l.CommittedToTheEnd && (!waited || byPoll == 0):
		return Closed, l.Left - began // rare records or rare commits explain its silence
	case byPoll > 0 && bySession > 0 && (offPoll <= exactly) == (offSession <= exactly):
		return Silent, byPoll
	case offPoll < offSession && waited:
		return PollTimeout, byPoll
	case offSession < offPoll:
		return SessionTimeout, bySession
	case waited && poll > session && spans[0] > max(poll, ClearlyMore*interval):
		return PollTimeout, spans[0] // a static member stays for its session too, and a generation waits for the others' batches
	case worked == t.From:
		return UnknownEnd, silence
	case poll > 0 && spans[0] < poll && (!quiet || spans[0] < session || interval == 0):
		return Closed, l.Left - began
	case quiet:
		return Silent, spans[0]
	case interval > 0:
		return Closed, l.Left - began
	}
	return UnknownEnd, silence
}

// exactly is the delay within which a departure can only be the timeout itself.
const exactly = 0.75

// lateBy is how long after a timeout the departure may show. A long one leaves room too for a last commit that came a while before the last poll.
func lateBy(timeout float64) float64 {
	const share = 0.05
	return heartbeatSlack + share*timeout
}

// MatchesTimeout reports whether a member that was silent for span can have been removed by timeout.
func MatchesTimeout(span, timeout float64) bool {
	return timeout > 0 && span >= timeout-exactly && span <= timeout+lateBy(timeout)
}

// FatalPartitions finds the commits that have stood at one offset while every member that got their partition died,
// and gives those members. One record is on one partition, so common is true only if nearly all that died had the same one.
func (t *Timeline) FatalPartitions(storm Churn) (frozen []*Partition, dead []Lifetime, common bool) {
	holders := map[*Partition][]Lifetime{}
	recent := slices.Clone(lastOf(storm.Lifetimes, recentLifetimes))
	// Sampling misses the assignments of members that die at once. Commits of a good part of a partition's input show that they do get to read.
	unseen := len(recent) > 0 && len(Filter(recent, func(l Lifetime) bool { return len(l.parts) > 0 })) < evictedRounds &&
		Several*float64(Advance(t.Read, recent[0].Left, 0)) > -recent[0].Left*t.InputRate(t.Read, recent[0].Left, 0).Value/float64(len(t.Read))
	for i, l := range recent {
		if unseen && l.Length() <= Several*t.resolution() {
			recent[i].parts = t.Read
		}
		for _, p := range recent[i].parts {
			if p.Waits() && p.WaitedAtLeast() >= -l.Left && (p.LastMove() <= l.Left || (storm.End == SessionTimeout || t.CommittedOnlyOnArrival(l)) && p.creeps(l.Left)) {
				holders[p] = append(holders[p], l)
			}
		}
	}
	for _, p := range t.Read {
		// A record that was written after the first of them had died did not begin it.
		_, waited := p.Waited()
		if died := holders[p]; len(died) >= evictedRounds && p.WaitedAtLeast() >= ShortestFault && waited+t.resolution() >= -storm.Lifetimes[0].Left && !t.survives(p, died) {
			owners := Filter(recent, func(l Lifetime) bool { return l.Left >= died[0].Left-sameRound && len(l.parts) > 0 })
			frozen, common = append(frozen, p), common || Several*len(died) > 2*len(owners)
		}
	}
	dead = Filter(recent, func(l Lifetime) bool {
		return slices.ContainsFunc(l.parts, func(p *Partition) bool { return slices.Contains(frozen, p) && l.Left >= holders[p][0].Left })
	})
	return frozen, dead, common
}

// Died reports whether the members' ends rule out any poll interval. A session timeout that was only assumed does not.
func (t *Timeline) Died(storm Churn, gone []Lifetime) bool {
	// One that is evicted joins again when its batch is done, however long that takes: not before it has left, and under KIP-848 with the same id.
	return storm.End == Closed || t.BacksOff(storm) || most(gone, func(l Lifetime) bool {
		restarted := slices.ContainsFunc(t.lifetimes, func(next Lifetime) bool {
			newID := t.Group.Type == observation.Consumer && next.Member.ID != l.Member.ID && l.Back == Never && l.Member.InstanceID == ""
			return next.Joined > l.Joined && next.Member.Host == l.Member.Host && next.Member.ClientID == l.Member.ClientID && (newID || next.Joined < l.Left-t.resolution())
		})
		return storm.End == SessionTimeout && l.Member.SessionTimeout > 0 || restarted
	})
}

// BacksOff reports whether members come back as a supervisor restarts them: each time twice as late, or after its longest delay.
// The rest of a batch takes about the same time in each round.
func (t *Timeline) BacksOff(storm Churn) bool {
	back := Filter(lastOf(storm.Lifetimes, recentLifetimes), func(l Lifetime) bool { return l.Back != Never })
	longest := most(back, func(l Lifetime) bool {
		away := l.Back - l.Left
		return away > Several*l.Held && away > LongestBackOff-DefaultSessionTimeout-heartbeatSlack && away < LongestBackOff+Restart
	})
	doubled, before := 0, map[process]float64{}
	for _, l := range back {
		away, p := l.Back-l.Left, t.processOf(l.Member)
		if earlier, found := before[p]; found && away > ClearlyMore*ClearlyMore*earlier+Hiccup {
			doubled++
		}
		before[p] = away
	}
	return longest || doubled >= evictedRounds && 2*doubled > len(back)-len(before)
}

// LivedOn reports whether most came back under the same member id, which under KIP-848 no new process does.
func (t *Timeline) LivedOn(gone []Lifetime) bool {
	return t.Group.Type == observation.Consumer && most(gone, func(l Lifetime) bool { return l.Evicted })
}

// LastedUnalike reports whether members held their last batches for times that no one timeout fits.
func (t *Timeline) LastedUnalike(gone []Lifetime) bool {
	usual := Median(Map(gone, func(l Lifetime) float64 { return l.Held }))
	unlike := Filter(gone, func(l Lifetime) bool { return math.Abs(l.Held-usual) > lateBy(usual)+t.resolution() })
	return len(gone) > Several && Several*len(unlike) >= len(gone)
}

// CommittedOnlyOnArrival reports whether a member went on without a commit from its first moments to its end.
// One that is made for a single request commits and leaves at once.
func (t *Timeline) CommittedOnlyOnArrival(l Lifetime) bool {
	return l.Worked() < l.Silence()/Several && l.Silence() > ClockSlack+t.resolution()
}

// creeps reports whether the commit has since moved by no more than a moment's input, as it does where
// each new owner commits its first batch on its way to the same record.
func (p *Partition) creeps(since float64) bool {
	return float64(Advance([]*Partition{p}, since, 0)) <= ClockSlack*p.ends.rate(since, 0)
}

// BeganInCalm reports whether the history shows the storm's start, and members that had lasted until then.
func (t *Timeline) BeganInCalm(storm Churn) bool {
	return slices.ContainsFunc(t.lifetimes, func(l Lifetime) bool {
		return storm.Start-max(l.Joined, t.From) > briefLifetime && (!l.Gone || l.Left >= storm.Start-Restart)
	})
}

// survives reports whether the present owner has had a partition for much longer than any that died with it.
func (t *Timeline) survives(p *Partition, died []Lifetime) bool {
	longest := Most(died, 0, func(l Lifetime) float64 { return l.Left - max(l.lastAssigned, l.Left-l.Held-Restart, t.From) })
	return !t.Rebalancing() && slices.ContainsFunc(t.Assignments(), func(a *Assignment) bool {
		return a.Owner != nil && slices.Contains(a.Partitions, p) && t.Stable() > Several*max(Hiccup, longest)
	})
}
