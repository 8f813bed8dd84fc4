package rule

import (
	"cmp"
	"slices"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var brokerUnreachable = Rule{
	Code: "broker-unreachable",
	Signal: "A log shows, for a minute and up to now, that a consumer cannot resolve or reach a broker. " +
		"Less is enough where it shows nothing else of the consumer.",
	Unlike:   "A broker that restarts; one that the group does not need; a sink that cannot be reached.",
	Explains: slices.Concat(codes("scheduled-consumer", "poison-record"), ofBrokenConsumer),
	Cure:     "Make that broker reachable from the consumers.",
	Rivals: []Rival{{
		Cause: "The broker is only restarting.", Check: "See whether the errors go on in two minutes.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			return list.Any(unreached(g), func(t measure.Trouble) bool { return t.Lasted >= brokerRestart || g.Known.History && !g.Copes() })
		},
	}},
	Check: checkBrokerUnreachable,
}

const (
	// A client tries a broker that is gone until its metadata drops it, which takes seconds, or until the broker is back.
	brokerMoved, brokerRestart = 60.0, 180.0
	// connectPause is a little over the time for which Linux tries to connect.
	connectPause = 130.0
)

// unreached leaves out what has gone quiet: a client logs these errors for as long as they last.
func unreached(g Group) []measure.Trouble {
	joins := g.Logged.Of(observation.LogJoined, observation.LogAssigned, observation.LogPollTimeout, observation.LogEvicted)
	neverWorked := len(joins) == 0 && len(g.Members) == 0
	return list.Filter(g.Troubles(connectPause, observation.LogUnresolved, observation.LogUnreachable), func(t measure.Trouble) bool {
		unharmed := g.Known.History && len(g.Members) > 0 && g.Copes()
		fromTheStart := neverWorked && t.Last().Age <= measure.ShortPause &&
			(len(t.Events) >= repeatedFailures || t.Last().Kind == observation.LogUnresolved)
		return !unharmed && (t.Recurs && t.Lasted >= brokerMoved || fromTheStart)
	})
}

func checkBrokerUnreachable(g Group) Answer {
	all := unreached(g)
	if len(all) == 0 {
		return ruledOut
	}
	t, which := all[0], "a broker"
	sameKind := list.Filter(all, func(other measure.Trouble) bool {
		return other.Last().Kind == t.Last().Kind && other.Last().Broker != ""
	})
	host, port := "HOST", "PORT"
	if len(sameKind) > 0 {
		t, which = sameKind[0], "the broker at "+series(sameKind, func(t measure.Trouble) string { return quote.Text(t.Last().Broker) })
		host, port, _ = strings.Cut(t.Last().Broker, ":")
	}
	f := newFinding(brokenStatus(g), "A consumer cannot connect to %s.", which)
	test := Remedy{Action: "Try that address from where the consumer runs.",
		Command: "nc -vz -w 5 " + quote.Shell(host) + " " + quote.Shell(port)}
	if t.Last().Kind == observation.LogUnresolved {
		f.Message = "A consumer cannot resolve the name of " + which + "."
		test = Remedy{Action: "Look that name up in DNS from where the consumer runs.", Command: "getent hosts " + quote.Shell(host)}
	}
	f.noteTrouble(t)
	f.Remedies = []Remedy{test}
	const address = "A client dials the bootstrap servers once, and then the address that each broker has in advertised.listeners. " +
		"Mend whichever holds this one, or the DNS, route or firewall between."
	offline := func(p *measure.Partition) bool { return p.Log == nil || replicaFault(p.Replication) != "" }
	if g.Known.History && len(g.Read) > 0 && !list.Any(g.Read, offline) && cmp.Or(g.CoordinatorError, replicaFault(g.OffsetsPartition)) == "" {
		f.note("The cluster itself is well: its coordinator and the leaders of the group's partitions answered kafka-lag.")
		f.advise(address, "")
	} else {
		f.note("Nothing here shows that the cluster itself is well.")
		f.advise("See whether that broker runs. "+address, "")
	}
	f.avoid("Do not add consumers or raise timeouts.", neverReset)
	return holds(f)
}
