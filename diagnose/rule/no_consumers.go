package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var noConsumers = Rule{
	Code: "no-consumers",
	Signal: "No members and no commits for 15 s, or for longer where a member may rejoin. " +
		"At lag 0 it is a warning: the service may be scaled to zero.",
	Unlike:   "The empty half of a storm; a restart that backs off; a job between two runs; consumers that assign partitions themselves.",
	Explains: slices.Concat(codes("eager-rebalancing"), Symptoms),
	Cure:     "Start the service, or find why it exits.",
	Rivals: []Rival{{
		Cause: "A job that assigns partitions itself, as Flink and Spark do, is running and commits rarely.",
		Check: "See whether the service or such a job runs.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return !emptied(g).neverJoined && g.Known.EachCommit },
	}, {
		Cause: "The batch is only slow. Its member then rejoins, and is removed again.", Check: "Compare two thread dumps, a minute apart.",
		Codes:    codes("rebalance-storm"),
		RuledOut: func(g Group) bool { return !emptied(g).leftInABatch() },
	}, {
		Cause: "The service is in restart backoff, or the group is briefly Empty during a rebalance storm.",
		Check: restartCheck, Codes: codes("rebalance-storm", "poison-record"),
		RuledOut: func(g Group) bool {
			e := emptied(g)
			lastWasBrief := e.last.Gone && e.last.Length() < measure.RollingDeploy && e.idle < longestOverrun
			longEmpty := e.idle >= measure.RollingDeploy && g.Known.EachCommit && !g.Known.Scraped && !e.mayHideMembers()
			return e.neverJoined || e.last.End == measure.PollTimeout || longEmpty && !lastWasBrief
		},
	}, {
		Cause: "The service runs, and its members were removed during a batch that they have not finished.",
		Check: pollLogCheck, Codes: codes("rebalance-storm"),
		RuledOut: func(g Group) bool {
			e := emptied(g)
			return e.neverJoined || e.idle >= longestOverrun || e.sawLastLeave()
		},
	}, {
		Cause: "It is a job that runs on a schedule.", Check: schedulerCheck, Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return !emptied(g).mayBeAJob() },
	}},
	Check: checkNoConsumers,
}

const (
	restartCheck = "See whether the service runs, and whether its restart count rises."
	// longestOverrun is how long a member that was removed for polling late may go on with its batch: 500 records of a few seconds each.
	longestOverrun = 1800.0
)

// An emptyGroup is what is known of how a group came to have no members.
type emptyGroup struct {
	Group
	// idle is how long it has had no member and no commit.
	idle    float64
	waiting []*measure.Partition
	// last is the member that left last. It is the zero Departure where none is known.
	last        measure.Departure
	neverJoined bool
}

func emptied(g Group) emptyGroup {
	e := emptyGroup{Group: g, idle: min(g.StableFor, -measure.LastCommit(g.Read)), waiting: measure.Waiting(g.Read)}
	if g.Known.MembersUnseen && g.ProtocolType != "" {
		e.idle = min(e.idle, g.Known.MembersFor)
	}
	if e.neverJoined = g.Type == observation.Classic && g.ProtocolType == ""; len(g.Departures) > 0 {
		e.last = g.Departures[len(g.Departures)-1]
	}
	return e
}

func checkNoConsumers(g Group) Answer {
	if g.State != observation.Empty || !g.ReadsTopics() || g.Lacks(observation.PartMembers) || g.Manual {
		return ruledOut
	}
	e, watchSeconds := emptied(g), 0.0
	if g.Known.WatchOnly || e.idle < measure.RestartTime {
		watchSeconds = g.shortLook()
	}
	switch {
	case e.neverJoined && g.Commits.Checkpointed:
		return undecided("It has never had members, and committed lately. See whether a job that assigns partitions itself uses this group id.",
			measure.UsualCommitInterval).watching(Longer)
	case g.Kind.Live.StaysDown && !e.timedOutPolling() && measure.LongestWait(e.waiting) > measure.DefaultPollInterval && !e.justEmptied():
	case g.NextRunIn() > 0:
		return undecided(restartCheck, 0)
	case e.mayBeInABatch() || e.seenTooBriefly() || e.mayBeBetweenRounds():
		return undecided(restartCheck, max(measure.RestartTime, measure.LongestBackOff-e.idle)).watching(Longer)
	case e.justEmptied():
		return undecided(restartCheck, measure.RestartTime).watching(watchSeconds)
	case e.mayBeBetweenHourlyRuns():
		return undecided("See whether the service runs, or a scheduler starts it.",
			measure.LookBack-measure.LongestWait(e.waiting)).watching(watchSeconds)
	}
	return holds(e.finding()).watching(watchSeconds)
}

func (e emptyGroup) finding() *Finding {
	f := newFinding(StatusStop, "The group has no members, so nothing is being consumed.")
	if len(e.waiting) == 0 {
		f.Status, f.Message = StatusWarn, "The group has no members. No backlog is seen yet, but new records will not be consumed."
	}
	if e.idle > 0 {
		seen := map[bool]string{true: "member at any sample,", false: "member"}[e.mayHideMembers()]
		f.note("It has had no %s and no commit %s.", seen, e.Lasting(e.idle))
		f.number("idle_seconds", e.Figure(e.idle))
	} else {
		f.note("No member is shown.")
	}
	f.avoid(neverReset)
	if e.timedOutPolling() {
		f.Message += " The last member was removed when a batch outlasted max.poll.interval.ms, and has not rejoined."
		f.advise("Take a thread dump before any restart: the process may still be running. "+
			"Give the call that it is blocked in a timeout below the poll interval.", "A redeploy.")
		return f
	}
	f.advise("Start the service, or find why it exits or cannot reach the cluster. If it is scaled to zero on purpose, nothing is wrong.",
		"If the group stays Empty for 7 days (the default offsets.retention.minutes), Kafka deletes its committed offsets.")
	return f
}

// mayHideMembers is true where sampling has paused in that time, and no epoch would show members that came and went.
func (e emptyGroup) mayHideMembers() bool {
	return e.Epoch == nil && list.Any(e.Pauses, func(p measure.Pause) bool { return -p.To < e.idle })
}

func (e emptyGroup) timedOutPolling() bool { return e.last.End == measure.PollTimeout }

func (e emptyGroup) leftInABatch() bool {
	return e.last.Forced() && e.last.End != measure.SessionTimeout
}

func (e emptyGroup) sawLastLeave() bool { return e.last.Gone && e.last.Left >= e.Known.From }

// justEmptied reports whether a member or a commit was seen a moment ago. One sample alone is taken at its word.
func (e emptyGroup) justEmptied() bool {
	if !e.Known.EachCommit {
		return e.Known.From < 0 && e.idle < measure.ShortPause
	}
	return e.idle < observation.ShortWatch.Seconds() && (e.Known.Looked < 1 || e.idle < e.Known.Looked)
}

// mayBeInABatch reports whether the last member may yet finish its batch and rejoin. Until
// one has committed or rejoined, nothing shows how long that takes.
func (e emptyGroup) mayBeInABatch() bool {
	unmeasured := !e.last.Progressed && (e.LastStorm == nil || e.LastStorm.BatchAtMost() == 0)
	return e.leftInABatch() && (e.idle < 2*max(measure.RestartTime, e.last.Held) || unmeasured && e.idle < longestOverrun)
}

// mayBeBetweenRounds reports whether members have left as those of a storm do, and a restart may still be backing off.
// Scrapes miss most brief members, so there the trace of one is enough: it was seen, or it moved a commit.
func (e emptyGroup) mayBeBetweenRounds() bool {
	traced := e.last.Gone && (e.last.Length() < measure.RollingDeploy || measure.LastMove(e.Read) > e.last.Left)
	return e.MayBeStorm && e.idle < measure.LongestBackOff || e.Known.Scraped && traced
}

// ranOnce reports whether the history holds a single run, which drained the backlog.
func (e emptyGroup) ranOnce() bool {
	const shortRun = 180.0
	s := observation.ValueOf(e.Schedule)
	return s.IsJob && s.Runs == 1 && (e.last.Joined > measure.Never || s.Run < shortRun && !e.Known.WatchOnly)
}

// mayBeAJob is false once an hourly job would have run again, or where a member ran for half of that hour, as a service's does.
func (e emptyGroup) mayBeAJob() bool {
	longestRun := list.Max(e.Departures, 0, func(d measure.Departure) float64 { return d.LastedAtLeast(e.Known.From) })
	return !e.neverJoined && !e.timedOutPolling() && !e.Kind.Live.StaysDown &&
		(e.idle < measure.LookBack && longestRun < measure.LookBack/2 || e.ranOnce())
}

// mayBeBetweenHourlyRuns reports whether the history begins after the last member left, and records have waited less than an hour.
func (e emptyGroup) mayBeBetweenHourlyRuns() bool {
	return e.Known.EachCommit && !e.sawLastLeave() && e.mayBeAJob() && len(e.waiting) > 0 && measure.LongestWait(e.waiting) < measure.LookBack
}

// seenTooBriefly reports whether a short history leaves a return open. It must outlast a restart that
// backs off. Until records have waited for several of those, a job may be between two runs.
func (e emptyGroup) seenTooBriefly() bool {
	const severalBackOffs = 900.0
	lagIsRecent := len(e.waiting) == 0 && e.idle < measure.RollingDeploy ||
		list.Any(e.waiting, func(p *measure.Partition) bool { return p.Waited.Low < severalBackOffs })
	betweenRuns, mayBackOff := lagIsRecent && e.ranOnce(), e.idle < measure.LongestBackOff
	if e.Known.MayMissRounds && e.last.Gone && (betweenRuns || !e.sawLastLeave() && mayBackOff) {
		return true
	}
	return e.missesBriefMembers() && ((!e.last.Gone || e.Known.WatchOnly || e.Known.Scraped) && (lagIsRecent || mayBackOff) || betweenRuns)
}

// missesBriefMembers reports whether members with work to do may have come and gone unseen.
func (e emptyGroup) missesBriefMembers() bool {
	hasInput := len(e.waiting) > 0 || len(e.Read) == 0 || e.Total.Demand.Value > 0
	return e.Known.EachCommit && e.Known.Resolution > 0 && !e.neverJoined && hasInput
}
