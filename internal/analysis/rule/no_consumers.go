package rule

import (
	"slices"

	"kafkalag/internal/analysis/model"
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

func checkNoConsumers(q *inquiry) answer {
	if q.Group.State != observation.Empty || !q.Group.ReadsTopics() || q.Lacks(observation.PartMembers) || q.Manual {
		return ruledOut
	}
	idle := min(q.Stable(), -model.Most(q.Read, model.Never, (*model.Partition).LastCommit))
	waiting := model.Filter(q.Read, (*model.Partition).Waits)
	neverJoined := q.Group.Type == observation.Classic && q.Group.ProtocolType == ""
	gone := q.Departures()
	midBatch := len(gone) > 0 && gone[len(gone)-1].Forced() && gone[len(gone)-1].End != model.SessionTimeout
	// Until one has committed or rejoined, nothing shows how long a batch takes.
	churn, _ := q.Churn()
	unmeasured := midBatch && !gone[len(gone)-1].Progressed && churn.BatchAtMost() == 0
	evicted := midBatch && idle < 2*max(model.Restart, gone[len(gone)-1].Held) || unmeasured && idle < model.LongestOverrun
	// Samples must outlast a restart that backs off. Until records have waited for several of those, a job may be between two runs.
	runs, drained := q.Schedule()
	oneRun := drained && runs.Runs == 1 && (gone[len(gone)-1].Joined > model.Never || runs.Run < model.Several*model.Restart && !q.Brief())
	young := len(waiting) == 0 && idle < model.Deploy || slices.ContainsFunc(waiting, func(p *model.Partition) bool { return p.WaitedAtLeast() < model.Several*model.LongestBackOff })
	unseen := q.Sampled && !neverJoined && (len(waiting) > 0 || len(q.Read) == 0 || q.InputRate(q.Read, -model.Deploy, 0).Value > 0) &&
		((len(gone) == 0 || q.Brief()) && (young || idle < model.ClearlyMore*model.LongestBackOff) || oneRun && young)
	unseen = unseen || q.Short() && len(gone) > 0 && (oneRun && young || gone[len(gone)-1].Left < q.From && idle < model.ClearlyMore*model.LongestBackOff)
	if q.Brief() || idle < model.Restart {
		q.watch(observation.ShortWatch.Seconds())
	}
	const check = "See whether the service runs, and whether its restart count rises."
	switch {
	case neverJoined && q.betweenCheckpoints(waiting):
		q.watchLonger()
		return open("It has never had members, and committed lately. See whether a job that assigns partitions itself uses this group id.", model.UsualCommitInterval)
	case evicted || unseen || churn.Suspect && idle < model.ClearlyMore*model.LongestBackOff:
		q.watchLonger()
		return open(check, max(model.Restart, model.ClearlyMore*model.LongestBackOff-idle))
	case q.Snapshots && (idle < model.Hiccup && q.From < 0 || model.Advance(q.Read, q.From, 0) > 0 && idle == 0):
		return open(check, model.Restart)
	case !q.Snapshots && idle < observation.ShortWatch.Seconds() && (q.Watched == 0 || idle < q.Watched.Seconds()):
		return open(check, model.Restart)
	}

	f := newFinding(StatusStop, "The group has no members, so nothing is being consumed.")
	if len(waiting) == 0 {
		f.status, f.Message = StatusWarn, "The group has no members. No backlog is seen yet, but new records will not be consumed."
	}
	if idle > 0 {
		f.note("It has had no member and no commit %s.", q.lasting(idle))
		q.timed(f, "idle_seconds", idle)
	} else {
		f.note("The paste shows no member.")
	}
	if neverJoined || q.Snapshots {
		f.rival("A job that assigns partitions itself, as Flink and Spark do, is running and commits rarely.", "See whether the service or such a job runs.", healthy)
	}
	if midBatch && gone[len(gone)-1].End == model.PollTimeout {
		f.Message += " The last was removed when a batch outlasted max.poll.interval.ms, and has not rejoined."
		f.rival("The batch is only slow. Its member then rejoins, and is removed again.", "Compare two thread dumps, a minute apart.", "rebalance-storm")
		f.advise("Take a thread dump before any restart: the process may still be running. Give the call that it is blocked in a timeout below the poll interval.", "A redeploy.")
		f.avoid(neverReset)
		return holds(f)
	}
	switch {
	case neverJoined:
	case idle < model.Deploy || q.Snapshots || midBatch:
		f.rival("The service is in restart backoff, or the group is briefly Empty during a rebalance storm.", check, "rebalance-storm", "poison-record")
	case (len(gone) == 0 || gone[len(gone)-1].Left < q.From) && idle < model.LongestOverrun:
		f.rival("The service runs, and its members were removed during a batch that they have not finished.", pollLogCheck, "rebalance-storm")
	}
	if !neverJoined && (len(gone) == 0 && idle < observation.LogLookBack.Seconds() || oneRun) {
		f.rival("It is a job that runs on a schedule.", "See whether a scheduler or an autoscaler starts it.", healthy)
	}
	f.advise("Start the service, or find why it exits or cannot reach the cluster. If it is scaled to zero on purpose, nothing is wrong.",
		"If the group stays Empty for 7 days (the default offsets.retention.minutes), Kafka deletes its committed offsets.")
	q.noteRefusals(f)
	f.avoid(neverReset)
	return holds(f)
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
