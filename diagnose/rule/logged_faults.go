package rule

import (
	"fmt"
	"maps"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// These stand in for the cluster's own record in the rules of the same faults, where only the service shows them.

const (
	// repeatedFailures is more mentions than one failure leaves: a message, an exception and its cause.
	repeatedFailures = 4
	// repeatedRetries is more than Spring's error handler makes by default before it gives a record up.
	repeatedRetries = 10
)

// loggedPoison finds the records on which a log shows a consumer to fail, and which no commit has passed.
func (q *inquiry) loggedPoison() *Finding {
	failures := map[observation.PartitionID][]observation.LogEvent{}
	skipped := q.Logged(observation.LogSkipped)
	logged := q.Logged(observation.LogBadRecord, observation.LogRetried, observation.LogBatchRetried)
	for _, e := range model.Filter(logged, func(e observation.LogEvent) bool { return e.Topic != "" }) {
		// A consumer that fails at another offset has got past this one.
		if earlier := failures[e.PartitionID]; len(earlier) > 0 && earlier[0].Offset != e.Offset {
			delete(failures, e.PartitionID)
		}
		if !slices.ContainsFunc(skipped, func(s observation.LogEvent) bool {
			return s.PartitionID == e.PartitionID && s.Offset >= e.Offset && !s.At.Before(e.At)
		}) {
			failures[e.PartitionID] = append(failures[e.PartitionID], e)
		}
	}
	var places, evidence []string
	var first observation.LogEvent
	proven := false
	for _, id := range slices.SortedFunc(maps.Keys(failures), observation.PartitionID.Compare) {
		events := failures[id]
		last, p, enough := events[len(events)-1], q.Partition(id), repeatedFailures
		if last.Kind != observation.LogBadRecord {
			enough = repeatedRetries
		}
		waits := p != nil && p.Committed != nil && p.Log != nil && *p.Committed <= last.Offset && last.Offset < p.Log.End
		repeats := len(events) >= enough && (last.At.IsZero() || q.Logs.ClientsEnd.Sub(last.At).Seconds() <= model.Deploy)
		switch {
		case waits && (repeats || last.Offset-*p.Committed <= model.DefaultBatch && p.WaitedAtLeast() >= model.ShortestFault && q.Live()):
			proven = true
			evidence = append(evidence, fmt.Sprintf("The commit on %s stands at %d, with %s waiting.", nameOf(p), *p.Committed, records(p.Unread())))
		case !repeats || p != nil && p.Committed != nil && !waits || p == nil && !q.LagIsPartial():
			continue
		}
		place := fmt.Sprintf("at offset %d of %s", last.Offset, partitionName(id))
		if last.Kind == observation.LogBatchRetried {
			place = fmt.Sprintf("at or after offset %d of %s", last.Offset, partitionName(id))
		}
		if places = append(places, place); len(places) == 1 {
			first = last
		}
		evidence = append(evidence, fmt.Sprintf("The log shows at least %s %s.", words.Count(len(events), "failure"), place))
	}
	if len(places) == 0 {
		return nil
	}
	f := newFinding(StatusError, "The consumer cannot get past the record %s: it fails on it each time.", words.Series(places, fewNames))
	f.Evidence = evidence[:min(len(evidence), 2*fewNames)]
	if f.number("frozen_partitions", float64(len(places))); first.Failure != nil {
		f.noteFailure(*first.Failure)
	}
	if first.Kind == observation.LogBatchRetried {
		f.note("That may be only where its batch begins, so no skip is offered. The record at fault may be on any partition of the batch.")
		f.Remedies, proven = []Remedy{nameRecordInBatch, springDeadLetter}, false
	} else {
		f.Remedies = q.runbook(first, q.frameworkCure(first.Framework))
	}
	// Where other partitions are behind too, whatever fails may fail for every record.
	if !proven || len(places) > 1 || slices.ContainsFunc(q.Read, func(p *model.Partition) bool {
		return p.Unread() > model.DefaultBatch && failures[p.PartitionID] == nil
	}) {
		f.rival("Every record would fail, because a sink or a schema registry is down, or the deserializer is the wrong one.", "Read the exception in the log.", "group-stalled")
	}
	f.avoid("Do not change timeouts or add consumers: each new owner fails too.", neverReset)
	return f
}

// loggedRefusals finds a coordinator that has been failing the group for longer than it takes to move.
func (q *inquiry) loggedRefusals() answer {
	r, what := q.Repeating(observation.LogNoCoordinator, observation.LogJoined), "a broker answered that it is not the group's coordinator, or not ready"
	check, remedy := "See whether the consumers reach each broker at its advertised address: a proxy that spreads connections gives the same error.", "Bring back the brokers that hold the group's partition of __consumer_offsets."
	if unstored := q.Repeating(observation.LogUnstored); unstored.Count >= repeatedFailures && unstored.Lasted >= model.Hiccup {
		r, what = unstored, "the coordinator could not store the assignment, and began another rebalance"
		check, remedy = "The error in that line tells: too few replicas in sync, or an assignment over the topic's max.message.bytes.", "Restore the replicas of __consumer_offsets, or raise its max.message.bytes if the assignment is too large."
	} else if r.Lasted < model.Restart {
		return ruledOut
	}
	if q.Live() && model.Advance(q.Read, -r.Lasted, 0) > 0 {
		return ruledOut
	}
	f := newFinding(StatusStop, "The cluster does not coordinate this group, so its members can neither commit nor rebalance.")
	f.note("The log shows %s in %s that %s.", words.Count(r.Count, "time"), span(r.Lasted), what)
	f.rival("The brokers are up, and a setting is at fault.", check)
	f.Remedies = []Remedy{{Action: remedy, Command: "kafka-topics.sh " + broker + " --describe --topic __consumer_offsets"}}
	f.avoid("Do not tune the consumers: no timeout or batch size cures this.", neverReset)
	return holds(f)
}

// loggedBlock finds a client whose heartbeats keep hearing of a rebalance, which its polling thread does not join.
func (q *inquiry) loggedBlock() answer {
	r := q.Repeating(observation.LogRebalancing, observation.LogPolled, observation.LogJoined, observation.LogPollTimeout)
	if r.Lasted < model.Restart || q.Live() {
		return ruledOut
	}
	who := "a member"
	if r.Last.Client != "" {
		who = quote.Name(r.Last.Client)
	}
	f := newFinding(StatusError, "A rebalance cannot finish, because %s does not poll: it is inside a long batch, or hung.", who)
	f.note("Its heartbeats were told to rejoin %s in %s, and it has not.", words.Count(r.Count, "time"), span(r.Lasted))
	f.number("open_seconds", r.Lasted)
	f.rival("One batch takes that long, and the rebalance ends with it.", "A thread dump of that member tells.", healthy, "poll-interval-exceeded")
	f.advise("Take a thread dump of that member, then restart it alone.", "Its batch in hand is processed again.")
	f.avoid("Do not restart the other members or add any: they are only waiting.", neverReset)
	return holds(f)
}

// loggedUnacknowledged finds the record for which SmallRye holds back a partition's commit.
func (q *inquiry) loggedUnacknowledged() *Finding {
	for _, e := range slices.Backward(q.Logged(observation.LogUnacknowledged)) {
		p := q.Partition(e.PartitionID)
		if p != nil && p.Committed != nil && *p.Committed > e.Offset || p == nil && q.SinceLogged(e) > model.Restart {
			continue
		}
		f := newFinding(StatusError, "The commit on %s is frozen, because the record at offset %d was never acknowledged.", partitionName(e.PartitionID), e.Offset)
		f.note("SmallRye commits only up to the first record that is still open, and logged that this one is overdue (SRMSG18231).")
		f.rival("That record is only slow.", "See whether the log has moved on to another offset.", healthy)
		f.advise("Find the path of the @Incoming method that neither acks nor nacks its message, or a stage that never completes.", "")
		f.avoid("Do not raise or turn off throttled.unprocessed-record-max-age.ms to silence it: the commit stays frozen.", neverReset)
		return f
	}
	return nil
}

// stalledInService finds a member that never came back from a poll timeout, or a thread that dumps show not to have run.
func (q *inquiry) stalledInService() *Finding {
	var f *Finding
	if e, found := q.NeverRejoined(); found && !q.Outdated(e) {
		f = newFinding(StatusError, "Member %s left the group on a poll timeout and has not come back, although its process runs: its handler hangs, or its thread has died.", quote.Name(e.Client))
		f.note("Its log goes on for %s after the timeout, with no attempt to rejoin.", words.Duration(q.LogEnd(false).Sub(e.At)))
		f.rival("It is still inside one very long batch, or the lines of its return were left out.", "A thread dump tells.", "poll-interval-exceeded")
		f.Remedies = []Remedy{threadDump}
	} else if still := model.Filter(q.Threads, func(t observation.Thread) bool {
		return !t.Polling && !t.Doubtful && len(t.Code) > 0 && t.Still.Seconds() >= model.Restart
	}); len(still) > 0 && (!q.Live() || len(q.Stalls()) > 0) {
		f = newFinding(StatusError, "A consumer has been blocked in one call for %s, and does not poll.", words.Duration(still[0].Still))
		f.rival("That call is slow, and will return.", "Take another dump in a few minutes.", healthy, "slow-processing")
	} else {
		return nil
	}
	f.advise("Then restart that member alone.", "A rebalance, and its batch in hand is processed again.")
	f.avoid("Do not add consumers or raise the poll interval: a hung member would only hold its partitions for longer.", neverReset)
	return f
}

// or falls back on what the service shows, where the cluster's own record gives no finding.
func (a answer) or(f *Finding) answer {
	if a.finding == nil && f != nil {
		return holds(f)
	}
	return a
}
