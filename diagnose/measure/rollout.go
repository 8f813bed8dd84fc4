package measure

import (
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Rollout is a deploy or a scaling step, with how the group did on either side of it.
type Rollout struct {
	// From is when the first member came or went, and At when the last did.
	From, At      float64
	Before, After Period
	// Counted is true of a deploy that only a change in the number of members points to.
	Counted bool
}

// A Period is a span of time without a rollout.
type Period struct {
	Members int
	// Output is what all members committed. Where they had no backlog, they may have been able to do more.
	Output Rate
	// Backlog is true where more records waited throughout than the time between commits accounts for,
	// and AllBusy where that was so on every partition at its end.
	Backlog, AllBusy bool
	// Busiest is the least that the member with the most work committed a second.
	Busiest float64
}

// comparedSpan is the longest Period: one that is longer holds more of other changes, and gains little precision.
const comparedSpan = 600.0

// settleTime is how long an assignment must stand to be a Period of its own. A rebalance waits for the batches in hand.
func (g *Group) settleTime() float64 { return max(ShortestFault, 2*g.commitInterval) }

// LastRollout is the later of the last deploy and the last scaling step, or nil.
func (g *Group) LastRollout() *Rollout {
	if g.Deploy == nil || g.Scaling != nil && g.Scaling.From > g.Deploy.At {
		return g.Scaling
	}
	return g.Deploy
}

// lastDeploy is nil unless all members were replaced, at once or one soon after another.
func lastDeploy(g *Group) *Rollout {
	const longestStep = RollingDeploy / 2
	t := g.line
	if g.Since <= t.From || len(g.Members) == 0 {
		return nil
	}
	// The first to go made room for the first new member, unless the group then stood empty.
	down := RestartTime
	if count, _ := t.MembersAt(g.Since - sameMoment); count == 0 {
		down = LongestBackOff
	}
	old := list.Filter(g.Departures, func(d Departure) bool { return d.Joined < g.Since && d.Left >= g.Since-down })
	if len(old) == 0 || g.LastEviction != nil {
		return nil
	}
	from, at := min(g.Since, old[0].Left), g.Since
	for _, d := range old {
		if d.Left-at > longestStep {
			return nil
		}
		at = max(at, d.Left)
	}
	// The last to go may be replaced after it, and new members that start together join one by one.
	had, _ := t.MembersAt(from - sameMoment)
	for {
		next, found := t.FirstJoinFrom(at + sameMoment)
		count, _ := t.MembersAt(at + sameMoment)
		if !found || next-at > max(RestartTime, g.settleTime()) || count >= had && next-at > g.settleTime() {
			r := rolloutBetween(g, from, at, nextChange(g, at))
			if r != nil {
				r.Counted = old[0].Counted
			}
			return r
		}
		at = next
	}
}

// deployBefore is when the members began to be closed whose successors were forced out from their first minutes on, or Never.
// A storm of restarts has none, since its first round looks the same.
func deployBefore(g *Group, r Rounds) float64 {
	forced := list.Filter(r.Departures, Departure.Forced)
	if r.End < SessionTimeout || len(forced) == 0 || forced[0].Length()-forced[0].Held > briefLifetime {
		return Never
	}
	began := slices.Min(list.Map(forced, func(d Departure) float64 { return d.Joined }))
	old := list.Filter(g.Departures, func(d Departure) bool { return d.Joined < began-ShortestFault && d.Left >= began-RestartTime })
	unlikeADeploy := func(d Departure) bool { return d.End != Closed || !d.CommittedToTheEnd || d.Left > began+RollingDeploy }
	if len(old) == 0 || list.Any(old, unlikeADeploy) {
		return Never
	}
	from := min(began, old[0].Left)
	if had, known := g.line.MembersAt(from - sameMoment); !known || len(old) < had {
		return Never
	}
	return from
}

// nextChange is the first rebalance that is no part of a rollout which ended at a time, or the present.
func nextChange(g *Group, at float64) float64 {
	t := g.line
	if i := slices.IndexFunc(t.Rebalances, func(r timeline.Rebalance) bool { return r.At > at+g.settleTime() }); i >= 0 {
		return t.Rebalances[i].At
	}
	return 0
}

// lastScaling is nil unless the group has had another number of members, and not none.
func lastScaling(g *Group) *Rollout {
	t, at := g.line, g.sameCountSince
	if at == t.From || len(g.Members) == 0 {
		return nil
	}
	// Members arrive one by one, so go back to the last assignment that stood for a while.
	from := at
	for _, r := range slices.Backward(t.Rebalances) {
		if r.At < from && from-r.At < g.settleTime() {
			from = r.At
		}
	}
	r := rolloutBetween(g, firstJoinFor(t, from), at, 0)
	if r == nil || r.Before.Members == r.After.Members {
		return nil
	}
	return r
}

// rolloutBetween judges it by the time until another change. It is nil where the members before it are not known.
func rolloutBetween(g *Group, from, at, until float64) *Rollout {
	t := g.line
	began, settled := max(t.From, t.SampledBy(from)-comparedSpan), at
	for _, r := range t.Rebalances {
		if r.At < from-ShortPause {
			began = max(began, r.At)
		} else if r.At < until {
			settled = max(settled, r.At)
		}
	}
	had, known := t.MembersAt((began + from) / 2)
	if !known || had == 0 {
		return nil
	}
	r := &Rollout{From: from, At: at}
	has, _ := t.MembersAt((settled + until) / 2)
	r.Before, r.After = g.Total.periodOf(had, began, from), g.Total.periodOf(has, settled, min(until, settled+comparedSpan))
	return r
}

// periodOf measures the whole group. Where it had a backlog for a good part of the span, that part stands for it,
// since it shows the capacity.
func (f *Flow) periodOf(members int, from, to float64) Period {
	from, to = f.g.line.SampledFrom(from), f.g.line.SampledBy(to)
	commits := list.Max(f.Partitions, 1, func(p *Partition) float64 { return float64(p.line.IndexAfter(to) - p.line.IndexAfter(from)) })
	interval := min(f.g.commitInterval, (to-from)/commits)
	commitTime := 2*interval + clockSlack + f.g.Known.Resolution
	hasBacklog := func(s step) bool { return s.left > f.in.At(s.at)-f.in.At(s.at-commitTime)+float64(len(f.Partitions)) }
	steps := list.Filter(f.steps, func(s step) bool { return s.at > from && s.at <= to })
	p := Period{Members: members}
	// A member's own commits date the present backlog better than those of all together.
	since := list.Filter(f.g.Behind, func(a *Assignment) bool { return a.caughtUp != Never && a.caughtUp < to-2*f.g.settleTime() })
	if run := longestRun(steps, hasBacklog); len(since) > 0 {
		p.Backlog, from = true, list.Max(since, from, func(a *Assignment) float64 { return a.caughtUp })
	} else if len(run) >= fewestSteps && run[len(run)-1].at-run[0].at >= min(f.g.settleTime(), (to-from)/2) {
		p.Backlog, from, to = true, run[0].at, run[len(run)-1].at
	} else if len(steps) == 0 {
		p.Backlog = hasBacklog(step{at: to, left: f.Lag + f.in.At(to) - f.committedAt(to)})
	}
	from, to = f.g.alignedWithCommits(from, to)
	seconds := to - from
	if seconds < max(ShortPause, interval) || min(members, len(f.Partitions)) == 0 {
		return p
	}
	advances := list.Map(f.Partitions, func(part *Partition) float64 { return float64(part.line.Advance(from, to)) })
	slices.Sort(advances)
	records, working := list.Sum(advances, func(n float64) float64 { return n }), f.g.Busy(members, len(advances))
	p.Output = rateOf(records, doubtOfTotal(records, working, seconds/max(sameMoment, interval, f.g.Known.Resolution)), seconds)
	// Some member had at least so many partitions, and some member had the busiest one.
	share := advances[:(len(advances)+working-1)/working]
	p.Busiest = max(list.Sum(share, func(n float64) float64 { return n }), records/float64(working), slices.Max(advances)) / seconds
	if f.g.Type == observation.Share {
		p.Busiest = records / seconds / float64(working)
	}
	p.AllBusy = p.Backlog && !list.Any(f.Partitions, func(part *Partition) bool {
		return part.line.LagAt(to) <= part.line.Ends.Rate(from, to)*commitTime+Marker
	})
	return p
}

// longestRun gives the most steps in a row of which something is so.
func longestRun(steps []step, isSo func(step) bool) (longest []step) {
	first := 0
	for i, s := range steps {
		if !isSo(s) {
			first = i + 1
		} else if i+1-first > len(longest) {
			longest = steps[first : i+1]
		}
	}
	return longest
}

// alignedWithCommits narrows a span to whole commit intervals of one member, so that each other member has as much
// uncommitted at its start as at its end.
func (g *Group) alignedWithCommits(from, to float64) (_, _ float64) {
	for _, a := range list.First(g.Working, 1) {
		if steps := list.Filter(a.steps, func(s step) bool { return s.at >= from && s.at <= to }); len(steps) >= fewestSteps {
			return steps[0].at + sameMoment, steps[len(steps)-1].at + sameMoment
		}
	}
	return from, to
}

// doubtOfTotal is by how much the records that members committed in so many intervals may differ from their usual work.
func doubtOfTotal(records float64, members int, intervals float64) float64 {
	// In squared commits: what the others have uncommitted at the two ends, and how the work of one commit varies.
	const ofEnds, ofEach = 1.0 / 6, 0.02
	commits := float64(members) * intervals
	return timeline.RateError*records + timeline.Sigmas*records/commits*math.Sqrt(ofEnds*float64(members-1)+ofEach*commits)
}

// ScalesOut says whether the group's last scaling step showed that more members get more done.
// Half of the gain that was to be expected is the line between a step that helped and one that did not.
func (g *Group) ScalesOut() Truth {
	r := g.Scaling
	if r == nil || !r.Before.Backlog || !r.After.Backlog || g.Deploy != nil && g.Deploy.From > r.At {
		return Maybe
	}
	fewer, more := r.Before, r.After
	busy := min(more.Members, Readers(g.Working)-Readers(WithTrend(g.Working, KeepsUp)))
	if fewer.Members > more.Members {
		// The step back from one that bought nothing must not make the group look short of consumers again.
		fewer, more = more, fewer
		changed := fewer.Output.Value > ClearlyMore*more.Output.Value || more.Output.Value > ClearlyMore*fewer.Output.Value
		gotMoreEach := fewer.Busiest > slowFactor*more.Busiest // as members do that shared a sink, though not all had a backlog
		if busy = g.Busy(more.Members, len(g.Read)); !more.AllBusy && !gotMoreEach || changed {
			return Maybe
		}
	}
	gain := float64(busy)/float64(fewer.Members) - 1
	switch helped := more.Output.Value >= fewer.Output.Value*(1+gain/2); {
	case gain <= 0 || !more.Output.Known || fewer.Output.Value == 0:
	case helped && more.Output.Value > fewer.Output.High:
		return Yes
	case -r.At < g.settleTime(): // new members start slowly, so it is too early to say that they bought nothing
	case !helped && more.Output.High < (fewer.Output.Low+fewer.Output.Value)/2*(1+gain):
		return No
	}
	return Maybe
}

// slowedBy reports whether the assignment has been behind since a deploy, and does less than a member did before it.
func (a *Assignment) slowedBy(deploy *Rollout) bool {
	if deploy == nil || a.footOfRise() > deploy.At+max(RestartTime, 2*a.Interval)+a.g.staleness() {
		return false
	}
	before, after := deploy.Before, deploy.After
	// More members that share a sink each get less of it, while their total holds. A total that rose is no slower either.
	if after.Members > before.Members && ClearlyMore*after.Output.Value > before.Output.Value || after.Output.Low > before.Output.Value {
		return false
	}
	busiest := before.Busiest * float64(a.Readers)
	if before.Backlog { // then it is a measure of the same thing, which varies
		return busiest > max(a.Capacity.High, ClearlyMore*a.Capacity.Value) && before.Output.Exceeds(after.Output) == Yes
	}
	// Scrapes leave the capacity vague. The group kept up with the input of these partitions before, and is now far short of that.
	keptUpWith := a.inputRate(deploy.From-comparedSpan, deploy.From).Low
	return busiest > a.Capacity.High ||
		a.g.Known.Scraped && after.Members >= before.Members && a.caughtUp != Never && keptUpWith > ClearlyMore*a.Capacity.Value
}
