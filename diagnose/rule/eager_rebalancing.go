package rule

import (
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var eagerRebalancing = Rule{
	Code:     "eager-rebalancing",
	Signal:   "A classic group's assignor takes every partition from every member at each rebalance.",
	Unlike:   "The cause of a storm: it only makes each rebalance cost more.",
	Measures: []Measure{metadata},
	check:    checkEagerRebalancing,
}

// eagerAssignors leaves out custom ones, of which nothing is known.
var eagerAssignors = []string{"range", "roundrobin", "sticky", "RoundRobinAssigner", "rack-affinity"}

func checkEagerRebalancing(q *inquiry) answer {
	alone := q.Group.State == observation.Stable && len(q.Group.Members) == 1 && len(q.Departures()) == 0
	if q.Group.Type != observation.Classic || !q.Consumes() || !slices.Contains(eagerAssignors, q.Group.Assignor) || alone {
		return ruledOut
	}
	f := newFinding(StatusOK, "Each rebalance stops every member, not only those whose partitions move.")
	f.note("The group's assignor is %s.", quote.Name(q.Group.Assignor))
	f.Remedies = []Remedy{q.cooperativePath(q.LikelyClient())}
	return holds(f)
}

func (q *inquiry) cooperativePath(client string) Remedy {
	const twoRolls = "One or two rolling deploys. Rebalance listeners then get only the partitions that changed."
	switch client {
	case "librdkafka":
		return Remedy{
			Action: "Set partition.assignment.strategy=cooperative-sticky. With Kafka 4.0 or later, group.protocol=consumer does the same and allows a rolling restart.",
			Cost:   "librdkafka cannot change its assignor in a rolling restart: stop all members, then start them. Callbacks must assign incrementally.",
		}
	case "kafka-python":
		return Remedy{Action: "Use CooperativeStickyAssignor, from kafka-python 3.0.", Cost: "A rolling restart cannot make this change: stop all members, then start them."}
	case "franz-go", "sarama":
		return Remedy{Action: "List the cooperative-sticky balancer (sarama: from 1.61) before the present one, do a rolling restart, then remove the old one.", Cost: twoRolls}
	case "kafka-go", "kafkajs", "aiokafka":
		return Remedy{Action: "Keep rebalances rare: this client has no cooperative mode."}
	case "":
		return Remedy{Action: q.Sprintf("Move to the cooperative assignor if the client has one. For Java, %s gives the safe steps.", ref.TuneConsumer)}
	}
	return Remedy{Action: q.Sprintf("Move to CooperativeStickyAssignor. %s gives the step that is safe now.", ref.TuneConsumer), Cost: twoRolls}
}
