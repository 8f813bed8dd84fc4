package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	partitionCost = "Adding partitions cannot be undone, and it moves keys, which breaks their order."
	scalingCost   = "A rebalance, and more load on the sink."
)

// ScaleTo names the number of consumers that a finding advises to run next.
const ScaleTo = "consumers_next"

// A growthCause is the code of one reason why backlogs grow.
type growthCause string

// growthCauseOf gives each backlog that grows one reason.
func growthCauseOf(g Group, s measure.Shortfall) growthCause {
	// Its own demand may be from another span than the inputs that BestSpread deals out.
	share, reads := min(s.Demand.Value, s.Share), g.Kind.Live.Reads
	switch {
	case s.FasterPeer != nil && reads == clients.InTurn && (s.Hot == nil || s.Input[s.Hot].Value <= s.FasterPeer.Sustained):
		return "slow-member"
	case s.SinceDeploy:
		return "deploy-regression"
	case s.Hot != nil:
		return "hot-partition"
	case len(g.SinkWaits) > 0 || g.ScalesOut() == measure.No:
		return "sink-saturated"
	case reads == clients.Shared || reads == clients.Assigned && s.Fed > 1:
		return "too-few-consumers"
	case s.Owner == nil || reads == clients.SideBySide:
		return "slow-processing"
	case measure.ClearlyMore*s.BestSpread <= share && (s.BestSpread < s.Capacity.High || s.Members >= s.Fed):
		return "uneven-assignment"
	case s.Members < s.Fed:
		return "too-few-consumers"
	}
	return "slow-processing"
}

// in gives the backlogs that grow for this reason, the largest first.
func (code growthCause) in(g Group) []measure.Shortfall {
	return list.Filter(g.Shortfalls, func(s measure.Shortfall) bool { return growthCauseOf(g, s) == code })
}

func assignmentsOf(all []measure.Shortfall) []*measure.Assignment {
	return list.Map(all, func(s measure.Shortfall) *measure.Assignment { return s.Assignment })
}

func ownersOf(all []measure.Shortfall) string {
	return series(all, func(s measure.Shortfall) string { return ownerName(s.Flow) })
}

// mayBeSlowMember reports whether most members keep up, and one of them with what seems more than this one can do.
func mayBeSlowMember(s measure.Shortfall) bool {
	keepUp := measure.WithTrend(s.Assignments, measure.KeepsUp)
	most := list.Max(keepUp, 0, func(a *measure.Assignment) float64 { return a.Sustained })
	return s.Hot == nil && 2*len(keepUp) >= len(s.Assignments) && most > measure.PlannedLoad*s.Capacity.Value
}

// commitsToTell is how many more commits settle a trend.
const commitsToTell = 3

func (code growthCause) checkGrowingLag(g Group, describe func([]measure.Shortfall) *Finding) Answer {
	all := code.in(g)
	switch {
	case len(all) == 0:
		return ruledOut
	case g.Known.WatchOnly && g.Unsettled:
		return undecided("See whether the lag keeps rising while the members stay the same.", 0)
	case code != "slow-member" && g.Kind.Live.Reads == clients.InTurn && mayBeSlowMember(all[0]):
		wait := max(measure.ShortestFault, commitsToTell*all[0].Interval)
		return undecided("Compare the lagging member's records/s with the other members'.", wait).watching(Longer)
	}
	f, short := describe(all), assignmentsOf(all)
	in, out, parts := measure.Demand(short).Value, measure.Capacity(short).Value, measure.PartitionsIn(short)
	over := ""
	if short[0].Cycles {
		over = ", averaged over its peaks and troughs,"
	}
	f.Evidence = slices.Insert(f.Evidence, 0, fmt.Sprintf("On %s, input%s is %s and %s are committed. Lag there is %s.",
		Partitions(parts), over, g.Rate(in), g.Rate(out), records(measure.Backlog(parts))))
	f.number("in_per_second", g.Figure(in))
	f.number("out_per_second", g.Figure(out))
	if s := g.LastStorm; s != nil && -s.Last < s.OverAfter {
		f.note("A member is also replaced every %s, which adds to the lag and is not its cause.", Span(s.Cycle))
	}
	f.avoid(neverReset)
	return holds(f)
}

// withCommonRivals gives those of every backlog that grows, after a rule's own.
func (code growthCause) withCommonRivals(own ...Rival) []Rival {
	const (
		growthCheck = "Look again in five minutes. If the lag has stopped growing, it was temporary."
		// longestBurst is how long a backlog must have grown, in seconds, where the input has no cycles to average over.
		longestBurst = 600.0
	)
	return append(own, []Rival{{
		Cause: "A burst of input or a slow spell that will pass.", Check: growthCheck, Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			s := code.in(g)[0]
			return !g.Known.EachCommit ||
				!g.Known.WatchOnly && (s.Cycles || s.BehindFor >= longestBurst) && s.Demand.Exceeds(s.Capacity) == measure.Yes
		},
	}, {
		Cause: "A burst of input that will clear, a delay by design, or a fetch quota.", Check: growthCheck,
		Codes:    slices.Concat(codes(Healthy, "rebalance-storm", "offsets-skipped", "poll-interval-risk", "quota-throttled"), capacityCodes),
		RuledOut: func(g Group) bool { return g.Known.EachCommit },
	}, {
		Cause: "A deploy that the history does not show made the consumers slower. Then roll it back.",
		Check: "See whether the service was deployed when the lag began.", Codes: codes(string(slowerSinceDeploy)),
		RuledOut: func(g Group) bool {
			if code == slowerSinceDeploy || !g.Known.EachCommit {
				return true
			}
			if g.Onset == nil {
				return code.in(g)[0].BehindFor < g.Known.MembersFor || !g.Known.MayMissRounds
			}
			return g.Onset.Change != measure.ProcessingChanged || -g.Onset.At < g.Known.MembersFor
		},
	}, {
		Cause: "A stall or an open transaction, since some committed offsets had not advanced at the last look.",
		Check: "Look again in five minutes, and see whether they have.",
		Codes: codes("open-transaction", "group-stalled", "member-stalled", "partition-stalled", "poison-record"),
		RuledOut: func(g Group) bool {
			return g.Known.EachCommit || !list.Any(g.Read, func(p *measure.Partition) bool { return p.Waits && p.LastMove < 0 })
		},
	}}...)
}

// mayFallShort is open while a backlog is neither seen to grow nor to drain.
func mayFallShort(g Group, fewerMembers bool) Answer {
	const longestWait = 300.0 // seconds
	for _, s := range g.Subscriptions {
		hasRoom := g.Busy(s.Members+1, len(measure.PartitionsIn(s.Assignments))) > s.Members || g.Manual
		for _, a := range s.Assignments {
			if a.Lag > 0 && a.Trend == measure.Unknown && hasRoom == fewerMembers {
				wait := max(measure.ShortestFault, min(commitsToTell*a.Interval, longestWait))
				return undecided("See whether the lag just after each commit keeps rising.", wait)
			}
		}
	}
	return ruledOut
}

// needed gives the count as a range where the measures leave much open.
func needed(g Group, f *Finding) (total measure.Needed, text string) {
	total = g.Needed(1)
	if f.number("consumers_needed", float64(total.Value)); float64(total.High) < measure.ClearlyMore*float64(total.Low) {
		return total, words.Count(total.Value, g.Kind.Live.Member)
	}
	f.number("consumers_needed_min", float64(total.Low))
	f.number("consumers_needed_max", float64(total.High))
	return total, fmt.Sprintf("about %s (%d to %d)", words.Count(total.Value, g.Kind.Live.Member), total.Low, total.High)
}

// throttled is the rival of a fetch quota that could not be read, or not be compared with what the members fetch.
var throttled = Rival{
	Cause: "A fetch quota throttles them.", Check: throttleCheck, Codes: codes("quota-throttled"),
	RuledOut: func(g Group) bool {
		return len(g.Details.Quotas) == 0 && !g.Lacks(observation.PartQuotas) || g.Details.Fetch != nil
	},
}

// smallFetches is the rival of round trips, which look like slow work to the broker.
var smallFetches = Rival{
	Cause: "Each fetch is so small that its round trip limits throughput.",
	Check: "See whether the service sets max.partition.fetch.bytes or fetch.max.bytes far below 1 MB, or its poll idle ratio is high.",
	RuledOut: func(g Group) bool {
		idle := observation.ValueOf(g.Metrics).IdleRatio
		return len(busyThreads(g))+len(g.SinkWaits) > 0 || idle != nil && *idle < mostlyIdle
	},
}

// mostlyIdle is the poll idle ratio from which a consumer that has a backlog is waiting for its fetches.
const mostlyIdle = 0.5

// blameFetches puts them first where the client's metrics show that it waits in poll.
func blameFetches(g Group, f *Finding) {
	if idle := observation.ValueOf(g.Metrics).IdleRatio; idle != nil && *idle >= mostlyIdle {
		f.note("It spends %.0f%% of its time in poll although records wait, so the fetches are the limit, and not the handler.", 100**idle)
		f.advise(fmt.Sprintf("Raise %s to its default if it is set lower. If it is not, look at the network to the brokers.",
			g.Kind.Name(clients.PartitionBytes)), "More memory.")
	}
}

func noteQuotas(g Group, f *Finding) {
	if len(g.Details.Quotas) > 0 && g.Details.Fetch == nil {
		f.note("Fetches are capped for %s.", series(g.Details.Quotas, func(quota observation.Quota) string {
			return quota.Entity + " at " + words.Number(quota.BytesPerSecond) + " bytes/s a broker"
		}))
	}
}
