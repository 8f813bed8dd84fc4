//go:build kafka

package monitoring

import (
	"fmt"
	"strings"
	"time"
)

// A snapshot is a group as an exporter finds it.
type snapshot struct {
	group   string
	members int
	parts   []partition
}

type partition struct {
	topic      string
	index      int
	start, end int64
	// read is false for a topic that is not the group's. committed is -1 where it has no commit.
	read      bool
	committed int64
	// owner is blank where there is none.
	owner string
	age   time.Duration
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// published gives the series of an exporter. The names are spelled out again from each
// one's source, apart from the product's table, so that a slip in either shows.
func (s snapshot) published(exporter string) map[string]string {
	all := map[string]string{}
	set := func(value any, format string, args ...any) { all[fmt.Sprintf(format, args...)] = fmt.Sprint(value) }
	group, oldest := labelEscapes.Replace(s.group), map[string]time.Duration{}
	for _, p := range s.parts {
		where, lag := fmt.Sprintf(`topic="%s",partition="%d"`, p.topic, p.index), p.end-p.committed
		switch exporter {
		case "kafka-exporter", "alloy":
			set(p.end, `kafka_topic_partition_current_offset{%s}`, where)
			set(p.start, `kafka_topic_partition_oldest_offset{%s}`, where)
			if p.committed < 0 {
				lag = -1
			}
			if p.read {
				name := map[string]string{"kafka-exporter": "lag", "alloy": "uncommitted_offsets"}[exporter]
				set(lag, `kafka_consumergroup_%s{consumergroup="%s",%s}`, name, group, where)
				set(p.committed, `kafka_consumergroup_current_offset{consumergroup="%s",%s}`, group, where)
			}
			set(s.members, `kafka_consumergroup_members{consumergroup="%s"}`, group)
		case "opentelemetry": // it gives every group a series on every topic
			set(p.end, `kafka_partition_current_offset_ratio{%s}`, where)
			set(p.start, `kafka_partition_oldest_offset_ratio{%s}`, where)
			if !p.read || p.committed < 0 {
				lag, p.committed = -1, -1
			}
			set(lag, `kafka_consumer_group_lag_ratio{group="%s",%s}`, group, where)
			set(p.committed, `kafka_consumer_group_offset_ratio{group="%s",%s}`, group, where)
			set(s.members, `kafka_consumer_group_members{group="%s"}`, group)
		case "redpanda":
			where = fmt.Sprintf(`redpanda_topic="%s",redpanda_partition="%d"`, p.topic, p.index)
			set(p.end, `redpanda_kafka_max_offset{redpanda_namespace="kafka",%s}`, where)
			if p.read && p.committed >= 0 {
				set(p.committed, `redpanda_kafka_consumer_group_committed_offset{redpanda_group="%s",%s}`, group, where)
			}
			set(s.members, `redpanda_kafka_consumer_group_consumers{redpanda_group="%s"}`, group)
		case "msk": // of a topic with one partition
			set(lag, `kafka_consumer_group_ConsumerLagMetrics_Value{name="SumOffsetLag",groupId="%s",topic="%s"}`, group, p.topic)
			set(1e9, `kafka_consumer_group_ConsumerLagMetrics_Value{name="EstimatedMaxTimeLag",groupId="%s",topic="%s"}`, group, p.topic)
		case "confluent-cloud":
			set(lag, `confluent_kafka_server_consumer_lag_offsets{kafka_id="lkc-1",consumer_group_id="%s",topic="%s"}`, group, p.topic)
		case "kminion":
			where = fmt.Sprintf(`topic_name="%s",partition_id="%d"`, p.topic, p.index)
			set(p.end, `kminion_kafka_topic_partition_high_water_mark{%s}`, where)
			set(p.start, `kminion_kafka_topic_partition_low_water_mark{%s}`, where)
			if p.read && p.committed >= 0 {
				set(lag, `kminion_kafka_consumer_group_topic_partition_lag{group_id="%s",%s}`, group, where)
			}
			set(s.members, `kminion_kafka_consumer_group_members{group_id="%s"}`, group)
		case "burrow":
			set(p.end, `burrow_kafka_topic_partition_offset{cluster="main",%s}`, where)
			if p.read && p.committed >= 0 {
				set(lag, `burrow_kafka_consumer_partition_lag{cluster="main",consumer_group="%s",%s}`, group, where)
				set(p.committed, `burrow_kafka_consumer_current_offset{cluster="main",consumer_group="%s",%s}`, group, where)
			}
		case "kafka-lag-exporter":
			set(p.end, `kafka_partition_latest_offset{cluster_name="main",%s}`, where)
			set(p.start, `kafka_partition_earliest_offset{cluster_name="main",%s}`, where)
			values, owner := []any{lag, p.committed, p.age.Seconds()}, p.owner
			if p.committed < 0 {
				values = []any{"NaN", "NaN", "NaN"}
			}
			if s.members == 0 {
				owner = "unknown"
			}
			for i, name := range []string{"lag", "offset", "lag_seconds"} {
				if p.read && owner != "" {
					set(values[i], `kafka_consumergroup_group_%s{cluster_name="main",group="%s",%s,member_host="%s",consumer_id="%[4]s",client_id="%[4]s"}`, name, group, where, owner)
				}
			}
		case "klag":
			reader, state := group, "stable"
			if !p.read {
				reader = "another-group"
			}
			set(p.end, `klag_partition_log_end_offset{consumer_group="%s",%s}`, reader, where)
			set(p.start, `klag_partition_log_start_offset{consumer_group="%s",%s}`, reader, where)
			if p.read && p.committed >= 0 {
				member := fmt.Sprintf(`member_host="%s",consumer_id="%[1]s",client_id="%[1]s"`, p.owner)
				set(lag, `klag_consumer_lag{consumer_group="%s",%s,%s}`, group, where, member)
				set(p.committed, `klag_consumer_committed_offset{consumer_group="%s",%s,%s}`, group, where, member)
				oldest[p.topic] = max(oldest[p.topic], p.age)
				set(oldest[p.topic].Milliseconds(), `klag_consumer_lag_ms{consumer_group="%s",topic="%s"}`, group, p.topic)
			}
			if s.members == 0 {
				state = "empty"
			}
			set(0, `klag_consumer_group_state{consumer_group="%s",state="%s"}`, group, state)
		}
	}
	return all
}
