package offline

import (
	"slices"
	"strings"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// toldByLogs are the findings whose doubt a log can settle.
var toldByLogs = []string{"no-consumers", "duplicate-instance-id", "poison-record", "rebalance-storm", "group-stalled", "member-stalled", "partition-stalled"}

// Next says what to run for a better diagnosis, or to see that a fix has held.
func Next(o *observation.Observation, status rule.Status, findings []rule.Finding) []rule.Remedy {
	group := "GROUP"
	if o.Group.ID != "" {
		group = quote.Shell(o.Group.ID)
	}
	describe := "kafka-consumer-groups.sh --bootstrap-server BROKER --describe --group " + group
	switch o.Group.Type {
	case observation.Share:
		describe = strings.Replace(describe, "consumer", "share", 1)
	case observation.Streams:
		describe = strings.Replace(describe, "consumer", "streams", 1) + " --verbose"
	}
	// Five minutes are the default poll interval, for which the members must stay the same.
	next := []rule.Remedy{{
		Action:  "Run this, now or after a fix, and paste all of its output. It takes five minutes. If you have several runs already, put a line with the time before each.",
		Command: "for pause in 0 150 150; do sleep $pause; date; " + describe + "; " + describe + " --members; done 2>&1",
	}, {
		Action:  "Or take a capture, which has all that a live diagnosis reads. It holds no secret and no record.",
		Command: "kafka-lag capture --bootstrap-server BROKER --group " + group,
	}}
	if Captured(o) {
		next = next[1:]
		next[0].Action = "A capture shows only the time at which it was taken. Take another after a fix."
		if status == rule.StatusUnknown {
			next[0].Action, next[0].Command = "Take a capture that watches for longer.", next[0].Command+" --window-seconds 300"
		}
	}
	inDoubt := slices.ContainsFunc(findings, func(f rule.Finding) bool { return f.Alternative != nil && slices.Contains(toldByLogs, f.Code) })
	if o.Logs == nil && (inDoubt || status == rule.StatusUnknown) {
		next = append(next, rule.Remedy{Action: "Add the consumers' logs of the last hour: only they tell a poll timeout from a crash, and name a record that fails."})
	}
	return next
}

// Captured reports whether one of the Observations came from a capture.
func Captured(o *observation.Observation) bool { return len(o.Pastes) == 0 && !o.At.IsZero() }
