package measure

import (
	"cmp"
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
)

// exactly is the delay within which a departure can only be the timeout itself.
const exactly = 0.75

// lateBy is how long after a timeout the departure may show. A long one leaves room for a last commit a while before the last poll.
func lateBy(timeout float64) float64 {
	const share = 0.05
	return heartbeatSlack + share*timeout
}

// MatchesTimeout reports whether a member that was silent for span can have been removed by timeout.
func MatchesTimeout(span, timeout float64) bool {
	return timeout > 0 && span >= timeout-exactly && span <= timeout+lateBy(timeout)
}

// A match is a span that ended as a timeout would end it, and by how much it is off. That is infinite where none does.
type match struct{ span, off float64 }

// end compares the member's last silence with its timeouts, and gives how long it held its last batch.
func (d *Departure) end(t *timeline.Timeline, w lastWork) (_ End, held float64) {
	spans := d.lastBatchSpans(w)
	byPoll, bySession := d.timeoutMatches(t, w, spans)
	poll := d.Member.RebalanceTimeout.Seconds()
	quiet := w.waited && spans[0] > max(ShortestTimeout-exactly, missedIntervals*w.interval)
	takenOver := d.Member.InstanceID != "" && d.Back == d.Left && spans[0] < cmp.Or(poll, DefaultPollInterval)-heartbeatSlack
	switch {
	case !w.waited && w.interval == 0 && d.Joined == Never:
		return UnknownEnd, d.Silence
	case takenOver && (poll > 0 || !quiet), d.CommittedToTheEnd && (!w.waited || byPoll.span == 0):
		return Closed, d.Left - w.began
	case byPoll.span > 0 && bySession.span > 0 && (byPoll.off <= exactly) == (bySession.off <= exactly):
		return Silent, byPoll.span
	case byPoll.off < bySession.off && w.waited:
		return PollTimeout, byPoll.span
	case bySession.off < byPoll.off:
		return SessionTimeout, bySession.span
	}
	return d.endWithoutMatch(w, spans[0], quiet, w.committed == t.From)
}

// endWithoutMatch is for a silence that is as long as no timeout. unseen is true where it reaches back to the start of the history.
func (d *Departure) endWithoutMatch(w lastWork, silence float64, quiet, unseen bool) (_ End, held float64) {
	poll, session := d.Member.RebalanceTimeout.Seconds(), d.Member.SessionTimeout.Seconds()
	switch {
	case w.waited && poll > session && silence > max(poll, ClearlyMore*w.interval):
		return PollTimeout, silence // a static member stays for its session too, and a generation waits for the others' batches
	case unseen:
		return UnknownEnd, d.Silence
	case silence < poll && (!quiet || silence < session || w.interval == 0):
		return Closed, d.Left - w.began
	case quiet:
		return Silent, silence
	case w.interval > 0:
		return Closed, d.Left - w.began
	}
	return UnknownEnd, d.Silence
}

// lastBatchSpans are the times, shortest first, that the last batch may have taken. It began with a commit, or with new partitions.
func (d *Departure) lastBatchSpans(w lastWork) []float64 {
	spans := []float64{d.Silence}
	if d.LastAssigned > w.committed {
		spans = append(spans, d.Left-d.LastAssigned)
	}
	if w.committed-w.began <= heartbeatSlack && d.Joined != Never {
		spans = append(spans, d.Left-w.began) // a timer may commit the old position once the batch is under way
	}
	slices.Sort(spans)
	return spans
}

func (d *Departure) timeoutMatches(t *timeline.Timeline, w lastWork, spans []float64) (byPoll, bySession match) {
	// The timeout may have begun to run early seconds before the last commit.
	ranOut := func(timeout, early float64) match {
		for _, span := range spans {
			// One that reaches back to the start of the history is longer than it seems.
			resolution := t.ResolutionAt(d.Left - span)
			if span < d.Left-t.From && span >= timeout-early-resolution && span <= timeout+lateBy(timeout)+resolution {
				return match{span, math.Abs(span - timeout)}
			}
		}
		return match{off: math.Inf(1)}
	}
	// A background thread may commit once more after the last poll, and heartbeats go on after the last commit.
	const shareOfPoll = 1.0 / 3
	poll := cmp.Or(d.Member.RebalanceTimeout.Seconds(), DefaultPollInterval)
	byPoll = ranOut(poll, exactly+min(w.interval, heartbeatSlack, poll*shareOfPoll))
	if math.IsInf(byPoll.off, 1) && d.Member.InstanceID != "" { // a static member sends no LeaveGroup, so its session runs out as well
		byPoll = ranOut(poll+d.sessionTimeout(), exactly+2*heartbeatSlack)
	}
	return byPoll, ranOut(d.sessionTimeout(), exactly+min(heartbeatSlack, d.Member.SessionTimeout.Seconds()/2))
}
