//go:build kafka

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// A group reads 100 records, is stopped while 500 more arrive, and then catches up with those and 200 more.
func TestAPastMomentShowsAnOutageThatIsOver(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			if protocol == "consumer" && strings.HasPrefix(kafka.Version, "3.") {
				t.Skip("this protocol came with Kafka 4")
			}
			s := &scene{T: t, kafka: kafka, name: "post-mortem-" + protocol}
			produce := func(count int, age time.Duration) { kafka.Produce(t, kafkatest.Records(s.name, 0, count, age, age)) }
			s.topic(0)
			produce(100, 20*time.Minute)
			first := s.run(java, 1, "group.protocol="+protocol)
			s.awaitCommits(100)
			s.pass(1)
			running := time.Now()
			s.pass(1)
			stop(first...)
			produce(500, 0)
			// This server has only Describe, so all that it knows is what it sees during this watch.
			describer := serveAsDescriber(t)
			describer.Call(t, "diagnose_group", args{"group": s.name, "window_seconds": 30})
			stopped := time.Now().Add(-3 * time.Second)
			produce(200, 0)
			s.run(java, 2, "group.protocol="+protocol)
			s.awaitCommits(800)

			admin := serveAsAdmin(t)
			expect := func(agent *mcptest.Agent, at time.Time, state string, members int, lag int64) mcptest.Answer {
				t.Helper()
				a := agent.Call(t, "diagnose_group", args{"group": s.name, "at": at.Format(time.RFC3339Nano)})
				if a.State != state || a.MemberCount == nil || *a.MemberCount != members || a.TotalLag == nil || *a.TotalLag != lag ||
					a.WatchedSeconds > 0 || !a.Skips("at") || !strings.Contains(a.Text, `"at":"`+at.UTC().Format(time.RFC3339)) {
					t.Errorf("want %s with %d members and a lag of %d: %s", state, members, lag, a.Text)
				}
				return a
			}
			expect(admin, running, "Stable", 1, 0)
			if a := expect(admin, stopped, "Empty", 0, 500); a.Source != "offsets-log" || a.MaxLagSeconds == nil || !slices.Contains(a.Codes(), "no-consumers") {
				t.Errorf("want no-consumers, with the first unread record dated: %s", a.Text)
			}
			if a := expect(describer, stopped, "Empty", 0, 500); a.Source != "watching" {
				t.Errorf("got %s", a.Text)
			}
			for _, agent := range []*mcptest.Agent{admin, describer} {
				if text := agent.Refusal(t, "diagnose_group", args{"group": s.name, "at": "24h"}); !strings.Contains(text, "the earliest time known") {
					t.Errorf("got %s", text)
				}
			}
		})
	}
}
