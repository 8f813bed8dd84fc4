package rule

import (
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/text/quote"
)

var retentionRisk = Rule{
	Code:   "retention-risk",
	Signal: "At today's rates, deletion overtakes the consumer within an hour, or within a day with a quarter of the retention used up.",
	Unlike: "A replay from the start of the log that is gaining.",
	Rivals: []Rival{{
		Cause: "The records last somewhat longer, since Kafka deletes whole segments.",
		Check: "See how often segments roll, from the topic's segment.ms and segment.bytes.",
	}},
	Check: checkRetentionRisk,
}

const (
	// A loss ranks above its cause if it is due before the next working day, and a real share of the retention is used up.
	retentionHorizon, retentionShare = 24 * 3600, 0.25
	// retentionAlarm is too soon for anything but raising the retention.
	retentionAlarm = 3600
)

func checkRetentionRisk(g Group) Answer {
	due := list.Filter(g.Expiries, func(r measure.Expiry) bool {
		return r.Left < retentionAlarm || r.Left < retentionHorizon && r.Partition.Waited.Low >= retentionShare*r.Partition.KeptFor
	})
	if len(due) == 0 {
		return ruledOut
	}
	first, status := due[0], StatusWarn
	if first.Left < retentionAlarm {
		status = StatusError
	}
	names := series(due, func(r measure.Expiry) string { return nameOf(r.Partition) })
	f := newFinding(status, "At these rates, retention may delete unread records on %s in %s.", names, Span(first.Left))
	f.note("The first unread record on %s is %s old, and records are kept for %s.", nameOf(first.Partition),
		Span(first.Partition.Waited.Low), Span(first.Partition.KeptFor))
	f.number("seconds_left", first.Left)
	f.Remedies = []Remedy{extendRetention(first.Partition.Topic), {Action: "Then cure the lag itself: see the findings that follow."}}
	f.avoid(neverReset)
	return holds(f)
}

func extendRetention(topic string) Remedy {
	return Remedy{
		Action: "Raise the topic's retention until the group has caught up. First note the present values with --describe, to restore them.",
		Command: "kafka-configs.sh " + broker + " --alter --entity-type topics --entity-name " +
			quote.Shell(topic) + " --add-config retention.ms=-1,retention.bytes=-1",
		Cost: "With -1 the topic grows without limit, and full disks stop brokers. Use a finite value unless there is room.",
	}
}
