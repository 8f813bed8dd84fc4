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

	// Lag is by partition. So is Committed, which is End less Lag where it is blank.
	Lag, Committed string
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
