package diagnose

import (
	"fmt"
	"slices"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var staleOffsets = rule{
	code:   "stale-offsets",
	signal: "The group has commits on a topic that it no longer reads.",
	unlike: "A stalled topic, to which a member still subscribes.",
	check:  checkStaleOffsets,
}

func checkStaleOffsets(f *facts, _ *Needs) *Finding {
	if len(f.stale) == 0 {
		return nil
	}
	var topics []string
	for _, p := range f.stale {
		topics = append(topics, p.Topic)
	}
	topics = slices.Compact(topics)
	finding := newFinding(StatusOK, !f.pasted(), "The group has old commits on %s, which no member reads. Other tools count that as lag.", series(topics, quote.Text))
	finding.note("%s lie beyond those commits.", words.Count(backlog(f.stale), "record"))
	finding.Alternative = &Alternative{"The service that read it is down, and shares this group id.", "Ask the topic's owners whether it should still be read."}
	finding.Remedies = []Remedy{{
		Action:  "If the topic is given up for good, delete those commits.",
		Command: fmt.Sprintf("kafka-consumer-groups.sh %s --delete-offsets --group %s --topic %s", broker, quote.Shell(f.Group.ID), quote.Shell(topics[0])),
		Cost:    "The group's place in that topic is lost.",
	}}
	return finding
}
