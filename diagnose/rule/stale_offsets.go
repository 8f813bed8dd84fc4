package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/text/quote"
)

var staleOffsets = Rule{
	Code:   "stale-offsets",
	Signal: "The group has commits on a topic that it no longer reads.",
	Unlike: "A stalled topic, to which a member still subscribes.",
	Rivals: []Rival{{
		Cause: "The service that read that topic shares this group.id, and is down.",
		Check: "Ask the topic's owners whether it should still be read.",
		Codes: codes("no-consumers"),
	}},
	Check: checkStaleOffsets,
}

func checkStaleOffsets(g Group) Answer {
	topics := measure.TopicsOf(g.Stale)
	if len(topics) == 0 {
		return ruledOut
	}
	f := newFinding(StatusOK, "The group has old committed offsets on %s, which no member reads. Other tools count that as lag.",
		series(topics, quote.Text))
	f.note("Their lag is %s.", records(measure.Backlog(g.Stale)))
	tool, topicFlag := groupTool(g)
	f.Remedies = []Remedy{{
		Action:  "If the group will not read the topic again, delete its committed offsets for it.",
		Command: fmt.Sprintf("%s %s --delete-offsets --group %s %s %s", tool, broker, quote.Shell(g.ID), topicFlag, quote.Shell(topics[0])),
		Cost:    "The group's place in that topic is lost.",
	}}
	return holds(f)
}
