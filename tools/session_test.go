package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/mcptest"
)

func TestSessionLiftsTheLimitsOfAgents(t *testing.T) {
	fake, agent := fakeCluster(t, 300, "billing")
	session := NewSession(Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}})

	args := arguments{"group": "billing", "limit": 300}
	answer, err := session.Call(t.Context(), "partition_lag", args, nil)
	ok(t, err)
	var whole mcptest.Answer
	ok(t, json.Unmarshal(answer.Result, &whole))
	if cut := agent.Call(t, "partition_lag", args); len(whole.Partitions) != 300 || cut.LeftOut.Rows == 0 || *cut.TotalLag != *whole.TotalLag {
		t.Errorf("a session got %d rows and an agent %d", len(whole.Partitions), len(cut.Partitions))
	}
	if o := answer.Observation; o == nil || *o.Lag().Total != *whole.TotalLag {
		t.Errorf("the answer must come with the observation that it was made from: %v", o)
	}
	if answer, err = session.Call(t.Context(), "list_groups", nil, nil); err != nil || answer.Observation != nil {
		t.Errorf("a listing has no one observation: %v, %v", answer.Observation, err)
	}

	if kinds := session.Choices("plan_monitoring", "kind"); !slices.Equal(kinds, monitoringKinds) || session.Choices("no_tool", "kind") != nil {
		t.Errorf("got the choices %v", kinds)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var watch time.Duration
	_, err = session.Call(ctx, "verify_fix", arguments{"group": "billing", "window_seconds": 600}, func(_, total time.Duration) {
		watch = total
		cancel()
	})
	if !errors.Is(err, context.Canceled) || watch != 10*time.Minute {
		t.Errorf("got a watch of %s, and %v", watch, err)
	}
	if _, err = session.Call(t.Context(), "verify_fix", arguments{"group": "billing", "window_seconds": 3601}, nil); err == nil || !strings.Contains(err.Error(), "0 to 3600") {
		t.Errorf("got %v", err)
	}
}
