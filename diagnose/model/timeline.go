// Package model puts all that is known of a group on one timeline, and measures it. It reads no clock and no network.
//
// Times are seconds from the moment of the observation, so the past is negative. Counts are records.
package model

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"time"

	"kafkalag/internal/observation"
)

// A Timeline is one group's log ends, commits and members, whichever sources they came from. Its measures are
// worked out when they are first asked for, so it is not safe for concurrent use.
type Timeline struct {
	*observation.Observation
	Lag observation.Lag
	// Read holds the partitions of the topics that the group reads, and Stale those that it has left behind.
	Read, Stale []*Partition
	// From is when the record of commits and members begins, and Changed the last change of membership, or Never.
	From, Changed float64
	// Snapshots is true where samples are too far apart to date a commit. Timed is false where they have no times
	// either: they are then put a nominal time apart, which no answer may show.
	Snapshots, Timed bool
	// Followed is true where the timeline has the comings and goings of members. Sampled is true where it has
	// them from samples, which miss a member that is there for only a moment, and a commit that repeats an offset.
	Followed, Sampled bool
	// Manual is true for a group with no members that still commits, as one that assigns partitions itself does.
	Manual bool

	// firstSeen is when the record of members begins. It is before From where sampling has paused since.
	firstSeen float64

	byID       map[observation.PartitionID]*Partition
	rebalances []float64
	lifetimes  []Lifetime
	// joins and leaves hold the times of the lifetimes, sorted.
	joins, leaves []float64
	// states holds the times at which the state was seen to change.
	states []float64
	// shape is the input of the partitions whose past ends were looked up most finely.
	shape curve

	// presentSince is when the oldest of the present members joined. Earlier ones may have run other code.
	presentSince float64
	// sameCountSince is how long the group has had as many members as now.
	sameCountSince func() float64

	// longestBatch is that of any member that copes. batchesUnmeasured is true where a longer one may have ended in an eviction.
	longestBatch      float64
	batchesUnmeasured bool

	assignments []*Assignment
	total       *Flow
	stalls      []Stall
	departures  []Lifetime
	churn       *Churn
	schedule    *Schedule
	scheduled   bool
}

// New leaves the observation as it is.
func New(o *observation.Observation) *Timeline {
	t := &Timeline{Observation: o, Lag: o.Lag(), Timed: true, byID: make(map[observation.PartitionID]*Partition, len(o.Partitions))}
	parts := make([]Partition, len(o.Partitions))
	for i := range parts {
		parts[i].Partition, parts[i].deleted = &o.Partitions[i], Never
		t.Read, t.byID[parts[i].PartitionID] = append(t.Read, &parts[i]), &parts[i]
	}
	slices.SortFunc(t.Read, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	if len(o.Pastes) > 0 {
		t.addPastes()
	} else {
		t.addHistory()
	}
	if t.firstSeen = t.From; t.Sampled {
		t.From = max(t.From, t.lastPause())
	}
	t.Changed = slices.Max(slices.Concat([]float64{Never}, t.rebalances, t.states))
	for _, l := range t.lifetimes {
		t.Changed = max(t.Changed, l.Joined, l.lastAssigned)
		if t.joins = append(t.joins, l.Joined); l.Gone {
			t.Changed, t.leaves = max(t.Changed, l.Left), append(t.leaves, l.Left)
		}
	}
	slices.Sort(t.joins)
	slices.Sort(t.leaves)
	t.presentSince = -Most(Filter(t.lifetimes, func(l Lifetime) bool { return !l.Gone }), 0, func(l Lifetime) float64 { return -l.Joined })
	t.sameCountSince = sync.OnceValue(t.findSameCount)
	t.findShape()
	t.lendShares()
	t.Manual = t.commitsWithoutMembers()
	t.setStaleApart()
	return t
}

// ago is Never for the zero time.
func (t *Timeline) ago(at time.Time) float64 {
	if at.IsZero() {
		return Never
	}
	return at.Sub(t.At).Seconds()
}

// Clock is the time of day of a point on the timeline.
func (t *Timeline) Clock(at float64) time.Time {
	return t.At.Add(Duration(at)).Truncate(time.Millisecond)
}

// Duration caps a forecast, which a rate near zero would take past what a Duration holds.
func Duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(max(-century, min(seconds, century)) * float64(time.Second))
}

func (t *Timeline) addHistory() {
	h := t.History
	t.Followed, t.Sampled = h.Source != "", h.Source == observation.FromWatching
	if !h.From.IsZero() {
		t.From = min(0, t.ago(h.From))
	}
	for parts := range byTopic(t.Read) {
		t.addEnds(parts)
	}
	for _, p := range t.Read {
		p.commits = make([]commit, len(p.Commits))
		for i, c := range p.Commits {
			p.commits[i] = commit{at: min(0, t.ago(c.At)), offset: c.Offset, within: c.Within.Seconds(), undated: c.Standing}
		}
		t.addDeletion(p)
	}
	t.rebalances = Map(h.Rebalances, func(r observation.Rebalance) float64 { return t.ago(r.At) })
	t.states = Map(h.States, func(s observation.StateChange) float64 { return t.ago(s.At) })
	for _, s := range h.Stays {
		t.lifetimes = append(t.lifetimes, Lifetime{
			Member: s.Member, Joined: t.ago(s.Joined), Left: t.ago(s.Left), Gone: !s.Left.IsZero(), Rough: s.Rough,
			firstAssigned: t.ago(s.FirstAssigned), lastAssigned: t.ago(s.LastAssigned),
		})
	}
}

// addDeletion puts a deleted commit before those made since, so that the step from it shows as any other does.
// A topic that was created again loses its commits too, and its log then was empty.
func (t *Timeline) addDeletion(p *Partition) {
	if p.Deletion == nil {
		return
	}
	at, offset := t.ago(p.Deletion.At), p.Deletion.Offset
	if p.ends.at(at) < float64(max(1, observation.ValueOf(offset))) {
		return
	}
	if p.deleted = at; offset != nil && len(p.commits) > 0 && p.commits[0].at > at {
		p.commits = slices.Insert(p.commits, 0, commit{at: at, offset: *offset, undated: true})
	}
}

// lastPause is when sampling last resumed to find that commits had moved, or Never. Nothing is known of how they
// moved in between, so the record of commits begins again there.
func (t *Timeline) lastPause() float64 {
	return Most(t.Read, Never, func(p *Partition) float64 {
		return p.lastBefore(0, func(i int) bool { return p.commits[i].undated && p.commits[i].within > Hiccup })
	})
}

// commitsWithoutMembers tells a job from an operator's reset, which is a single commit.
func (t *Timeline) commitsWithoutMembers() bool {
	if t.Group.State != observation.Empty || !t.Consumes() {
		return false
	}
	var times []float64
	for _, p := range t.Read {
		times = append(times, p.commitTimes(t.Changed)...)
	}
	times = distinct(times, ClockSlack)
	if n := len(times); n >= 2 {
		return -times[n-1] <= max(ShortestFault, Several*(times[n-1]-times[n-2]))
	}
	return len(times) == 1 && t.Group.ProtocolType == "" && -times[0] < t.Watched.Seconds()
}

// distinct sorts times, and keeps the first of those that are close together.
func distinct(times []float64, apart float64) []float64 {
	slices.Sort(times)
	var kept []float64
	for _, at := range times {
		if len(kept) == 0 || at-kept[len(kept)-1] >= apart {
			kept = append(kept, at)
		}
	}
	return kept
}

// setStaleApart goes by the last members where there are none now, and by the commits where there never are any.
func (t *Timeline) setStaleApart() {
	topics := map[string]bool{}
	switch members := t.LatestMembers(); {
	case t.Manual && !t.Brief() && !t.Snapshots:
		for _, p := range t.Read {
			topics[p.Topic] = topics[p.Topic] || p.LastCommit() >= t.From
		}
	case !t.Manual && observation.ShowSubscriptions(members):
		for _, m := range members {
			for _, topic := range m.Topics {
				topics[topic] = true
			}
		}
	default:
		return
	}
	t.Stale = Filter(t.Read, func(p *Partition) bool { return !topics[p.Topic] && p.Committed != nil })
	t.Read = Filter(t.Read, func(p *Partition) bool { return topics[p.Topic] })
}

// Consumes reports whether the members own partitions and commit offsets.
func (t *Timeline) Consumes() bool { return t.Group.Type != observation.Share && t.Group.ReadsTopics() }

// Rebalancing reports whether the group is between two assignments.
func (t *Timeline) Rebalancing() bool {
	return !slices.Contains([]string{observation.Stable, observation.Empty, ""}, t.Group.State)
}

// Brief reports whether the past is known for no longer than a call or two can watch.
func (t *Timeline) Brief() bool {
	return !t.Snapshots && !t.History.Whole && -t.From < 2*observation.LongWatch.Seconds()
}

// Stable is for how long the membership is known not to have changed. Compaction keeps the last change, however old.
func (t *Timeline) Stable() float64 {
	if t.Changed == Never {
		return -t.firstSeen
	}
	return max(0, -t.Changed)
}

// PollInterval is the longest of the members', with Kafka's default for any that is not known.
func (t *Timeline) PollInterval() float64 {
	return Most(t.Group.Members, 0, func(m observation.Member) float64 {
		return cmp.Or(m.RebalanceTimeout.Seconds(), DefaultPollInterval)
	})
}

// MembersKnownFor is how far back it is known who the members were. It is infinite where that is the group's whole life.
func (t *Timeline) MembersKnownFor() float64 {
	// A member that joins raises the epoch by one, and so does one that leaves, unless it is static. The first epoch is 0 or 1.
	static := slices.ContainsFunc(t.Group.Members, func(m observation.Member) bool { return m.InstanceID != "" })
	noneEverLeft := t.Group.Type != observation.Classic && t.Group.Epoch != nil && int(*t.Group.Epoch) <= len(t.Group.Members)+1 && !static
	switch {
	case t.History.Whole || noneEverLeft:
		return -Never
	case !t.Timed:
		return 0
	case t.Sampled:
		// A pause after which the same members are there hides no departure.
		return -Most(Filter(t.lifetimes, func(l Lifetime) bool { return l.Rough }), t.firstSeen, func(l Lifetime) float64 {
			return min(max(l.Joined, l.Left), t.ago(t.History.Unbroken))
		})
	}
	return max(t.Stable(), -t.From)
}

// LagIsPartial reports whether some of the backlog could not be seen.
func (t *Timeline) LagIsPartial() bool {
	return len(t.Read) == 0 || t.Lacks(observation.PartLag) || t.Lacks(observation.PartCommits) ||
		!t.Snapshots && slices.ContainsFunc(t.Read, func(p *Partition) bool { return p.Log == nil })
}

// Partition is nil for one that the group does not show.
func (t *Timeline) Partition(id observation.PartitionID) *Partition { return t.byID[id] }

// PartitionsOf gives those that a member owns, or owned last.
func (t *Timeline) PartitionsOf(m observation.Member) []*Partition {
	var parts []*Partition
	for _, a := range m.Assigned {
		for _, index := range a.Partitions {
			if p := t.byID[observation.PartitionID{Topic: a.Topic, Index: index}]; p != nil {
				parts = append(parts, p)
			}
		}
	}
	slices.SortFunc(parts, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	return parts
}

// Topic is the zero one where the settings are not known.
func (t *Timeline) Topic(name string) observation.Topic {
	if i := slices.IndexFunc(t.Topics, func(topic observation.Topic) bool { return topic.Name == name }); i >= 0 {
		return t.Topics[i]
	}
	return observation.Topic{}
}

// RebalancedBetween reports whether a rebalance ended after one time and by another.
func (t *Timeline) RebalancedBetween(from, to float64) bool {
	i, found := slices.BinarySearch(t.rebalances, from)
	if found {
		i++
	}
	return i < len(t.rebalances) && t.rebalances[i] <= to
}

// MostMembers is the highest count since a time, without the moments in which a member and its successor overlap.
func (t *Timeline) MostMembers(since float64) int {
	return int(Most(lastOf(Filter(t.leaves, func(at float64) bool { return at >= since }), recentLifetimes), 0, func(at float64) float64 {
		before, _ := t.MembersAt(at - DefaultSessionTimeout - heartbeatSlack)
		return float64(before)
	}))
}

// MembersAt counts the members at a time. It is false where the record of members does not reach so far.
func (t *Timeline) MembersAt(at float64) (count int, known bool) {
	left, _ := slices.BinarySearch(t.leaves, at)
	count = max(0, sort.Search(len(t.joins), func(i int) bool { return t.joins[i] > at })-left)
	// A log that was cut short says nothing of the time before its first rebalance.
	cut := t.Followed && !t.Sampled && !t.History.Whole && (len(t.rebalances) == 0 || t.rebalances[0] > at)
	return count, at >= t.From && !cut
}
