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
	// A short watch outlasts the creation of internal topics.
	if rest := observation.ShortWatch.Seconds() - g.InStateFor; rest > 0 && g.Known.EachCommit {
		return undecided("See whether the group stays NotReady.", rest).watching(rest + 1)
	}
	f := newFinding(StatusStop, "The broker assigns the application no task, because its topics do not fit its topology.")
	f.note("The group is NotReady.")
	existing := measure.TopicsOf(g.Read)
	missing := list.Filter(list.Distinct(g.Topology.Topics()), func(topic string) bool { return !slices.Contains(existing, topic) })
	// Repartition topics are created only once all source topics are there.
	if sources := list.Filter(missing, isSourceTopic); len(sources) > 0 {
		names := series(sources, quote.Name)
		f.Message = "The broker assigns the application no task, because it reads " + names + ", which the cluster does not have."
		f.advise("Have "+names+" created, or correct the name in the application. It then starts by itself.", "")
	} else {
		f.advise("Read the status in the application's log, which names the topic. Create a source topic that is missing, "+
			"give topics that are joined the same number of partitions, or grant the application Create on its internal topics.", "")
	}
	f.avoid("Do not restart it or add instances: no member gets a task until the topics fit.")
	return holds(f)
}

func isSourceTopic(topic string) bool { return !strings.HasSuffix(topic, "-repartition") }
