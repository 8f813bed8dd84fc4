package rule

import (
	"slices"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var topologyNotReady = Rule{
	Code:     "topology-not-ready",
	Signal:   "A streams group stays NotReady: a topic of its topology is missing, or has a partition count that does not fit.",
	Unlike:   "The moments in which the broker creates a new application's internal topics.",
	Explains: slices.Concat(codes("scheduled-consumer", "poison-record", "consumer-died"), ofBrokenConsumer),
	Cure:     "Create or mend that topic.",
	Check:    checkTopologyNotReady,
}

func checkTopologyNotReady(g Group) Answer {
	if g.State != observation.NotReady {
		return ruledOut
	}
	// A repartition topic is created only once all source topics are there.
	existing := measure.TopicsOf(g.Read)
	missing := list.Filter(list.Distinct(g.Topology.Topics()), func(topic string) bool {
		return !slices.Contains(existing, topic) && !strings.HasSuffix(topic, "-repartition") && !g.Lacks(observation.PartLag)
	})
	f := newFinding(StatusStop, "The broker assigns the application no task, because its topics do not fit its topology.")
	f.note("The group is NotReady. Streams gives up on that after a while, so its members may come and go.")
	switch rest := observation.ShortWatch.Seconds() - g.InStateFor; {
	case len(missing) > 0:
		names := series(missing, quote.Name)
		f.Message = "The broker assigns the application no task, because it reads " + names + ", which the cluster does not have."
		f.advise("Have "+names+" created, or correct the name in the application.", "")
	case rest > 0 && g.Known.EachCommit && g.Storm == nil: // a short watch outlasts the creation of internal topics
		return undecided("See whether the group stays NotReady.", rest).watching(rest + 1)
	default:
		f.advise("Read the status in the application's log, which names the topic. Create a source topic that is missing, "+
			"give topics that are joined the same number of partitions, or grant the application Create on its internal topics.", "")
	}
	f.avoid("Do not only restart it, or add instances: no member gets a task until the topics fit.")
	return holds(f)
}
