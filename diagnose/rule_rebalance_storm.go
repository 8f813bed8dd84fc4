package diagnose

import (
	"slices"
	"time"

	"kafkalag/internal/words"
)

var rebalanceStorm = rule{
	code: "rebalance-storm",
	signal: "Members that joined during the episode leave or rejoin, round after round, and it has not stopped. " +
		"How long they lasted points to the poll interval, the session timeout or restarts, and their logs confirm it.",
	unlike:   "A deploy or a scaling step, which touches each member once; the second round of a cooperative rebalance.",
	explains: slices.Concat([]string{"rebalance-blocked", "unowned-partitions", "idle-members", "stale-offsets"}, symptoms),
	check:    checkRebalanceStorm,
}

const (
	comingAndGoing = "Members keep leaving the group and joining it again"
	noMoreMembers  = "Do not add consumers or threads until the group is stable: each one that joins causes another rebalance."
)

const crashLogCheck = "See whether the last lines that a consumer logged before it died name the same offset each time."

const pollLogCheck = `Search a consumer's log for "poll timeout has expired" (librdkafka: MAXPOLL).`

func checkRebalanceStorm(f *facts, needs *Needs) *Finding {
	s := f.ragingStorm()
	if s == nil || !s.sure {
		needs.history(f)
	}
	if s == nil {
		return f.stormWithoutHistory()
	}
	status := f.stormStatus(s)
	finding := newFinding(status, s.sure, comingAndGoing)
	span, rebalances := f.At.Sub(s.start), f.History.RebalancesSince(s.start)
	atLeast := ""
	if f.History.Source == FromWatching {
		atLeast, rebalances = "At least ", max(rebalances, len(s.rounds)) // each departure causes one, seen or not
	}
	finding.note("%s%s in %s, in a round every %s; the last %s ago.",
		atLeast, words.Count(rebalances, "rebalance"), words.Duration(span), words.Duration(s.cycle), words.Duration(f.At.Sub(s.last)))
	finding.number("rebalances", float64(rebalances))
	finding.number("span_seconds", span.Seconds())
	finding.number("cycle_seconds", s.cycle.Seconds())

	switch logged := f.loggedCause(s); {
	case s.rejoins:
		finding.note("Nobody joined or left in that time.")
		adviseOnRejoins(finding)
	case logged != nil:
		finding.Confidence = sure
		logged.noteIn(finding)
		f.adviseOnExits(finding, logged.cause, f.exitsOf(s))
	case len(s.stays) == 0:
		finding.Message += "."
		finding.note("%s left and came back with the same id, so they were evicted, not restarted.", words.Count(len(s.rounds), "member"))
		finding.Alternative = &Alternative{"Their heartbeats stop, rather than their polls.", pollLogCheck}
		f.adviseSmallerBatches(finding, exits{})
	default:
		finding.note("%s that had just joined left again.", words.Count(len(s.stays), "member"))
		f.explainExits(finding, f.exitsOf(s))
	}
	if status == StatusStop {
		finding.note("No commit has moved for %s, so each round processes the same records again.", words.Duration(f.stillFor(f.read)))
	}
	if len(f.Group.Members) > 0 && f.quiet > s.cycle {
		finding.Confidence = likely
		finding.note("Nothing has changed for %s. If a fix was just deployed, verify_fix tells when it has held.", words.Duration(f.quiet))
	}
	finding.Avoid = append(finding.Avoid, noMoreMembers, neverReset)
	return finding
}

// stormWithoutHistory finds a storm in logs or pastes. The offsets log misses none, so it is never overruled.
func (f *facts) stormWithoutHistory() *Finding {
	if f.live() && !f.glimpsed() || f.Logs == nil && !f.pasted() {
		return nil
	}
	finding := newFinding(f.statusWithoutRates(), false, comingAndGoing)
	changes, rounds := f.pastedChanges()
	if f.pasted() && changes > 0 {
		finding.note("The members or the state changed %s in %s.", words.Count(changes, "time"), words.Count(len(f.Pastes), "paste"))
	}
	all := f.movementOver(withOffsets(f.Pastes))
	if len(all.steps) > 0 {
		finding.note("%s", all.describe(f.read))
	}
	frozen := len(all.pastes) >= 2 && len(all.steps) > 0 && all.total(f.read).out == 0 && all.total(f.read).before > oneBatch
	if frozen && changes > 0 {
		finding.status = StatusStop
	}
	switch logged := f.loggedStorm(); {
	case logged != nil:
		logged.noteIn(finding)
		if logged.sure && !f.live() && (len(f.unchanged()) < 2 || changes > 0) {
			finding.Confidence = sure
		}
		if f.pastedWell() {
			finding.note("The pastes show a group that is well, so the storm is over if they were taken long after the logs. Give both with their times and zones.")
		}
		if logged.kind == LogRejoined {
			adviseOnRejoins(finding)
			break
		}
		if f.adviseOnExits(finding, logged.cause, exits{}); logged.cause == sessionExpired {
			finding.Remedies = append(finding.Remedies, Remedy{Action: "If the processes ran on at those times, look at the network, and at the coordinator's broker."})
		}
	case rounds >= sureRounds || rounds >= leastRounds && spanOf(f.Pastes) <= briefStay || frozen && changes >= sureRounds:
		if len(f.unchanged()) > max(2, len(f.Pastes)/2) {
			return nil // it has settled since
		}
		f.adviseOnExits(finding, unknownExit, exits{})
	default:
		return nil
	}
	finding.Avoid = append(finding.Avoid, noMoreMembers, neverReset)
	return finding
}

// statusWithoutRates is for a fault whose effect on the lag is not measured.
func (f *facts) statusWithoutRates() Status {
	if !f.lagIsPartial() && !slices.ContainsFunc(f.read, func(p *Partition) bool { return p.Unread() > oneBatch }) {
		return StatusWarn
	}
	return StatusError
}

func adviseOnRejoins(finding *Finding) {
	finding.Message = "The same members keep rebalancing the group."
	finding.Remedies = []Remedy{{Action: `Find what asks for it: a subscription or a pattern's topics that keep changing, or calls of enforceRebalance. The log line "Request joining group due to" tells.`}}
}

func (f *facts) stormStatus(s *storm) Status {
	if len(f.lagging()) == 0 && !f.lagIsPartial() {
		return StatusWarn
	}
	if len(f.lagging()) > 0 && advance(f.read, later(s.start, f.At.Add(-s.calm()))) == 0 {
		return StatusStop
	}
	// A storm's own rebalances cut every rate short, so the whole group is measured across them.
	if gain, known := f.measureFlow(f.read, s.start).gain(); known && gain >= 0 {
		return StatusWarn
	}
	return StatusError
}

// explainExits completes the finding with what the members' lifetimes point to.
func (f *facts) explainExits(finding *Finding, e exits) {
	member := e.stays[len(e.stays)-1].Member
	frozen := len(f.lagging()) > 0 && advance(f.read, f.At.Add(-f.storm.calm())) == 0
	lasted := func(than string, timeout time.Duration) {
		late := ""
		if e.cause.timedOut() && median(e.held) > timeout+exactSlack {
			late = " and the wait for a heartbeat"
		}
		finding.note("%d of the last %d to leave lasted %s, %s of %s%s.", len(e.stays), e.judged, spread(e.held), than, words.Millis(timeout), late)
	}
	finding.number("member_lasted_seconds", median(e.held).Seconds())
	if member.RebalanceTimeout > 0 {
		finding.number("rebalance_timeout_ms", float64(member.RebalanceTimeout.Milliseconds()))
	}
	switch {
	case e.cause == pollExpired && !hasPollWatchdog(f.LikelyClient()):
		lasted("which is their rebalance timeout", member.RebalanceTimeout)
	case e.cause >= eitherTimeout:
		lasted("which is their poll interval (max.poll.interval.ms)", member.RebalanceTimeout)
	case e.cause == sessionExpired:
		lasted("which is their session timeout", member.SessionTimeout)
	case e.cause == restarted:
		lasted("and left within their rebalance timeout", member.RebalanceTimeout)
	default:
		finding.note("Members lasted %s. If that is the service's max.poll.interval.ms, its batches take too long.", spread(e.held))
	}
	f.adviseOnExits(finding, e.cause, e)
	switch {
	case e.cause == restarted && frozen:
		finding.Alternative = &Alternative{"A record that crashes whoever reads it, since no commit moves.", crashLogCheck}
	case e.cause == unknownExit && frozen:
		finding.Alternative.Cause = "The processes crash, perhaps on one record, or are restarted."
	}
}

// adviseOnExits completes the message and gives the remedies for a cause, whichever evidence named it.
func (f *facts) adviseOnExits(finding *Finding, cause exitCause, e exits) {
	switch {
	case cause == pollExpired && !hasPollWatchdog(f.LikelyClient()):
		finding.Message += ", because they are too busy to rejoin within the rebalance timeout."
		finding.Remedies = []Remedy{{
			Action: "Take fewer records at a time, so that the work in hand ends within half the rebalance timeout.",
			Cost:   "A redeploy.",
		}}
	case cause == pollExpired || cause == eitherTimeout:
		finding.Message += ", because a batch takes longer than max.poll.interval.ms."
		f.adviseSmallerBatches(finding, e)
		if cause == eitherTimeout {
			finding.Alternative = &Alternative{"The session timeout, which is about as long: the processes freeze or die.", pollLogCheck}
		} else {
			finding.Avoid = append(finding.Avoid, "Do not change session.timeout.ms or the heartbeat: they do not govern the time between polls.")
		}
	case cause == sessionExpired:
		finding.Message += ", because their heartbeats stop."
		finding.Remedies = []Remedy{{Action: "Find what kills or freezes the processes: out-of-memory kills, failed liveness probes, " +
			"long garbage collections, or, in KafkaJS and aiokafka, a handler that blocks the heartbeat."}}
		finding.Avoid = append(finding.Avoid, "Do not raise session.timeout.ms for a process that dies: its partitions would only wait longer.")
	case cause == restarted:
		finding.Message += ", and no timeout is at fault: they are being closed or restarted."
		finding.Remedies = []Remedy{{Action: "Find what restarts them: a crash loop, a failing liveness probe, an autoscaler that " +
			"flaps, or code that makes a new consumer for each task. The service's exit codes and last log lines tell."}}
		finding.Avoid = append(finding.Avoid, "Do not change timeouts or the batch size: neither ends these members.")
	case len(e.stays) == 0:
		finding.Message += ", and what was given does not say why."
		finding.Alternative = &Alternative{"Deploys that follow one another.", "See whether the service was deployed then."}
		finding.Remedies = []Remedy{{Action: "Give the consumers' and the coordinator's logs, at level INFO: they tell a poll timeout from a lost session or a restart. " +
			"The text of CommitFailedException does not: it blames the poll interval whatever removed the member."}}
	default:
		finding.Message += "."
		finding.Alternative = &Alternative{"The processes crash or are restarted.", pollLogCheck + " With no such line, look at its restart count."}
		f.adviseSmallerBatches(finding, e)
	}
}

func (f *facts) adviseSmallerBatches(finding *Finding, e exits) {
	if bound, found := f.batchBound(e); found {
		finding.note("They came back %s after starting their last batch, so a batch takes at most that.", words.Duration(bound))
		finding.number("batch_at_most_seconds", bound.Seconds())
	}
	action := "Lower max.poll.records until a full batch takes at most half the poll interval. tune_consumer works it out and gives the diff."
	switch client := f.LikelyClient(); {
	case client == "librdkafka" || !hasPollWatchdog(client):
		action = "Take fewer records between two polls, so that they are done within half the poll interval. " +
			"This client has no max.poll.records: the batch is set in the code."
	case client == "kafka-python" || client == "aiokafka":
		action = "Lower max_poll_records until a full batch takes at most half the poll interval."
	}
	finding.Remedies = []Remedy{
		{Action: action, Cost: "A redeploy, and more commits."},
		{Action: "Raise the poll interval only if a single record needs it.", Cost: "A hung member then blocks each rebalance for that long."},
	}
}

// spread gives the range of the durations.
func spread(durations []time.Duration) string {
	low, high := words.Duration(slices.Min(durations)), words.Duration(slices.Max(durations))
	if low == high {
		return low
	}
	return low + " to " + high
}
