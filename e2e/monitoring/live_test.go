//go:build kafka

package monitoring

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/ports"
	_ "kafkalag/tools" // so that a change to the binary's code voids a cached pass
)

const (
	// backlog is the lag of the groups whose past is long, and backlogAge when it began.
	backlog, backlogAge = 3000, 51*time.Hour + 17*time.Minute
	// oldBurst is the lag that they had for an hour, on the day before that.
	oldBurst = 900_000
)

// TestOnRealKafkaAndPrometheus runs the built binary. One group stays healthy, and one loses its consumer.
func TestOnRealKafkaAndPrometheus(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	binary, err := mcptest.Build(dir)
	ok(t, err)
	kafka := kafkatest.Start(t, 1, "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=0")
	serve := func(t *testing.T, env ...string) *mcptest.Agent {
		return binary.ServeWith(t, env, "--bootstrap-server", kafka.Plain)
	}
	agent := serve(t)
	plan := func(t *testing.T, group, kind, exporter string) mcptest.Answer {
		return agent.Call(t, "plan_monitoring", mcptest.Args{"group": group, "kind": kind, "exporter": exporter})
	}

	// The agent needs its rules before the JVM starts, and so before the group exists.
	jmx, jmxAddress := plan(t, "healthy", "jmx", ""), ports.Address(t)
	watched, err := kafka.JavaHost(fmt.Sprintf("-javaagent:%s=%s:%s", jmxAgent(t), jmxAddress, write(t, dir, "agent.yml", jmx.Files[0].Content)))
	ok(t, err)
	t.Cleanup(watched.Stop)
	plain, err := kafka.JavaHost()
	ok(t, err)
	t.Cleanup(plain.Stop)
	for _, topic := range []string{"orders.v1", "payments", "payments.DLT"} {
		kafka.CreateTopic(t, topic, 2)
		kafka.Feed(t, topic, 0, 20)
		kafka.Feed(t, topic, 1, 20)
	}
	kafka.CreateTopic(t, "orders.v1.DLT", 1)
	const settings = "auto.commit.interval.ms=1000\nauto.offset.reset=earliest"
	watched.Run(t, settings, "group.id=healthy", "app.topics=orders.v1")
	watched.Run(t, settings, "group.id=healthy", "app.topics=orders.v1")
	for _, id := range []string{"app-StreamThread-1-restore-consumer", "app-global-consumer"} { // as Kafka Streams names them
		watched.Run(t, settings, "group.id=streams", "app.topics=orders.v1", "client.id="+id)
	}
	doomed := plain.Run(t, settings, "group.id=abandoned", "app.topics=payments")

	names := map[string][]string{"healthy": allExporters, "abandoned": allExporters}
	kafka.CreateTopic(t, "old", 1)
	kafka.Produce(t, kafkatest.Records("old", 0, backlog, backlogAge, backlogAge))
	for _, exporter := range allExporters {
		kafka.Commit(t, "old-"+exporter, "old", 0)
		names["old-"+exporter] = []string{exporter}
	}
	began := time.Now().Add(-backlogAge)

	ruleFiles := map[string]string{"jmx": write(t, dir, "jmx.yml", jmx.Files[1].Content)}
	for _, group := range []string{"healthy", "abandoned"} {
		kafkatest.Eventually(t, func() error {
			if answer := plan(t, group, "alerts", ""); len(answer.Assumed) > 0 || !strings.Contains(answer.Text, "1% of input at") {
				return fmt.Errorf("the thresholds are not yet from measures: %s", answer.Text)
			}
			return nil
		})
		for _, exporter := range allExporters {
			ruleFiles[group+" "+exporter] = write(t, dir, group+exporter+".yml", plan(t, group, "alerts", exporter).Files[0].Content)
		}
	}
	prometheus := startPrometheus(t, longPast(began), slices.Collect(maps.Values(ruleFiles)), startExporter(t, kafka.Admin, names), jmxAddress)
	// The start of its lag shows only after samples that have none.
	prometheus.awaitData(t, `kafka_consumergroup_lag{consumergroup="abandoned"} offset 15s`)
	doomed.Stop()
	stopped := time.Now()

	t.Run("the JMX rules give every series", func(t *testing.T) {
		for name := range strings.FieldsSeq(`records_lag records_lag_max records_lead_min rebalance_total failed_rebalance_total rebalance_latency_max
			last_rebalance_seconds_ago heartbeat_total heartbeat_response_time_max last_heartbeat_seconds_ago assigned_partitions time_between_poll_max last_poll_seconds_ago`) {
			prometheus.awaitData(t, `count(count by (client_id) (kafka_consumer_`+name+`{kafka_group="healthy",client_id=~"consumer-healthy-[0-9]"})) == 2`)
		}
		prometheus.awaitData(t, `kafka_consumer_records_lag{topic=~"orders.v1",partition="1"} >= 0`)
		prometheus.awaitData(t, `count(count by (client_id) (kafka_consumer_last_poll_seconds_ago)) == 2`) // and none of Streams' own
		for _, selector := range regexp.MustCompile(`kafka_consumer_\w+\{.*?\}`).FindAllString(jmx.Files[1].Content, -1) {
			prometheus.awaitData(t, selector)
		}
	})
	t.Run("history reaches back days, through each exporter", func(t *testing.T) {
		withPast := serve(t, "KAFKA_LAG_PROMETHEUS_URL="+prometheus.url)
		for _, exporter := range allExporters {
			checkLongPast(t, withPast, exporter, began)
		}
		refused := serve(t, "KAFKA_LAG_PROMETHEUS_URL="+prometheus.url, "KAFKA_LAG_PROMETHEUS_PASSWORD="+mcptest.Canary+"wrong")
		if answer := refused.Call(t, "group_history", mcptest.Args{"group": "healthy", "window_seconds": 0}); !answer.Skips("prometheus") || !strings.Contains(answer.Text, "401") {
			t.Error(answer.Text)
		}
	})
	t.Run("every query of every dashboard gives data", func(t *testing.T) {
		for _, exporter := range allExporters {
			for _, query := range dashboardQueries(t, plan(t, "healthy", "dashboard", exporter).Files[0].Content) {
				prometheus.awaitData(t, query)
			}
		}
	})
	t.Run("alerts fire on the incident", func(t *testing.T) {
		kafkatest.Eventually(t, func() error {
			for _, exporter := range allExporters {
				states := prometheus.alerts(t, ruleFiles["abandoned "+exporter])
				// The others read the cluster only now and then, so their alerts wait for longer than this test does.
				prompt := slices.Contains([]string{"kafka-exporter", "kminion", "burrow", "alloy"}, exporter)
				for _, name := range []string{"KafkaNoMembers", "KafkaDeadLettersGrowing"} {
					if state := states[name]; (exporter != "burrow" || name != "KafkaNoMembers") && (state == "" || prompt && state != v1.AlertStateFiring) {
						return fmt.Errorf("with %s the alerts are %v", exporter, states)
					}
				}
			}
			return nil
		})
		for name, file := range ruleFiles {
			if states := prometheus.alerts(t, file); !strings.HasPrefix(name, "abandoned") && slices.Contains(slices.Collect(maps.Values(states)), v1.AlertStateFiring) {
				t.Errorf("%s: %v", name, states)
			}
		}
	})
	t.Run("the scraped past shows when that lag began", func(t *testing.T) {
		withPast := serve(t, "KAFKA_LAG_PROMETHEUS_URL="+prometheus.url)
		history := withPast.Call(t, "group_history", mcptest.Args{"group": "abandoned", "since_minutes": 7 * 24 * 60, "window_seconds": 0})
		if history.Prometheus.LagBeganAt.Sub(stopped).Abs() > 20*time.Second {
			t.Errorf("its consumer stopped at %s: %s", stopped.UTC(), history.Text)
		}
		healthy := withPast.Call(t, "diagnose_group", mcptest.Args{"group": "healthy"})
		if healthy.Status != "OK" || healthy.Skips("prometheus") || strings.Contains(healthy.Summary, "began") {
			t.Error(healthy.Text)
		}
	})
}

func checkLongPast(t *testing.T, agent *mcptest.Agent, exporter string, began time.Time) {
	history := agent.Call(t, "group_history", mcptest.Args{"group": "old-" + exporter, "since_minutes": 5 * 24 * 60, "window_seconds": 0})
	var highest int64
	for _, point := range history.LagOverTime {
		highest = max(highest, point.Lag)
	}
	if history.Prometheus.Exporter != exporter || history.Skips("prometheus") || history.Prometheus.LagBeganAt.Sub(began).Abs() > pastStep+time.Minute ||
		highest != oldBurst || history.LagOverTime[0].SecondsAgo < 3*24*3600 {
		t.Errorf("the lag began at %s: %s", began.UTC(), history.Text)
	}
	d := agent.Call(t, "diagnose_group", mcptest.Args{"group": "old-" + exporter, "window_seconds": 0})
	if !strings.Contains(d.Summary, "the lag began 2.1 days ago") || strings.Contains(d.Summary, "had 2 members before that, and 0 at the last sample") == (exporter == "burrow") {
		t.Error(d.Summary)
	}
}

// pastStep is the time between the samples of the long past, which Prometheus stands by for five minutes.
const pastStep = 4 * time.Minute

// longPast is four days of the old groups, as OpenMetrics. Beside one is a group of the same id on another cluster, whose lag is always high.
func longPast(began time.Time) string {
	var b strings.Builder
	end := time.Now().Add(-10 * time.Minute) // Prometheus stands by these samples for a while, and they have no label of the scrape
	for at := end.Add(-96 * time.Hour); at.Before(end); at = at.Add(pastStep) {
		p, members := partition{topic: "old", read: true, end: 1, owner: "a"}, 2
		switch before := began.Sub(at); {
		case before < 0:
			p.end, p.owner, members = backlog, "", 0
		case before > 24*time.Hour && before < 25*time.Hour:
			p.end = oldBurst
		}
		second := partition{topic: "old", index: 1, read: true, owner: strings.Repeat("b", len(p.owner))}
		for _, exporter := range allExporters {
			for series, value := range (snapshot{"old-" + exporter, members, []partition{p, second}}).published(exporter) {
				fmt.Fprintln(&b, series, value, at.Unix())
			}
		}
		fmt.Fprintln(&b, `burrow_kafka_consumer_partition_lag{cluster="elsewhere",consumer_group="old-burrow",topic="old",partition="0"} 5000000`, at.Unix())
	}
	return b.String()
}

func jmxAgent(t *testing.T) string {
	const version = "1.0.1"
	dir, err := kafkatest.Cached("jmx-exporter-"+version, func(dir string) error {
		run(t, t.TempDir(), "mvn", "-q", "-B", "dependency:copy", "-Dartifact=io.prometheus.jmx:jmx_prometheus_javaagent:"+version, "-DoutputDirectory="+dir)
		return nil
	})
	ok(t, err)
	return filepath.Join(dir, "jmx_prometheus_javaagent-"+version+".jar")
}
