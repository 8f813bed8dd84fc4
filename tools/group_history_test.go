package tools

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/connection"
	"kafkalag/internal/prometheus"
)

func TestPrometheusFailsNothingAndIsAskedOnlyWhereItHelps(t *testing.T) {
	fake, without := fakeCluster(t, 1, "g")
	var requests atomic.Int64
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Error(w, r.Header.Get("Authorization"), http.StatusServiceUnavailable)
	}))
	defer down.Close()
	config := Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}, Prometheus: prometheus.Settings{URL: down.URL, Token: "canary-token"}}
	agent, args := agentFor(t, config), arguments{"group": "g", "window_seconds": 0}
	config.Cluster.Offline = true
	offline := agentFor(t, config)

	agent.Call(t, "verify_fix", args)
	offline.Call(t, "plan_monitoring", arguments{"group": "g"})
	for _, tool := range []string{"diagnose_group", "group_history"} {
		offline.Refusal(t, tool, args)
	}
	if requests.Load() > 0 {
		t.Fatal("Prometheus was asked")
	}
	for _, tool := range []string{"diagnose_group", "group_history"} {
		plain, answer := without.Call(t, tool, args), agent.Call(t, tool, args)
		if !answer.Skips("prometheus") || plain.Skips("prometheus") || answer.Status != plain.Status {
			t.Error(answer.Text)
		}
	}
}

func TestWhatWasReadUpToAFirstCommitIsUnknownNotZero(t *testing.T) {
	now := time.Now()
	for want, offsets := range map[string][]int64{"from a position that is unknown": {900}, "at least 100 records": {900, 1000}} {
		p := diagnose.Partition{Committed: &offsets[len(offsets)-1], Log: &diagnose.Log{End: 1000}}
		for i, offset := range offsets {
			p.Commits = append(p.Commits, diagnose.Commit{Mark: diagnose.Mark{At: now.Add(time.Duration(i) * time.Second), Offset: offset}})
		}
		c := commitsOf(&diagnose.Observation{At: now.Add(time.Minute), Partitions: []diagnose.Partition{p}, History: diagnose.History{From: now, Whole: true}})
		if !strings.Contains(c.describe(), want) || (c.Records == nil) != (len(offsets) == 1) {
			t.Errorf("%s:%s", mustJSON(c), c.describe())
		}
	}
}
