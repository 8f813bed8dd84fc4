package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

var noConsumers = Rule{
	Code:     "no-consumers",
	Signal:   "No members and no commits, for longer than a restart. At lag 0 it is a warning: the service may be scaled to zero.",
	Unlike:   "The empty half of a storm; a restart that backs off; a job between two runs; consumers that assign partitions themselves.",
	Measures: []Measure{memberLifetime, waitingTime},
	Explains: slices.Concat([]string{"eager-rebalancing"}, symptoms),
	Cure:     "Start the service, or find why it exits.",
	check:    checkNoConsumers,
}

// An emptyGroup is what is known of how a group came to have no members.
type emptyGroup struct {
	*inquiry
	// idle is how long it has had no member and no commit.
	idle    float64
	waiting []*model.Partition
	// last is the member that left last. It is the zero Lifetime where none is known.
	last        model.Lifetime
	neverJoined bool
}

const restartCheck = "See whether the service runs, and whether its restart count rises."

func checkNoConsumers(q *inquiry) answer {
	if q.Group.State != observation.Empty || !q.Group.ReadsTopics() || q.Lacks(observation.PartMembers) || q.Manual {
		return ruledOut
	}
	g := emptyGroup{
		inquiry: q, idle: min(q.Stable(), -model.Most(q.Read, model.Never, (*model.Partition).LastCommit)),
		waiting: model.Filter(q.Read, (*model.Partition).Waits), neverJoined: q.Group.Type == observation.Classic && q.Group.ProtocolType == "",
	}
	if gone := q.Departures(); len(gone) > 0 {
		g.last = gone[len(gone)-1]
	}
	if q.Brief() || g.idle < model.Restart {
		q.watch(observation.ShortWatch.Seconds())
	}
	switch churn, _ := q.Churn(); {
	case g.neverJoined && q.betweenCheckpoints(g.waiting):
		q.watchLonger()
		return open("It has never had members, and committed lately. See whether a job that assigns partitions itself uses this group id.", model.UsualCommitInterval)
	case q.nextRunIn() > 0:
		return open(restartCheck, 0)
	case g.mayBeInABatch(churn) || g.seenTooBriefly() || churn.Suspect && g.mayBackOff():
		q.watchLonger()
		return open(restartCheck, max(model.Restart, model.ClearlyMore*model.LongestBackOff-g.idle))
	case q.Snapshots && (g.idle < model.Hiccup && q.From < 0 || model.Advance(q.Read, q.From, 0) > 0 && g.idle == 0):
		return open(restartCheck, model.Restart)
	case !q.Snapshots && g.idle < observation.ShortWatch.Seconds() && (q.Watched == 0 || g.idle < q.Watched.Seconds()):
		return open(restartCheck, model.Restart)
	}
	return holds(g.finding())
}

func (g emptyGroup) finding() *Finding {
	f := newFinding(StatusStop, "The group has no members, so nothing is being consumed.")
	if len(g.waiting) == 0 {
		f.status, f.Message = StatusWarn, "The group has no members. No backlog is seen yet, but new records will not be consumed."
	}
	if g.idle > 0 {
		f.note("It has had no member and no commit %s.", g.lasting(g.idle))
		g.timed(f, "idle_seconds", g.idle)
	} else {
		f.note("The paste shows no member.")
	}
	f.avoid(neverReset)
	if g.last.End == model.PollTimeout {
		f.Message += " The last member was removed when a batch outlasted max.poll.interval.ms, and has not rejoined."
		f.rival("The batch is only slow. Its member then rejoins, and is removed again.", "Compare two thread dumps, a minute apart.", "rebalance-storm")
		f.advise("Take a thread dump before any restart: the process may still be running. Give the call that it is blocked in a timeout below the poll interval.", "A redeploy.")
		return f
	}
	g.addRivals(f)
	f.advise("Start the service, or find why it exits or cannot reach the cluster. If it is scaled to zero on purpose, nothing is wrong.",
		"If the group stays Empty for 7 days (the default offsets.retention.minutes), Kafka deletes its committed offsets.")
	g.noteRefusals(f)
	return f
}

func (g emptyGroup) addRivals(f *Finding) {
	if g.neverJoined || g.Snapshots {
		f.rival("A job that assigns partitions itself, as Flink and Spark do, is running and commits rarely.", "See whether the service or such a job runs.", healthy)
	}
	if g.neverJoined {
		return
	}
	switch lately := g.idle < model.LongestOverrun; {
	case g.idle < model.Deploy || g.Snapshots || g.leftInABatch() || lately && g.last.Gone && g.last.Length() < model.Deploy:
		f.rival("The service is in restart backoff, or the group is briefly Empty during a rebalance storm.", restartCheck, "rebalance-storm", "poison-record")
	case lately && (!g.last.Gone || g.last.Left < g.From):
		f.rival("The service runs, and its members were removed during a batch that they have not finished.", pollLogCheck, "rebalance-storm")
	}
	// A member that ran for half of an hourly job's period is a service's.
	if hour := observation.LogLookBack.Seconds(); g.idle < hour && model.Most(g.Departures(), 0, g.LastedAtLeast) < hour/2 || g.ranOnce() {
		f.rival("It is a job that runs on a schedule.", "See whether a scheduler or an autoscaler starts it.", healthy)
	}
}

func (g emptyGroup) mayBackOff() bool { return g.idle < model.ClearlyMore*model.LongestBackOff }

func (g emptyGroup) leftInABatch() bool { return g.last.Forced() && g.last.End != model.SessionTimeout }

// mayBeInABatch reports whether the last member may yet finish its batch and rejoin. Until
// one has committed or rejoined, nothing shows how long that takes.
func (g emptyGroup) mayBeInABatch(churn model.Churn) bool {
	unmeasured := !g.last.Progressed && churn.BatchAtMost() == 0
	return g.leftInABatch() && (g.idle < 2*max(model.Restart, g.last.Held) || unmeasured && g.idle < model.LongestOverrun)
}

// ranOnce reports whether the history holds a single run, which drained the backlog.
func (g emptyGroup) ranOnce() bool {
	runs, drained := g.Schedule()
	return drained && runs.Runs == 1 && (g.last.Joined > model.Never || runs.Run < model.Several*model.Restart && !g.Brief())
}

// seenTooBriefly reports whether a short history leaves a return open. It must outlast a restart that
// backs off. Until records have waited for several of those, a job may be between two runs.
func (g emptyGroup) seenTooBriefly() bool {
	young := len(g.waiting) == 0 && g.idle < model.Deploy ||
		slices.ContainsFunc(g.waiting, func(p *model.Partition) bool { return p.WaitedAtLeast() < model.Several*model.LongestBackOff })
	betweenRuns := young && g.ranOnce()
	if g.Short() && g.last.Gone && (betweenRuns || g.last.Left < g.From && g.mayBackOff()) {
		return true
	}
	fed := len(g.waiting) > 0 || len(g.Read) == 0 || g.InputRate(g.Read, -model.Deploy, 0).Value > 0
	return g.Sampled && !g.neverJoined && fed && ((!g.last.Gone || g.Brief()) && (young || g.mayBackOff()) || betweenRuns)
}

// betweenCheckpoints reports whether somebody committed, within the last minute or so, up to the
// end of logs that are being written steadily. That is a job at work rather than an operator.
func (q *inquiry) betweenCheckpoints(waiting []*model.Partition) bool {
	return len(waiting) > 0 && !slices.ContainsFunc(waiting, func(p *model.Partition) bool {
		_, waited := p.Waited()
		arrived := q.InputRate([]*model.Partition{p}, -model.Hiccup, 0).Value * (waited + 1)
		return waited > model.UsualCommitInterval || p.Position() == p.Log.Start || float64(p.Unread()) > 2*arrived
	})
}

// noteRefusals says why consumers could not join, where their logs tell.
func (q *inquiry) noteRefusals(f *Finding) {
	if len(q.Logged(observation.LogOtherProtocol)) > 0 {
		f.note("The log shows that a consumer was refused for its protocol.")
		f.advise("Give all consumers of the group an assignor in common, and the same protocol.", "")
	}
	if len(q.Logged(observation.LogBadTimeout)) > 0 {
		f.note("The log shows that a consumer was refused for its session timeout.")
		f.advise("Set session.timeout.ms within the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms.", "")
	}
}
