// Code generated from the exported names of commit 707b12a. DO NOT EDIT.

// This file stands for a program that was written against the release. If it stops compiling, so may that program.

package compat

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"kafkalag"
	"kafkalag/diagnose"
	"kafkalag/diagnose/tuning"
	"kafkalag/skill"
	"kafkalag/tools"
)

// Only an untyped constant can be given these types.
type (
	untypedString string
	untypedNumber float64
)

// is compiles only where a field has exactly the type T.
func is[T any](field *T) T { return *field }

var _ *string = &kafkalag.Skill

func _(v diagnose.Alternative) {
	_ = diagnose.Alternative{Cause: is[string](&v.Cause), Check: is[string](&v.Check)}
	_ = map[diagnose.Alternative]bool{}
}
func _(v diagnose.Archive) {
	_ = diagnose.Archive{Exporter: is[string](&v.Exporter), Samples: is[[]diagnose.Sample](&v.Samples), Doubtful: is[bool](&v.Doubtful)}
	var _ func(*diagnose.Archive, time.Time, int) []diagnose.Sample = (*diagnose.Archive).Peaks
}
func _(v diagnose.Assignment) {
	_ = diagnose.Assignment{Topic: is[string](&v.Topic), Partitions: is[[]int32](&v.Partitions)}
}
func _(v diagnose.Broker) {
	_ = diagnose.Broker{ID: is[int32](&v.ID), Address: is[string](&v.Address)}
	_ = map[diagnose.Broker]bool{}
}
func _(v diagnose.Check) {
	_ = diagnose.Check{Name: is[string](&v.Name), Passed: is[bool](&v.Passed), Detail: is[string](&v.Detail)}
	_ = map[diagnose.Check]bool{}
}

const _ diagnose.GroupType = diagnose.Classic

func _(v diagnose.Commit) {
	_ = diagnose.Commit{Mark: is[diagnose.Mark](&v.Mark), Standing: is[bool](&v.Standing)}
	is[time.Time](&v.At)
	is[int64](&v.Offset)
	_ = map[diagnose.Commit]bool{}
}

const _ diagnose.GroupType = diagnose.Consumer

func _(v diagnose.Dating) {
	_ = diagnose.Dating{At: is[time.Time](&v.At), Precision: is[diagnose.Precision](&v.Precision)}
	_ = map[diagnose.Dating]bool{}
}
func _(v diagnose.Details) {
	_ = diagnose.Details{Keys: is[[]diagnose.KeySample](&v.Keys), Records: is[[]diagnose.RecordSample](&v.Records), Transactions: is[[]diagnose.OpenTransaction](&v.Transactions), Quotas: is[[]diagnose.Quota](&v.Quotas)}
}

var _ func(*diagnose.Observation) diagnose.Diagnosis = diagnose.Diagnose

func _(v diagnose.Diagnosis) {
	_ = diagnose.Diagnosis{Status: is[diagnose.Status](&v.Status), Summary: is[string](&v.Summary), Findings: is[[]diagnose.Finding](&v.Findings), Lag: is[diagnose.Lag](&v.Lag), Rates: is[diagnose.Rates](&v.Rates), Needs: is[diagnose.Needs](&v.Needs)}
}

const _ untypedString = diagnose.Empty
const _ diagnose.Precision = diagnose.Estimated
const _ diagnose.Precision = diagnose.Exact

func _(v diagnose.Finding) {
	_ = diagnose.Finding{Code: is[string](&v.Code), Severity: is[string](&v.Severity), Confidence: is[string](&v.Confidence), Message: is[string](&v.Message), Evidence: is[[]string](&v.Evidence), Numbers: is[map[string]float64](&v.Numbers), Alternative: is[*diagnose.Alternative](&v.Alternative), Remedies: is[[]diagnose.Remedy](&v.Remedies), Avoid: is[[]string](&v.Avoid)}
}

const _ diagnose.Source = diagnose.FromOffsetsLog
const _ diagnose.Source = diagnose.FromWatching

func _(v diagnose.Gap) {
	_ = diagnose.Gap{Part: is[diagnose.Part](&v.Part), Reason: is[string](&v.Reason), Remedy: is[string](&v.Remedy)}
	_ = map[diagnose.Gap]bool{}
}
func _(v diagnose.Glance) {
	_ = diagnose.Glance{TotalLag: is[*int64](&v.TotalLag), Partial: is[bool](&v.Partial), Unknown: is[int](&v.Unknown), Status: is[diagnose.Status](&v.Status), Code: is[string](&v.Code), Concern: is[string](&v.Concern)}
	_ = map[diagnose.Glance]bool{}
	var _ func(diagnose.Glance, diagnose.Glance) int = (diagnose.Glance).Compare
}
func _(v diagnose.Group) {
	_ = diagnose.Group{ID: is[string](&v.ID), Type: is[diagnose.GroupType](&v.Type), State: is[string](&v.State), ProtocolType: is[string](&v.ProtocolType), Assignor: is[string](&v.Assignor), Epoch: is[*int32](&v.Epoch), Coordinator: is[*diagnose.Broker](&v.Coordinator), Members: is[[]diagnose.Member](&v.Members), CoordinatorError: is[string](&v.CoordinatorError)}
	var _ func(diagnose.Group) func(topic string) bool = (diagnose.Group).Reads
	var _ func(diagnose.Group) bool = (diagnose.Group).ReadsTopics
}
func _(v diagnose.GroupType) {
	_ = (*string)(&v)
	_ = map[diagnose.GroupType]bool{}
}
func _(v diagnose.Habits) {
	_ = diagnose.Habits{Pace: is[diagnose.Pace](&v.Pace), Cadence: is[time.Duration](&v.Cadence), MemberRate: is[float64](&v.MemberRate), Topics: is[map[string]int](&v.Topics), Stale: is[[]string](&v.Stale), Retention: is[time.Duration](&v.Retention), Manual: is[bool](&v.Manual)}
	is[time.Duration](&v.RecordTime)
	is[*diagnose.StormPace](&v.Storm)
	is[float64](&v.InputRate)
	is[int](&v.Partitions)
	is[bool](&v.AllCommitted)
}
func _(v diagnose.History) {
	_ = diagnose.History{Source: is[diagnose.Source](&v.Source), From: is[time.Time](&v.From), Unbroken: is[time.Time](&v.Unbroken), Whole: is[bool](&v.Whole), Rebalances: is[[]diagnose.Rebalance](&v.Rebalances), Stays: is[[]diagnose.Stay](&v.Stays), States: is[[]diagnose.StateChange](&v.States), LastRecord: is[time.Time](&v.LastRecord)}
	var _ func(diagnose.History, time.Time) int = (diagnose.History).RebalancesSince
}
func _(v diagnose.KeySample) {
	_ = diagnose.KeySample{PartitionID: is[diagnose.PartitionID](&v.PartitionID), Records: is[int](&v.Records), Top: is[int](&v.Top), TopHash: is[string](&v.TopHash)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	_ = map[diagnose.KeySample]bool{}
	var _ func(diagnose.KeySample, diagnose.PartitionID) int = (diagnose.KeySample).Compare
}
func _(v diagnose.Lag) {
	_ = diagnose.Lag{Total: is[*int64](&v.Total), Unknown: is[int](&v.Unknown), Partial: is[bool](&v.Partial), Uncommitted: is[int64](&v.Uncommitted), MaxSeconds: is[*int64](&v.MaxSeconds), Undated: is[int](&v.Undated), UpperBound: is[bool](&v.UpperBound), Partitions: is[[]diagnose.PartitionLag](&v.Partitions), Unsubscribed: is[[]diagnose.PartitionLag](&v.Unsubscribed)}
	var _ func(diagnose.Lag) string = (diagnose.Lag).Describe
}
func _(v diagnose.LagPoint) {
	_ = diagnose.LagPoint{At: is[time.Time](&v.At), Lag: is[int64](&v.Lag)}
	_ = map[diagnose.LagPoint]bool{}
}
func _(v diagnose.Log) {
	_ = diagnose.Log{Start: is[int64](&v.Start), LastStable: is[int64](&v.LastStable), End: is[int64](&v.End)}
	_ = map[diagnose.Log]bool{}
}

const _ diagnose.LogKind = diagnose.LogBadRecord
const _ diagnose.LogKind = diagnose.LogBadTimeout
const _ diagnose.LogKind = diagnose.LogClosed

func _(v diagnose.LogEvent) {
	_ = diagnose.LogEvent{At: is[time.Time](&v.At), Kind: is[diagnose.LogKind](&v.Kind), ByBroker: is[bool](&v.ByBroker), Member: is[string](&v.Member), InstanceID: is[string](&v.InstanceID), PartitionID: is[diagnose.PartitionID](&v.PartitionID), Offset: is[int64](&v.Offset), ResetTo: is[*int64](&v.ResetTo)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	_ = map[diagnose.LogEvent]bool{}
	var _ func(diagnose.LogEvent, diagnose.PartitionID) int = (diagnose.LogEvent).Compare
}

const _ diagnose.LogKind = diagnose.LogEvicted
const _ diagnose.LogKind = diagnose.LogFenced
const _ diagnose.LogKind = diagnose.LogJoined

func _(v diagnose.LogKind) {
	_ = (*string)(&v)
	_ = map[diagnose.LogKind]bool{}
}

const _ diagnose.LogKind = diagnose.LogLeft
const _ time.Duration = diagnose.LogLookBack
const _ diagnose.LogKind = diagnose.LogMissedRebalance
const _ diagnose.LogKind = diagnose.LogNoAnswer
const _ diagnose.LogKind = diagnose.LogOtherProtocol
const _ diagnose.LogKind = diagnose.LogOutOfRange
const _ diagnose.LogKind = diagnose.LogPollTimeout
const _ diagnose.LogKind = diagnose.LogRejoined
const _ diagnose.LogKind = diagnose.LogSessionTimeout
const _ diagnose.LogKind = diagnose.LogStarted

func _(v diagnose.Logs) {
	_ = diagnose.Logs{Events: is[[]diagnose.LogEvent](&v.Events), ClientsEnd: is[time.Time](&v.ClientsEnd), BrokersEnd: is[time.Time](&v.BrokersEnd), Zoned: is[bool](&v.Zoned), Quoted: is[[]diagnose.LogKind](&v.Quoted)}
}

const _ time.Duration = diagnose.LongWatch

func _(v diagnose.Mark) {
	_ = diagnose.Mark{At: is[time.Time](&v.At), Offset: is[int64](&v.Offset)}
	_ = map[diagnose.Mark]bool{}
}

var _ func(time.Duration, time.Duration) bool = diagnose.MatchesTimeout

func _(v diagnose.Member) {
	_ = diagnose.Member{ID: is[string](&v.ID), InstanceID: is[string](&v.InstanceID), ClientID: is[string](&v.ClientID), Host: is[string](&v.Host), Topics: is[[]string](&v.Topics), Assigned: is[[]diagnose.Assignment](&v.Assigned), SessionTimeout: is[time.Duration](&v.SessionTimeout), RebalanceTimeout: is[time.Duration](&v.RebalanceTimeout), Subscription: is[*diagnose.Subscription](&v.Subscription), Revoking: is[bool](&v.Revoking)}
	var _ func(diagnose.Member) int = (diagnose.Member).PartitionCount
}
func _(v diagnose.Needs) {
	_ = diagnose.Needs{Watch: is[time.Duration](&v.Watch), Keys: is[[]diagnose.PartitionID](&v.Keys), Records: is[[]diagnose.PartitionID](&v.Records), Producers: is[[]diagnose.PartitionID](&v.Producers), Quotas: is[bool](&v.Quotas)}
}

const _ diagnose.Precision = diagnose.NoLater

func _(v diagnose.Observation) {
	_ = diagnose.Observation{At: is[time.Time](&v.At), Group: is[diagnose.Group](&v.Group), Topics: is[[]diagnose.Topic](&v.Topics), Partitions: is[[]diagnose.Partition](&v.Partitions), History: is[diagnose.History](&v.History), OffsetsPartition: is[*diagnose.Replication](&v.OffsetsPartition), DeadLetters: is[[]diagnose.Partition](&v.DeadLetters), Details: is[diagnose.Details](&v.Details), Pastes: is[[]diagnose.Paste](&v.Pastes), Logs: is[*diagnose.Logs](&v.Logs), Archive: is[*diagnose.Archive](&v.Archive), Watched: is[time.Duration](&v.Watched), Gaps: is[[]diagnose.Gap](&v.Gaps)}
	var _ func(*diagnose.Observation) string = (*diagnose.Observation).DescribeOnset
	var _ func(*diagnose.Observation) int = (*diagnose.Observation).FirstCommits
	var _ func(*diagnose.Observation) diagnose.Glance = (*diagnose.Observation).Glance
	var _ func(*diagnose.Observation) diagnose.Habits = (*diagnose.Observation).Habits
	var _ func(*diagnose.Observation) diagnose.Needs = (*diagnose.Observation).HistoryNeeds
	var _ func(*diagnose.Observation) []time.Time = (*diagnose.Observation).InputTimes
	var _ func(*diagnose.Observation, diagnose.Part) bool = (*diagnose.Observation).Lacks
	var _ func(*diagnose.Observation) diagnose.Lag = (*diagnose.Observation).Lag
	var _ func(*diagnose.Observation) *diagnose.Onset = (*diagnose.Observation).LagOnset
	var _ func(*diagnose.Observation) []diagnose.Member = (*diagnose.Observation).LatestMembers
	var _ func(*diagnose.Observation) string = (*diagnose.Observation).LikelyClient
	var _ func(*diagnose.Observation) bool = (*diagnose.Observation).ListsCooperativeByDefault
	var _ func(*diagnose.Observation) diagnose.Pace = (*diagnose.Observation).Pace
	var _ func(*diagnose.Observation, []time.Time) []diagnose.LagPoint = (*diagnose.Observation).PastLag
	var _ func(*diagnose.Observation) diagnose.Rates = (*diagnose.Observation).PastedRates
	var _ func(*diagnose.Observation) diagnose.Progress = (*diagnose.Observation).Progress
}
func _(v diagnose.Onset) {
	_ = diagnose.Onset{Calm: is[*diagnose.Sample](&v.Calm), By: is[time.Time](&v.By), Sharp: is[bool](&v.Sharp)}
	_ = map[diagnose.Onset]bool{}
}
func _(v diagnose.OpenTransaction) {
	_ = diagnose.OpenTransaction{PartitionID: is[diagnose.PartitionID](&v.PartitionID), ProducerID: is[int64](&v.ProducerID), TransactionalID: is[string](&v.TransactionalID)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	_ = map[diagnose.OpenTransaction]bool{}
	var _ func(diagnose.OpenTransaction, diagnose.PartitionID) int = (diagnose.OpenTransaction).Compare
}
func _(v diagnose.Pace) {
	_ = diagnose.Pace{RecordTime: is[time.Duration](&v.RecordTime), Storm: is[*diagnose.StormPace](&v.Storm), InputRate: is[float64](&v.InputRate), Partitions: is[int](&v.Partitions), AllCommitted: is[bool](&v.AllCommitted)}
	_ = map[diagnose.Pace]bool{}
}
func _(v diagnose.Part) {
	_ = (*string)(&v)
	_ = map[diagnose.Part]bool{}
}

const _ diagnose.Part = diagnose.PartAge
const _ diagnose.Part = diagnose.PartArchive
const _ diagnose.Part = diagnose.PartCommits
const _ diagnose.Part = diagnose.PartHistory
const _ diagnose.Part = diagnose.PartInput
const _ diagnose.Part = diagnose.PartKeys
const _ diagnose.Part = diagnose.PartLag
const _ diagnose.Part = diagnose.PartMembers
const _ diagnose.Part = diagnose.PartProducers
const _ diagnose.Part = diagnose.PartQuotas
const _ diagnose.Part = diagnose.PartRecords
const _ diagnose.Part = diagnose.PartTimeouts
const _ diagnose.Part = diagnose.PartTopicSettings
const _ diagnose.Part = diagnose.PartTopics

func _(v diagnose.Partition) {
	_ = diagnose.Partition{PartitionID: is[diagnose.PartitionID](&v.PartitionID), Committed: is[*int64](&v.Committed), Log: is[*diagnose.Log](&v.Log), Problem: is[string](&v.Problem), Replication: is[*diagnose.Replication](&v.Replication), Oldest: is[time.Time](&v.Oldest), Acknowledged: is[int64](&v.Acknowledged), FirstUnread: is[*diagnose.Dating](&v.FirstUnread), OnlyMarkers: is[bool](&v.OnlyMarkers), Commits: is[[]diagnose.Commit](&v.Commits), SeenEnds: is[[]diagnose.Mark](&v.SeenEnds), DatedEnds: is[[]diagnose.Mark](&v.DatedEnds)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	var _ func(diagnose.Partition, diagnose.PartitionID) int = (diagnose.Partition).Compare
	var _ func(*diagnose.Partition) int64 = (*diagnose.Partition).Position
	var _ func(*diagnose.Partition) int64 = (*diagnose.Partition).Unread
}
func _(v diagnose.PartitionID) {
	_ = diagnose.PartitionID{Topic: is[string](&v.Topic), Index: is[int32](&v.Index)}
	_ = map[diagnose.PartitionID]bool{}
	var _ func(diagnose.PartitionID, diagnose.PartitionID) int = (diagnose.PartitionID).Compare
}
func _(v diagnose.PartitionLag) {
	_ = diagnose.PartitionLag{PartitionID: is[diagnose.PartitionID](&v.PartitionID), Committed: is[*int64](&v.Committed), End: is[*int64](&v.End), Lag: is[*int64](&v.Lag), LagSeconds: is[*int64](&v.LagSeconds), AgeEstimated: is[bool](&v.AgeEstimated), LagSecondsAtLeast: is[*int64](&v.LagSecondsAtLeast), Expired: is[int64](&v.Expired), HeldBack: is[int64](&v.HeldBack), Retained: is[*int64](&v.Retained), PastEnd: is[int64](&v.PastEnd), UpperBound: is[bool](&v.UpperBound), Problem: is[string](&v.Problem)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	_ = map[diagnose.PartitionLag]bool{}
	var _ func(diagnose.PartitionLag, diagnose.PartitionID) int = (diagnose.PartitionLag).Compare
}
func _(v diagnose.Paste) {
	_ = diagnose.Paste{At: is[time.Time](&v.At), Zoned: is[bool](&v.Zoned), Apart: is[string](&v.Apart), State: is[string](&v.State), Members: is[[]string](&v.Members), MemberCount: is[*int](&v.MemberCount), Idle: is[int](&v.Idle), Offsets: is[[]diagnose.PastedOffset](&v.Offsets)}
}
func _(v diagnose.PastedOffset) {
	_ = diagnose.PastedOffset{PartitionID: is[diagnose.PartitionID](&v.PartitionID), Committed: is[*int64](&v.Committed), End: is[*int64](&v.End), Owner: is[string](&v.Owner)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	_ = map[diagnose.PastedOffset]bool{}
	var _ func(diagnose.PastedOffset, diagnose.PartitionID) int = (diagnose.PastedOffset).Compare
}

const _ untypedNumber = diagnose.PlannedLoad

func _(v diagnose.Precision) {
	_ = (*string)(&v)
	_ = map[diagnose.Precision]bool{}
}
func _(v diagnose.Progress) {
	_ = diagnose.Progress{Records: is[int64](&v.Records), LastMove: is[time.Time](&v.LastMove), Cadence: is[time.Duration](&v.Cadence)}
	_ = map[diagnose.Progress]bool{}
}
func _(v diagnose.Quota) {
	_ = diagnose.Quota{Entity: is[string](&v.Entity), BytesPerSecond: is[float64](&v.BytesPerSecond)}
	_ = map[diagnose.Quota]bool{}
}
func _(v diagnose.Rates) {
	_ = diagnose.Rates{In: is[*float64](&v.In), Out: is[*float64](&v.Out), Slope: is[*float64](&v.Slope), RetentionSeconds: is[*float64](&v.RetentionSeconds), DrainSeconds: is[*float64](&v.DrainSeconds)}
	_ = map[diagnose.Rates]bool{}
}
func _(v diagnose.Rebalance) {
	_ = diagnose.Rebalance{At: is[time.Time](&v.At), Epoch: is[*int32](&v.Epoch), Members: is[int](&v.Members)}
	_ = map[diagnose.Rebalance]bool{}
}
func _(v diagnose.RecordSample) {
	_ = diagnose.RecordSample{PartitionID: is[diagnose.PartitionID](&v.PartitionID), Shapes: is[[]diagnose.Shape](&v.Shapes)}
	is[string](&v.Topic)
	is[int32](&v.Index)
	var _ func(diagnose.RecordSample, diagnose.PartitionID) int = (diagnose.RecordSample).Compare
}
func _(v diagnose.Remedy) {
	_ = diagnose.Remedy{Action: is[string](&v.Action), Command: is[string](&v.Command), Cost: is[string](&v.Cost)}
	_ = map[diagnose.Remedy]bool{}
}
func _(v diagnose.Replication) {
	_ = diagnose.Replication{HasLeader: is[bool](&v.HasLeader), Replicas: is[int](&v.Replicas), InSync: is[int](&v.InSync), MinInSync: is[int](&v.MinInSync)}
	_ = map[diagnose.Replication]bool{}
}
func _(v diagnose.Sample) {
	_ = diagnose.Sample{At: is[time.Time](&v.At), Lag: is[int64](&v.Lag), Members: is[*int](&v.Members)}
	_ = map[diagnose.Sample]bool{}
}
func _(v diagnose.Shape) {
	_ = diagnose.Shape{Offset: is[int64](&v.Offset), Bytes: is[int](&v.Bytes), Framing: is[string](&v.Framing), Codec: is[string](&v.Codec)}
	_ = map[diagnose.Shape]bool{}
}

const _ diagnose.GroupType = diagnose.Share
const _ time.Duration = diagnose.ShortWatch

func _(v diagnose.Source) {
	_ = (*string)(&v)
	_ = map[diagnose.Source]bool{}
}

const _ untypedString = diagnose.Stable

func _(v diagnose.StateChange) {
	_ = diagnose.StateChange{At: is[time.Time](&v.At), State: is[string](&v.State)}
	_ = map[diagnose.StateChange]bool{}
}
func _(v diagnose.Status) {
	_ = (*string)(&v)
	_ = map[diagnose.Status]bool{}
}

const _ diagnose.Status = diagnose.StatusError
const _ diagnose.Status = diagnose.StatusOK
const _ diagnose.Status = diagnose.StatusStop
const _ diagnose.Status = diagnose.StatusUnknown
const _ diagnose.Status = diagnose.StatusWarn

func _(v diagnose.Stay) {
	_ = diagnose.Stay{Member: is[diagnose.Member](&v.Member), Joined: is[time.Time](&v.Joined), Left: is[time.Time](&v.Left), FirstAssigned: is[time.Time](&v.FirstAssigned), LastAssigned: is[time.Time](&v.LastAssigned), Rough: is[bool](&v.Rough)}
}
func _(v diagnose.StormPace) {
	_ = diagnose.StormPace{OtherCause: is[bool](&v.OtherCause), SessionExpired: is[bool](&v.SessionExpired), Lasted: is[time.Duration](&v.Lasted), BatchAtMost: is[time.Duration](&v.BatchAtMost)}
	_ = map[diagnose.StormPace]bool{}
}

const _ diagnose.GroupType = diagnose.Streams

func _(v diagnose.Subscription) {
	_ = diagnose.Subscription{Version: is[int16](&v.Version), EmptyUserData: is[bool](&v.EmptyUserData)}
	_ = map[diagnose.Subscription]bool{}
}
func _(v diagnose.Topic) {
	_ = diagnose.Topic{Name: is[string](&v.Name), Compacted: is[bool](&v.Compacted), Retention: is[time.Duration](&v.Retention), SizeLimited: is[bool](&v.SizeLimited)}
	_ = map[diagnose.Topic]bool{}
	var _ func(diagnose.Topic, time.Time) time.Time = (diagnose.Topic).ExpiryTime
}
func _(v diagnose.Verdict) {
	_ = diagnose.Verdict{Passed: is[bool](&v.Passed), Summary: is[string](&v.Summary), Checks: is[[]diagnose.Check](&v.Checks), Wait: is[time.Duration](&v.Wait), Needs: is[diagnose.Needs](&v.Needs)}
}

var _ func(*diagnose.Observation) diagnose.Verdict = diagnose.Verify

func _(v tuning.AddPartitions) {
	_ = tuning.AddPartitions{Command: is[string](&v.Command), Costs: is[[]string](&v.Costs), Alternative: is[string](&v.Alternative)}
}
func _(v tuning.Input) {
	_ = tuning.Input{Client: is[string](&v.Client), Version: is[string](&v.Version), Doubtful: is[bool](&v.Doubtful), Config: is[map[string]string](&v.Config), MsPerRecord: is[float64](&v.MsPerRecord), TargetRate: is[float64](&v.TargetRate), Partitions: is[int](&v.Partitions), CommitsInCode: is[bool](&v.CommitsInCode), Live: is[*diagnose.Observation](&v.Live), StormBatch: is[int](&v.StormBatch)}
}
func _(v tuning.Plan) {
	_ = tuning.Plan{Cause: is[string](&v.Cause), Client: is[string](&v.Client), MsPerRecord: is[float64](&v.MsPerRecord), Basis: is[string](&v.Basis), Settings: is[[]tuning.Setting](&v.Settings), Remove: is[[]tuning.Setting](&v.Remove), Kept: is[[]tuning.Setting](&v.Kept), ConsumersNeeded: is[int](&v.ConsumersNeeded), PartitionsNeeded: is[int](&v.PartitionsNeeded), DrainSeconds: is[int64](&v.DrainSeconds), Capacity: is[string](&v.Capacity), AddPartitions: is[*tuning.AddPartitions](&v.AddPartitions), Rollout: is[[]string](&v.Rollout), Warnings: is[[]string](&v.Warnings), StormBatch: is[int](&v.StormBatch)}
}
func _(v tuning.Setting) {
	_ = tuning.Setting{Key: is[string](&v.Key), Value: is[string](&v.Value), Was: is[string](&v.Was), Reason: is[string](&v.Reason), ByHand: is[bool](&v.ByHand), PlainKey: is[string](&v.PlainKey), PlainValue: is[string](&v.PlainValue)}
	_ = map[tuning.Setting]bool{}
}

var _ func(tuning.Input) (tuning.Plan, error) = tuning.Tune

const _ untypedString = skill.Name

var _ func(*server.MCPServer) = skill.Serve

const _ untypedString = skill.URI

func _(v tools.Answer) {
	_ = tools.Answer{Result: is[json.RawMessage](&v.Result), Observation: is[*diagnose.Observation](&v.Observation)}
}
func _(v tools.Config) {
	_ = tools.Config{Version: is[string](&v.Version), Cluster: v.Cluster, Workspace: v.Workspace, Prometheus: v.Prometheus, Note: is[string](&v.Note)}
	is[string](&v.Cluster.BootstrapServers)
	is[string](&v.Cluster.CommandConfig)
	is[bool](&v.Cluster.Offline)
	v.Workspace = []string{}
	is[string](&v.Prometheus.URL)
	is[string](&v.Prometheus.Token)
	is[string](&v.Prometheus.Username)
	is[string](&v.Prometheus.Password)
}

var _ func(tools.Config) *server.MCPServer = tools.NewServer
var _ func(tools.Config) *tools.Session = tools.NewSession

func _(v tools.Session) {
	_ = tools.Session{}
	_ = map[tools.Session]bool{}
	var _ func(*tools.Session, context.Context, string, map[string]any, func(done time.Duration, total time.Duration)) (tools.Answer, error) = (*tools.Session).Call
	var _ func(*tools.Session, string, string) []string = (*tools.Session).Choices
}
