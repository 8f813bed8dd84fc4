package rule

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// conclude gives the status that the findings call for. With no fault among them, a group is OK only where
// no rule is open and every member was seen to cope.
func (q *inquiry) conclude(d *Diagnosis, wait float64) {
	var code, reason, lag string
	d.Status = StatusOK
	for _, f := range d.Findings {
		d.Status = worse(d.Status, f.status)
	}
	unproven := q.PollInterval() - q.MembersKnownFor()
	if d.doubt, d.wait = q.doubt(d), callAgain(wait); d.doubt == "" && unproven > 0 && holdsAmong(d.Findings, scheduledConsumer.Code) == nil {
		d.KeepsUp, d.doubt, d.wait = true, q.shortHistory(), callAgain(unproven)
		d.Candidates = []Candidate{{rebalanceStorm.Code, "See whether the members stay the same for one max.poll.interval.ms."}}
	}
	switch {
	case d.Status != StatusOK:
		d.KeepsUp, code, reason = false, d.Findings[0].Code+": ", d.Findings[0].Message+d.Findings[0].caveat()+q.onset(d)
	case d.KeepsUp:
		d.Status, reason = StatusUnknown, q.health(d)+" "+d.doubt+q.settle(d.wait)+q.unseen()
	case d.doubt != "":
		d.Status, reason = StatusUnknown, d.doubt+q.nextStep(d.Candidates, wait)
	default:
		reason = q.health(d) + q.lastEpisode() + q.unseen()
	}
	if q.Group.ReadsTopics() {
		lag = " " + q.Lag.Describe()
	}
	group := "Group " + quote.Name(q.Group.ID)
	if q.Group.ID == "" {
		group = "The group" // a log, or the table of an old tool, need not name it
	}
	rest := q.threadDigest() + q.logDigest() + DescribeArchive(q.Timeline)
	if d.KeepsUp && q.Group.ReadsTopics() {
		group += " keeps up now, but its status"
	} else if d.KeepsUp {
		group += " is stable now, but its status"
	}
	d.Headline = reason + rest
	if d.KeepsUp {
		reason = strings.TrimPrefix(reason, "It keeps up. ")
	}
	d.Summary = fmt.Sprintf("%s is %s. %s%s%s%s", group, d.Status, code, reason, lag, rest)
}

// shortHistory says why a group that keeps up may be between two rounds of a storm.
func (q *inquiry) shortHistory() string {
	if !q.Timed {
		return "The pastes have no times, so rebalances that come minutes apart may not show."
	}
	return fmt.Sprintf("Only %s of its membership is known, so rebalances that come minutes apart would not show.", span(q.MembersKnownFor()))
}

// settle says how to get the rest of a poll interval. The command line remembers nothing between two runs, so it has to watch.
func (q *inquiry) settle(wait float64) string {
	switch {
	case q.Past:
		return ""
	case q.Snapshots:
		return fmt.Sprintf(" Add a paste, with its time, that is taken %s later.", span(wait))
	case q.Audience == ref.Person:
		return q.Sprintf(" To settle that, run it with %s %.0f.", ref.WindowSeconds, q.PollInterval())
	}
	return fmt.Sprintf(" Check again in %s.", span(wait))
}

// Compare puts the better status first.
func (s Status) Compare(other Status) int {
	order := []Status{StatusOK, StatusUnknown, StatusWarn, StatusError, StatusStop}
	return slices.Index(order, s) - slices.Index(order, other)
}

func worse(a, b Status) Status { return slices.MaxFunc([]Status{a, b}, Status.Compare) }

func holdsAmong(findings []Finding, code string) *Finding {
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Code == code }); i >= 0 {
		return &findings[i]
	}
	return nil
}

// doubt says why a group with no fault cannot be called OK. It is blank where it can.
func (q *inquiry) doubt(d *Diagnosis) string {
	unsettled := model.PartitionsIn(model.Filter(q.Behind(), func(a *model.Assignment) bool { return !a.Trend.Healthy() }))
	unsettled = model.Filter(unsettled, (*model.Partition).Waits)
	switch gone := q.Departures(); {
	case !q.Live() && !q.Snapshots && len(q.Logged(observation.LogNoAnswer)) > 0 && len(q.Logged(observation.LogSessionTimeout, observation.LogEvicted)) == 0:
		return "Look at the coordinator's broker and at the network to it: heartbeats went unanswered, and no member was removed for it."
	case !q.Live() && !q.Snapshots && q.Logs != nil:
		return "No fault keeps recurring at the end of the logs, and logs alone cannot show that a group is healthy."
	case !q.Live() && !q.Snapshots:
		return "The input shows no fault, and without the lag it cannot show that a group is healthy."
	case q.Snapshots && q.Rebalancing():
		return "It was rebalancing, which may be only a deploy."
	case q.Snapshots && q.From == 0:
		return q.onePaste()
	case q.Lacks(observation.PartMembers) && !q.Snapshots || q.Group.ReadsTopics() && q.LagIsPartial() && len(unsettled) == 0:
		return "There is too little data to judge it; the skipped checks say what is missing."
	case holdsAmong(d.Findings, scheduledConsumer.Code) != nil:
		return ""
	case q.Group.State == observation.Empty && !q.Manual && q.Snapshots && q.Changed == model.Never && model.Advance(q.Read, q.From, 0) > 0:
		return "It has no members, and its commits moved once: an operator's reset, or a job that assigns partitions itself."
	case q.Group.State == observation.Empty && !q.Manual && len(gone) > 0 && gone[len(gone)-1].End == model.PollTimeout:
		return fmt.Sprintf("Nothing is being consumed. The last member was removed %s, when a batch outlasted max.poll.interval.ms. A thread dump shows whether it is slow or blocked.", q.when(gone[len(gone)-1].Left))
	case q.nextRunIn() > 0:
		s, _ := q.Schedule()
		return fmt.Sprintf("It has no members now. After %s with none, it ran for %s and drained the backlog, as a scheduled job does.", span(s.Absence), span(s.Run))
	case q.Group.State == observation.Empty && !q.Manual && q.Group.ReadsTopics():
		return "It has no members now, and was not seen for long enough to tell why."
	case q.Rebalancing():
		return fmt.Sprintf("Its state is %s, which may be only a deploy.", quote.Text(q.Group.State))
	case len(unsettled) > 0 && q.Group.Type == observation.Share:
		return "Members of a share group own no partitions and acknowledge single records, so no cause of its backlog is sought."
	case slices.ContainsFunc(q.Assignments(), (*model.Assignment).Vanished):
		return "A backlog was gone from one paste to the next. A fast drain and skipped records look the same: look in the sink for one of them."
	case q.Snapshots && q.Unsettled():
		return "Its members changed between the pastes, as they do in a deploy. Paste again in five minutes to see whether they stay."
	case len(unsettled) > 0:
		q.watchUnsettled()
		return q.unsettledBacklog(unsettled)
	case q.Snapshots && q.Timed && -q.From < model.Hiccup || !q.Timed && model.Advance(q.Read, q.From, 0) == 0:
		return "Too little changed between the pastes to show a trend."
	case len(d.Candidates) > 0:
		return "There is not enough data yet to rule out a fault."
	case q.Lag.Total == nil && q.Group.ReadsTopics() && (q.Changed > -model.Restart || q.Lacks(observation.PartTopics)) && !q.Snapshots:
		return "It has no commit: it is new, or its topics were deleted and created again, which deletes their commits."
	case q.Lag.Total == nil && q.Lag.Uncommitted > 0:
		return "It has no commit yet, so its lag cannot be told."
	}
	return ""
}

func (q *inquiry) onePaste() string {
	text := "One paste shows no trend: the lag may be growing, draining, or only the records since the last commit."
	switch rows := q.Lag.Partitions; {
	case len(rows) == 0:
		return "No table of offsets was pasted."
	case q.Pastes[0].Apart != "":
		return q.Pastes[0].Apart + " The one that remains shows no trend."
	case len(rows) > 2 && rows[0].Lag != nil && *rows[0].Lag > max(model.DefaultBatch, *q.Lag.Total/2):
		text += fmt.Sprintf(" Most of it, %s, is on %s.", records(*rows[0].Lag), partitionName(rows[0].PartitionID))
	}
	return text
}

// watchUnsettled asks for a watch where a few more commits can come within one.
func (q *inquiry) watchUnsettled() {
	if q.Brief() || slices.ContainsFunc(q.Behind(), func(a *model.Assignment) bool {
		return a.Trend == model.Unknown && (a.Interval < observation.LongWatch.Seconds() || a.DemandFrom > -model.Restart)
	}) {
		q.watchLonger()
	}
}

func (q *inquiry) unsettledBacklog(parts []*model.Partition) string {
	f := q.Flow(parts)
	switch {
	case f.LastMove() == model.Never && q.From < 0:
		return fmt.Sprintf("No committed offset has advanced on %s %s. The cause may be a stall, a long batch or infrequent commits.", nameAll(parts), q.lasting(-q.From))
	case f.Capacity.Known && !f.Overdue():
		return fmt.Sprintf("On %s, input is %s and %s are committed. That is not yet enough data to confirm a trend.", nameAll(parts), q.rate(f.Demand.Value), q.rate(f.Capacity.Value))
	case q.Snapshots:
		highest := model.Most(parts, 0, func(p *model.Partition) float64 { return float64(p.Unread()) })
		worst := model.Filter(parts, func(p *model.Partition) bool { return model.Several*float64(p.Unread()) >= highest })
		return fmt.Sprintf("Lag on %s may be more than the time between commits accounts for. Paste again to see whether it clears.", nameAll(worst))
	}
	return fmt.Sprintf("Too few commits were seen on %s to tell a long batch from a stall.", nameAll(parts))
}

func (q *inquiry) nextStep(candidates []Candidate, wait float64) string {
	switch {
	case len(candidates) == 0:
		return ""
	case q.Live() && !q.Past:
		return fmt.Sprintf(" It may be %s: check again in %s.", candidateNames(candidates), span(callAgain(wait)))
	}
	return fmt.Sprintf(" It may be %s.", candidateNames(candidates))
}

func candidateNames(candidates []Candidate) string {
	return words.Either(model.Map(candidates, func(c Candidate) string { return c.Code }))
}

// health says why the group is OK.
func (q *inquiry) health(d *Diagnosis) string {
	if !q.Group.ReadsTopics() {
		return fmt.Sprintf("Its membership is stable. Nothing else applies: a group of protocol type %s reads no topics.", quote.Name(q.Group.ProtocolType))
	}
	for _, r := range []Rule{scheduledConsumer, catchingUp, delayedConsumption} {
		if f := holdsAmong(d.Findings, r.Code); f != nil {
			return f.Message
		}
	}
	text := "It keeps up."
	switch interval := model.Most(q.Working(), 0, func(a *model.Assignment) float64 { return a.Interval }); {
	case q.Lag.Total == nil:
		text = "Its partitions hold no record, so there is nothing to read or to commit yet."
	case len(q.Behind()) > 0:
		text = "It keeps up. The lag rises and falls, and each earlier peak like this one has cleared."
	case slices.ContainsFunc(q.Read, (*model.Partition).AtOpenTransaction):
		text = "It keeps up. The records that wait are in a transaction that has not been open for long."
	case slices.ContainsFunc(q.Read, (*model.Partition).Waits) && interval > 0:
		text = fmt.Sprintf("It keeps up: the lag is only the records received since the last commit (every %s).", span(interval))
	case slices.ContainsFunc(q.Read, (*model.Partition).Waits):
		text = "It keeps up: the lag is only the records received since the last commit."
	case model.Backlog(q.Read) > 0:
		text = "It keeps up: a lag of one record is a transaction marker, a record being processed, or a commit of the last processed offset instead of the next."
	}
	if input := model.Demand(q.Working()).Value; input == 0 || q.Snapshots {
		return text
	}
	if d.Headroom = words.Round(q.Headroom()); d.Headroom == 0 {
		return text + " Its spare capacity is unknown."
	}
	return text + fmt.Sprintf(" Input is %s, and it has handled at least %s times that.", words.Rate(model.Demand(q.Working()).Value), words.Number(d.Headroom))
}

// unseen names the faults that a healthy group may have without showing them here, with a space before each.
func (q *inquiry) unseen() (text string) {
	batch := model.Most(q.Working(), 0, func(a *model.Assignment) float64 {
		if batches, mayBeTimer := a.BatchesOver(model.ShortestTimeout); a.Owner != nil && a.Owner.RebalanceTimeout == 0 && !mayBeTimer {
			return model.Median(batches)
		}
		return 0
	})
	if batch > 0 && hasPollWatchdog(q.LikelyClient()) {
		text += fmt.Sprintf(" A full batch takes %s: check that max.poll.interval.ms is well above that.", span(batch))
	}
	return text
}

// lastEpisode is a sentence on trouble that is over, with a space before it.
func (q *inquiry) lastEpisode() string {
	if storm, found := q.Churn(); found && !q.Snapshots {
		if _, scheduled := q.Schedule(); !scheduled {
			return fmt.Sprintf(" A rebalance storm ended %s.", q.when(storm.Last))
		}
		return ""
	}
	if e, found := q.LastEpisode(); found && len(q.Behind()) == 0 {
		return fmt.Sprintf(" A backlog of at least %s cleared %s.", records(e.Peak), q.when(e.Cleared))
	}
	return ""
}
