// Package observation is the plain data that sources fill and the analysis reads, with the arithmetic that needs no judgement.
package observation

import (
	"cmp"
	"time"
)

// An Observation is all that is known of one group at one moment. A part that is
// absent was denied or failed if Gaps names it, and otherwise was not asked for.
// Every time in it is on the observer's clock.
type Observation struct {
	At         time.Time   `json:"at"`
	Group      Group       `json:"group"`
	Topics     []Topic     `json:"topics,omitempty"`
	Partitions []Partition `json:"partitions,omitempty"`
	History    History     `json:"history,omitzero"`
	// OffsetsPartition is the group's partition of the offsets log, where that topic can be described.
	OffsetsPartition *Replication `json:"offsets_partition,omitempty"`
	// DeadLetters are the partitions of topics named as dead-letter topics of those that the group reads.
	DeadLetters []Partition `json:"dead_letters,omitempty"`
	Details     Details     `json:"details,omitzero"`
	// Pastes, oldest first, stand in for the History where there is no access. At is then the last one's, and may be zero.
	Pastes []Paste `json:"pastes,omitempty"`
	// Logs is what the consumers' and the brokers' logs say of the group.
	Logs *Logs `json:"logs,omitempty"`
	// Pods are those that kubectl shows and that may be the group's.
	Pods []Pod `json:"pods,omitempty"`
	// Threads, Metrics and Connector come from the service's thread dumps, its metrics, and Kafka Connect's status.
	Threads   []Thread       `json:"threads,omitempty"`
	Metrics   *ClientMetrics `json:"metrics,omitempty"`
	Connector *Connector     `json:"connector,omitempty"`
	// SinkWaits is what the dumps and the metrics together show its handlers to queue for, the longest queue first.
	SinkWaits []SinkWait `json:"sink_waits,omitempty"`
	// Scrapes and Archive are nil unless Prometheus gave them.
	Scrapes *Scrapes `json:"scrapes,omitempty"`
	Archive *Archive `json:"archive,omitempty"`
	// Watched is how long the group was watched live, up to At.
	Watched time.Duration `json:"watched,omitempty"`
	// Remembered is true where the samples were saved, so that a later run builds on them.
	Remembered bool `json:"remembered,omitempty"`
	// Past is true where At is an earlier moment that was asked for, so that no watch or detail can be added.
	Past bool  `json:"past,omitempty"`
	Gaps []Gap `json:"gaps,omitempty"`
}

// A Gap is something that could not be seen.
type Gap struct {
	Part   Part   `json:"check"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy,omitempty"`
	// Others lists the further parts, with commas, where a result gives one line to all that ACLs hide.
	Others string `json:"other_checks,omitempty"`
}

// Grant opens the remedy of a gap that an ACL would close.
const Grant = "Grant this user "

// A Part names one part of an Observation.
type Part string

// The parts that can be missing.
const (
	PartMembers       Part = "members"
	PartCommits       Part = "commits"
	PartLag           Part = "lag"
	PartTopics        Part = "topics"
	PartAge           Part = "lag-seconds"
	PartHistory       Part = "history"
	PartTimeouts      Part = "timeouts"
	PartInput         Part = "input-rate"
	PartTopicSettings Part = "topic-settings"
	PartKeys          Part = "top-key"
	PartRecords       Part = "record-shape"
	PartProducers     Part = "producers"
	PartQuotas        Part = "quotas"
	PartChangelogs    Part = "changelogs"
	PartDeadLetters   Part = "dead-letters"
	PartRetention     Part = "retention"
	PartArchive       Part = "prometheus"
)

// Lacks reports whether some of a part was asked for and could not be seen.
func (o *Observation) Lacks(part Part) bool {
	for _, gap := range o.Gaps {
		if gap.Part == part {
			return true
		}
	}
	return false
}

// A GroupType is the protocol by which a group is coordinated.
type GroupType string

// The group types, as Kafka names them. Consumer is the KIP-848 protocol.
const (
	Classic  GroupType = "classic"
	Consumer GroupType = "consumer"
	Share    GroupType = "share"
	Streams  GroupType = "streams"
)

// HasEpochs is true of every protocol after the classic one. The broker then records each step of a rebalance, and a member
// keeps its id when it joins again.
func (t GroupType) HasEpochs() bool { return t == Consumer || t == Share || t == Streams }

// The states that rules tell apart. Every other state is a step of a rebalance.
const (
	Stable = "Stable"
	Empty  = "Empty"
	// NotReady is a streams group whose topics are missing, or have partition counts that its topology cannot use.
	NotReady = "NotReady"
)

// Group is one snapshot of a group.
type Group struct {
	ID    string    `json:"id"`
	Type  GroupType `json:"type"`
	State string    `json:"state,omitempty"`
	// ProtocolType is "consumer" for consumers, and blank where offsets were only ever committed by hand.
	ProtocolType string `json:"protocol_type,omitempty"`
	// Assignor is the latest one known: a classic group names none unless it is Stable.
	Assignor    string   `json:"assignor,omitempty"`
	Epoch       *int32   `json:"epoch,omitempty"`
	Coordinator *Broker  `json:"coordinator,omitempty"`
	Members     []Member `json:"members,omitempty"`
	// CoordinatorError is set where the coordinator could not be found or did not answer.
	CoordinatorError string `json:"coordinator_error,omitempty"`
	// Topology is that of a group of the streams protocol.
	Topology Topology `json:"topology,omitempty"`
	// Share is nil unless it is a share group whose settings could be read.
	Share *ShareSettings `json:"share,omitempty"`
}

// ShareSettings are the limits that the broker sets for a share group. One that the broker does not name is zero.
type ShareSettings struct {
	// RecordLock is how long a member has to acknowledge a record, before it is delivered again.
	RecordLock time.Duration `json:"record_lock,omitempty"`
	// DeliveryLimit is how often a record is delivered before it is given up.
	DeliveryLimit int64 `json:"delivery_limit,omitempty"`
	// MaxRecordLocks is how many records of one partition all members together can hold.
	MaxRecordLocks  int64  `json:"max_record_locks,omitempty"`
	DeadLetterTopic string `json:"dead_letter_topic,omitempty"`
}

// ReadsTopics is false for a group that shares out other work, as Kafka Connect's workers do.
func (g Group) ReadsTopics() bool {
	return g.Type != Classic || g.ProtocolType == "consumer" || g.ProtocolType == ""
}

// A Broker is one node of the cluster.
type Broker struct {
	ID      int32  `json:"id"`
	Address string `json:"address"`
}

// A Member is one consumer. A classic group shows Topics and Assigned only while it is Stable.
type Member struct {
	ID         string       `json:"id"`
	InstanceID string       `json:"instance_id,omitempty"`
	ClientID   string       `json:"client_id,omitempty"`
	Host       string       `json:"host,omitempty"`
	Topics     []string     `json:"topics,omitempty"`
	Assigned   []Assignment `json:"assigned,omitempty"`
	// The timeouts are zero where unknown. Most clients send max.poll.interval.ms as the rebalance timeout.
	SessionTimeout   time.Duration `json:"session_timeout,omitempty"`
	RebalanceTimeout time.Duration `json:"rebalance_timeout,omitempty"`
	Subscription     *Subscription `json:"subscription,omitempty"`
	// Revoking is true for a member of a KIP-848 or streams group that has not yet given up what the latest assignment takes from it.
	Revoking bool `json:"revoking,omitempty"`
	// Classic is true for a member of such a group that still speaks the classic protocol.
	Classic bool `json:"classic,omitempty"`
	// Streams is nil unless it is a thread of Kafka Streams, from 3.0.
	Streams *StreamThread `json:"streams,omitempty"`
}

// A Subscription holds what a classic member's join request gives away about its client.
type Subscription struct {
	Version int16 `json:"version"`
	// EmptyUserData is true for user data of length zero, as opposed to none.
	EmptyUserData bool `json:"empty_user_data,omitempty"`
	// Generation is the one that the member had before it last joined. It is zero for a new member, and for a client that sends none.
	Generation int32 `json:"generation,omitempty"`
}

// An Assignment is the partitions of one topic that a member owns.
type Assignment struct {
	Topic      string  `json:"topic"`
	Partitions []int32 `json:"partitions"`
}

// PartitionCount is the number of partitions that the member owns.
func (m Member) PartitionCount() int {
	count := 0
	for _, a := range m.Assigned {
		count += len(a.Partitions)
	}
	return count
}

// Topic holds the settings of a topic that the group reads or has read.
type Topic struct {
	Name      string `json:"name"`
	Compacted bool   `json:"compacted,omitempty"`
	// Retention is zero where age deletes nothing. SizeLimited is true where size does.
	Retention   time.Duration `json:"retention,omitempty"`
	SizeLimited bool          `json:"size_limited,omitempty"`
	// Tiered is true where closed segments are in remote storage, which a look-up by time then reads.
	Tiered bool `json:"tiered,omitempty"`
}

// NearlyExpired is the share of the retention after which unread records are about to go.
const NearlyExpired = 0.75

// ExpiryTime is the time before which a topic's records are about to be deleted. It is zero if age deletes none.
func (t Topic) ExpiryTime(now time.Time) time.Time {
	if t.Retention == 0 {
		return time.Time{}
	}
	return now.Add(-time.Duration(NearlyExpired * float64(t.Retention)))
}

// Replication is the health of a partition.
type Replication struct {
	HasLeader bool `json:"has_leader"`
	Replicas  int  `json:"replicas"`
	InSync    int  `json:"in_sync"`
	// MinInSync is zero where unknown.
	MinInSync int `json:"min_in_sync,omitempty"`
}

// A PartitionID names a partition.
type PartitionID struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

// Compare orders partitions by topic, then by index.
func (id PartitionID) Compare(other PartitionID) int {
	return cmp.Or(cmp.Compare(id.Topic, other.Topic), cmp.Compare(id.Index, other.Index))
}

// A Partition is one that the group subscribes to or has committed on.
type Partition struct {
	PartitionID
	// Committed is nil where the group has no commit.
	Committed *int64 `json:"committed,omitempty"`
	// Log is nil where the commit or the offsets could not be read; Problem then says why.
	Log     *Log   `json:"log,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Leader is the broker that leads it now. It is nil where there is none, or that is not known.
	Leader *int32 `json:"leader,omitempty"`
	// Replication is nil where every replica is in sync.
	Replication *Replication `json:"replication,omitempty"`
	// Oldest is the time of the first record, where a size limit decides how long records are kept.
	Oldest time.Time `json:"oldest,omitzero"`
	// Acknowledged counts the records after Committed that a share group is done with.
	Acknowledged int64 `json:"acknowledged,omitempty"`
	// FirstUnread is nil where the partition was not dated.
	FirstUnread *Dating `json:"first_unread,omitempty"`
	// OnlyMarkers is true where nothing but transaction markers follows the commit.
	OnlyMarkers bool `json:"only_markers,omitempty"`
	// Commits are the past ones, oldest first. Old ones are thinned out.
	Commits []Commit `json:"commits,omitempty"`
	// Deletion is set where the group's commit was deleted. Commits then holds those that were made since.
	Deletion *Deletion `json:"deletion,omitempty"`
	// SeenEnds are past ends of the log that were read at the time. DatedEnds were
	// looked up by record timestamp, which producers set. Both are oldest first.
	SeenEnds  []Mark `json:"seen_ends,omitempty"`
	DatedEnds []Mark `json:"dated_ends,omitempty"`
	// Postdated is true where records of its topic have timestamps in the future.
	Postdated bool `json:"postdated,omitempty"`
}

// Position is the first offset that the group is not known to have read.
func (p *Partition) Position() int64 {
	if p.Log == nil {
		return ValueOf(p.Committed)
	}
	return max(ValueOf(p.Committed), p.Log.Start)
}

// Unread counts the records that the group is not known to have read: with no commit, all that
// are retained. It is zero where that is unknown, so it suits choosing partitions, not reporting.
func (p *Partition) Unread() int64 {
	if p.Log != nil && p.Committed == nil && !p.OnlyMarkers {
		return p.Log.End - p.Log.Start
	}
	return p.waiting()
}

// Log holds the offsets of a partition.
type Log struct {
	Start int64 `json:"start"`
	// LastStable is where a read_committed consumer must stop.
	LastStable int64 `json:"last_stable"`
	// End is the high watermark.
	End int64 `json:"end"`
}

// A Dating says when a record was written.
type Dating struct {
	At        time.Time `json:"at"`
	Precision Precision `json:"precision"`
}

// Precision says how far a Dating can be trusted.
type Precision string

// A record that was not read is dated by its neighbours. Where their timestamps
// do not fit the input rate, all that is known is that it is no younger.
const (
	Exact     Precision = "exact"
	Estimated Precision = "estimated"
	NoLater   Precision = "no-later"
)

// A Deletion is the removal of a commit: with its group or its topic, by an operator, or when it expired.
type Deletion struct {
	At time.Time `json:"at"`
	// Offset is the commit that was deleted, or nil where that is no longer known.
	Offset *int64 `json:"offset,omitempty"`
}

// A Mark is an offset at a time.
type Mark struct {
	At     time.Time `json:"at"`
	Offset int64     `json:"offset"`
}

// A Commit is an offset that the group committed.
type Commit struct {
	Mark
	// Standing is true where the offset was found in place at At, and committed some time before.
	Standing bool `json:"standing,omitempty"`
	// Within is how long before At the previous offset is last known to have stood. It is zero for a commit that was read
	// from the offsets log with none left out before it, and otherwise the time that thinning or sampling did not cover.
	Within time.Duration `json:"within,omitempty"`
}
