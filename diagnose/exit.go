package diagnose

import (
	"slices"
	"time"
)

const (
	// A departure shows up to a heartbeat late: a KIP-848 member leaves with its next one (5 s by
	// default), and a classic generation waits for those of the others (3 s). With a long
	// timeout there is room too for a last commit that came a while before the last poll.
	lateSlack     = 5500 * time.Millisecond
	lateSlackPart = 0.05
	// exactSlack is the delay within which a departure can only be the timeout itself.
	exactSlack = 750 * time.Millisecond
	// recentExits is how many departures are judged. Older commits are too thinned out to date them by.
	recentExits = 30
)

// An exitCause is what the length of a stay points to. The broker records no reason.
type exitCause int

const (
	unknownExit exitCause = iota
	restarted
	sessionExpired
	eitherTimeout
	pollExpired
)

func (c exitCause) timedOut() bool { return c >= sessionExpired }

// An exit is how a stay ended: held is the time from the member's last sign of work to its departure.
type exit struct {
	cause exitCause
	held  time.Duration
}

func (f *facts) exitOf(s Stay) exit {
	began := later(s.Joined, s.FirstAssigned)
	worked := later(began, f.lastCommitOf(s))
	silent := s.Left.Sub(worked)
	poll, session := s.Member.RebalanceTimeout, s.Member.SessionTimeout
	if s.Rough || poll == 0 || worked.IsZero() {
		return exit{unknownExit, silent}
	}
	// The last batch began with a commit, or with partitions that the member was handed.
	spans := []time.Duration{silent}
	if s.LastAssigned.After(worked) {
		spans = append(spans, s.Left.Sub(s.LastAssigned))
	}
	if worked.Sub(began) <= lateSlack {
		spans = append(spans, s.Left.Sub(began)) // a timer may commit the old position once the batch is under way
	}
	byPoll, atPoll := endsAt(spans, poll)
	bySession, atSession := endsAt(spans, session)
	exactPoll, exactSession := atPoll && byPoll-poll <= exactSlack, atSession && bySession-session <= exactSlack
	switch {
	case atPoll && (!atSession || exactPoll && !exactSession):
		return exit{pollExpired, byPoll}
	case atSession && (!atPoll || exactSession && !exactPoll):
		return exit{sessionExpired, bySession}
	case atPoll:
		return exit{eitherTimeout, byPoll}
	case silent < poll:
		return exit{restarted, s.Left.Sub(began)}
	}
	return exit{unknownExit, silent}
}

// endsAt finds the shortest span that ends as the timeout runs out.
func endsAt(spans []time.Duration, timeout time.Duration) (time.Duration, bool) {
	for _, span := range slices.Sorted(slices.Values(spans)) {
		if MatchesTimeout(span, timeout) {
			return span, true
		}
	}
	return 0, false
}

// MatchesTimeout reports whether a member that was silent for span can have been removed by timeout.
func MatchesTimeout(span, timeout time.Duration) bool {
	late := lateSlack + time.Duration(lateSlackPart*float64(timeout))
	return timeout > 0 && span >= timeout-exactSlack && span <= timeout+late
}

// lastCommitOf is the last commit during the stay on one of the member's partitions, or zero.
func (f *facts) lastCommitOf(s Stay) time.Time {
	var last time.Time
	for _, p := range f.partitionsOf(s.Member) {
		for _, c := range slices.Backward(p.Commits) {
			if c.At.Before(s.Left) && !c.Standing {
				last = later(last, c.At)
				break
			}
		}
	}
	return last
}

// exits is how a storm's members left: the commonest cause, and the stays that ended by it.
type exits struct {
	cause exitCause
	stays []Stay
	held  []time.Duration
	// judged counts the departures that were looked at.
	judged int
}

func (f *facts) exitsOf(s *storm) exits {
	if s.rejoins {
		return exits{cause: restarted} // no timeout is at fault
	}
	if len(s.stays) == 0 {
		return exits{}
	}
	recent := slices.SortedStableFunc(slices.Values(s.stays), func(a, b Stay) int { return a.Left.Compare(b.Left) })
	cut := lastOf(recent, recentExits)[0].Left
	recent = slices.DeleteFunc(recent, func(stay Stay) bool { return stay.Left.Before(cut) })
	var byCause [pollExpired + 1]exits
	for _, stay := range recent {
		e := f.exitOf(stay)
		alike := &byCause[e.cause]
		alike.stays, alike.held = append(alike.stays, stay), append(alike.held, e.held)
	}
	var commonest exits
	for cause, alike := range byCause {
		if len(alike.stays) >= len(commonest.stays) {
			commonest = exits{exitCause(cause), alike.stays, alike.held, len(recent)}
		}
	}
	return commonest
}

// batchBound is the median time from the start of an evicted member's last batch to its
// return. It includes the wait for the next rebalance, so one batch takes no longer.
func (f *facts) batchBound(e exits) (time.Duration, bool) {
	var bounds []time.Duration
	for i, gone := range e.stays {
		if back := f.returnOf(gone); !back.IsZero() {
			bounds = append(bounds, back.Sub(gone.Left)+e.held[i])
		}
	}
	return median(bounds), len(bounds) > 0
}
