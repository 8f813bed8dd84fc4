package rule

import (
	"slices"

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
	const twoRolls = "One or two rolling deploys. Rebalance listeners then get only the partitions that changed."
	switch g.Client {
	case "librdkafka":
		return Remedy{
			Action: "Set partition.assignment.strategy=cooperative-sticky. With Kafka 4.0 or later, " +
				"group.protocol=consumer does the same and allows a rolling restart.",
			Cost: "librdkafka cannot change its assignor in a rolling restart: stop all members, " +
				"then start them. Callbacks must assign incrementally.",
		}
	case "kafka-python":
		return Remedy{Action: "Use CooperativeStickyAssignor, from kafka-python 3.0.",
			Cost: "A rolling restart cannot make this change: stop all members, then start them."}
	case "franz-go", "sarama":
		return Remedy{Action: "List the cooperative-sticky balancer (sarama: from 1.61) before the present one, " +
			"do a rolling restart, then remove the old one.", Cost: twoRolls}
	case "kafka-go", "kafkajs", "aiokafka":
		return Remedy{Action: "Keep rebalances rare: this client has no cooperative mode."}
	case "":
		return Remedy{Action: g.Sprintf("Move to the cooperative assignor if the client has one. For Java, %s gives the safe steps.",
			ref.TuneConsumer)}
	}
	return Remedy{Action: g.Sprintf("Move to CooperativeStickyAssignor. %s gives the step that is safe now.", ref.TuneConsumer),
		Cost: twoRolls}
}
