package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

// fewNames is how many partitions or members a sentence names before it counts the rest.
const fewNames = 4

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
	return status, fmt.Sprintf("Group %s is %s. %s %s", quote.Name(f.Group.ID), status, reason, f.lag.Describe())
}

func worse(a, b Status) Status {
	order := []Status{StatusOK, StatusUnknown, StatusWarn, StatusError, StatusStop}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func (f *facts) withoutFault(needs *Needs) (Status, string) {
	if !f.Group.consumes() {
		return StatusUnknown, "Its members commit no consumer offsets, so lag does not apply."
	}
	if status, reason := f.offsetsOutOfRange(); reason != "" {
		return status, reason
	}
	stuck := slices.DeleteFunc(f.lagging(), f.draining)
	switch {
	case len(stuck) > 0:
		return f.unexplainedLag(stuck, needs)
	case f.lagIsPartial() || f.Lacks(PartMembers):
		return StatusUnknown, "Too little of it could be seen to judge; skipped says what is missing."
	case f.Group.State != Stable && !f.commitsWithoutMembers():
		needs.watch(f, ShortWatch)
		return StatusUnknown, fmt.Sprintf("It is %s, which a deploy causes too: call again in a minute.", quote.Text(f.Group.State))
	case len(f.lagging()) > 0:
		return StatusOK, "It has a backlog, and is draining it." + f.stormIsOver()
	case backlog(f.read) > 0:
		return StatusOK, "It keeps up: what waits is no more than the time between commits, or a transaction marker, accounts for." + f.stormIsOver()
	}
	return StatusOK, "It keeps up." + f.stormIsOver()
}

// offsetsOutOfRange reports commits that point outside the log, which make a small lag meaningless.
func (f *facts) offsetsOutOfRange() (Status, string) {
	for _, row := range f.lag.Partitions {
		if row.Expired > lagThatNeverClears {
			return StatusError, fmt.Sprintf("%s were deleted from %s before the group read them.", words.Count(row.Expired, "record"), row.name())
		}
		if row.PastEnd > 0 {
			return StatusWarn, fmt.Sprintf("Its commit on %s is %s past the end of the log.", row.name(), words.Count(row.PastEnd, "offset"))
		}
	}
	return StatusOK, ""
}

func (f *facts) unexplainedLag(stuck []load, needs *Needs) (Status, string) {
	var parts []*Partition
	for _, l := range stuck {
		parts = append(parts, l.behind...)
	}
	where := fmt.Sprintf("No rule explains the backlog on %s", nameAll(parts))
	total := sumFlows(stuck)
	if _, measured := total.gain(); measured {
		rates := fmt.Sprintf("%s come in and %s are committed.", words.Rate(*total.in), words.Rate(*total.out))
		if slices.ContainsFunc(stuck, load.fallingBehind) {
			return StatusError, where + ", which grows: " + rates
		}
		return StatusWarn, where + ", which is not draining: " + rates
	}
	if still := f.stillFor(parts); still > frozenAfter(total.cadence) {
		return StatusWarn, fmt.Sprintf("%s, where no commit has moved for %s.", where, words.Duration(still))
	}
	needs.watchLonger(f)
	return StatusUnknown, where + ", and too few commits were seen to tell whether it drains: call again in three minutes."
}

const (
	// minFrozen is the least wait after which a commit is frozen, however often the group commits.
	minFrozen = 30 * time.Second
	// frozenWithoutCadence is over two of the longest common commit interval, Kafka Connect's minute.
	frozenWithoutCadence = 150 * time.Second
)

func frozenAfter(cadence time.Duration) time.Duration {
	if cadence == 0 {
		return frozenWithoutCadence
	}
	return max(minFrozen, rateCycles*cadence)
}

// stillFor is how long no commit on the partitions is known to have moved.
func (f *facts) stillFor(parts []*Partition) time.Duration {
	if f.History.Source == "" {
		return 0
	}
	since := f.History.From
	if moves := moveTimes(parts, since); len(moves) > 0 {
		since = moves[len(moves)-1]
	}
	return f.At.Sub(since)
}

func (f *facts) stormIsOver() string {
	if f.storm == nil {
		return ""
	}
	return fmt.Sprintf(" A rebalance storm ended %s ago.", words.Duration(f.At.Sub(f.storm.last)))
}

// Describe puts the backlog into a sentence or two.
func (l Lag) Describe() string {
	var b strings.Builder
	if l.Total == nil {
		b.WriteString("Lag is unknown")
	} else {
		bound := ""
		if l.UpperBound {
			bound = "at most " // compaction
		}
		fmt.Fprintf(&b, "Lag is %s%s on %s", bound, words.Count(*l.Total, "record"), words.Count(len(l.Partitions)-l.Unknown, "partition"))
		if age := valueOf(l.MaxSeconds); age > 0 {
			fmt.Fprintf(&b, "; the oldest has waited %s", words.Duration(time.Duration(age)*time.Second))
		}
		if l.Undated > 0 && l.Undated < len(l.Partitions) {
			fmt.Fprintf(&b, " (%s not dated)", words.Count(l.Undated, "lagging partition"))
		}
		if l.Unknown > 0 {
			fmt.Fprintf(&b, ". It is unknown on %s more", words.Number(l.Unknown))
		}
	}
	if l.Uncommitted > 0 {
		fmt.Fprintf(&b, ": partitions with no commit retain %s", words.Count(l.Uncommitted, "record"))
	}
	return b.String() + "."
}

func (id PartitionID) name() string {
	return fmt.Sprintf("%s-%d", quote.Text(id.Topic), id.Index)
}

func nameAll(parts []*Partition) string {
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = p.name()
	}
	return words.Series(names, fewNames)
}
