package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// facts is an Observation with what several rules derive from it.
type facts struct {
	*Observation
	presence
	lag Lag
	// read holds the partitions of the topics that the group reads, and stale those that it has left behind.
	read, stale []*Partition
	byID        map[PartitionID]*Partition
	// loads has the largest backlog first. crews holds the same loads by subscription.
	loads []load
	crews []crew
	// changed is the last change of membership, and quiet how long there is known to have been none.
	changed time.Time
	quiet   time.Duration
	// manual is true for an empty group that still commits, as one that assigns partitions itself does.
	manual bool
	// storm is the latest one in the history, which may be over, or nil.
	storm *storm
	// capacity is worked out when a rule first asks for it.
	capacity *capacity
}

// A load is the partitions of one member, or one partition that has no owner.
type load struct {
	owner *Member
	parts []*Partition
	flow  flow
	// cadence is the flow's, or else that of the members with the same subscription.
	cadence time.Duration
	// behind holds the partitions with a backlog that commit intervals do not account for.
	behind []*Partition
}

// A crew is the members that share a subscription, and so could take over each other's partitions.
type crew struct {
	members []Member
	loads   []load
}

func newFacts(o *Observation) *facts {
	f := &facts{Observation: o, presence: newPresence(o), lag: o.Lag(), byID: map[PartitionID]*Partition{}, changed: o.History.lastChange()}
	for i := range o.Partitions {
		f.read = append(f.read, &o.Partitions[i])
	}
	slices.SortFunc(f.read, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	f.manual = f.commitsWithoutMembers()
	f.setStaleApart()
	for _, p := range f.read {
		f.byID[p.PartitionID] = p
	}
	if o.History.Source != "" {
		f.quiet = max(0, o.At.Sub(o.History.quietSince()))
	}
	f.measureLoads()
	f.storm = f.latestStorm()
	return f
}

// setStaleApart goes by the last members where there are none now, and by the commits where there never are any.
func (f *facts) setStaleApart() {
	topics := map[string]bool{}
	switch members := f.LatestMembers(); {
	case f.manual && f.History.Source == FromOffsetsLog:
		for _, p := range f.read {
			topics[p.Topic] = topics[p.Topic] || !lastCommit([]*Partition{p}).Before(f.History.From)
		}
	case !f.manual && (Group{Members: members}).showsSubscriptions():
		for _, m := range members {
			for _, topic := range m.Topics {
				topics[topic] = true
			}
		}
	default:
		return
	}
	f.stale = only(f.read, func(p *Partition) bool { return !topics[p.Topic] && p.Committed != nil })
	f.read = only(f.read, func(p *Partition) bool { return topics[p.Topic] })
}

func (f *facts) commitsWithoutMembers() bool {
	last := lastCommit(f.read)
	if f.Group.State != Empty || !f.Group.consumes() || !last.After(f.changed) {
		return false
	}
	if cadence := cadenceOf(f.History, f.read); cadence > 0 && lastCommitsFollow(f.read, f.changed) {
		return f.At.Sub(last) <= frozenAfter(cadence)
	}
	// A single commit from before the watch may be an operator's, and so may one in a group that has had members.
	return f.Group.ProtocolType == "" && f.At.Sub(last) < f.Watched
}

// lastCommitsFollow reports whether some partition has had two commits since t.
func lastCommitsFollow(parts []*Partition, t time.Time) bool {
	return slices.ContainsFunc(parts, func(p *Partition) bool { return len(p.Commits) >= 2 && p.Commits[len(p.Commits)-2].At.After(t) })
}

func (f *facts) measureLoads() {
	bySubscription := map[string][]Member{}
	for _, m := range f.Group.Members {
		key := strings.Join(slices.Sorted(slices.Values(m.Topics)), " ")
		bySubscription[key] = append(bySubscription[key], m)
	}
	owned := map[*Partition]bool{}
	for _, key := range slices.Sorted(maps.Keys(bySubscription)) {
		c := crew{members: bySubscription[key]}
		for i, m := range c.members {
			parts := only(f.partitionsOf(m), func(p *Partition) bool { return !owned[p] })
			for _, p := range parts {
				owned[p] = true
			}
			if len(parts) > 0 {
				c.loads = append(c.loads, load{owner: &c.members[i], parts: parts})
			}
		}
		f.crews = append(f.crews, f.measured(c))
	}
	unowned := only(f.read, func(p *Partition) bool { return !owned[p] })
	ownerless := crew{loads: make([]load, len(unowned))}
	for i := range unowned {
		ownerless.loads[i].parts = unowned[i : i+1 : i+1]
	}
	if ownerless = f.measured(ownerless); f.manual {
		f.crews = []crew{ownerless}
	}
	slices.SortFunc(f.loads, largestBacklogFirst)
}

func (f *facts) measured(c crew) crew {
	usual := cadenceOf(f.History, partitionsIn(c.loads))
	for i := range c.loads {
		l := &c.loads[i]
		l.flow = f.measureFlow(l.parts, f.changed)
		l.cadence = cmp.Or(l.flow.cadence, usual)
		l.behind = only(l.parts, func(p *Partition) bool { return !f.keepsUp(p, *l) })
	}
	slices.SortFunc(c.loads, largestBacklogFirst)
	f.loads = append(f.loads, c.loads...)
	return c
}

func largestBacklogFirst(a, b load) int {
	return cmp.Or(cmp.Compare(backlog(b.behind), backlog(a.behind)), a.parts[0].Compare(b.parts[0].PartitionID))
}

func partitionsIn(loads []load) []*Partition {
	var parts []*Partition
	for _, l := range loads {
		parts = append(parts, l.parts...)
	}
	return parts
}

func (f *facts) partitionsOf(m Member) []*Partition {
	var parts []*Partition
	for _, a := range m.Assigned {
		for _, index := range a.Partitions {
			if p := f.byID[PartitionID{a.Topic, index}]; p != nil {
				parts = append(parts, p)
			}
		}
	}
	slices.SortFunc(parts, func(a, b *Partition) int { return a.Compare(b.PartitionID) })
	return parts
}

func (f *facts) topic(name string) (Topic, bool) {
	if i := slices.IndexFunc(f.Topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return f.Topics[i], true
	}
	return Topic{}, false
}

func (f *facts) unowned() []*Partition {
	return partitionsIn(only(f.loads, func(l load) bool { return l.owner == nil }))
}

// working gives the loads on which somebody should be committing now. There are none in the middle of a rebalance.
func (f *facts) working() []load {
	if !f.Group.consumes() || f.Group.State != Stable && !f.manual {
		return nil
	}
	return only(f.loads, func(l load) bool { return l.owner != nil || f.manual })
}

// lagIsPartial reports whether some of the backlog could not be seen.
func (f *facts) lagIsPartial() bool {
	return len(f.read) == 0 || f.Lacks(PartLag) || f.Lacks(PartCommits)
}

// ReadsTopics is false for a group that shares out other work, as Kafka Connect's workers do.
func (g Group) ReadsTopics() bool {
	return g.Type != Classic || g.ProtocolType == "consumer" || g.ProtocolType == ""
}

// consumes reports whether the members own partitions and commit offsets.
func (g Group) consumes() bool { return g.Type != Share && g.ReadsTopics() }
