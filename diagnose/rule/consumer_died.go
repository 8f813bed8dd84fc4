package rule

import (
	"cmp"
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var consumerDied = Rule{
	Code: "consumer-died",
	Signal: "A log shows that a consumer ran out of memory, its listener container stopped or Streams is in ERROR, and no recovery; " +
		"or kubectl shows that its pod keeps dying.",
	Unlike:   "A consumer that was restarted and works; a pod that restarted long ago; the pod of another service.",
	Explains: ofBrokenConsumer,
	Cure:     "Remove what it dies of, and restart it.",
	Rivals: []Rival{{
		Cause: "It has been restarted since and works, or it is not this group's.", Check: "See whether the committed offsets move.",
		Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			named := list.Any(dyingPods(g), func(p observation.Pod) bool { return p.Named })
			return named || len(deaths(g)) > 0 && (g.State == observation.Empty || g.Known.History && !g.Copes())
		},
	}},
	Check: checkConsumerDied,
}

func deaths(g Group) []measure.Trouble {
	return g.Troubles(measure.LongestBackOff, observation.LogOutOfMemory, observation.LogStopped)
}

// dyingPods takes a pod that is not named like the group only if the group does not look well.
func dyingPods(g Group) []observation.Pod {
	well := len(g.Members) > 0 && len(g.Read) > 0 && len(g.Behind) == 0 && g.Storm == nil
	return list.Filter(g.Pods, func(p observation.Pod) bool { return p.Failing && (p.Named || !well) })
}

func checkConsumerDied(g Group) Answer {
	logged, pods := deaths(g), dyingPods(g)
	if len(logged)+len(pods) == 0 {
		return ruledOut
	}
	f := newFinding(brokenStatus(g), "A consumer has stopped on an error, although its process may run on. It does not start again by itself.")
	if len(pods) > 0 {
		adviseOnPods(g, f, pods)
	}
	if len(logged) > 0 {
		adviseOnDeath(g, f, logged[0])
	}
	f.avoid("Do not only restart it or add consumers: they die in the same way.", neverReset)
	return holds(f)
}

func adviseOnDeath(g Group, f *Finding, t measure.Trouble) {
	f.noteTrouble(t)
	if t.Last().Kind == observation.LogOutOfMemory {
		f.Message, f.Remedies = "A consumer ran out of memory, and has not recovered.", []Remedy{needsMemory(g)}
		return
	}
	failures := g.Logged.Of(observation.LogBadRecord)
	for _, e := range list.Last(list.Filter(failures, func(e measure.Event) bool { return e.Age-t.Last().Age <= measure.RestartTime }), 1) {
		f.note("Just before, it failed at offset %d of %s.", e.Offset, partitionName(e.PartitionID))
		f.noteFailure(observation.ValueOf(e.Failure))
	}
	f.advise("Read the error before that line, mend it, and restart the service.", "")
	if g.Logged.Client == observation.KafkaStreams {
		f.advise("For errors that pass, return REPLACE_THREAD from a StreamsUncaughtExceptionHandler. Fail the health check in state ERROR.", "")
	} else {
		f.advise("Make the health check fail while a listener container is not running.", "")
	}
}

func needsMemory(g Group) Remedy {
	setting := cmp.Or(map[string]string{
		"librdkafka": "queued.max.messages.kbytes", "kafka-python": "fetch_max_bytes", "aiokafka": "fetch_max_bytes", "kafkajs": "maxBytes",
		"franz-go": "kgo.FetchMaxBytes", "sarama": "ChannelBufferSize", "kafka-go": "QueueCapacity",
	}[g.Logged.Client], "fetch.max.bytes and max.poll.records")
	return Remedy{Action: fmt.Sprintf("Raise its memory limit, and any heap limit within it, or lower %s: a backlog fills every buffer. "+
		"If it dies at its first connection, it speaks plain text to a TLS listener. If memory grows until it dies, look for a leak.", setting)}
}

func adviseOnPods(g Group, f *Finding, pods []observation.Pod) {
	p, name := pods[0], quote.Name(pods[0].Name)
	for _, p := range firstFew(pods) {
		f.note("kubectl shows %s failing, after %s.", quote.Name(p.Name), words.Count(p.Restarts, "restart"))
	}
	previous := Remedy{Action: "Diagnose again with the log of its last run, and with kubectl describe pod.",
		Command: "kubectl logs --previous " + quote.Shell(p.Name)}
	switch f.number("restarts", float64(p.Restarts)); {
	case p.OutOfMemory:
		f.Message, f.Remedies = "Pod "+name+" is killed for running out of memory (OOMKilled).", []Remedy{needsMemory(g)}
		if p.MemoryLimit != "" {
			f.note("Its memory limit is %s.", p.MemoryLimit)
		}
	case p.FailedProbe:
		f.Message = "Pod " + name + " is killed because its liveness probe fails."
		f.advise("Make the probe answer while a batch is in hand, whatever the lag or the sink. "+
			"Give a slow start a startupProbe, and raise timeoutSeconds or failureThreshold.", "A process that hangs is restarted later.")
		f.Remedies = append(f.Remedies, previous)
	case p.Evicted:
		f.Message = "Pod " + name + " was evicted from its node."
		f.advise("Raise its requests to what it uses: the message in kubectl describe pod names the resource.", "")
	default:
		f.Message, f.Remedies = "Pod "+name+" keeps exiting, and is restarted.", []Remedy{previous}
	}
}
