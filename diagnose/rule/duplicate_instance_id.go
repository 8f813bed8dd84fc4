package rule

import (
	"slices"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var instanceFenced = Rule{
	Code:     "duplicate-instance-id",
	Signal:   "A log shows one static id fenced again and again.",
	Unlike:   "One static restart; one static pod in a crash loop, whose commits stop before each return.",
	Explains: slices.Concat(codes("poison-record", "rebalance-storm", "no-consumers", "eager-rebalancing"), Symptoms),
	Cure:     "Give each member an instance id of its own.",
	Rivals: []Rival{{
		Cause: "A restart or a deploy started the new consumer before the old one was gone.",
		Check: "See whether two consumers with that id are running now.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool { return g.Logged.Fencing.NotDeploysOrChance || g.Storm != nil && g.Storm.InHistory },
	}},
	Check: checkInstanceFenced,
}

var duplicateInstanceID = Rule{
	Code: instanceFenced.Code, Explains: instanceFenced.Explains,
	Signal: "Or one keeps changing member while its holder still commits.",
	Rivals: []Rival{{
		Cause: "One static member is in a crash loop.",
		Check: `Search the consumers' logs for "fenced". With no such line, look at the restart count.`, Codes: codes("rebalance-storm"),
		RuledOut: func(g Group) bool { return len(g.Storm.Takeover.Hosts) > 1 },
	}},
	Check: checkDuplicateInstanceID,
}

func checkInstanceFenced(g Group) Answer {
	fenced, storm := g.Logged.Fencing, g.Storm
	if fenced == nil {
		return ruledOut
	}
	if inStorm := storm != nil && storm.InHistory && (g.Known.WatchOnly || fenced.Last > storm.Start); !fenced.GoesOn && !inStorm {
		return ruledOut
	}
	id := ""
	if fenced.InstanceID != "" {
		id = " " + quote.Name(fenced.InstanceID)
	}
	f := newFinding(stormStatus(g), "Two consumers share the group.instance.id%s, and fence each other.", id)
	noteLogged(f, fenced.Log, fenced.Rounds, "a fenced member")
	return adviseOwnIDs(g, f)
}

func checkDuplicateInstanceID(g Group) Answer {
	if g.Storm == nil || g.Storm.Takeover == nil {
		return ruledOut
	}
	t := g.Storm.Takeover
	f := newFinding(stormStatus(g),
		"The group.instance.id %s keeps changing hands, as it does when two consumers share it and fence each other.",
		quote.Name(t.InstanceID))
	f.note("It was taken over %s in %s.", words.Count(len(t.Holders), "time"), Span(-t.Holders[0].Joined))
	if f.number("takeovers", float64(len(t.Holders))); len(t.Hosts) > 1 {
		f.note("The hosts %s take turns.", series(t.Hosts, HostName))
	}
	return adviseOwnIDs(g, f)
}

func adviseOwnIDs(g Group, f *Finding) Answer {
	f.advise("Give each consumer a group.instance.id of its own that survives a restart, such as a StatefulSet's pod name, "+
		"or leave the setting out.", "A redeploy.")
	f.avoid("Do not change timeouts: none is expiring.", neverReset)
	return holds(f).watching(g.MemberWatch())
}
