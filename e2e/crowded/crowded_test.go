//go:build kafka

// Package crowded finds the few groups that matter among thousands of abandoned ones, on real Apache Kafka.
package crowded

import (
	"bufio"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
)

// The steps are one story, in which trouble spreads and is then mended.
func TestACrowdedCluster(t *testing.T) {
	c := newCrowd(t)
	c.bury(t, "healthy")
	c.abandon(t)
	failing := c.join(t, "failing", "orders")
	pair := []*kgo.Client{c.join(t, "pair-a", "ledger"), c.join(t, "pair-b", "ledger")}
	c.kafka.Feed(t, "orders", 0, 10)
	c.kafka.Feed(t, "ledger", 0, 10)
	hang := work(t, failing, pair[0], pair[1], c.join(t, "healthy", "busy"))
	hang[0]()

	t.Run("the one failing group is first", c.failingIsFirst)
	hang[1]()
	hang[2]()
	t.Run("a slow link", c.slowLink)
	t.Run("who reads a topic", c.readers)
	c.kafka.Commit(t, "stopped", "busy", tenMinutesAgo)
	c.kafka.Commit(t, "was-days-behind", "busy", daysAgo)
	c.join(t, "was-days-behind", "busy").Close()
	t.Run("a group that has stopped is an outage", c.outages)
	t.Run("groups that hang together are one incident", c.sharedCause)
	t.Run("Describe is enough", c.describeAlone)
	t.Run("verify gates a pipeline", func(t *testing.T) { c.gate(t, failing) })
}

func (c *crowd) await(t *testing.T, holds func(listing) bool) (l listing) {
	kafkatest.Eventually(t, func() error {
		if l = call(t, c.agent, "list_groups", nil); !holds(l) {
			return errors.New(l.Text)
		}
		return nil
	})
	return l
}

func (c *crowd) failingIsFirst(t *testing.T) {
	l := c.await(t, func(l listing) bool { return l.row("failing").Finding == "group-stalled" })
	if first := l.Groups[0]; first.Group != "failing" || first.Status != "STOP" || !slices.Equal(first.Topics, []string{"orders"}) || l.row("pair-a").Status != "OK" {
		t.Errorf("want it first, and the healthy ones diagnosed too: %.2000s", l.Text)
	}
	if len(l.live()) != 4 || l.AbandonedCount != abandoned || !strings.Contains(l.Summary, "1 in need of attention") || !strings.Contains(l.Summary, "2,500 groups with no members") {
		t.Errorf("want the abandoned ones last, and counted: %.2000s", l.Text)
	}
	if len(l.SharedCauses) > 0 || strings.Contains(l.Text, "Grant") {
		t.Errorf("nothing is shared, and no ACL is missing: %s", l.Text)
	}
}

func (c *crowd) slowLink(t *testing.T) {
	tap, err := c.kafka.Tap(t.Context())
	must(t, err)
	defer tap.Close()
	tap.RoundTrip.Store(int64(150 * time.Millisecond))
	tap.BytesPerSecond.Store(10_000_000 / 8)
	agent := c.binary.Serve(t, "--bootstrap-server", c.kafka.Nowhere)
	if l := call(t, agent, "list_groups", nil); l.row("failing").Status != "STOP" || l.row("healthy").Status == "" || l.AbandonedCount != abandoned {
		t.Errorf("150 ms and 10 Mbit/s are enough for a diagnosis: %.2000s", l.Text)
	}
	tap.BytesPerSecond.Store(50_000)
	if l := call(t, agent, "list_groups", args{"filter": "healthy"}); l.Groups[0].Status != "" || !strings.Contains(l.Text, "ran out") || strings.Contains(l.Text, "Grant") {
		t.Errorf("want the time named as the reason, and no ACL: %s", l.Text)
	}
}

func (c *crowd) readers(t *testing.T) {
	l := call(t, c.agent, "list_groups", args{"topic": "ledger"})
	if l.GroupCount != 2 || l.row("pair-a").TopicLag == nil || *l.row("pair-b").TopicLag == 0 {
		t.Errorf("want the two readers, with their lag on it: %s", l.Text)
	}
	if l = call(t, c.agent, "list_groups", args{"topic": "ledgr"}); l.GroupCount != 0 || !strings.Contains(l.Summary, `that they read: "ledger"`) {
		t.Errorf("want the nearest name: %s", l.Text)
	}
	out, err := c.command(t, "groups --topic busy --limit 2").Output()
	if text := string(out); err != nil || !strings.Contains(text, "ON TOPIC") || !strings.Contains(text, "healthy") || !strings.Contains(text, "abandoned") {
		t.Errorf("%v: %s", err, out)
	}
}

func (c *crowd) outages(t *testing.T) {
	l := c.await(t, func(l listing) bool { return l.row("was-days-behind").Finding == "no-consumers" })
	live := l.live()
	if !strings.Contains(l.row("stopped").Attention, "no members") || slices.Index(live, "stopped") > slices.Index(live, "healthy") || len(live) != 6 || l.AbandonedCount != abandoned {
		t.Errorf("console consumers stand at the same offset, and are no outage: %.3000s", l.Text)
	}
}

func (c *crowd) sharedCause(t *testing.T) {
	l := c.await(t, func(l listing) bool { return l.row("pair-a").Status == "STOP" && l.row("pair-b").Status == "STOP" })
	if len(l.SharedCauses) != 1 {
		t.Fatalf("%.3000s", l.Text)
	}
	cause := l.SharedCauses[0]
	if slices.Sort(cause.Groups); !slices.Equal(cause.Groups, []string{"pair-a", "pair-b"}) || cause.BeganAt == "" || cause.Topic != "ledger" || cause.Host != "" || cause.Broker != nil {
		t.Errorf("the third stall has only the broker and the host that all have: %.3000s", l.Text)
	}
	for group, want := range map[string]int{"pair-a": 1, "failing": 0} {
		if d := call(t, c.agent, "diagnose_group", args{"group": group, "window_seconds": 0}); len(d.SharedCauses) != want || strings.Count(d.Summary, `"pair-b"`) != want {
			t.Errorf("%s: %s", group, d.Text)
		}
	}
	if out, _ := c.command(t, "diagnose pair-b --window-seconds 0").Output(); !strings.Contains(string(out), `"pair-a"`) {
		t.Errorf("a command has no earlier listing, and looks by itself: %s", out)
	}
}

func (c *crowd) describeAlone(t *testing.T) {
	c.kafka.Commit(t, "stuck", "busy", quarterHourAgo)
	c.join(t, "stuck", "busy")
	l := call(t, c.describer(t), "list_groups", nil)
	if live := l.live(); !slices.Equal(live[:2], []string{"stopped", "stuck"}) || !slices.Contains(live, "failing") || l.AbandonedCount != abandoned+1 {
		t.Errorf("only the group that was days behind passes for abandoned: %.3000s", l.Text)
	}
	if !strings.Contains(l.Groups[0].Attention, "Input goes on") || !strings.Contains(l.Text, "Grant this user Read on the topic __consumer_offsets") {
		t.Errorf("here an ACL is the reason: %s", l.Text)
	}
}

func (c *crowd) command(t *testing.T, line string) *exec.Cmd {
	return exec.CommandContext(t.Context(), string(c.binary), append(strings.Fields(line), "--bootstrap-server", c.kafka.Plain)...)
}

func (c *crowd) gate(t *testing.T, failing *kgo.Client) {
	stuck := c.command(t, "verify failing --watch --timeout 6s")
	if out, _ := stuck.Output(); stuck.ProcessState.ExitCode() != 2 || strings.Count(string(out), "\n") != 1 {
		t.Errorf("want exit code 2, and one line for rounds that are alike; got %d: %s", stuck.ProcessState.ExitCode(), out)
	}
	gate := c.command(t, "verify failing --watch --timeout 2m")
	stdout, err := gate.StdoutPipe()
	must(t, err)
	must(t, gate.Start())
	lines := bufio.NewReader(stdout)
	first, _ := lines.ReadString('\n')
	work(t, failing)
	rest, _ := io.ReadAll(lines)
	if err := gate.Wait(); err != nil || !strings.Contains(first, "Not passed") || !strings.Contains(string(rest), "Z Passed") {
		t.Errorf("want it to end once the group works again; got %v: %s%s", err, first, rest)
	}
}
