package diagnose

import (
	"slices"
	"time"
)

// Habits is how a group usually behaves, for fitting alerts to it. A zero field is unknown.
type Habits struct {
	Pace
	// Cadence is the usual time between commits of its slowest member.
	Cadence time.Duration
	// MemberRate is the most records a second that one member was seen to keep up with. It may be able to do more.
	MemberRate float64
	// Topics counts the partitions of each topic that it reads. Stale lists those that it has left behind.
	Topics map[string]int
	Stale  []string
	// Retention is the shortest time for which one of its topics keeps a record.
	Retention time.Duration
	// Manual is true for a group that assigns partitions itself, and so never has members.
	Manual bool
}

// Habits measures the group.
func (o *Observation) Habits() Habits {
	f := newFacts(o)
	h := Habits{
		Pace: o.Pace(), Cadence: cadenceOf(o.History, f.read), Topics: map[string]int{}, Stale: f.staleTopics(),
		Manual: f.manual,
	}
	for _, l := range f.working() {
		h.Cadence = max(h.Cadence, l.flow.cadence)
		if l.owner != nil { // beyond its input, a commit may have leapt over records
			h.MemberRate = max(h.MemberRate, min(valueOf(l.flow.in), valueOf(l.flow.out)))
		}
	}
	for _, p := range f.read {
		h.Topics[p.Topic]++
	}
	for _, t := range o.Topics {
		if h.Topics[t.Name] > 0 && t.Retention > 0 && (h.Retention == 0 || t.Retention < h.Retention) {
			h.Retention = t.Retention
		}
	}
	return h
}

func (f *facts) staleTopics() []string {
	var topics []string
	for _, p := range f.stale {
		topics = append(topics, p.Topic)
	}
	return slices.Compact(topics)
}

// FirstCommits counts the partitions whose first known commit was made during the History.
// Progress cannot count the records up to it, since nothing shows where the reading began.
func (o *Observation) FirstCommits() int {
	return len(only(newFacts(o).read, func(p *Partition) bool {
		return len(p.Commits) > 0 && p.moved(0) && !p.Commits[0].At.Before(o.History.From)
	}))
}
