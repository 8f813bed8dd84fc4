package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// tolerated are the faults that a fix for lag may leave: they are not of its making, and lose no record.
var tolerated = []string{"input-stopped", "dlq-growing", "offsets-rewound", "shared-group-id"}

// unstable are the faults that the check of stability answers for. That of draining answers for the rest.
var unstable = []string{
	"poll-interval-risk", "poll-interval-exceeded", "rebalance-storm", "duplicate-instance-id", "short-lived-consumers", "rebalance-blocked",
}

// A Verification says whether a fix has held.
type Verification struct {
	Passed  bool
	Summary string
	Checks  []Check
	// Change is nil where no deploy or scaling step is known.
	Change *Change
	// Warnings are worth knowing, and fail no check.
	Warnings []string
	// Wait is the least time after which a group that is only too young could pass.
	Wait  time.Duration
	Needs observation.Needs
}

// A Check is one condition of a Verification. What could not be seen does not pass.
type Check struct {
	Name   string `json:"name" jsonschema:"enum=stable,enum=draining,enum=evenly-assigned"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`

	// wait is how many seconds it takes for time alone to pass it, or zero.
	wait float64
}

// Verify judges the time since the last rebalance. It passes no group that the verdict finds at fault or leaves in doubt.
func (v *Verdict) Verify() Verification {
	stable := v.checkStable()
	r := Verification{Checks: []Check{stable, v.checkDraining(stable.Passed), v.checkEven()}, Needs: v.Needs}
	r.Checks[0].Name, r.Checks[1].Name, r.Checks[2].Name = "stable", "draining", "evenly-assigned"
	r.Wait = measure.Duration(list.Max(r.Checks, 0, func(c Check) float64 { return c.wait }))
	if v.Group.Known.Resolution > 0 && v.Observation.Watched == 0 { // samples are all that will be known, so a short wait is spent on them
		r.Needs.Watch = max(r.Needs.Watch, WatchFor(v.Observation, stable.wait))
	}
	failed := list.Map(list.Filter(r.Checks, func(c Check) bool { return !c.Passed }), func(c Check) string { return c.Detail })
	group := quote.Name(v.Group.ID)
	var sentences []string
	if r.Passed = len(failed) == 0; r.Passed {
		sentences = []string{"Passed: group " + group + " is stable, evenly assigned and keeping up or draining.", v.Group.Lag.Describe()}
	} else {
		sentences = append([]string{"Not passed for group " + group + "."}, failed...)
	}
	if change, text := v.change(); change != nil {
		r.Change, sentences = change, slices.Insert(sentences, 1, text)
	}
	r.Summary = strings.Join(sentences, " ")
	if r.Wait > 0 {
		r.Summary += fmt.Sprintf(" Once the fix is deployed, wait at least %s and check again.", words.Duration(r.Wait))
	}
	for _, f := range list.Filter(v.Faults(), func(f rule.Finding) bool { return slices.Contains(tolerated, f.Code) }) {
		r.Warnings = append(r.Warnings, f.Code+": "+f.Message)
		r.Summary += " Note " + f.Code + ": " + f.Message
	}
	return r
}

// blockingFault is the first that is not tolerated, of the unstable ones or of the rest. It is nil where there is none.
func (v *Verdict) blockingFault(isUnstable bool) *rule.Finding {
	for _, f := range v.Faults() {
		if !slices.Contains(tolerated, f.Code) && slices.Contains(unstable, f.Code) == isUnstable {
			return &f
		}
	}
	return nil
}

func (v *Verdict) checkStable() Check {
	g := v.Group
	if job := v.Finding(scheduled); job != nil && slices.Contains(job.AlternativeCodes, "rebalance-storm") {
		return Check{Detail: "Its members come and go every few minutes. A job does that, " +
			"and so does a crash loop: see whether they exit with 0."}
	} else if job != nil {
		return Check{Passed: true, Detail: "It runs as a job, and each run ends cleanly."}
	}
	required, why := requiredStability(g)
	if g.State != observation.Stable && !g.Manual {
		state := quote.Text(cmp.Or(g.State, "in an unknown state"))
		return Check{Detail: fmt.Sprintf("The group is %s, and must be Stable for %s%s.", state, rule.Span(required), why), wait: required}
	}
	if f := v.blockingFault(true); f != nil && g.StableFor >= required {
		return Check{Detail: f.Message}
	}
	detail := fmt.Sprintf("It has been Stable for %s, and must be for %s%s.", rule.Span(g.StableFor), rule.Span(required), why)
	return Check{Passed: g.StableFor >= required, Detail: detail, wait: max(0, required-g.StableFor)}
}

// requiredStability is how long the group must have gone without a rebalance.
func requiredStability(g *measure.Group) (seconds float64, why string) {
	// A minute outlasts the default session timeout, so a member that died on arrival has shown it.
	const usual = 60.0
	switch storm := g.LastStorm; {
	case storm != nil:
		seconds, why = max(measure.ShortPause, 2*storm.Cycle), ", since rebalances came every "+rule.Span(storm.Cycle)
		if g.Storm != nil && g.StableFor >= seconds {
			seconds, why = max(seconds, g.StableFor+storm.Last+storm.OverAfter), ", since the storm may only have paused"
		}
	case g.Known.MayMissRounds && list.Any(list.Last(g.Departures, 1), measure.Departure.Forced):
		seconds, why = max(usual, 2*g.PollInterval), ", two poll intervals, since the last member to leave may have timed out"
	case g.Known.MayMissRounds && !g.Manual && !math.IsInf(g.Known.MembersFor, 1):
		seconds, why = max(usual, g.PollInterval), ", one poll interval, since too little of its history is known"
	default:
		seconds = usual
	}
	if unseen := g.PollInterval - g.Known.MembersFor; unseen > 0 && g.StableFor+unseen > seconds {
		return g.StableFor + unseen, ", until one poll interval of its history is known"
	}
	return seconds, why
}

func (v *Verdict) checkDraining(stable bool) Check {
	g := v.Group
	stuck, draining := measure.Unhealthy(g.Behind), measure.WithTrend(g.Behind, measure.Drains)
	growing := measure.WithTrend(stuck, measure.Grows)
	// A member whose commit interval is not known keeps up only for want of anything that says otherwise.
	unproven := list.Any(g.Working, func(a *measure.Assignment) bool { return a.Interval == 0 && a.Waited > measure.ShortPause })
	switch f := v.blockingFault(false); {
	case len(growing) > 0 && v.Finding(scheduled) == nil:
		return notDraining(g, growing)
	case f != nil: // neither a small lag nor more waiting is a cure for it
		return Check{Detail: f.Message}
	case g.LagIsPartial:
		return Check{Detail: "Some or all of the lag could not be seen."}
	case v.Finding(scheduled) != nil:
		return Check{Passed: true, Detail: "Each run drains the backlog."}
	case len(stuck) > 0:
		return Check{wait: max(measure.ShortPause, 2*stuck[0].Interval), Detail: "Too few commits were made on " +
			rule.Partitions(stuck[0].Partitions) + " since the last rebalance to tell whether lag is falling."}
	case unproven:
		return Check{Detail: "Records are waiting, and too few commits were seen to tell whether the wait is normal.",
			wait: measure.UsualCommitInterval}
	case stable && v.doubt != "":
		checks := list.Map(list.First(v.open, 1), func(c Candidate) string { return c.Check })
		return Check{Detail: strings.Join(append([]string{v.doubt}, checks...), " "), wait: v.wait}
	case len(draining) > 0:
		return Check{Passed: true, Detail: fmt.Sprintf("Lag is falling: %s are committed and input is %s.",
			words.Rate(measure.Capacity(draining).Value), words.Rate(measure.Demand(draining).Value))}
	case len(g.Behind) > 0:
		return Check{Passed: true, Detail: "The lag does not grow: it clears after each peak, or is a constant delay."}
	}
	return Check{Passed: true, Detail: "Lag is near zero."}
}

func notDraining(g *measure.Group, growing []*measure.Assignment) Check {
	const checkpointsToTell = 3
	parts := measure.PartitionsIn(growing)
	c := Check{Detail: fmt.Sprintf("The backlog on %s is not draining: input there is %s and %s are committed.",
		rule.Partitions(parts), words.Rate(measure.Demand(growing).Value), words.Rate(measure.Capacity(growing).Value))}
	if g.Checkpoints != nil {
		c.wait = checkpointsToTell * g.Checkpoints.Interval
		c.Detail += fmt.Sprintf(" The last checkpoint was %s. A restart of the job does not show, so one of before the fix may still count.",
			g.When(-g.Checkpoints.Silence))
	}
	return c
}

func (v *Verdict) checkEven() Check {
	g := v.Group
	switch {
	case g.Manual || g.State == observation.Empty && v.Finding(scheduled) != nil:
		return Check{Passed: true, Detail: "The group has no members by design, so there is no assignment to judge."}
	case g.State == observation.Stable && g.Type == observation.Share:
		return Check{Passed: true, Detail: "The members of a share group read the partitions together, so there is no assignment to judge."}
	case g.State != observation.Stable || !observation.ShowSubscriptions(g.Members):
		return Check{Detail: "There is no settled assignment to judge."}
	case len(g.Unowned()) > 0:
		return Check{Detail: fmt.Sprintf("No member owns %s.", rule.Partitions(g.Unowned()))}
	}
	bySubscription := map[string][]observation.Member{}
	for _, m := range g.Members {
		topics := strings.Join(slices.Sorted(slices.Values(m.Topics)), " ")
		bySubscription[topics] = append(bySubscription[topics], m)
	}
	for _, topics := range slices.Sorted(maps.Keys(bySubscription)) {
		peers := bySubscription[topics]
		fewest, most := countRange(peers, observation.Member.PartitionCount)
		if most-fewest > 1 && (fewest == 0 || !evenByTopic(peers)) {
			return Check{Detail: fmt.Sprintf("Members with the same subscription own from %d to %d partitions.", fewest, most)}
		}
	}
	fewest, most := countRange(g.Members, observation.Member.PartitionCount)
	owned := strings.Join(slices.Compact([]string{words.Number(fewest), words.Number(most)}), " to ")
	return Check{Passed: true, Detail: fmt.Sprintf("Every partition has an owner; members own %s each.", owned)}
}

// evenByTopic is as even as the range assignor gets: it gives each topic's remainder to the same members.
func evenByTopic(peers []observation.Member) bool {
	return !list.Any(peers[0].Topics, func(topic string) bool {
		fewest, most := countRange(peers, func(m observation.Member) int {
			m.Assigned = list.Filter(m.Assigned, func(a observation.Assignment) bool { return a.Topic == topic })
			return m.PartitionCount()
		})
		return most-fewest > 1
	})
}

func countRange(members []observation.Member, count func(observation.Member) int) (fewest, most int) {
	counts := list.Map(members, count)
	return slices.Min(counts), slices.Max(counts)
}
