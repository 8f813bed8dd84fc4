package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"kafkalag/internal/words"
)

var poisonRecord = rule{
	code: "poison-record",
	signal: "Commits stay frozen while their owners die, one after another and well inside the poll interval, and other partitions carry on or an odd record is seen. " +
		"The record is at or after one of the frozen commits. Or a log shows failure after failure at one offset.",
	unlike:   "A storm on one backlogged partition, whose owners last the whole poll interval: that data is good.",
	explains: slices.Concat([]string{"rebalance-storm", "rebalance-blocked", "unowned-partitions", "idle-members", "stale-offsets"}, symptoms),
	check:    checkPoisonRecord,
}

const (
	// suddenDeath is shorter than any poll interval in use. It decides where the members' timeouts are unknown.
	// With no other partition moving, it takes a death within one default heartbeat.
	suddenDeath, instantDeath = 5 * time.Second, 3 * time.Second
	// listedCommits is how many frozen commits are given. partition_lag has the rest.
	listedCommits = 12
	// repeatedFailures is more mentions than one failure leaves: a message, an exception and its cause.
	repeatedFailures = 4
)

func checkPoisonRecord(f *facts, needs *Needs) *Finding {
	if finding := f.loggedPoison(); finding != nil {
		return finding
	}
	s := f.ragingStorm()
	if s == nil || len(s.stays) < leastRounds {
		return nil
	}
	e := f.exitsOf(s)
	if e.cause >= eitherTimeout || e.cause == unknownExit && median(e.held) > suddenDeath {
		return nil
	}
	since := lastOf(s.rounds, leastRounds+1)[0].Left
	if f.At.Sub(since) < minOverdue {
		since = later(s.start, f.At.Add(-minOverdue))
	}
	isFrozen := func(p *Partition) bool {
		return p.Unread() > lagThatNeverClears && !p.restsAtTransaction() && f.waitedAtLeast(p) >= f.At.Sub(since) && advance([]*Partition{p}, since) == 0
	}
	frozen := only(f.read, isFrozen)
	// Where nothing else carries on, the service may just as well die of something else: only the record itself can tell.
	idleElsewhere := len(frozen) < len(f.read) && backlog(f.read) <= backlog(frozen)+int64(len(f.read))
	carriesOn := advance(f.read, since) > 0 || idleElsewhere && (e.cause != unknownExit || median(e.held) <= instantDeath)
	odd := f.hasOddRecord(frozen)
	if len(frozen) == 0 || !carriesOn && !odd {
		needs.Records = append(needs.Records, idsOf(firstFew(frozen))...)
		return nil
	}
	dead := only(s.stays, func(stay Stay) bool { return stay.Left.After(since) && len(stay.Member.Assigned) > 0 })
	holders := only(dead, func(stay Stay) bool { return slices.ContainsFunc(f.partitionsOf(stay.Member), isFrozen) })
	if 2*len(holders) < len(dead) {
		return nil
	}

	finding := newFinding(StatusError, false, "A record at or after the commit on %s kills whichever member reads it.", nameAll(frozen))
	finding.note("%s died in %s, each after about %s.",
		words.Count(len(s.stays), "member"), words.Duration(f.At.Sub(s.start)), words.Duration(median(e.held)))
	if carriesOn {
		finding.note("The other partitions kept up or carried on.")
	}
	commits := make([]string, len(frozen))
	for i, p := range frozen {
		commits[i] = fmt.Sprintf("%s at %d", p.name(), p.Position())
	}
	finding.note("Frozen for at least %s: %s.", words.Duration(f.stillFor(frozen)), words.Series(commits, listedCommits))
	finding.number("deaths", float64(len(s.stays)))
	finding.number("frozen_partitions", float64(len(frozen)))
	f.describeRecords(finding, frozen, needs)
	passedOn := slices.ContainsFunc(holders, func(stay Stay) bool { return processOf(stay.Member, Classic) != processOf(holders[0].Member, Classic) })
	if e.cause != unknownExit && s.sure && (odd || passedOn) {
		finding.Confidence = sure
	} else {
		finding.Alternative = &Alternative{"A member that dies of something else, and is handed the same partitions each time.", crashLogCheck}
	}
	finding.Remedies = []Remedy{{Action: "Find the exception in the log of a member that died, and make the service handle that record."}, deadLetter}
	finding.Avoid = []string{"Do not change timeouts or add consumers: each new owner dies too.", neverReset}
	return finding
}

// loggedPoison finds the records on which a log shows a consumer to fail, and which no commit has passed.
func (f *facts) loggedPoison() *Finding {
	failures := map[PartitionID][]LogEvent{}
	for _, e := range only(f.logged(LogBadRecord), func(e LogEvent) bool { return e.Topic != "" }) {
		// A consumer that fails at another offset has got past this one.
		if earlier := failures[e.PartitionID]; len(earlier) > 0 && earlier[0].Offset != e.Offset {
			delete(failures, e.PartitionID)
		}
		failures[e.PartitionID] = append(failures[e.PartitionID], e)
	}
	var records, evidence []string
	proven := false
	for _, id := range slices.SortedFunc(maps.Keys(failures), PartitionID.Compare) {
		events := failures[id]
		last, p := events[len(events)-1], f.byID[id]
		waits := p != nil && p.Committed != nil && p.Log != nil && *p.Committed <= last.Offset && last.Offset < p.Log.End
		repeats := len(events) >= repeatedFailures && (last.At.IsZero() || f.Logs.ClientsEnd.Sub(last.At) <= briefStay)
		switch {
		case waits && (repeats || last.Offset-*p.Committed <= oneBatch && f.waitedAtLeast(p) >= minFrozen):
			proven = true
			evidence = append(evidence, fmt.Sprintf("The commit on %s stands at %d, with %s waiting.", id.name(), *p.Committed, words.Count(p.Unread(), "record")))
		case !repeats || p != nil && p.Committed != nil && !waits || p == nil && !f.lagIsPartial():
			continue
		}
		records = append(records, fmt.Sprintf("offset %d of %s", last.Offset, id.name()))
		evidence = append(evidence, fmt.Sprintf("The log shows at least %s at offset %d of %s.", words.Count(len(events), "failure"), last.Offset, id.name()))
	}
	if len(records) == 0 {
		return nil
	}
	// Where other partitions are behind too, whatever fails may fail for every record.
	alone := len(only(f.read, func(p *Partition) bool { return p.Unread() > oneBatch && failures[p.PartitionID] == nil })) == 0 && len(records) == 1
	finding := newFinding(StatusError, proven && alone, "The consumer cannot get past the record at %s: it fails on it each time.", words.Series(records, fewNames))
	finding.Evidence = evidence[:min(len(evidence), 2*fewNames)]
	finding.number("frozen_partitions", float64(len(records)))
	if finding.Confidence == likely {
		finding.Alternative = &Alternative{"Every record would fail, because a sink or a schema registry is down, or the deserializer is the wrong one.", "Read the exception in the log."}
	}
	finding.Remedies = []Remedy{{Action: "Read the exception in the log, and make the service handle that record. In Spring, a failure to deserialize takes an ErrorHandlingDeserializer."}, deadLetter}
	finding.Avoid = []string{"Do not change timeouts or add consumers: each new owner fails too.", neverReset}
	return finding
}
