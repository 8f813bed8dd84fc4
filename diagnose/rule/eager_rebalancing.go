package rule

import (
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var eagerRebalancing = Rule{
	Code:   "eager-rebalancing",
	Signal: "Rebalances recur, and a classic group's assignor takes every partition from every member at each.",
	Unlike: "The cause of a storm: it only makes each rebalance cost more.",
	Check:  checkEagerRebalancing,
}

// eagerAssignors leaves out custom ones, of which nothing is known.
var eagerAssignors = []string{"range", "roundrobin", "sticky", "RoundRobinAssigner", "rack-affinity"}

func checkEagerRebalancing(g Group) Answer {
	// It bears on the answer only where rebalances recur, and there are other members for them to stop.
	costly := g.Storm != nil && (len(g.LatestMembers) > 1 || len(g.Storm.Departures) > g.Storm.Count)
	if g.Type != observation.Classic || !g.Consumes() || !slices.Contains(eagerAssignors, g.Assignor) || !costly {
		return ruledOut
	}
	f := newFinding(StatusOK, "Each rebalance stops every member, not only those whose partitions move.")
	f.note("The group's assignor is %s.", quote.Name(g.Assignor))
	f.Remedies = []Remedy{cooperativePath(g)}
	return holds(f)
}

func cooperativePath(g Group) Remedy {
	a := g.Kind.Assignors
	switch {
	case g.Kind == clients.Unnamed:
		return Remedy{Action: g.Sprintf("Move to the cooperative assignor if the client has one. For Java, %s gives the safe steps.",
			ref.TuneConsumer)}
	case a.Path == clients.NoPath:
		return Remedy{Action: "Keep rebalances rare: this client has no cooperative mode."}
	}
	name := a.Names[clients.Cooperative]
	r := Remedy{
		Action: g.Sprintf("Move to %s. %s gives the step that is safe now.", name[strings.LastIndex(name, ".")+1:], ref.TuneConsumer),
		Cost:   "One or two rolling deploys. Rebalance listeners then get only the partitions that changed.",
	}
	if a.Path == clients.Restart {
		r.Cost = "A rolling restart cannot make this change: stop all members, then start them. " + a.Cost
	}
	return r
}
