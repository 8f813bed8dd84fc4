package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
	"kafkalag/internal/testkit/mcptest"
)

func clusterFile(t *testing.T, fake *kfake.Cluster, lines ...string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	ok(t, os.WriteFile(path, []byte("bootstrap.servers="+fake.ListenAddrs()[0]+"\n"+strings.Join(lines, "\n")), 0o600))
	return path
}

func expectRefusal(t *testing.T, agent *mcptest.Agent, tool string, args arguments, wants ...string) {
	t.Helper()
	text := agent.Refusal(t, tool, args)
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s %v: want %q in %s", tool, args, want, text)
		}
	}
}

func TestEveryLiveToolTakesAClusterAndNamesIt(t *testing.T) {
	eu, _ := fakeCluster(t, 1, "g")
	us, _ := fakeCluster(t, 2, "g")
	p := newProject(t)
	p.write(t, "consumer.properties", "group.id=g\n")
	agent := agentFor(t, Config{Clusters: map[string]string{"eu": clusterFile(t, eu), "us": clusterFile(t, us)}, Workspace: workspace.Roots{p.dir}})
	for _, tool := range agent.Tools {
		args := mcptest.Fitting(tool, arguments{"cluster": "us", "group": "g", "window_seconds": 0, "processing_ms_per_record": 5, "text": "Consumer group 'g' has no active members."})
		answer, want := agent.Call(t, tool.Name, args), "us"
		if tool.Name == "diagnose_offline" {
			want = ""
		}
		if answer.Cluster != want || answer.TotalLag != nil && *answer.TotalLag != 11 {
			t.Errorf("%s: %s", tool.Name, answer.Text)
		}
	}
	for _, odd := range []string{"asia", "US", eu.ListenAddrs()[0], clusterFile(t, eu)} {
		expectRefusal(t, agent, "partition_lag", arguments{"group": "g", "cluster": odd}, `cluster must be one of "eu", "us"`)
	}
	if review := agent.Call(t, "review_consumer", nil); review.Cluster != "" || !strings.Contains(fmt.Sprint(review.Skipped), "give cluster: eu or us") {
		t.Errorf("a review must say that it read no cluster: %s", review.Text)
	}
	agent.Call(t, "tune_consumer", arguments{"processing_ms_per_record": 5})
	expectRefusal(t, agentFor(t, Config{}), "list_groups", arguments{"cluster": "eu"}, `there is no argument "cluster"`)
}

func TestTheClusterIsChosenOnlyWhereItIsCertain(t *testing.T) {
	eu, _ := fakeCluster(t, 1, "both", "billing")
	us, _ := fakeCluster(t, 2, "both", "shipping")
	files := map[string]string{"eu": clusterFile(t, eu), "us": clusterFile(t, us)}
	agent := agentFor(t, Config{Clusters: files})
	for group, want := range map[string]string{"billing": "eu", "shipping": "us"} {
		if answer := agent.Call(t, "partition_lag", arguments{"group": group}); answer.Cluster != want {
			t.Error(answer.Text)
		}
	}
	expectRefusal(t, agent, "partition_lag", arguments{"group": "both"}, "is on 2 clusters; give cluster: eu or us")
	expectRefusal(t, agent, "partition_lag", arguments{"group": "biling"}, "no cluster has the group", `eu: there is no group "biling"; the nearest: "billing"`)
	expectRefusal(t, agent, "partition_lag", arguments{"group": "billing", "cluster": "us"}, "cluster us: there is no group")
	expectRefusal(t, agent, "list_groups", nil, "give cluster: eu or us")
	if answer := agentFor(t, Config{Clusters: map[string]string{"us": files["us"]}}).Call(t, "list_groups", nil); answer.Cluster != "us" {
		t.Errorf("a single cluster needs no choice: %s", answer.Text)
	}

	const doubt = `"billing" is on eu, and may also be on us, which could not be asked`
	us.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	us.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
	expectRefusal(t, agent, "describe_group", arguments{"group": "billing"}, doubt)
	ok(t, os.Remove(files["us"]))
	expectRefusal(t, agent, "describe_group", arguments{"group": "billing"}, doubt, "us: --cluster file")
	expectRefusal(t, agent, "describe_group", arguments{"group": "shipping"}, "was not found, but us could not be asked")
	agent.Call(t, "describe_group", arguments{"group": "billing", "cluster": "eu"})
}

func TestEachClusterHasItsOwnPrometheusAndConnect(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, strings.TrimSpace(strings.Split(r.URL.Path, "/")[1]+" "+r.Header.Get("Authorization")))
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	fake, _ := fakeCluster(t, 1, "connect-sink")
	own := clusterFile(t, fake, "kafka-lag.prometheus-url="+server.URL+"/own", "kafka-lag.prometheus-token=canary-own", "kafka-lag.connect-url="+server.URL+"/connect")
	shared := Config{Prometheus: prometheus.Settings{URL: server.URL + "/shared", Token: "canary-shared"}, ConnectURL: server.URL + "/flag"}
	named, byFlags := shared, shared
	named.Clusters = map[string]string{"own": own, "open": clusterFile(t, fake, "kafka-lag.prometheus-url="+server.URL+"/open"), "bare": clusterFile(t, fake)}
	byFlags.Cluster.CommandConfig = own
	for _, v := range []struct {
		config        Config
		cluster, want string
	}{
		{named, "own", "connect, own Bearer canary-own"},
		{named, "open", "open"},
		{named, "bare", "shared Bearer canary-shared"},
		{byFlags, "", "flag, shared Bearer canary-shared"},
		{Config{Cluster: connection.Settings{CommandConfig: own}}, "", "connect, own Bearer canary-own"},
	} {
		args := arguments{"group": "connect-sink", "window_seconds": 0}
		if v.cluster != "" {
			args["cluster"] = v.cluster
		}
		agentFor(t, v.config).Call(t, "diagnose_group", args)
		mu.Lock()
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(asked))), ", "); got != v.want {
			t.Errorf("%q: want %s, got %s", v.cluster, v.want, got)
		}
		asked = nil
		mu.Unlock()
	}
}
