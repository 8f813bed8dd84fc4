package monitoring

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/clients"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// jmxRules are the beans of a Java consumer, and the attributes that are wanted of each.
var jmxRules = []struct{ bean, attributes, kind string }{
	{"consumer-fetch-manager-metrics", "records-lag-max|records-lead-min", "GAUGE"},
	{"consumer-coordinator-metrics", "rebalance-total|failed-rebalance-total|heartbeat-total", "COUNTER"},
	{"consumer-coordinator-metrics", "rebalance-latency-max|last-rebalance-seconds-ago|heartbeat-response-time-max|last-heartbeat-seconds-ago|assigned-partitions", "GAUGE"},
	{"consumer-metrics", "time-between-poll-max|last-poll-seconds-ago", "GAUGE"},
}

const (
	// pollShare of the poll interval is the last warning before a member is evicted.
	pollShare = 0.8
	// jmxHold is two scrapes at the default interval, so that one odd sample is no alert.
	jmxHold = 2 * time.Minute
)

func (p *planner) jmx() {
	p.add("jmx-exporter.yml", p.jmxConfig())
	alerts := p.jmxAlerts()
	p.add("jmx-alerts.yml", p.rules("kafka-client", "On the consumers' own metrics. Their lag is from the fetch position, not from the commit.", nil, alerts))
	p.Summary = fmt.Sprintf("Rules for the JMX exporter agent, and %s on them. Start each consumer's JVM with "+
		"-javaagent:jmx_prometheus_javaagent.jar=HOST:PORT:FILE and scrape that port. FILE is %s.",
		words.Count(len(alerts), "Prometheus alert"), p.Files[0].Name)
	p.warn("These metrics disappear when the consumer stops, so also generate the lag exporter's alerts (%s alerts).", ref.Kind)
	p.warn("The MBeans do not name their group. If the JVM has consumers of other groups, narrow client-id in each pattern.")
	if client := clients.Named(p.live.Client); client != nil && !slices.Contains(client.Signs.Languages, "java") {
		p.warn("The members seem to use %s, which has no JMX.", client.ID)
	}
}

// jmxLabel marks the group's series. The agent reads a label's value as the replacement
// of a regular expression, so an id that is odd, or long, gives way to a name made from it.
func (p *planner) jmxLabel() string {
	if len(p.group) < longText && exporters.Escape(p.group) == p.group {
		return p.group
	}
	return p.uid()
}

func (p *planner) jmxConfig() string {
	var b strings.Builder
	fmt.Fprintf(&b, `# Patterns match domain<key=value, ...><>attribute:, not an ObjectName.
includeObjectNames: ['kafka.consumer:*']
# These consumers of Kafka Streams are in no group, and poll only when there is state to read.
excludeObjectNames: ['kafka.consumer:client-id=*-restore-consumer,*', 'kafka.consumer:client-id=*-global-consumer,*']
rules:
- pattern: 'kafka.consumer<type=consumer-fetch-manager-metrics, client-id=([^,]+), topic=([^,]+), partition=(\d+)><>records-lag:'
  name: kafka_consumer_records_lag
  type: GAUGE
  labels: {%s: &group %s, client_id: $1, topic: $2, partition: $3}
`, groupLabel, scalar(p.jmxLabel()))
	for _, r := range jmxRules {
		fmt.Fprintf(&b, "- pattern: 'kafka.consumer<type=%s, client-id=([^,]+)><>(%s):'\n  name: kafka_consumer_$2\n  type: %s\n  labels: {%s: *group, client_id: $1}\n",
			r.bean, r.attributes, r.kind, groupLabel)
	}
	return b.String()
}

func (p *planner) jmxAlerts() []alert {
	metric := func(name string) string {
		return fmt.Sprintf(`kafka_consumer_%s{%s="%s"}`, name, groupLabel, p.jmxLabel())
	}
	poll, session, measured := p.timeouts()
	if !measured {
		p.assume("max.poll.interval.ms is %d and session.timeout.ms is %d.", poll.Milliseconds(), session.Milliseconds())
	}
	t, cycle := timingOf(p.commitInterval()), stormCycle(poll)
	growth, why := p.growth(t.interval)
	// From Kafka 4.1 a topic with a dot is there twice, also with an underscore. That doubles the growth, and never makes one up.
	lag := "sum by(cluster)(" + metric("records_lag") + " >= 0)"
	return []alert{{
		name: "KafkaClientLagGrowing", severity: critical, command: "diagnose", hold: trendIntervals * t.interval,
		reason:  fmt.Sprintf("Minimum lag rises by %.0f records (%s) in each of three intervals of %s.", growth, why, exporters.Duration(t.interval)),
		expr:    fmt.Sprintf("%s > %.0f", rising(lag, t.interval), growth),
		summary: "Lag keeps growing",
	}, {
		name: "KafkaClientNearLogStart", severity: critical, command: "diagnose", hold: t.window + t.interval,
		reason: "records-lead-min is under a third of records-lag-max, and is not growing.",
		expr: fmt.Sprintf("3 * %s < %s unless deriv(%[1]s[%[3]s]) > 0",
			metric("records_lead_min"), metric("records_lag_max"), exporters.Duration(t.window)),
		summary: "Unread records of {{ $labels.client_id }} may soon be deleted",
	}, {
		name: "KafkaClientRebalancing", severity: warning, command: "history", hold: cycle + deploySpan + time.Minute,
		reason:  "A rebalance in every poll interval, for longer than a deploy.",
		expr:    fmt.Sprintf("sum by(cluster)(increase(%s[%s])) > 0", metric("rebalance_total"), exporters.Duration(cycle)),
		summary: "The group keeps rebalancing",
	}, {
		name: "KafkaClientHeartbeatsLate", severity: warning, command: "diagnose", hold: jmxHold,
		reason:  fmt.Sprintf("Two thirds of the session timeout of %s: at least one heartbeat was missed.", words.Duration(session)),
		expr:    fmt.Sprintf("%s > %v", metric("last_heartbeat_seconds_ago"), words.Round(session.Seconds()*2/3)),
		summary: "{{ $labels.client_id }} sends no heartbeats",
	}, {
		name: "KafkaClientPollsLate", severity: warning, command: "tune", hold: 0,
		reason:  fmt.Sprintf("A batch took 80%% of the poll interval of %s. At 100%% the member is evicted.", words.Duration(poll)),
		expr:    fmt.Sprintf("%s > %.0f", metric("time_between_poll_max"), pollShare*float64(poll.Milliseconds())),
		summary: "{{ $labels.client_id }} is close to max.poll.interval.ms",
	}, metricsMissing("KafkaClientMetricsMissing", "absent("+metric("heartbeat_total")+")")}
}
