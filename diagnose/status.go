package diagnose

import (
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

// conclude gives the status that the findings call for. With no fault among them,
// a group is OK only where it was seen to keep up or to drain.
func (f *facts) conclude(findings []Finding, needs *Needs) (Status, string) {
	status, reason := StatusOK, ""
	for _, finding := range findings {
		if reason == "" && finding.status != StatusOK {
			reason = finding.Code + ": " + finding.Message
		}
		status = worse(status, finding.status)
	}
	if reason == "" {
		status, reason = f.withoutFault(needs)
	}
	if f.Group.ReadsTopics() {
		reason += " " + f.lag.Describe()
	}
	group := "Group " + quote.Name(f.Group.ID)
	if f.Group.ID == "" {
		group = "The group" // a log, or the table of an old tool, need not name it
	}
	return status, fmt.Sprintf("%s is %s. %s%s", group, status, reason, f.logDigest())
}

func worse(a, b Status) Status {
	order := []Status{StatusOK, StatusUnknown, StatusWarn, StatusError, StatusStop}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func (f *facts) withoutFault(needs *Needs) (Status, string) {
	stuck := slices.DeleteFunc(f.lagging(), f.draining)
	switch {
	case f.pasted():
		return f.pastedWithoutFault()
	case !f.live() && len(f.logged(LogNoAnswer)) > 0 && len(f.logged(LogSessionTimeout, LogEvicted)) == 0:
		return StatusUnknown, "Look at the coordinator's broker and at the network to it: heartbeats went unanswered, and no member is seen to lose its place for it."
	case f.Logs != nil && !f.live():
		return StatusUnknown, "No fault keeps recurring at the end of the logs, and logs alone cannot show that a group is well."
	case f.Lacks(PartMembers) || f.Group.ReadsTopics() && f.lagIsPartial() && len(stuck) == 0:
		return StatusUnknown, "Too little of it could be seen to judge; skipped says what is missing."
	case f.Group.State == Empty && f.Group.ProtocolType == "" && !f.manual:
		return StatusUnknown, "It has never had members, and committed lately. A job that assigns partitions itself may be between two commits: call again in a minute."
	case f.Group.State != Stable && !f.manual && (f.Group.ReadsTopics() || f.Group.State != Empty):
		needs.watchLonger(f)
		return StatusUnknown, fmt.Sprintf("It is %s, which a deploy causes too: call again in a minute.", quote.Text(f.Group.State))
	case !f.Group.ReadsTopics():
		return StatusOK, fmt.Sprintf("Its membership is settled. Nothing else applies: a group of protocol type %s reads no topics.", quote.Name(f.Group.ProtocolType))
	case len(stuck) > 0 && f.Group.Type == Share:
		return StatusUnknown, "Members of a share group own no partitions and acknowledge single records, so no cause of its backlog is sought."
	case len(stuck) > 0:
		return f.unexplainedLag(stuck, needs)
	case slices.ContainsFunc(f.read, f.mayBeOffline):
		return StatusUnknown, "A partition has lost a replica and takes no records. Without its min.insync.replicas, idle cannot be told from offline."
	case len(f.lagging()) > 0:
		return StatusOK, "It has a backlog, and is draining it." + f.stormIsOver()
	case slices.ContainsFunc(f.read, (*Partition).restsAtTransaction):
		return StatusOK, "It keeps up: what waits is inside a transaction that has not been open for long." + f.stormIsOver()
	case f.recordsWait():
		return StatusOK, "It keeps up: what waits is no more than the time between commits accounts for." + f.stormIsOver()
	case backlog(f.read) > 0:
		return StatusOK, "It keeps up: a lag of one is a transaction marker, a record in hand, or a commit of the last offset instead of the next." + f.stormIsOver()
	}
	return StatusOK, "It keeps up." + f.stormIsOver()
}

// unexplainedLag is the verdict on a backlog that is too young, or was seen too briefly, for any rule.
func (f *facts) unexplainedLag(stuck []load, needs *Needs) (Status, string) {
	needs.watchLonger(f)
	var parts []*Partition
	for _, l := range stuck {
		parts = append(parts, l.behind...)
	}
	rest := frozenAfter(stuck[0].cadence) - min(f.quiet, f.stillFor(stuck[0].behind))
	return StatusUnknown, fmt.Sprintf("The backlog on %s is not seen to drain. Too few commits were seen to tell rare commits and long batches from a stall: call again in %s.",
		nameAll(parts), words.Duration(max(minOverdue, rest).Round(time.Second)))
}

func (f *facts) stormIsOver() string {
	if f.storm == nil {
		return ""
	}
	return fmt.Sprintf(" A rebalance storm ended %s ago.", words.Duration(f.At.Sub(f.storm.last)))
}

// pastedWithoutFault is OK only where two pastes show every member to keep up or to drain.
func (f *facts) pastedWithoutFault() (Status, string) {
	m, all := f.movement(), f.movementOver(withOffsets(f.Pastes))
	switch _, drains := m.timeToDrain(); {
	case f.lastPaste().rebalancing():
		return StatusUnknown, "It was rebalancing, which a deploy causes too."
	case len(m.pastes) < 2 && len(f.unchanged()) < len(f.Pastes):
		return StatusUnknown, "Its members changed between the pastes, which a deploy causes as well as a storm. " + all.describeIfKnown()
	case len(m.pastes) == 0:
		return StatusUnknown, "No table of offsets was pasted."
	case len(m.pastes) == 1 && f.Pastes[0].Apart != "":
		return StatusUnknown, f.Pastes[0].Apart + " The one that remains shows no trend." + f.largestLag()
	case len(m.pastes) == 1:
		return StatusUnknown, "One paste shows no trend: the lag may be growing, draining, or no more than the time between two commits." + f.largestLag()
	case !m.timed() && m.total(f.read).in == 0 && m.total(f.read).out == 0 && !f.lagIsPartial():
		return StatusUnknown, "Nothing changed between the pastes, and they have no times." + f.largestLag()
	case f.Group.State == Empty && !m.commitsSteadily():
		return StatusUnknown, "Its commits moved while it had no members: the work of a job or of members that came and went, or an operator's reset. " + m.describeIfKnown()
	case len(m.lagging()) > 0 && !drains:
		return StatusUnknown, m.unexplained()
	case f.lagIsPartial() || len(f.unowned()) > 0 && len(m.loads) < len(f.loads):
		return StatusUnknown, "What could be seen of it keeps up or drains, but that is not every partition. " + m.describeIfKnown()
	case m.timed() && m.span < minOverdue:
		return StatusUnknown, "The pastes are only " + words.Duration(m.span) + " apart, which shows no trend."
	case len(f.pastedLeaps()) > 0:
		return StatusUnknown, "A backlog was gone from one paste to the next. A fast drain and skipped records look the same: look in the sink for one of them. " + all.describeIfKnown()
	case drains:
		return StatusOK, "It has a backlog, and is draining it. " + m.describe(f.read)
	}
	return StatusOK, "It keeps up: all that waited at the first paste has been committed. " + m.describe(f.read)
}

func (m *movement) describeIfKnown() string {
	if len(m.steps) == 0 {
		return "No commit can be followed from one paste to the next."
	}
	return m.describe(m.read)
}

// unexplained says what is known of a backlog that neither drains nor fits a rule.
func (m *movement) unexplained() string {
	stuck := slices.DeleteFunc(m.lagging(), m.drains)
	var behind []*Partition
	for _, l := range stuck {
		behind = append(behind, l.behind...)
	}
	known := only(behind, m.follows)
	switch {
	case len(known) == 0 || len(known) < len(behind) && m.total(known).out > 0:
		return "On " + nameAll(slices.DeleteFunc(behind, m.follows)) + " there is no commit to follow from one paste to the next."
	case m.total(known).out > 0:
		return "The backlog on " + nameAll(known) + " is not seen to drain, and the pastes show no cause. " + m.describe(known)
	case m.timed():
		return "No commit moved on " + nameAll(known) + ", but the pastes are too close together to tell a stall from rare commits or a long batch. " + m.describe(known)
	}
	return "No commit moved on " + nameAll(known) + ". That is a stall if the pastes are minutes apart, and can be normal if they are seconds apart; they have no times. " + m.describe(known)
}

// largestLag points out a partition that holds most of the backlog.
func (f *facts) largestLag() string {
	if rows := f.lag.Partitions; len(rows) > 2 && valueOf(rows[0].Lag) > max(oneBatch, valueOf(f.lag.Total)/2) {
		return fmt.Sprintf(" Most of it, %s, is on %s.", words.Count(*rows[0].Lag, "record"), rows[0].name())
	}
	return ""
}
