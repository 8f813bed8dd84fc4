// Package timeline puts all that is known of a group on one axis of time. It alone knows whether that came from the offsets
// log, from samples, from pastes or from logs: the rest of the analysis sees only how far each series reaches, and how finely.
//
// Times are seconds from the moment of the observation, so the past is negative. Counts are records.
package timeline

import (
	"math"
	"slices"
	"sort"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Never is the time of what has not happened, or happened before all that is known.
var Never = math.Inf(-1)

// Marker is the lag that never clears: a transaction marker, or a commit of the last offset instead of the next.
const Marker = 1

// ClockSlack covers producers' linger, a fetch's wait, and clocks that differ a little.
const ClockSlack = 2.0

// A Timeline is one group's log ends, commits, members and logged events.
type Timeline struct {
	Facts
	Clock
	// Coverage is that of the commits, and of the members' comings and goings.
	Coverage
	// Looked is for how long, up to now, the group's state and the ends of its logs were read as they were.
	Looked float64
	// MembersKnownFor is how far back no departure can have gone unnoticed. It may reach beyond the Coverage.
	MembersKnownFor float64
	// MembersRecordedFor is zero unless the record of members is longer than that of commits, as a share group's may be.
	MembersRecordedFor float64
	// MembersCountedFor is how far back their number is known from scrapes, between two of which one may have been replaced.
	MembersCountedFor float64

	// Partitions are sorted. DeadLetters are those of the topics that are named as dead-letter topics of the group's.
	Partitions, DeadLetters []*Partition
	Lifetimes               []Lifetime
	// Rebalances are oldest first. The first may lie before the Coverage.
	Rebalances []Rebalance
	// Changed is the last change of the members, their assignment or the state, or Never.
	Changed float64
	// StableFor is for how long no such change is known.
	StableFor float64
	// ConsumerLog and BrokerLog may be in different time zones, so each is a witness of its own.
	ConsumerLog, BrokerLog Log
	// Earlier is nil unless the Coverage begins after a pause in sampling. It then has the samples from before that too.
	Earlier *Timeline
	// LogShapes are their warnings and errors, and LogClient the library that wrote them, or blank.
	LogShapes []observation.LogShape
	LogClient string

	// spansPauses is true of an Earlier one.
	spansPauses bool
	// joins and leaves hold the times of the Lifetimes, sorted.
	joins, leaves []float64
	// membersFrom is when the record of members begins.
	membersFrom float64
}

// Facts are what holds at the moment of the observation, and needs no measuring.
type Facts struct {
	observation.Group
	Lag observation.Lag
	// LatestMembers are the members, or those that held partitions last while the group is empty or hides their subscriptions.
	LatestMembers []observation.Member
	// IdleMembers counts those that own no partition. MembersHidden is true where such members may not show.
	IdleMembers   int
	MembersHidden bool
	// Client is the members' likely library, and ConnectorName that of the Connect sink whose group it is. Both may be blank.
	Client, ConnectorName string
	Topics                []observation.Topic
	OffsetsPartition      *observation.Replication
	Details               observation.Details
	Threads               []observation.Thread
	Metrics               *observation.ClientMetrics
	SinkWaits             []observation.SinkWait
	Pods                  []observation.Pod
	Connector             *observation.Connector
	Archive               *observation.Archive
	Gaps                  []observation.Gap
	// NoTrend says why the evidence, by its nature, shows no trend of the lag. It is blank where it may.
	NoTrend string
	// LogDigest says what trouble the logs show. It is blank without logs.
	LogDigest string
}

// Lacks reports whether some of a part was asked for and could not be seen.
func (f *Facts) Lacks(part observation.Part) bool {
	return list.Any(f.Gaps, func(g observation.Gap) bool { return g.Part == part })
}

// Topic has a blank name where the topic's settings are not known.
func (f *Facts) Topic(name string) observation.Topic {
	if i := slices.IndexFunc(f.Topics, func(topic observation.Topic) bool { return topic.Name == name }); i >= 0 {
		return f.Topics[i]
	}
	return observation.Topic{}
}

// A Coverage says how far back a series is known, and how finely.
type Coverage struct {
	// Exists is false where there is no sample at all.
	Exists bool
	// From is when it begins. Whole is true where the group did not exist before that.
	From  float64
	Whole bool
	// Unbroken is the time since which the group's own history has no pause.
	Unbroken float64
	// Resolution is how late a change may have been noticed. It is zero where each was recorded as it happened.
	Resolution float64
	// Scraped is true where it begins with regular samples, each of which may hold many commits or a whole restart.
	Scraped bool

	ownResolution float64
}

// sparseSamples is the time between two samples that holds several commits at Kafka's default interval, or a whole restart.
const sparseSamples = 30.0

// Sparse reports whether the samples are too far apart to show single commits and batches.
func (c Coverage) Sparse() bool { return c.Resolution >= sparseSamples && !c.Scraped }

// A Lifetime is one member's time in the group.
type Lifetime struct {
	Member observation.Member
	// Joined is Never for a member that was there before the Coverage. Left means nothing unless Gone is true.
	Joined, Left float64
	Gone         bool
	// FirstAssigned and LastAssigned are when it was handed partitions, or Never.
	FirstAssigned, LastAssigned float64
	// Rough is true where it joined or left in a gap between samples, and those are the times at which that was noticed.
	Rough bool
	// Counted is true where only a change in the number of members shows it. Which member came or went is then a guess.
	Counted bool
}

// Length is infinite where the start is not known.
func (l Lifetime) Length() float64 { return l.Left - l.Joined }

// A Rebalance is a generation of a classic group, or an epoch of any other. Empty is true where it left no member.
type Rebalance struct {
	At    float64
	Empty bool
}

// New leaves the observation as it is.
func New(o *observation.Observation) *Timeline {
	t := ownTimeline(o)
	if o.Scrapes != nil && len(o.Pastes) == 0 {
		t.addScrapes(o.Scrapes)
	}
	return t
}

// ownTimeline has all but the scrapes.
func ownTimeline(o *observation.Observation) *Timeline {
	clock := Clock{Now: o.At}
	clock.addPauses(o.History)
	if clockJumped(o) {
		return build(since(*o, o.History.Unbroken), Clock{Now: o.At})
	}
	resumed := resumption(o)
	if resumed.IsZero() {
		return build(o, clock)
	}
	t := build(since(*o, resumed), clock)
	t.follow(build(o, clock))
	return t
}

func build(o *observation.Observation, clock Clock) *Timeline {
	t := &Timeline{Facts: factsOf(o), Clock: clock, Changed: Never}
	t.Partitions, t.DeadLetters = partitionsOf(o.Partitions), partitionsOf(o.DeadLetters)
	if len(o.Pastes) > 0 {
		t.addPastes(o.Pastes)
	} else {
		t.addHistory(o)
	}
	t.addLogs(o)
	return t
}

func factsOf(o *observation.Observation) Facts {
	f := Facts{
		Group: o.Group, Lag: o.Lag(), LatestMembers: o.LatestMembers(), Client: o.LikelyClient(), ConnectorName: o.ConnectorName(),
		Topics: o.Topics, OffsetsPartition: o.OffsetsPartition, Details: o.Details, Gaps: o.Gaps,
		Threads: o.Threads, Metrics: o.Metrics, SinkWaits: o.SinkWaits, Connector: o.Connector, Archive: o.Archive,
	}
	if observation.ShowSubscriptions(f.Members) {
		f.IdleMembers = list.Count(f.Members, func(m observation.Member) bool { return m.PartitionCount() == 0 })
	}
	return f
}

// indexMembers works out what follows from the lifetimes and the rebalances, which were first looked at when firstSeen was.
func (t *Timeline) indexMembers(firstSeen float64) {
	t.membersFrom, t.joins, t.leaves = firstSeen, nil, nil
	t.Changed = list.Max(t.Rebalances, t.Changed, func(r Rebalance) float64 { return r.At })
	for _, l := range t.Lifetimes {
		t.Changed, t.joins = max(t.Changed, l.Joined, l.LastAssigned), append(t.joins, l.Joined)
		if l.Gone {
			t.Changed, t.leaves = max(t.Changed, l.Left), append(t.leaves, l.Left)
		}
	}
	slices.Sort(t.joins)
	slices.Sort(t.leaves)
	// Compaction keeps the last change, however old.
	if t.StableFor = max(0, -t.Changed); t.Changed == Never {
		t.StableFor = -firstSeen
	}
	t.MembersKnownFor = t.AtLeast(max(t.StableFor, -firstSeen))
}

// MembersAt counts the members at a time. It is false where the record of members does not reach so far.
func (t *Timeline) MembersAt(at float64) (count int, known bool) {
	left, _ := slices.BinarySearch(t.leaves, at)
	joined := sort.Search(len(t.joins), func(i int) bool { return t.joins[i] > at })
	// A log that was cut short says nothing of the time before its first rebalance.
	cut := t.Exists && t.Resolution == 0 && !t.Whole && (len(t.Rebalances) == 0 || t.Rebalances[0].At > at)
	return max(0, joined-left), at >= t.From && at >= t.membersFrom && !cut
}

// FirstJoinFrom is the first time at which a member joined, from a time on. It is false where none did.
func (t *Timeline) FirstJoinFrom(at float64) (float64, bool) {
	if i, _ := slices.BinarySearch(t.joins, at); i < len(t.joins) {
		return t.joins[i], true
	}
	return at, false
}

// RebalancedBetween reports whether a rebalance ended after one time and by another.
func (t *Timeline) RebalancedBetween(from, to float64) bool {
	i := sort.Search(len(t.Rebalances), func(i int) bool { return t.Rebalances[i].At > from })
	return i < len(t.Rebalances) && t.Rebalances[i].At <= to
}
