package tools

import (
	"fmt"
	"strings"
	"testing"
)

// A result never drops its root cause, so the runbook has to fit whole.
func TestARunbookWithLongNamesFitsAResult(t *testing.T) {
	group, topic := "connect-"+strings.Repeat("g", 80), strings.Repeat("t", 120)
	task := "ERROR WorkerSinkTask{id=" + strings.TrimPrefix(group, "connect-") + "-0} "
	for framework, lines := range map[string][]string{
		"Spring":  {"ERROR [ntainer#0-0-C-1] Error deserializing VALUE for partition " + topic + "-0 at offset 70"},
		"Streams": {"ERROR Exception caught during Deserialization, taskId: 0_0, topic: " + topic + ", partition: 0, offset: 70"},
		"Connect": {
			task + "Error converting message value in topic '" + topic + "' partition 0 at offset 70",
			task + "Task threw an uncaught and unrecoverable exception\n" +
				"org.apache.kafka.connect.errors.ConnectException: Tolerance exceeded in error handler",
		},
	} {
		text := pastedHeader + fmt.Sprintln(group, topic, "0 70 100 30 - - -")
		for second := range 5 {
			for _, line := range lines {
				text += fmt.Sprintf("2026-03-07 10:00:%02d,000 %s\n", second, line)
			}
		}
		answer := agentFor(t, Config{}).Call(t, "diagnose_offline", arguments{"text": text})
		if len(answer.Text) > usualSize || !strings.Contains(answer.Text, "RecordTool.java replay") {
			t.Errorf("%s gives %d bytes: %s", framework, len(answer.Text), answer.Text)
		}
	}
}
