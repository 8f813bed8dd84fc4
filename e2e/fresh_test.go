//go:build kafka

package e2e

import (
	"strings"
	"testing"
)

func TestFreshClusterStaysEmpty(t *testing.T) {
	t.Parallel()
	fresh, err := kafka.Start(1)
	must(t, err)
	t.Cleanup(fresh.Stop)
	agent := serve(t, "--bootstrap-server", fresh.Plain)
	for _, tool := range agent.Tools {
		if tool.Name == "list_groups" {
			agent.Call(t, tool.Name, nil)
		} else if text := agent.Refusal(t, tool.Name, args{"group": "nobody"}); !strings.Contains(text, "there is no group") {
			t.Errorf("%s: %s", tool.Name, text)
		}
	}
	fresh.CreateTopic(t, "last", 1) // any topic that was asked for before it now exists too
	topics, err := fresh.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	if len(topics) != 1 {
		t.Errorf("the tools created a topic: %v", topics.Names())
	}
}
