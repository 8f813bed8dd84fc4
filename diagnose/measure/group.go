// Package measure turns a timeline into plain numbers. It names no cause.
//
// Times are seconds from the moment of the observation, so the past is negative. Counts are records.
package measure

import (
	"cmp"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Group is all the measures of one consumer group. Nothing changes it once Of has returned.
type Group struct {
	timeline.Facts
	timeline.Clock
	Known Known

	// Read holds the partitions of the topics that the group reads, and Stale those of topics that it no longer does.
	Read, Stale []*Partition
	// LagIsPartial is true where some of the backlog could not be seen.
	LagIsPartial bool
	Membership

	// Assignments has the largest backlog first. Working are those on which somebody should be committing, and Behind
	// those with more lag than the time between commits accounts for. Total is the whole group as one.
	Assignments, Working, Behind []*Assignment
	Total                        *Assignment
	Subscriptions                []*Subscription
	Stalls                       []Stall
	// HaltedFor is how long records have waited while the group committed none, once no batch or commit interval explains that.
	HaltedFor float64
	// Transactions are the open ones that the group has read up to.
	Transactions []Transaction
	// Deploy and Scaling are the last of each, or nil. One rollout may be both.
	Deploy, Scaling *Rollout
	// SlowLeader is nil unless the backlog follows one broker.
	SlowLeader *SlowLeader
	Restores   []Restore
	// Shortfalls are the backlogs that grow, by their reason.
	Shortfalls []Shortfall
	Input      Input
	Commits    Commits

	// Schedule is nil unless members come and go in runs. Storm is nil unless they keep leaving now, and LastStorm may be over.
	Schedule         *Schedule
	Storm, LastStorm *Storm
	// MayBeStorm is true where members left as those of a storm do, though too seldom to show one.
	MayBeStorm bool
	// Unsettled is true where the members have changed, and too little is known of the time around that to tell a deploy from a storm.
	Unsettled bool
	Logged    Logged

	// Onset is nil unless the start of a backlog that does not drain is known.
	Onset *Onset
	// Expiries has the most urgent first.
	Expiries []Expiry
	Rates    Rates

	line     *timeline.Timeline
	earlier  *Group
	input    inputShape
	patience patience
	// commitInterval is the usual one of the present members.
	commitInterval float64
	byID           map[observation.PartitionID]*Partition
}

// Known says how far the evidence reaches.
type Known struct {
	// From is when the history of commits and members begins, and Resolution how late a change in it may have been noticed.
	From, Resolution float64
	// Looked is for how long the group's state and the ends of its logs were read as they were.
	Looked float64
	// MembersFor is how far back no departure can have gone unnoticed. It is infinite where that is the group's whole life.
	MembersFor float64
	// CountedFor is how far back their number is known, which does not show one that is replaced between two samples.
	CountedFor float64
	// Scraped is true where the history begins with samples that may each hold many commits, or a whole restart.
	Scraped bool
	// MembersUnseen is true where most of the history shows commits and nothing of the members.
	MembersUnseen bool
	// EachCommit is false where samples are too far apart to show single commits, batches and departures.
	EachCommit bool
	// History is true where there is one that shows them, so that logs need not stand in for it.
	History bool
	// WatchOnly is true where the history is under 80 s, which is all that two calls can watch.
	WatchOnly bool
	// MayMissRounds is true where it is so short or coarse that it may hold only a round or two of a storm at the default poll interval.
	MayMissRounds bool
}

// Of runs the stages in order. Each reads the timeline and what earlier ones have given.
func Of(t *timeline.Timeline) *Group {
	g := &Group{Facts: t.Facts, Clock: t.Clock, Known: knownOf(t), line: t,
		byID: make(map[observation.PartitionID]*Partition, len(t.Partitions))}
	if t.Earlier != nil {
		g.earlier = Of(t.Earlier)
	}
	all := list.Map(t.Partitions, func(p *timeline.Partition) *Partition { return partitionOf(t, p) })
	for _, p := range all {
		g.byID[p.PartitionID] = p
	}
	g.input = shapeOf(all)
	g.Membership = membershipOf(g, all)
	g.Read, g.Stale = setStaleApart(g, all)
	g.LagIsPartial = len(g.Read) == 0 || g.Lacks(observation.PartLag) || g.Lacks(observation.PartCommits) ||
		g.Known.EachCommit && list.Any(g.Read, func(p *Partition) bool { return p.Log == nil })

	flows := flowsOf(g)
	g.patience = patienceWith(g, flows)
	if g.Stalls = stallsOf(g, flows); g.earlier != nil {
		lengthenStalls(g)
	}
	total := newFlow(g, g.Read)
	g.Assignments, g.Total = assignmentsOf(g, flows), assignmentOf(total, total.own)
	g.Working = list.Filter(g.Assignments, func(a *Assignment) bool { return a.working })
	g.Behind = list.Filter(g.Assignments, func(a *Assignment) bool { return a.Lag > 0 && a.Trend != KeepsUp })
	g.Subscriptions = subscriptionsOf(g)
	g.Transactions, g.HaltedFor = transactionsOf(g), haltedFor(g)
	g.commitInterval = list.Median(g.Working, func(a *Assignment) float64 { return a.Interval })
	if g.Deploy, g.Scaling = lastDeploy(g), lastScaling(g); g.earlier != nil {
		g.Deploy, g.Scaling = cmp.Or(g.Deploy, g.earlier.Deploy), cmp.Or(g.Scaling, g.earlier.Scaling)
	}
	g.SlowLeader, g.Restores = slowLeaderOf(g), restoresOf(g)
	g.Shortfalls = shortfallsOf(g)
	g.Input = inputOf(g)

	g.Logged = loggedOf(g)
	g.Schedule = scheduleOf(g)
	g.LastStorm = lastStormOf(g)
	g.MayBeStorm = g.LastStorm == nil && mayBeStorm(g)
	g.Storm, g.Unsettled = ongoingStorm(g), unsettled(g)
	if g.Commits = commitsOf(g); g.earlier != nil {
		addEarlier(g)
	}

	g.Onset = onsetOf(g)
	g.Expiries = expiriesOf(g)
	g.Rates = ratesOf(g)
	return g
}

func knownOf(t *timeline.Timeline) Known {
	k := Known{From: t.From, Resolution: t.Resolution, Looked: t.Looked, MembersFor: t.MembersKnownFor, EachCommit: !t.Sparse()}
	k.Scraped, k.CountedFor = t.Scraped, t.MembersCountedFor
	k.History = k.EachCommit && t.Exists
	k.WatchOnly = k.EachCommit && !t.Whole && t.Sampled() < 2*observation.LongWatch.Seconds()
	k.MayMissRounds = k.History && !t.Whole && (max(-t.From, t.MembersRecordedFor) < shortHistory || t.Scraped)
	// A member that joins raises the epoch by one, and so does one that leaves, unless it is static. The first epoch is 0 or 1.
	static := list.Any(t.Members, func(m observation.Member) bool { return m.InstanceID != "" })
	noneEverLeft := t.Type != observation.Classic && t.Epoch != nil && int(*t.Epoch) <= len(t.Members)+1 && !static
	if t.Whole || noneEverLeft {
		k.MembersFor = -Never
	}
	k.MembersUnseen = t.Scraped && max(k.MembersFor, k.CountedFor) < -t.From/2
	return k
}

// staleness is how much older than its time a sample may be: an exporter may answer a scrape from its cache.
func (g *Group) staleness() float64 {
	if g.Known.Scraped {
		return g.Known.Resolution
	}
	return 0
}

// Consumes reports whether the members own partitions and commit offsets.
func (g *Group) Consumes() bool { return g.Type != observation.Share && g.ReadsTopics() }

// Partition is nil for one that the group does not show.
func (g *Group) Partition(id observation.PartitionID) *Partition { return g.byID[id] }

// Copes reports whether no backlog grows, stands or is in doubt.
func (g *Group) Copes() bool {
	return !list.Any(g.Assignments, func(a *Assignment) bool { return !a.Trend.Healthy() })
}
