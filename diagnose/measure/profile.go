package measure

import (
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Profile is how a group usually behaves, for fitting settings and alerts to it. A zero field is unknown.
type Profile struct {
	// RecordTime is what the slowest member with a backlog takes for one record. A storm hides it.
	RecordTime time.Duration
	// InputRate is in records a second. MemberRate is the most that one member was seen to keep up with; it may be able to do more.
	InputRate, MemberRate float64
	// Cadence is the usual time between commits of its slowest member.
	Cadence time.Duration
	// AllCommitted is true where each partition has a commit inside its log.
	AllCommitted bool
	// Topics counts the partitions of each topic that it reads.
	Topics map[string]int
	// Retention is the shortest time for which one of its topics keeps a record.
	Retention time.Duration
}

// Profile sums up the measures.
func (g *Group) Profile() Profile {
	p := Profile{Cadence: Duration(g.Commits.Interval), Topics: map[string]int{}}
	if demand := Demand(g.Assignments); demand.Known {
		p.InputRate = demand.Value
	}
	p.AllCommitted = !g.LagIsPartial &&
		!list.Any(g.Lag.Partitions, func(row observation.PartitionLag) bool { return row.Lag == nil || row.Expired > 0 })
	for _, a := range g.Working {
		p.add(a)
	}
	for _, part := range g.Read {
		p.Topics[part.Topic]++
	}
	for _, topic := range g.Topics {
		if p.Topics[topic.Name] > 0 && topic.Retention > 0 && (p.Retention == 0 || topic.Retention < p.Retention) {
			p.Retention = topic.Retention
		}
	}
	return p
}

func (p *Profile) add(a *Assignment) {
	if a.Lag > 0 && a.Trend != KeepsUp {
		p.Cadence = max(p.Cadence, Duration(a.Interval))
	}
	if a.Owner == nil && a.g.Type != observation.Share {
		return
	}
	if out, _ := a.output(); len(a.steps) > 1 { // beyond its input, a commit may have jumped over records
		p.MemberRate = max(p.MemberRate, min(a.Demand.Value, out)/float64(a.Readers))
	}
	if a.g.Storm == nil && a.Capacity.Known && (a.Trend == Grows || a.Trend == Drains) {
		p.RecordTime = max(p.RecordTime, Duration(float64(a.Readers)/a.Capacity.Value))
	}
}
