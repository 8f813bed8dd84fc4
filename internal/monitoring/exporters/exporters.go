// Package exporters holds what differs between lag exporters, as data, and the PromQL that hides it.
// Alerts, the dashboard and the reader of long history all ask through it.
package exporters

import (
	"slices"
	"time"
)

// An Exporter is the names under which one program publishes a group. A metric that it lacks is blank.
type Exporter struct {
	// ID is how the exporter argument spells it.
	ID string
	// The labels. Cluster is the conventional one where the exporter sets none itself.
	Cluster, Group, Topic, Partition string

	// Lag is by partition. So is Committed. Where one of the two is blank, it is End less the other.
	Lag, Committed string
	// Only is a matcher that a metric needs, by its name.
	Only map[string]string
	// WithholdsCommits is true where a partition has no Committed until many of its commits have been seen, which a stuck one never makes.
	WithholdsCommits bool
	// End and Start are the offsets of a partition's log.
	End, Start string
	// Age is the time lag, by partition or by topic, in units of which AgePerSecond make a second.
	Age          string
	AgePerSecond int

	// Members counts a group's members. Where it is blank, Owner is the label of Lag that names
	// a partition's member, and Empty a series that exists while the group has none.
	Members, Owner string
	Empty          Series

	// Refresh is how often, by default, it reads the cluster. At zero it does so for each scrape.
	Refresh time.Duration
	// OnlyReadTopics is true where it publishes a topic's log only if some group has commits on it.
	OnlyReadTopics bool
	// ByBrokers is true where the brokers publish the series themselves, so that a group's commits and its logs' ends have different targets.
	ByBrokers bool
}

// A Series is a metric, narrowed by a matcher.
type Series struct{ Metric, Matcher string }

// All has the default first.
var All = []Exporter{
	{
		ID: "kafka-exporter", Cluster: "cluster", Group: "consumergroup", Topic: "topic", Partition: "partition",
		Lag: "kafka_consumergroup_lag", Committed: "kafka_consumergroup_current_offset",
		End: "kafka_topic_partition_current_offset", Start: "kafka_topic_partition_oldest_offset",
		Members: "kafka_consumergroup_members",
	},
	{
		ID: "kminion", Cluster: "cluster", Group: "group_id", Topic: "topic_name", Partition: "partition_id",
		Lag: "kminion_kafka_consumer_group_topic_partition_lag",
		End: "kminion_kafka_topic_partition_high_water_mark", Start: "kminion_kafka_topic_partition_low_water_mark",
		Members: "kminion_kafka_consumer_group_members",
	},
	{
		ID: "burrow", Cluster: "cluster", Group: "consumer_group", Topic: "topic", Partition: "partition",
		Lag: "burrow_kafka_consumer_partition_lag", Committed: "burrow_kafka_consumer_current_offset", WithholdsCommits: true,
		End:     "burrow_kafka_topic_partition_offset",
		Refresh: 10 * time.Second,
	},
	{
		ID: "kafka-lag-exporter", Cluster: "cluster_name", Group: "group", Topic: "topic", Partition: "partition",
		Lag: "kafka_consumergroup_group_lag", Committed: "kafka_consumergroup_group_offset",
		End: "kafka_partition_latest_offset", Start: "kafka_partition_earliest_offset",
		Age: "kafka_consumergroup_group_lag_seconds", AgePerSecond: 1,
		Owner: "consumer_id", Empty: Series{"kafka_consumergroup_group_lag", `consumer_id="unknown"`},
		Refresh: 30 * time.Second, OnlyReadTopics: true,
	},
	{
		ID: "klag", Cluster: "cluster", Group: "consumer_group", Topic: "topic", Partition: "partition",
		Lag: "klag_consumer_lag", Committed: "klag_consumer_committed_offset",
		End: "klag_partition_log_end_offset", Start: "klag_partition_log_start_offset",
		Age: "klag_consumer_lag_ms", AgePerSecond: 1000,
		Owner: "consumer_id", Empty: Series{"klag_consumer_group_state", `state="empty"`},
		Refresh: time.Minute, OnlyReadTopics: true,
	},
	openTelemetry("_ratio"),
	{
		ID: "alloy", Cluster: "cluster", Group: "consumergroup", Topic: "topic", Partition: "partition",
		Lag: "kafka_consumergroup_uncommitted_offsets", Committed: "kafka_consumergroup_current_offset",
		End: "kafka_topic_partition_current_offset", Start: "kafka_topic_partition_oldest_offset",
		Members: "kafka_consumergroup_members",
	},
	{
		ID: "redpanda", Cluster: "cluster", Group: "redpanda_group", Topic: "redpanda_topic", Partition: "redpanda_partition",
		Committed: "redpanda_kafka_consumer_group_committed_offset", End: "redpanda_kafka_max_offset",
		Only:    map[string]string{"redpanda_kafka_max_offset": `redpanda_namespace="kafka"`},
		Members: "redpanda_kafka_consumer_group_consumers",
		// It has no cache, but two brokers are scraped up to so long apart.
		Refresh: 30 * time.Second, ByBrokers: true,
	},
}

// Readable adds to All those from which history is read, and for which no alerts are written. The last two have only the lag of a topic.
var Readable = append(slices.Clip(All), openTelemetry(""), Exporter{
	ID: "msk", Cluster: "cluster", Group: "groupId", Topic: "topic", Lag: "kafka_consumer_group_ConsumerLagMetrics_Value",
	Only: map[string]string{"kafka_consumer_group_ConsumerLagMetrics_Value": `name="SumOffsetLag"`}, ByBrokers: true,
}, Exporter{
	ID: "confluent-cloud", Cluster: "kafka_id", Group: "consumer_group_id", Topic: "topic",
	Lag: "confluent_kafka_server_consumer_lag_offsets",
})

// openTelemetry is the collector's kafkametrics receiver. Its gauges have the unit "1", for which
// Prometheus's names get a suffix by default.
func openTelemetry(suffix string) Exporter {
	return Exporter{
		ID: "opentelemetry", Cluster: "cluster", Group: "group", Topic: "topic", Partition: "partition",
		Lag: "kafka_consumer_group_lag" + suffix, Committed: "kafka_consumer_group_offset" + suffix,
		End: "kafka_partition_current_offset" + suffix, Start: "kafka_partition_oldest_offset" + suffix,
		Members: "kafka_consumer_group_members", Refresh: time.Minute,
	}
}

// IDs lists the values of the exporter argument.
func IDs() []string {
	ids := make([]string, len(All))
	for i, e := range All {
		ids[i] = e.ID
	}
	return ids
}

// Named gives the exporter with this ID, or else the default.
func Named(id string) Exporter {
	return All[max(0, slices.IndexFunc(All, func(e Exporter) bool { return e.ID == id }))]
}

// CountsMembers is false for an exporter that knows nothing of a group's members.
func (e Exporter) CountsMembers() bool { return e.Members != "" || e.Owner != "" }
