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
	return status, fmt.Sprintf("Group %s is %s. %s", quote.Name(f.Group.ID), status, reason)
}

func worse(a, b Status) Status {
	order := []Status{StatusOK, StatusUnknown, StatusWarn, StatusError, StatusStop}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func (f *facts) withoutFault(needs *Needs) (Status, string) {
	stuck := slices.DeleteFunc(f.lagging(), f.draining)
	switch {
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
