package tools

import (
	"strings"
	"testing"

	"kafkalag/internal/monitoring/exporters"
)

var monitoringKinds = []string{"alerts", "dashboard", "keda", "jmx", "alertmanager"}

// The agent holds each answer to the usual size.
func TestMonitoringFitsAnyLengthOfIDWithNoBroker(t *testing.T) {
	agent := agentFor(t, Config{})
	for _, length := range []int{1, 22, 30, 45, 63, 120, 255} {
		group := strings.Repeat("long.", 51)[:length]
		for _, kind := range monitoringKinds {
			for _, e := range exporters.All {
				answer := agent.Call(t, "plan_monitoring", arguments{"group": group, "kind": kind, "exporter": e.ID})
				if len(answer.Files) == 0 || !answer.Skips("members") || kind != "alertmanager" && len(answer.Assumed) == 0 {
					t.Errorf("%s for %s should give files and state its defaults: %s", kind, e.ID, answer.Text)
				}
			}
		}
	}
}

func TestMonitoringAGroupThatDoesNotExistYetOffersTheNearestName(t *testing.T) {
	long := strings.Repeat("x", 254)
	_, agent := fakeCluster(t, 4, "billing", long+"1", long+"2", long+"3", long+"4")
	agent.Call(t, "plan_monitoring", arguments{"group": long + "5", "exporter": "klag"}) // there, the names must give way
	if answer := agent.Call(t, "plan_monitoring", arguments{"group": "biling"}); !strings.Contains(answer.Skipped[0].Reason, `the nearest: "billing"`) || !strings.Contains(answer.Summary, "defaults") {
		t.Error(answer.Text)
	}
	if file := agent.Call(t, "plan_monitoring", arguments{"group": "billing", "kind": "keda"}).Files[0]; !strings.Contains(file.Content, "maxReplicaCount: 4 ") {
		t.Error(file.Content)
	}
}
