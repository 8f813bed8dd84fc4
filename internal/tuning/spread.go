package tuning

import (
	"cmp"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	roundRobin  = "roundrobin"
	breaksJoins = "Range gives one member the same partition of each topic, and this assignor does not. Do not apply it if the service joins co-partitioned topics."
)

// spreadLoad is true where it proposes an assignor. The sticky ones are no cure: what they give each member depends on what it had.
func (t *tuner) spreadLoad() bool {
	if t.found(unevenAssignment) == nil {
		return false
	}
	live, listed := t.liveAssignor(), t.listedAssignors()
	now, spread := t.busiestMember()
	reason := "The busiest member takes %s. Dealt out in turn, the partitions would give none more than %s."
	switch {
	case measure.ClearlyMore*spread > now:
		t.warn("No built-in assignor would spread this group's load: they count partitions, and do not weigh them. Add consumers, or spread the keys at the producer.")
		return false
	case t.Live.Group.Type == observation.Consumer && live == "range" && t.client.Has(clients.RemoteAssignor):
		if t.Config[clients.RemoteAssignor] != "uniform" {
			t.cure(unevenAssignment, clients.RemoteAssignor, "uniform", reason, words.Rate(now), words.Rate(spread))
		}
	case t.client.Assignors.Names[roundRobin] == "" || live != "range" || slices.Contains(listed, clients.Unknown) || slices.Contains(listed, clients.Custom):
		return false
	case len(listed) > 0 && listed[0] == roundRobin:
	case t.client.Assignors.Single:
		t.cure(unevenAssignment, clients.Strategy, roundRobin, reason+" Stop all members before any starts with it.", words.Rate(now), words.Rate(spread))
	default:
		t.cure(unevenAssignment, clients.Strategy, roundRobin+","+live, reason+" Range stays listed, so that a rolling deploy is safe.", words.Rate(now), words.Rate(spread))
	}
	t.warn(breaksJoins)
	return true
}

// busiestMember gives its input today, and under the round-robin assignor, for the subscription in which it is highest.
func (t *tuner) busiestMember() (now, spread float64) {
	for _, short := range t.Live.Group.Shortfalls {
		if short.Members == 0 || short.Demand.Value <= now {
			continue
		}
		parts := measure.PartitionsIn(short.Assignments)
		slices.SortFunc(parts, func(a, b *measure.Partition) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
		})
		shares := make([]float64, short.Members)
		for i, p := range parts {
			shares[i%short.Members] += short.Input[p].Value
		}
		now, spread = short.Demand.Value, slices.Max(shares)
	}
	return now, spread
}
