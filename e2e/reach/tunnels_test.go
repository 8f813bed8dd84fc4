//go:build kafka

package reach

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

func (l *lab) throughTunnels(t *testing.T) {
	proxy, open := proxyURL(l.proxy.Address), kafkatest.StartProxy(t)
	for _, listener := range []struct {
		name       string
		file       func(*testing.T, ...string) string
		advertised []string
	}{{"without TLS", l.farClear, l.far.Clear}, {"with TLS", l.farSecure, l.far.Secure}} {
		file, brokerMap := listener.file(t), mapOf(listener.advertised...)
		for name, way := range map[string]struct{ env, flags []string }{
			"--proxy":                  {nil, []string{"--command-config", file, "--proxy", "socks5://" + open.Address}},
			"KAFKA_LAG_PROXY":          {[]string{"KAFKA_LAG_PROXY=" + proxy}, []string{"--command-config", file}},
			"a proxy in the file":      {nil, []string{"--cluster", "far=" + listener.file(t, "kafka-lag.proxy="+proxy)}},
			"--broker-map":             {nil, []string{"--command-config", file, "--broker-map", brokerMap}},
			"a map in the file":        {nil, []string{"--cluster", "far=" + listener.file(t, "kafka-lag.broker-map="+brokerMap)}},
			"bootstrap by the forward": {nil, []string{"--command-config", file, "--broker-map", brokerMap, "--bootstrap-server", kafkatest.Behind(listener.advertised[1])}},
		} {
			t.Run(name+" "+listener.name, func(t *testing.T) {
				agent := l.binary.ServeWith(t, way.env, way.flags...)
				expectWholeLag(t, agent)
				if d := agent.Call(t, "diagnose_group", args{"group": "far", "window_seconds": 0}); d.Source != "offsets-log" {
					t.Errorf("the history should come through too: %s", d.Text)
				}
			})
		}
	}
}

func (l *lab) errorGivesFlags(t *testing.T) {
	flags := []string{"--command-config", l.farClear(t), "--bootstrap-server", kafkatest.Behind(l.far.Clear[0])}
	text := expectRefusal(t, l.binary.Serve(t, flags...), args{"group": "far"}, "--proxy socks5://")
	for _, proposed := range regexp.MustCompile(`--broker-map (\S+)=localhost:\d+`).FindAllStringSubmatch(text, -1) {
		flags = append(flags, "--broker-map", mapOf(proposed[1]))
	}
	expectWholeLag(t, l.binary.Serve(t, flags...))

	named := l.binary.Serve(t, "--cluster", "far="+properties(t, kafkatest.Behind(l.far.Clear[0]), farPassword))
	expectRefusal(t, named, args{"group": "far"}, "in kafka-lag.broker-map")
}

// partialMap leaves out each broker in turn, since the answer differs where that is the group's coordinator.
func (l *lab) partialMap(t *testing.T) {
	for i, missing := range l.far.Clear {
		mapped := []string{l.far.Clear[(i+1)%3], l.far.Clear[(i+2)%3]}
		agent := l.binary.Serve(t, "--command-config", properties(t, mapped[0], farPassword), "--broker-map", mapOf(mapped...))
		answer, err := agent.Try(t, "partition_lag", args{"group": "far"})
		if text := fmt.Sprint(answer.Text, err); !strings.Contains(text, "--broker-map "+missing+"=") || answer.TotalLag != nil && !answer.Partial {
			t.Errorf("want no whole lag, and the flag for %s: %s", missing, text)
		}
	}
}

// The certificate is for the advertised name alone, so the tunnels above passed only by that name.
func (l *lab) advertisedName(t *testing.T) {
	behind := kafkatest.Behind(l.far.Secure[0])
	for _, flags := range [][]string{
		{"--bootstrap-server", behind},
		{"--bootstrap-server", "127.0.0.3:9093", "--broker-map", "127.0.0.3:9093=" + behind},
		{"--bootstrap-server", behind, "--proxy", proxyURL(l.proxy.Address)},
	} {
		expectRefusal(t, l.binary.Serve(t, append(flags, "--command-config", l.farSecure(t))...), args{"group": "far"}, "certificate is for another name")
	}
}

func (l *lab) faultyProxy(t *testing.T) {
	call, file := args{"group": "far"}, l.farClear(t)
	for url, want := range map[string]string{
		"socks5://" + l.proxy.Address:                                "or wants one",
		"socks5://" + proxyUser + ":canary-wrong@" + l.proxy.Address: "refused the username or the password",
		"socks5://" + proxyUser + ":canary-p/ss@" + l.proxy.Address:  "percent-encoded",
	} {
		expectRefusal(t, l.binary.Serve(t, "--command-config", file, "--proxy", url), call, want)
	}
	closed := kafkatest.Behind(l.proxy.Address)
	expectRefusal(t, l.binary.Serve(t, "--bootstrap-server", closed, "--proxy", proxyURL(l.proxy.Address)), call, "cannot connect to it")

	proxy := kafkatest.StartProxy(t)
	agent := l.binary.Serve(t, "--command-config", file, "--proxy", "socks5://"+proxy.Address)
	expectWholeLag(t, agent)
	proxy.Stop()
	expectRefusal(t, agent, call, "the proxy at "+proxy.Address+" cannot be reached")
	proxy.Start(t)
	expectWholeLag(t, agent)
}

func (l *lab) services(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/connectors/") {
			fmt.Fprint(w, `{"name":"sink","connector":{"state":"RUNNING"},"tasks":[{"id":0,"state":"FAILED","trace":"java.io.IOException"}],"type":"sink"}`)
		} else if r.Header.Get("Authorization") == "Bearer canary-token" {
			fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":[]}}`)
		}
	}))
	must(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("tcp", kafkatest.Behind(ports.Address(t)))
	must(t, err)
	server.Start()
	defer server.Close()
	url := strings.Replace(server.URL, kafkatest.HiddenHost, kafkatest.HiddenName, 1)
	lines := []string{"kafka-lag.proxy=" + proxyURL(l.proxy.Address), "kafka-lag.connect-url=" + url, "kafka-lag.prometheus-url=" + url, "kafka-lag.prometheus-token=canary-token"}
	diagnose := func(lines ...string) string {
		return l.binary.Serve(t, "--cluster", "far="+l.farClear(t, lines...)).Call(t, "diagnose_group", args{"group": "connect-sink", "window_seconds": 0}).Text
	}
	if text := diagnose(lines...); !strings.Contains(text, `"task-failed"`) || !strings.Contains(text, "no known exporter") {
		t.Errorf("both should have answered: %s", text)
	}
	if text := diagnose(append(lines, "kafka-lag.no-proxy="+kafkatest.HiddenName)...); strings.Contains(text, `"task-failed"`) || !strings.Contains(text, "nothing listens at its address") {
		t.Errorf("both should have been sought here, and the brokers behind the proxy: %s", text)
	}
}

func (l *lab) twoClusters(t *testing.T) {
	proxy := kafkatest.StartProxy(t, "-u", proxyUser, "-P", proxyPassword)
	stale := []string{"KAFKA_BOOTSTRAP_SERVERS=" + l.near.Plain, "KAFKA_LAG_PROXY=socks5://" + l.near.Nowhere}
	agent := l.binary.ServeWith(t, stale, l.bothClusters(t, proxy.Address)...)
	for cluster, lag := range map[string]int64{"far": farLag, "near": nearLag} {
		for _, call := range []args{{"group": cluster}, {"group": "shared", "cluster": cluster}} {
			if answer := agent.Call(t, "partition_lag", call); answer.Cluster != cluster || *answer.TotalLag != lag {
				t.Errorf("%v: %s", call, answer.Text)
			}
		}
	}
	expectRefusal(t, agent, args{"group": "shared"}, "is on 2 clusters; give cluster: far or near")
	expectRefusal(t, agent, args{"group": "nobody"}, "no cluster has the group")
	expectRefusal(t, agent, args{"group": "near", "cluster": l.near.Plain}, `cluster must be one of "far", "near"`)
	proxy.Stop()
	expectRefusal(t, agent, args{"group": "shared"}, "is on near, and may also be on far, which could not be asked")
	agent.Call(t, "partition_lag", args{"group": "shared", "cluster": "near"})
}
