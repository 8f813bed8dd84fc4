//go:build kafka

package harmless

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// triage covers the reads that go beyond the group that was named, or go on for long: by topic, around a group in trouble, and in a watch.
func (l *lab) triage(t *testing.T) {
	const name = "deserted"
	l.kafka.CreateTopic(t, name, 1)
	l.kafka.Produce(t, kafkatest.Records(name, 0, 1200, 20*time.Minute, 0))
	l.kafka.Feed(t, name, 0, 10)
	l.kafka.Commit(t, name, name, 600)
	before, err := l.kafka.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	onlyRead := func(what string) map[string]int {
		sent, _ := l.tap.Take()
		for request := range sent {
			if !slices.Contains(reads, request) {
				t.Errorf("%s sent %s", what, request)
			}
		}
		return sent
	}
	l.tap.Take()

	agent := l.binary.Serve(t, "--bootstrap-server", l.kafka.Nowhere, "--no-sampling")
	agent.Call(t, "list_groups", args{"topic": "no-such-topic"})
	onlyRead("a listing by topic")
	for _, listings := range []int{1, 0} {
		agent.Call(t, "diagnose_group", args{"group": name, "window_seconds": 0})
		if sent := onlyRead("a diagnosis"); sent["ListGroups"] != listings {
			t.Errorf("only the first diagnosis looks at the other groups: %v", sent)
		}
	}
	for _, command := range []string{"diagnose", "verify"} {
		out, _ := exec.CommandContext(t.Context(), string(l.binary), command, name, "--watch", "--timeout", "5s", "--bootstrap-server", l.kafka.Nowhere).CombinedOutput()
		if sent := onlyRead(command + " --watch"); sent["OffsetFetch"] < 2 || strings.Contains(string(out), mcptest.Canary) {
			t.Errorf("want several rounds, and no payload: %v: %s", sent, out)
		}
	}
	l.kafka.CreateTopic(t, "after-"+name, 1)
	after, err := l.kafka.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	if len(after) != len(before)+1 {
		t.Errorf("asking who reads a missing topic created it: %v", after.Names())
	}
}
