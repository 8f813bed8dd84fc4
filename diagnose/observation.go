package diagnose

import "kafkalag/internal/observation"

// The parts of an Observation. Package observation documents them.
//
//nolint:revive // each is documented where it is defined
type (
	Archive         = observation.Archive
	Assignment      = observation.Assignment
	Broker          = observation.Broker
	Commit          = observation.Commit
	Dating          = observation.Dating
	Details         = observation.Details
	Gap             = observation.Gap
	Group           = observation.Group
	GroupType       = observation.GroupType
	History         = observation.History
	KeySample       = observation.KeySample
	Log             = observation.Log
	LogEvent        = observation.LogEvent
	LogKind         = observation.LogKind
	Logs            = observation.Logs
	Mark            = observation.Mark
	Member          = observation.Member
	OpenTransaction = observation.OpenTransaction
	Part            = observation.Part
	Partition       = observation.Partition
	PartitionID     = observation.PartitionID
	Paste           = observation.Paste
	PastedOffset    = observation.PastedOffset
	Precision       = observation.Precision
	Quota           = observation.Quota
	Rebalance       = observation.Rebalance
	RecordSample    = observation.RecordSample
	Replication     = observation.Replication
	Sample          = observation.Sample
	Shape           = observation.Shape
	Source          = observation.Source
	StateChange     = observation.StateChange
	Stay            = observation.Lifetime
	Subscription    = observation.Subscription
	Topic           = observation.Topic
)

// The values that those take.
const (
	Classic            = observation.Classic
	Consumer           = observation.Consumer
	Share              = observation.Share
	Streams            = observation.Streams
	Stable             = observation.Stable
	Empty              = observation.Empty
	FromOffsetsLog     = observation.FromOffsetsLog
	FromWatching       = observation.FromWatching
	Exact              = observation.Exact
	Estimated          = observation.Estimated
	NoLater            = observation.NoLater
	ShortWatch         = observation.ShortWatch
	LongWatch          = observation.LongWatch
	LogLookBack        = observation.LogLookBack
	PartMembers        = observation.PartMembers
	PartCommits        = observation.PartCommits
	PartLag            = observation.PartLag
	PartTopics         = observation.PartTopics
	PartAge            = observation.PartAge
	PartHistory        = observation.PartHistory
	PartTimeouts       = observation.PartTimeouts
	PartInput          = observation.PartInput
	PartTopicSettings  = observation.PartTopicSettings
	PartKeys           = observation.PartKeys
	PartRecords        = observation.PartRecords
	PartProducers      = observation.PartProducers
	PartQuotas         = observation.PartQuotas
	PartArchive        = observation.PartArchive
	LogStarted         = observation.LogStarted
	LogJoined          = observation.LogJoined
	LogRejoined        = observation.LogRejoined
	LogClosed          = observation.LogClosed
	LogLeft            = observation.LogLeft
	LogPollTimeout     = observation.LogPollTimeout
	LogSessionTimeout  = observation.LogSessionTimeout
	LogNoAnswer        = observation.LogNoAnswer
	LogMissedRebalance = observation.LogMissedRebalance
	LogEvicted         = observation.LogEvicted
	LogFenced          = observation.LogFenced
	LogOtherProtocol   = observation.LogOtherProtocol
	LogBadTimeout      = observation.LogBadTimeout
	LogBadRecord       = observation.LogBadRecord
	LogOutOfRange      = observation.LogOutOfRange
)
