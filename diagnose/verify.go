package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

const (
	// stableWithoutStorm outlasts the default session timeout, so a member that died on arrival has shown it.
	stableWithoutStorm = time.Minute
	// shortestProof is the least watch that proves anything: one default commit interval.
	shortestProof = 5 * time.Second
)

// A Verdict says whether a fix has held.
type Verdict struct {
	Passed  bool
	Summary string
	Checks  []Check
	// Wait is the least time after which a group that is only too young could pass.
	Wait  time.Duration
	Needs Needs
}

// A Check is one condition of a Verdict. What could not be seen does not pass.
type Check struct {
	Name   string `json:"name" jsonschema:"enum=stable,enum=draining,enum=evenly-assigned"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// Verify judges the time since the last rebalance.
func Verify(o *Observation) Verdict {
	f := newFacts(o)
	var v Verdict
	stable := f.checkStable(&v)
	v.Checks = []Check{stable, f.checkDraining(&v, stable.Passed), f.checkEven()}
	var faults []string
	for _, check := range v.Checks {
		if !check.Passed {
			faults = append(faults, check.Detail)
		}
	}
	v.Passed = len(faults) == 0
	name := quote.Name(o.Group.ID)
	if v.Passed {
		v.Summary = fmt.Sprintf("Passed: group %s is stable, evenly assigned and keeping up or draining. %s", name, f.lag.Describe())
		return v
	}
	v.Summary = fmt.Sprintf("Not passed for group %s. %s", name, strings.Join(faults, " "))
	if v.Wait > 0 {
		v.Summary += fmt.Sprintf(" Once the fix is deployed, wait at least %s and call again.", words.Duration(v.Wait))
	}
	return v
}

func (f *facts) checkStable(v *Verdict) Check {
	check := Check{Name: "stable"}
	required, why := stableWithoutStorm, ""
	switch {
	case f.storm != nil:
		required, why = f.storm.calm(), fmt.Sprintf(", to outlast two of the storm's cycles of %s", words.Duration(f.storm.cycle))
	case f.Watched >= shortestProof:
		required = min(required, f.Watched)
	}
	if f.History.Source == FromWatching && f.Watched == 0 {
		v.Needs.watch(f, ShortWatch)
		if rest := required - f.quiet; f.storm != nil && rest <= LongWatch {
			v.Needs.watch(f, rest)
		}
	}
	if f.Group.State != Stable && !f.manual {
		v.Wait = required
		check.Detail = fmt.Sprintf("The group is %s, and must be Stable for %s%s.", quote.Text(f.Group.State), words.Duration(required), why)
		return check
	}
	check.Passed = f.quiet >= required
	check.Detail = fmt.Sprintf("It has been stable for %s, and %s are needed%s.", words.Duration(f.quiet), words.Duration(required), why)
	v.Wait = max(0, required-f.quiet)
	return check
}

func (f *facts) checkDraining(v *Verdict, stable bool) Check {
	check := Check{Name: "draining"}
	stuck := slices.DeleteFunc(f.lagging(), f.draining)
	fault := f.firstOf(coordinatorUnavailable, partitionOffline, dataExpired, commitPastEnd, offsetsSkipped,
		openTransaction, groupStalled, memberStalled, partitionStalled)
	switch {
	case fault != nil:
		check.Detail = fault.Message // neither a small lag nor more waiting is a cure for these
	case f.lagIsPartial():
		check.Detail = "Some or all of the lag could not be seen."
	case len(stuck) > 0:
		total := stuck[0].flow
		if _, measured := total.gain(); measured {
			check.Detail = fmt.Sprintf("The backlog on %s is not draining: %s come in there and %s are committed.",
				nameAll(stuck[0].behind), words.Rate(*total.in), words.Rate(*total.out))
			break
		}
		check.Detail = fmt.Sprintf("Too few commits have moved on %s since the last rebalance to show lag falling.", nameAll(stuck[0].behind))
		v.Wait = max(v.Wait, minOverdue, freshCycles*total.cadence)
		if stable && f.stillFor(stuck[0].behind) <= frozenAfter(stuck[0].cadence) {
			v.Needs.watchLonger(f)
		}
	case slices.ContainsFunc(f.loads, f.restsOnTrust):
		check.Detail = "Records have waited for a while, and no second commit or transaction shows that this is the usual time."
		v.Wait = max(v.Wait, rareCommit)
	case len(f.lagging()) > 0:
		v.Needs.secondLook(f)
		total := sumFlows(f.lagging())
		check.Passed, check.Detail = true, fmt.Sprintf("Lag is falling: %s are committed and %s come in.", words.Rate(*total.out), words.Rate(*total.in))
	default:
		check.Passed, check.Detail = true, "Lag is near zero."
	}
	return check
}

// restsOnTrust reports whether a load counts as keeping up only because too little of its rhythm is known to say otherwise.
func (f *facts) restsOnTrust(l load) bool {
	return len(l.behind) == 0 && slices.ContainsFunc(l.parts, func(p *Partition) bool {
		waited := f.waitedAtLeast(p)
		if p.restsAtTransaction() {
			return waited > max(minFrozen, freshCycles*f.earlierTransaction(p))
		}
		return l.cadence == 0 && p.Unread() > lagThatNeverClears && waited > minOverdue
	})
}

func (f *facts) checkEven() Check {
	check := Check{Name: "evenly-assigned"}
	if f.manual {
		check.Passed, check.Detail = true, "The consumers assign partitions themselves, so there is no assignment to judge."
		return check
	}
	if f.Group.State != Stable || !f.Group.showsSubscriptions() {
		check.Detail = "There is no settled assignment to judge."
		return check
	}
	if unowned := f.unowned(); len(unowned) > 0 {
		check.Detail = fmt.Sprintf("No member owns %s.", nameAll(unowned))
		return check
	}
	for _, c := range f.crews {
		peers := c.members
		fewest, most := countRange(peers, Member.PartitionCount)
		if most-fewest > 1 && (fewest == 0 && len(f.lagging()) > 0 || !evenByTopic(peers)) {
			check.Detail = fmt.Sprintf("Members with the same subscription own from %d to %d partitions.", fewest, most)
			return check
		}
	}
	fewest, most := countRange(f.Group.Members, Member.PartitionCount)
	check.Passed, check.Detail = true, fmt.Sprintf("Every partition has an owner; members own %s each.", strings.Join(slices.Compact([]string{words.Number(fewest), words.Number(most)}), " to "))
	return check
}

// evenByTopic is as even as the range assignor gets: it gives each topic's remainder to the same members.
func evenByTopic(peers []Member) bool {
	return !slices.ContainsFunc(peers[0].Topics, func(topic string) bool {
		fewest, most := countRange(peers, func(m Member) int {
			m.Assigned = slices.DeleteFunc(slices.Clone(m.Assigned), func(a Assignment) bool { return a.Topic != topic })
			return m.PartitionCount()
		})
		return most-fewest > 1
	})
}

func countRange(members []Member, count func(Member) int) (fewest, most int) {
	counts := make([]int, len(members))
	for i, m := range members {
		counts[i] = count(m)
	}
	return slices.Min(counts), slices.Max(counts)
}
