package rule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// tolerated are the faults that a fix for lag may leave: they are not of its making, and lose no record.
var tolerated = []string{inputStopped.Code, dlqGrowing.Code, offsetsRewound.Code, sharedGroupID.Code}

// unstable are the faults that the check of stability answers for. That of draining answers for the rest.
var unstable = []string{pollIntervalRisk.Code, rebalanceStorm.Code, duplicateInstanceID.Code, shortLivedConsumers.Code, rebalanceBlocked.Code}

// A Verdict says whether a fix has held.
type Verdict struct {
	Passed  bool
	Summary string
	Checks  []Check
	// Warnings are worth knowing, and fail no check.
	Warnings []string
	// Wait is the least time after which a group that is only too young could pass.
	Wait  time.Duration
	Needs observation.Needs
}

// A Check is one condition of a Verdict. What could not be seen does not pass.
type Check struct {
	Name   string `json:"name" jsonschema:"enum=stable,enum=draining,enum=evenly-assigned"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// Verify judges the time since the last rebalance.
func Verify(o *observation.Observation) Verdict {
	v, _ := VerifyUntil(context.Background(), model.New(o), ref.Agent) // it fails only when its context ends
	return v
}

// VerifyUntil passes no group that a diagnosis finds at fault or leaves in doubt. It stops once ctx has ended.
func VerifyUntil(ctx context.Context, t *model.Timeline, to ref.Audience) (Verdict, error) {
	q := &inquiry{Timeline: t, Audience: to}
	d, err := q.diagnose(ctx)
	if err != nil {
		return Verdict{}, err
	}
	var v Verdict
	stable := q.checkStable(&v)
	draining := q.checkDraining(&v, stable.Passed)
	for _, f := range slices.Backward(model.Filter(d.Findings, func(f Finding) bool { return f.isFault() })) {
		switch {
		case slices.Contains(tolerated, f.Code):
			v.Warnings = slices.Insert(v.Warnings, 0, f.Code+": "+f.Message)
		case !slices.Contains(unstable, f.Code):
			draining.Passed, draining.Detail = false, f.Message
		case stable.Passed:
			stable.Passed, stable.Detail = false, f.Message
		}
	}
	if d.doubt != "" && stable.Passed && draining.Passed {
		draining.Passed, draining.Detail, v.Wait = false, d.doubt, model.Duration(d.wait)
		if len(d.Candidates) > 0 {
			draining.Detail += " " + d.Candidates[0].Check
		}
	}
	v.Checks, v.Needs = []Check{stable, draining, q.checkEven()}, q.needs
	q.summarise(&v)
	return v, nil
}

func (q *inquiry) summarise(v *Verdict) {
	faults := model.Map(model.Filter(v.Checks, func(c Check) bool { return !c.Passed }), func(c Check) string { return c.Detail })
	if v.Passed = len(faults) == 0; v.Passed {
		v.Summary = fmt.Sprintf("Passed: group %s is stable, evenly assigned and keeping up or draining. %s", quote.Name(q.Group.ID), q.Lag.Describe())
	} else {
		v.Summary = fmt.Sprintf("Not passed for group %s. %s", quote.Name(q.Group.ID), strings.Join(faults, " "))
	}
	if !v.Passed && v.Wait > 0 {
		v.Summary += fmt.Sprintf(" Once the fix is deployed, wait at least %s and check again.", words.Duration(v.Wait))
	}
	for _, warning := range v.Warnings {
		v.Summary += " Note " + warning
	}
}

func (q *inquiry) checkStable(v *Verdict) Check {
	check := Check{Name: "stable"}
	if q.firstOf(scheduledConsumer) != nil {
		check.Passed, check.Detail = true, "It runs as a job, and each run ends cleanly."
		return check
	}
	// A minute outlasts the default session timeout, so a member that died on arrival has shown it.
	required, why := model.Restart, ""
	storm, stormed := q.Churn()
	switch {
	case stormed:
		required, why = max(model.Hiccup, 2*storm.Cycle), fmt.Sprintf(", since rebalances came every %s", span(storm.Cycle))
		// What a diagnosis still calls a storm does not pass.
		if _, ongoing := q.Storm(); ongoing && q.Stable() >= required {
			required, why = max(required, q.Stable()+storm.Last+storm.Calm), ", since the storm may only have paused"
		}
	case q.Short() && !q.Manual && !math.IsInf(q.MembersKnownFor(), 1):
		required, why = max(required, q.PollInterval()), ", one poll interval, since too little of its history is known"
	}
	if unseen := q.PollInterval() - q.MembersKnownFor(); unseen > 0 && q.Stable()+unseen > required {
		required, why = q.Stable()+unseen, ", until one poll interval of its history is known"
	}
	if q.Sampled && q.Watched == 0 && q.Stable() < required {
		q.watch(required - q.Stable())
	}
	if q.Group.State != observation.Stable && !q.Manual {
		v.Wait = model.Duration(required)
		check.Detail = fmt.Sprintf("The group is %s, and must be Stable for %s%s.", quote.Text(cmp.Or(q.Group.State, "in an unknown state")), span(required), why)
		return check
	}
	check.Passed = q.Stable() >= required
	check.Detail = fmt.Sprintf("It has been Stable for %s, and must be for %s%s.", span(q.Stable()), span(required), why)
	v.Wait = model.Duration(max(0, required-q.Stable()))
	return check
}

func (q *inquiry) checkDraining(v *Verdict, stable bool) Check {
	check := Check{Name: "draining"}
	stuck := model.Filter(q.Behind(), func(a *model.Assignment) bool { return !a.Trend.Healthy() })
	draining := model.Filter(q.Behind(), func(a *model.Assignment) bool { return a.Trend == model.Drains })
	switch {
	case q.LagIsPartial():
		check.Detail = "Some or all of the lag could not be seen."
	case q.firstOf(scheduledConsumer) != nil:
		check.Passed, check.Detail = true, "Each run drains the backlog."
	case len(stuck) > 0 && stuck[0].Trend == model.Grows:
		check.Detail = fmt.Sprintf("The backlog on %s is not draining: input there is %s and %s are committed.",
			nameAll(stuck[0].Partitions), words.Rate(stuck[0].Demand.Value), words.Rate(stuck[0].Capacity.Value))
	case len(stuck) > 0:
		check.Detail = fmt.Sprintf("Too few commits were made on %s since the last rebalance to tell whether lag is falling.", nameAll(stuck[0].Partitions))
		if v.Wait = max(v.Wait, model.Duration(max(model.Hiccup, 2*stuck[0].Interval))); stable {
			q.watchUnsettled()
		}
	case slices.ContainsFunc(q.Working(), q.restsOnTrust):
		check.Detail = "Records are waiting, and too few commits or transactions were seen to tell whether the wait is normal."
		v.Wait = max(v.Wait, model.Duration(model.UsualCommitInterval))
	case len(draining) > 0:
		q.watch(q.InputInDoubt())
		check.Passed, check.Detail = true, fmt.Sprintf("Lag is falling: %s are committed and input is %s.", words.Rate(model.Capacity(draining).Value), words.Rate(model.Demand(draining).Value))
	case len(q.Behind()) > 0:
		check.Passed, check.Detail = true, "The lag does not grow: it clears after each peak, or is a constant delay."
	default:
		check.Passed, check.Detail = true, "Lag is near zero."
	}
	return check
}

// restsOnTrust reports whether a member counts as keeping up only because too little of its rhythm is known to say otherwise.
func (q *inquiry) restsOnTrust(a *model.Assignment) bool {
	return a.Interval == 0 && a.Waited > model.Hiccup || slices.ContainsFunc(a.Partitions, q.nearlyOverdue)
}

func (q *inquiry) checkEven() Check {
	check := Check{Name: "evenly-assigned"}
	switch {
	case q.Manual || q.Group.State == observation.Empty && q.firstOf(scheduledConsumer) != nil:
		check.Passed, check.Detail = true, "The group has no members by design, so there is no assignment to judge."
		return check
	case q.Group.State != observation.Stable || !observation.ShowSubscriptions(q.Group.Members):
		check.Detail = "There is no settled assignment to judge."
		return check
	case len(q.Unowned()) > 0:
		check.Detail = fmt.Sprintf("No member owns %s.", nameAll(q.Unowned()))
		return check
	}
	bySubscription := map[string][]observation.Member{}
	for _, m := range q.Group.Members {
		topics := strings.Join(slices.Sorted(slices.Values(m.Topics)), " ")
		bySubscription[topics] = append(bySubscription[topics], m)
	}
	for _, topics := range slices.Sorted(maps.Keys(bySubscription)) {
		peers := bySubscription[topics]
		if fewest, most := countRange(peers, observation.Member.PartitionCount); most-fewest > 1 && (fewest == 0 && len(q.Behind()) > 0 || !evenByTopic(peers)) {
			check.Detail = fmt.Sprintf("Members with the same subscription own from %d to %d partitions.", fewest, most)
			return check
		}
	}
	fewest, most := countRange(q.Group.Members, observation.Member.PartitionCount)
	check.Passed, check.Detail = true, fmt.Sprintf("Every partition has an owner; members own %s each.", strings.Join(slices.Compact([]string{words.Number(fewest), words.Number(most)}), " to "))
	return check
}

// evenByTopic is as even as the range assignor gets: it gives each topic's remainder to the same members.
func evenByTopic(peers []observation.Member) bool {
	return !slices.ContainsFunc(peers[0].Topics, func(topic string) bool {
		fewest, most := countRange(peers, func(m observation.Member) int {
			m.Assigned = slices.DeleteFunc(slices.Clone(m.Assigned), func(a observation.Assignment) bool { return a.Topic != topic })
			return m.PartitionCount()
		})
		return most-fewest > 1
	})
}

func countRange(members []observation.Member, count func(observation.Member) int) (fewest, most int) {
	counts := make([]int, len(members))
	for i, m := range members {
		counts[i] = count(m)
	}
	return slices.Min(counts), slices.Max(counts)
}
