package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var rebalanceStorm = Rule{
	Code: "rebalance-storm",
	Signal: "Members leave or rejoin round after round, and it has not stopped. " +
		"How long they lasted points to the poll interval, the session timeout or restarts, and their logs confirm it.",
	Unlike: "A deploy or a scaling step, which touches each member once; a scheduled job; " +
		"a member that is replaced now and then in a group that is short of capacity anyway.",
	Explains: slices.Concat(
		codes("no-consumers", "rebalance-blocked", "unowned-partitions", "open-transaction", "idle-members", "stale-offsets"), Symptoms),
	Cure: "The members do not leave for slow work: find why they restart or freeze.",
	Rivals: []Rival{{
		Cause: "Two consumers share a group.instance.id, and fence each other.", Check: `Search the consumers' logs for "fenced".`,
		Codes: codes("duplicate-instance-id"),
		RuledOut: func(g Group) bool {
			last := lastDeparture(g.Storm)
			return g.Storm.End != measure.Closed || last.Member.InstanceID == "" || last.Back != last.Left
		},
	}, {
		Cause: "The processes crash, perhaps on one record, or are restarted.",
		Check: pollLogCheck + " With no such line, look at its restart count.", Codes: codes("poison-record"),
		RuledOut: func(g Group) bool {
			unexplained := g.Storm.End == measure.UnknownEnd || g.Storm.End == measure.Silent
			return !unexplained || len(g.Storm.Departures) == 0 || !g.Storm.InHistory
		},
	}, {
		Cause: "It is a job that runs on a schedule, since the group is empty between two rounds.",
		Check: "See whether a scheduler starts it, and whether it exits with 0.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			runs, s, status := observation.ValueOf(g.Schedule).Runs, g.Storm, stormStatus(g)
			emptyInBetween := runs >= s.Count || runs > 1 && s.End == measure.Closed && status == StatusWarn
			return !emptyInBetween || s.End == measure.PollTimeout || status == StatusStop
		},
	}, {
		Cause: "The storm is over if the log is older than the rest of the evidence, in which the members stay the same.",
		Check: "Compare the time of the log's last line with that of the rest.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return g.Storm.InHistory || g.Known.From == 0 || g.Changed != measure.Never },
	}, {
		Cause: "Deploys that follow one another.", Check: "See whether the service was deployed then.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return g.Storm.NotDeploysOrChance || g.Storm.End == measure.PollTimeout },
	}, {
		Cause: "The slow batches may have ended.", Check: "Check again after two poll intervals.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return g.Storm.NotDeploysOrChance || g.Storm.End != measure.PollTimeout },
	}, {
		Cause: "The service has since been stopped or is blocked: no member has rejoined for a whole round.",
		Check: "See whether it runs, and take a thread dump.", Codes: codes("no-consumers"),
		RuledOut: func(g Group) bool {
			return !g.Storm.InHistory || len(g.Members) > 0 || g.Storm.End != measure.PollTimeout || g.StableFor <= g.Storm.Cycle
		},
	}, {
		Cause: "A fix was just deployed: the members have not changed for a while.", Check: "Verify the fix: that tells when it has held.",
		Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			_, unseen := g.PauseAt(g.Storm.Last)
			return !g.Known.History || len(g.Members) == 0 || g.StableFor <= g.Storm.OverAfter/2 && !unseen
		},
	}},
	Check: checkRebalanceStorm,
}

const pollLogCheck = `Search a consumer's log for "poll timeout has expired" (librdkafka: MAXPOLL).`

func checkRebalanceStorm(g Group) Answer {
	s := g.Storm
	switch {
	case observation.ValueOf(g.Schedule).MayBeRestarts:
		return undecided("Its members come and go. "+schedulerCheck+" If not, see whether they exit with 0.", 0).watching(Longer)
	case s == nil:
		return stormAhead(g).watching(g.MemberWatch())
	case s.ShortAnyway:
		return ruledOut
	case s.DidWork && s.End == measure.Closed && g.Rebalancing && g.Total.Trend != measure.Drains && g.Total.Waited > s.Cycle:
		return undecided("Once this rebalance has ended, see whether the members keep up between two restarts.", 0).watching(Longer)
	}
	f := newFinding(stormStatus(g), "Members keep leaving and rejoining the group")
	noteRounds(g, f)
	explainEnds(g, f)
	// It comes second, since the backlog of a harmless deploy can fill the batches too.
	if s.Deployed != measure.Never {
		f.note("All members were closed %s, as in a deploy, and their successors failed at once.", g.When(s.Deployed))
		f.Remedies = slices.Insert(f.Remedies, 1, rollBack(g, s.Deployed))
	}
	if f.Status == StatusStop {
		f.note("No committed offset has advanced, so each round processes the same records again.")
	}
	f.avoid("Do not add consumers or threads until the group is stable: each one that joins causes another rebalance.", neverReset)
	if s.NotDeploysOrChance {
		return holds(f)
	}
	return holds(f).watching(g.MemberWatch())
}

// stormAhead is open while a batch may yet outlast the poll interval, or a member that it removed may come back.
func stormAhead(g Group) Answer {
	for _, s := range g.Stalls {
		if !s.Proven() && s.AllAssigned && s.Owner != nil && s.NoAdvanceFor < s.PollInterval() {
			rest := min(s.Limit, s.PollInterval()) - s.NoAdvanceFor
			return undecided("A batch that outlasts max.poll.interval.ms ends with the member's removal. "+pollLogCheck, rest+measure.ShortPause)
		}
	}
	if g.Unsettled || g.Rebalancing || g.State == observation.Empty && !g.Manual && g.ProtocolType != "" && g.ReadsTopics() {
		return undecided("Members may be leaving and rejoining repeatedly. "+pollLogCheck, 0)
	}
	return ruledOut
}

// stormStatus says what the rounds do to the lag.
func stormStatus(g Group) Status {
	s, total := observation.ValueOf(g.Storm), g.Total
	switch since := max(s.Start, -s.OverAfter, g.Known.From); {
	case g.LagIsPartial:
		return StatusError
	case total.Lag > 0 && total.Waited >= -since && since < 0 && measure.Advance(g.Read, since, 0) == 0:
		return StatusStop
	case total.Waited > max(measure.ShortPause, s.Cycle) && total.Trend != measure.Drains,
		!g.Known.EachCommit && total.Lag > measure.DefaultBatch:
		return StatusError
	}
	return StatusWarn
}

var endNames = map[measure.End]string{
	measure.UnknownEnd: "a rebalance", measure.Closed: "a restart", measure.SessionTimeout: "a session timeout",
	measure.PollTimeout: "a poll timeout",
}

func noteRounds(g Group, f *Finding) {
	s := g.Storm
	switch {
	case s.Log != nil && (!s.InHistory || !g.Known.EachCommit):
		noteLogged(f, *s.Log, s.Rounds, endNames[s.End])
		return
	case !g.Known.EachCommit:
		f.note("The members or the state changed %s %s.", words.Count(max(s.Rebalances, s.Count), "time"), g.When(s.Last))
		return
	}
	// Sampling misses some rebalances, and a static member that comes back in time causes none.
	counted, every := words.Count(s.Rebalances, "rebalance"), ""
	if s.Rebalances < s.Count {
		counted = words.Count(s.Count, "round") + " of departures"
	}
	if s.Count > 1 && s.Cycle > 0 {
		every = ", recurring every " + Span(s.Cycle)
	}
	if g.Known.Resolution > 0 {
		counted = "At least " + counted
	}
	f.note("%s in %s%s. The last was %s.", counted, Span(-s.Start), every, g.When(s.Last))
	f.number("rebalances", float64(s.Rebalances))
	f.number("span_seconds", -s.Start)
	if f.number("cycle_seconds", s.Cycle); s.Log != nil {
		f.note("The logs state %s.", endNames[s.End])
	}
}

// noteLogged says how often a log shows something.
func noteLogged(f *Finding, log measure.Witness, r measure.Rounds, what string) {
	whose := "consumers'"
	if log.ByBroker {
		whose = "coordinator's"
	}
	if log.Timed {
		f.note("The %s log shows %s in %s, each with %s.", whose, words.Count(r.Count, "round"), Span(r.Last-r.Start), what)
	} else {
		f.note("The %s log shows %s, each with %s. It has no times.", whose, words.Count(r.Count, "round"), what)
	}
	f.number("logged_rounds", float64(r.Count))
}
