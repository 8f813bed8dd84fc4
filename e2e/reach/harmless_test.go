//go:build kafka

package reach

import (
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

var reads = regexp.MustCompile(`^(ApiVersions|SASL(Handshake|Authenticate)|Metadata|FindCoordinator|(Offset)?Fetch|List\w+|\w*Describe\w*)$`)

// callAll calls every tool on each cluster, and on none. The agent checks every answer and error, and the server's log, for secrets.
func callAll(t *testing.T, agent *mcptest.Agent) (errs []error) {
	for _, tool := range agent.Tools {
		for _, call := range []args{{"cluster": "far", "group": "shared"}, {"cluster": "near", "group": "shared"}, {"group": "far"}} {
			if tool.InputSchema.Properties["cluster"] == nil || tool.InputSchema.Properties["group"] == nil && call["cluster"] == nil {
				continue
			}
			call["window_seconds"], call["processing_ms_per_record"] = 0, 5
			if _, err := agent.Try(t, tool.Name, mcptest.Fitting(tool, call)); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return errs
}

func (l *lab) onlyReads(t *testing.T) {
	if errs := callAll(t, l.binary.Serve(t, l.bothClusters(t, l.proxy.Address)...)); errs != nil {
		t.Error(errs)
	}
	// The taps have seen the earlier steps too.
	for password, cluster := range map[string]*kafkatest.Hidden{farPassword: l.far, nearPassword: l.near} {
		for _, tap := range cluster.Taps {
			sent, _ := tap.Take()
			for name := range sent {
				if !reads.MatchString(name) {
					t.Errorf("a tool sent %s", name)
				}
			}
			if sent["Fetch"] == 0 || sent["SASLAuthenticate"] == 0 {
				t.Errorf("the tap missed requests: %v", sent)
			}
			for _, login := range tap.Logins() {
				if !strings.Contains(login, password) || strings.Count(login, mcptest.Canary) != 1 {
					t.Errorf("the cluster of %s got %q", password, login)
				}
			}
		}
	}
}

// trap listens where nothing may connect, and counts what does. It closes a connection only once that is counted.
func trap(t *testing.T, addresses ...string) *atomic.Int64 {
	count := new(atomic.Int64)
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				count.Add(1)
				_ = conn.Close()
			}
		}()
	}
	return count
}

func (l *lab) nothingGoesRound(t *testing.T) {
	direct := trap(t, slices.Concat(l.far.Clear, l.near.Clear)...)
	proxy := kafkatest.StartProxy(t, "-u", proxyUser, "-P", proxyPassword)
	agent := l.binary.ServeWith(t, []string{"NO_PROXY=*"}, l.bothClusters(t, proxy.Address)...)
	if errs := callAll(t, agent); errs != nil {
		t.Error(errs)
	}
	proxy.Stop()
	call := args{"group": "far", "cluster": "far"}
	expectRefusal(t, agent, call, "cannot be reached")
	expectRefusal(t, l.binary.Serve(t, "--cluster", "far="+l.farClear(t, "kafka-lag.broker-map="+l.far.Clear[0]+"="+proxy.Address)), call, "takes no connection")
	if direct.Load() > 0 {
		t.Errorf("%d connections went straight to an advertised address", direct.Load())
	}
	l.binary.Serve(t, "--cluster", "far="+l.farClear(t)).Refusal(t, "partition_lag", call)
	if direct.Load() == 0 {
		t.Error("the trap misses a direct connection")
	}
}

func (l *lab) offline(t *testing.T) {
	address := l.near.Nowhere
	opened := trap(t, address)
	file := properties(t, address, farPassword, "kafka-lag.prometheus-url=http://"+address, "kafka-lag.connect-url=http://"+address)
	flags := []string{"--cluster", "far=" + file, "--cluster", "near=" + properties(t, address, nearPassword, "kafka-lag.proxy=", "kafka-lag.broker-map="+address+"="+address), "--proxy", proxyURL(address)}
	errs := callAll(t, l.binary.Serve(t, append(flags, "--offline")...))
	for _, err := range errs {
		if !strings.Contains(err.Error(), "--offline is set") {
			t.Error(err)
		}
	}
	run := func(command ...string) string {
		out, _ := exec.Command(string(l.binary), slices.Concat(command[:1], flags, command[1:])...).CombinedOutput()
		if strings.Contains(string(out), mcptest.Canary) {
			t.Errorf("%s let out a secret: %s", command, out)
		}
		return string(out)
	}
	for _, command := range []string{"diagnose", "capture"} {
		if out := run(command, "far", "--offline"); !strings.Contains(out, "--offline is set") {
			t.Error(out)
		}
	}
	if len(errs) == 0 || opened.Load() > 0 {
		t.Errorf("%d calls were refused, and %d connections opened", len(errs), opened.Load())
	}
	if out := run("diagnose", "far"); opened.Load() == 0 {
		t.Errorf("the trap misses a connection: %s", out)
	}
}
