package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/app"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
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

	offline.Call(t, "plan_monitoring", arguments{"group": "g"})
	for _, tool := range []string{"diagnose_group", "group_history"} {
		offline.Refusal(t, tool, args)
	}
	if requests.Load() > 0 {
		t.Fatal("Prometheus was asked")
	}
	for _, tool := range []string{"diagnose_group", "verify_fix", "group_history"} {
		plain, answer := without.Call(t, tool, args), agent.Call(t, tool, args)
		if !answer.Skips("prometheus") || plain.Skips("prometheus") || answer.Status != plain.Status {
			t.Error(answer.Text)
		}
	}
}

func TestACaptureHoldsWhatPrometheusGave(t *testing.T) {
	fake, _ := fakeCluster(t, 1, "g")
	producer, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.DefaultProduceTopic("orders"))
	ok(t, err)
	defer producer.Close()
	for range 5000 {
		producer.Produce(t.Context(), &kgo.Record{}, nil)
	}
	ok(t, producer.Flush(t.Context()))
	const reply = `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[%d,"0"],[%d,"5000"]]}]}}`
	began := time.Now().Add(-3 * time.Hour).Unix()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, reply, began, began+60) }))
	defer server.Close()
	a := app.New(Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}, Prometheus: prometheus.Settings{URL: server.URL, Token: "canary-token"}})
	defer a.Close()
	answer, err := a.Diagnose(app.Call{Context: t.Context()}, app.DiagnoseArgs{GroupArg: app.GroupArg{Group: "g"}, WindowArg: app.WindowArg{WindowSeconds: new(0)}})
	ok(t, err)
	file, err := capture.Encode(answer.Observed(), "test")
	ok(t, err)
	elsewhere := agentFor(t, Config{}).Call(t, "diagnose_offline", arguments{"text": string(file)})
	if !strings.Contains(elsewhere.Summary, "the lag began 3 h ago") || strings.Contains(string(file), "canary-") {
		t.Error(elsewhere.Text)
	}
}

func TestALongHistoryKeepsItsLargestEpisodes(t *testing.T) {
	h := &app.History{Events: make([]app.Event, 200)}
	for peak := range int64(100) {
		h.Episodes = append(h.Episodes, app.Episode{PeakLag: (peak * 37) % 100, Changes: make([]app.Change, 6)})
	}
	answer, err := fit(h, usualSize)
	kept := len(h.Episodes)
	if err != nil || len(answer) > usualSize || kept < 5 || kept+h.MoreEpisodes != 100 || len(h.Events) == 0 ||
		slices.ContainsFunc(h.Episodes, func(e app.Episode) bool { return e.PeakLag < int64(h.MoreEpisodes) }) {
		t.Errorf("%v: %s", err, answer)
	}
}
