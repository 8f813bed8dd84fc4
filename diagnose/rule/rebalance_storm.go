package rule

import (
	"fmt"
	"slices"
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var rebalanceStorm = Rule{
	Code: "rebalance-storm",
	Signal: "Members leave or rejoin round after round, and it has not stopped. " +
		"How long they lasted points to the poll interval, the session timeout or restarts, and their logs confirm it.",
	Unlike:   "A deploy or a scaling step, which touches each member once; a scheduled job; a member that is replaced now and then in a group that is short of capacity anyway.",
	Measures: []Measure{memberLifetime},
	Explains: slices.Concat([]string{"no-consumers", "rebalance-blocked", "unowned-partitions", "open-transaction", "idle-members", "stale-offsets"}, symptoms),
	Cure:     "The members do not leave for slow work: find why they restart or freeze.",
	check:    checkRebalanceStorm,
}

const pollLogCheck = `Search a consumer's log for "poll timeout has expired" (librdkafka: MAXPOLL).`

func checkRebalanceStorm(q *inquiry) answer {
	storm, ongoing := q.Storm()
	if !ongoing || !storm.Sure {
		q.watchMembers()
	}
	if !ongoing {
		return q.stormAhead()
	}
	if q.shortAnyway(storm) {
		return ruledOut
	}
	if didWork(storm) && storm.End == model.Closed && q.Rebalancing() && q.Total().Trend != model.Drains && q.Total().Waited > storm.Cycle {
		q.watchLonger()
		return open("Once this rebalance has ended, see whether the members keep up between two restarts.", 0)
	}
	f := newFinding(q.stormStatus(storm), "Members keep leaving and rejoining the group")
	q.noteRounds(f, storm)
	q.explainEnds(f, storm)
	if f.status == StatusStop {
		f.note("No committed offset has advanced, so each round processes the same records again.")
	}
	switch runs, _ := q.Schedule(); {
	case q.Snapshots && storm.Log != nil && q.From < 0 && q.Changed == model.Never:
		f.rival("The members stayed the same in the pastes, so the storm is over if those are later than the logs.", "Give pastes with their times, and the present logs.", healthy)
	case (runs.Runs >= storm.Rounds || runs.Runs > 1 && storm.End == model.Closed && f.status == StatusWarn) && storm.Rounds > 0 && storm.End != model.PollTimeout && f.status != StatusStop:
		f.rival("It is a job that runs on a schedule, since the group is empty between two rounds.", "See whether a scheduler starts it, and whether it exits with 0.", healthy)
	case !storm.Sure && storm.End != model.PollTimeout:
		f.rival("Deploys that follow one another.", "See whether the service was deployed then.", healthy)
	case !storm.Sure:
		f.rival("The batches were slow for a while, and are so no longer.", "Check again after two poll intervals.", healthy)
	case len(q.Group.Members) == 0 && q.Live() && storm.End == model.PollTimeout && q.Stable() > storm.Cycle:
		f.rival("The service has since been stopped or is blocked: no member has rejoined for "+span(q.Stable())+".", "See whether it runs, and take a thread dump.", "no-consumers")
	case len(q.Group.Members) > 0 && q.Live() && q.Stable() > storm.Calm/2:
		f.rival("A fix was just deployed: nothing has changed for "+span(q.Stable())+".", q.Sprintf("%s tells when it has held.", ref.VerifyFix), healthy)
	}
	f.avoid("Do not add consumers or threads until the group is stable: each one that joins causes another rebalance.", neverReset)
	return holds(f)
}

// stormAhead is open while a batch may yet outlast the poll interval, or a member that it removed may come back.
func (q *inquiry) stormAhead() answer {
	for _, s := range q.Stalls() {
		if !s.Proven() && s.Whole && s.Owner != nil && s.Still < s.PollInterval() {
			return open("A batch that outlasts max.poll.interval.ms ends with the member's removal. "+pollLogCheck, min(s.Limit, s.PollInterval())-s.Still+model.Hiccup)
		}
	}
	if q.Unsettled() || q.Group.State == observation.Empty && !q.Manual && q.Group.ProtocolType != "" && q.Group.ReadsTopics() || q.Rebalancing() {
		return open("Members may be leaving and rejoining repeatedly. "+pollLogCheck, 0)
	}
	return ruledOut
}

// didWork reports whether most members did real work before they were replaced.
func didWork(storm model.Churn) bool {
	worked := model.Filter(storm.Lifetimes, func(l model.Lifetime) bool {
		return l.Progressed && !l.Evicted && l.Length() >= max(model.ShortestFault, 2*l.Silence())
	})
	return 2*len(worked) > len(storm.Lifetimes)
}

// shortAnyway reports whether they are replaced at once, and could not keep up even if all stayed.
func (q *inquiry) shortAnyway(storm model.Churn) bool {
	missing := max(0, q.MostMembers(storm.Start)-len(q.Members()))
	back := model.Filter(storm.Lifetimes, func(l model.Lifetime) bool { return l.Back != model.Never })
	away := model.Median(model.Map(back, func(l model.Lifetime) float64 { return l.Back - l.Left }))
	return didWork(storm) && away <= model.Restart && slices.ContainsFunc(q.allShortfalls(), func(s shortfall) bool {
		each := model.Capacity(s.short).Value / float64(len(s.short))
		return s.short[0].Waited > storm.Cycle && (missing == 0 || model.Demand(s.Assignments).Value > each*float64(s.Members+missing))
	})
}

func (q *inquiry) stormStatus(storm model.Churn) Status {
	total := q.Total()
	switch since := max(storm.Start, -storm.Calm, q.From); {
	case q.LagIsPartial():
		return StatusError
	case total.Lag > 0 && total.Waited >= -since && since < 0 && storm.Rounds > 0 && model.Advance(q.Read, since, 0) == 0:
		return StatusStop
	case total.Waited > max(model.Hiccup, storm.Cycle) && total.Trend != model.Drains || q.Snapshots && total.Lag > model.DefaultBatch:
		return StatusError
	}
	return StatusWarn
}

func (q *inquiry) noteRounds(f *Finding, storm model.Churn) {
	switch {
	case q.Followed && storm.Rounds > 0 && (storm.Log == nil || storm.Stated && len(q.Departures()) > 0):
		// Each departure causes a rebalance, seen or not.
		atLeast, rebalances := "", q.Rebalances(storm.Start)
		if q.Sampled {
			atLeast, rebalances = "At least ", max(rebalances, storm.Rounds)
		}
		every := ""
		if storm.Rounds > 1 {
			every = ", recurring every " + span(storm.Cycle)
		}
		f.note("%s%s in %s%s. The last was %s.", atLeast, words.Count(rebalances, "rebalance"), span(-storm.Start), every, q.when(storm.Last))
		f.number("rebalances", float64(rebalances))
		f.number("span_seconds", -storm.Start)
		if f.number("cycle_seconds", storm.Cycle); storm.Log != nil {
			f.note("The logs state %s.", endNames[storm.End])
		}
	case storm.Log != nil:
		noteLogged(f, storm, endNames[storm.End])
	default:
		f.note("The members or the state changed %s in %s.", words.Count(q.Rebalances(q.From), "time"), words.Count(len(q.Pastes), "paste"))
	}
}

var endNames = map[model.End]string{
	model.UnknownEnd: "a rebalance", model.Closed: "a restart", model.SessionTimeout: "a session timeout", model.PollTimeout: "a poll timeout",
}

// explainEnds completes the message, and gives the remedies for the way in which members leave.
func (q *inquiry) explainEnds(f *Finding, storm model.Churn) {
	if len(storm.Lifetimes) == 0 {
		f.Message = "The same members keep rebalancing the group."
		f.advise(`Search the consumers' logs for "Request joining group due to". Usual causes: a changing subscription, changing topics that match a pattern, or enforceRebalance().`, "")
		return
	}
	alike := storm.Alike()
	last := alike[len(alike)-1]
	poll, session := last.Member.RebalanceTimeout, last.Member.SessionTimeout
	timed := q.Live() && !last.Rough && (storm.Log == nil || len(q.Departures()) > 0)
	lasted := func(than string, timeout time.Duration) {
		if !timed {
			return
		}
		if timeout > 0 {
			than = fmt.Sprintf(", %s of %s", than, words.Millis(timeout))
		} else {
			than = ""
		}
		f.note("Of the %[2]d members that left, %[1]d did so after about %[3]s%[4]s.", len(alike), len(storm.Lifetimes), span(storm.Held()), than)
		if f.number("member_lasted_seconds", storm.Held()); poll > 0 {
			f.number("rebalance_timeout_ms", float64(poll.Milliseconds()))
		}
	}
	switch {
	case storm.End == model.PollTimeout && !hasPollWatchdog(q.LikelyClient()):
		f.Message += ", because they are too busy to rejoin within the rebalance timeout."
		lasted("which is their rebalance timeout", poll)
		f.advise("Take fewer records at a time, so that a batch ends within half the rebalance timeout.", "A redeploy.")
	case storm.End == model.PollTimeout:
		f.Message += ", because a batch takes longer than max.poll.interval.ms."
		lasted("which is their max.poll.interval.ms", poll)
		q.adviseSmallerBatches(f, storm)
		f.avoid("Do not change session.timeout.ms or the heartbeat: they do not govern the time between polls.")
	case storm.End == model.SessionTimeout:
		f.Message += ", because their heartbeats stop."
		lasted("which is their session timeout", session)
		f.advise("Find what kills or freezes the processes: out-of-memory kills, failed liveness probes, long garbage collections, "+
			"or, in KafkaJS and aiokafka, a handler that blocks the heartbeat. If the processes kept running, look at the network and the coordinator's broker.", "")
		f.avoid("Do not raise session.timeout.ms for a process that dies: its partitions would only wait longer.")
	case storm.End == model.Closed:
		f.Message += ", and no timeout is at fault: they are being closed or restarted."
		lasted("within their max.poll.interval.ms", poll)
		f.advise("Find what restarts them: a crash loop, a failing liveness probe, an autoscaler that "+
			"flaps, or code that makes a new consumer for each task. Check the service's exit codes and last log lines.", "")
		f.avoid("Do not change timeouts or max.poll.records: they are not why the members leave.")
		if last.Member.InstanceID != "" && last.Back == last.Left {
			f.rival("Two consumers share a group.instance.id, and fence each other.", `Search the consumers' logs for "fenced".`, "duplicate-instance-id")
		}
	case timed:
		f.Message += "."
		lasted("", 0)
		f.note("If that is the service's max.poll.interval.ms, its batches take too long.")
		f.rival("The processes crash, perhaps on one record, or are restarted.", pollLogCheck+" With no such line, look at its restart count.", "poison-record")
		q.adviseSmallerBatches(f, storm)
	default:
		f.Message += ". The data supplied does not show why."
		if q.Snapshots {
			f.rival("One record crashes whoever reads it.", crashLogCheck, "poison-record")
		}
		f.advise("Give the consumers' and the coordinator's INFO logs. They show whether it is a poll timeout, a session timeout or a restart. "+
			"Do not rely on CommitFailedException: it blames max.poll.interval.ms whatever removed the member.", "")
	}
}

// hasPollWatchdog is false for the libraries that never leave a group for polling late.
func hasPollWatchdog(client string) bool {
	return !slices.Contains([]string{"franz-go", "sarama", "kafka-go", "kafkajs"}, client)
}

func (q *inquiry) adviseSmallerBatches(f *Finding, storm model.Churn) {
	if bound := storm.BatchAtMost(); bound > 0 {
		f.note("They came back %s after starting their last batch, so a batch takes at most that.", span(bound))
		f.number("batch_at_most_seconds", bound)
	}
	f.advise(q.smallerBatches(), "A redeploy. A service that commits after each poll commits more often.")
	f.advise("Raise the poll interval only if a single record needs it.", "A hung member then blocks each rebalance for that long.")
}

func (q *inquiry) smallerBatches() string {
	switch client := q.LikelyClient(); {
	case client == "librdkafka" || !hasPollWatchdog(client):
		return "Take fewer records between two polls, so that they are done within half the poll interval. This client has no max.poll.records: the batch is set in the code."
	case client == "kafka-python" || client == "aiokafka":
		return "Lower max_poll_records until a full batch takes at most half the poll interval."
	}
	return q.Sprintf("Lower max.poll.records until a full batch takes at most half the poll interval. %s works it out and gives the diff.", ref.TuneConsumer)
}
