package triage

import (
	"math"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A symptom is trouble that one cause can give several groups. Groups with different ones are never taken for one incident.
type symptom struct {
	// verb follows "3 groups".
	verb string
	// spreads lists what can pass it on.
	spreads []placeKind
	// ofMembers is true where it is the members that fail, whatever they read.
	ofMembers bool
}

var (
	anywhere, onlyTopic = []placeKind{byTopic, byBroker, byHost}, []placeKind{byTopic}

	unavailable   = &symptom{verb: "have partitions or a coordinator that the brokers cannot serve"}
	membersGone   = &symptom{"have lost all their members", []placeKind{byHost}, true}
	storming      = &symptom{"keep rebalancing", []placeKind{byTopic, byHost}, true}
	stalling      = &symptom{verb: "have stalled", spreads: anywhere}
	fallingBehind = &symptom{verb: "are falling behind", spreads: anywhere}
	surging       = &symptom{verb: "are falling behind input that rose", spreads: onlyTopic}
	// waiting is what a snapshot shows of the last three.
	waiting = &symptom{verb: "have records that have waited for minutes", spreads: anywhere}
)

// symptomOf has the findings that are not a matter of one service's own settings.
var symptomOf = map[string]*symptom{
	"coordinator-unavailable": unavailable, "partition-offline": unavailable,
	"no-consumers": membersGone, "commits-stopped": stalling, "rebalance-storm": storming,
	"group-stalled": stalling, "member-stalled": stalling, "partition-stalled": stalling,
	"too-few-consumers": fallingBehind, "slow-processing": fallingBehind, "slow-member": fallingBehind, "hot-partition": fallingBehind,
	"deploy-regression": fallingBehind, "sink-saturated": fallingBehind,
	"poison-record":    {verb: "fail on a record", spreads: onlyTopic},
	"open-transaction": {verb: "wait for an open transaction", spreads: onlyTopic},
	"input-stopped":    {verb: "get no more input", spreads: onlyTopic},
}

// signs are what a group adds to the search for a shared cause.
type signs struct {
	group string
	// at is when it was seen.
	at time.Time
	// waitsSince is when its oldest unread record was written, at the latest.
	waitsSince time.Time
	// symptom is nil unless it is in trouble, and healthy is false unless it is seen to cope.
	symptom *symptom
	healthy bool
	// began is zero where unknown.
	began period
	// failing is where the trouble is, and working where the group has none.
	failing, working footprint
	// throughput shows whether it feeds another group, and inputChange whether another feeds it. The latter is nil unless it is in trouble.
	throughput  measure.Throughput
	inputChange *measure.InputChange
}

type period struct{ from, to time.Time }

type footprint struct {
	partitions []observation.PartitionID
	hosts      []string
}

// MayShareCause reports whether a diagnosis shows trouble that is worth a look at the other groups, which a shortage
// or a storm that has always been there is not. It began no earlier than since, which is zero where unknown.
func MayShareCause(v *diagnose.Verdict) (since time.Time, may bool) {
	c := Of(v, true)
	chronic := (c.symptom == fallingBehind || c.symptom == storming) && c.began == period{}
	return c.began.from, c.symptom != nil && !chronic && v.Group.CoordinatorError == ""
}

func (g group) signsOf(c Case) signs {
	s := signs{group: g.ID, at: g.Now, symptom: symptomOf[c.Code], throughput: g.Throughput(), waitsSince: g.Time(-g.longestWait())}
	if slices.Contains(explainedByUpstream, c.Code) {
		s.inputChange = g.InputChange()
	}
	switch {
	case c.urgency < unjudged && c.Activity != Live:
		return signs{group: g.ID}
	case c.Code == "" && c.urgency == outage:
		s.symptom = membersGone
	case c.urgency == late:
		s.symptom = waiting
	case c.Status == rule.StatusOK ||
		c.Activity == Live && c.Concern == "" && !slices.ContainsFunc(g.Read, mayHaveWaited(measure.RestartTime)):
		s.healthy, s.working = true, footprint{measure.IDs(g.Read), hostsOf(g.Members)}
	}
	if s.symptom == nil {
		return s
	}
	if g.Onset != nil && s.symptom == fallingBehind && g.Onset.Change == measure.InputChanged {
		s.symptom = surging
	}
	if from, to, known := g.began(s.symptom); known {
		s.began = period{g.Time(from), g.Time(to)}
	}
	s.failing, s.working = g.footprints(s.symptom)
	return s
}

func mayHaveWaited(seconds float64) func(*measure.Partition) bool {
	return func(p *measure.Partition) bool {
		return p.Unread > measure.Marker && p.Waited.High > seconds
	}
}

// began bounds the start of the trouble.
func (g group) began(s *symptom) (from, to float64, known bool) {
	if storm := g.Storm; storm != nil {
		return storm.Start - storm.Cycle, storm.Start, storm.BeganInHistory
	}
	if gone := g.Departures; s == membersGone && len(gone) > 0 {
		return gone[len(gone)-1].Left, gone[len(gone)-1].Left, true
	}
	if onset := g.Onset; onset != nil && s != membersGone {
		return onset.At, min(0, onset.At+g.Commits.Interval), true
	}
	// The first record that waits dates a halt, but not a slow reader, nor one that has never read.
	p := g.LongestWaiting()
	if p == nil || s == fallingBehind || p.Position == p.Log.Start {
		return 0, 0, false
	}
	return -p.Waited.High, -p.Waited.Low, !math.IsInf(p.Waited.High, 1)
}

// footprints counts a partition as failing unless its records are known to be fresh.
func (g group) footprints(s *symptom) (failing, working footprint) {
	isLate := mayHaveWaited(min(g.longestWait()/2, measure.UsualCommitInterval))
	if s.ofMembers || !slices.ContainsFunc(g.Read, isLate) {
		gone := list.Map(g.Departures, func(l measure.Departure) observation.Member { return l.Member })
		return footprint{measure.IDs(g.Read), hostsOf(slices.Concat(g.Members, gone))}, footprint{}
	}
	for _, p := range g.Read {
		if isLate(p) {
			failing.partitions = append(failing.partitions, p.PartitionID)
		} else {
			working.partitions = append(working.partitions, p.PartitionID)
		}
	}
	for _, m := range g.Owners {
		if parts := g.PartitionsOf(m); slices.ContainsFunc(parts, isLate) {
			failing.hosts = append(failing.hosts, rule.HostName(m.Host))
		} else if len(parts) > 0 {
			working.hosts = append(working.hosts, rule.HostName(m.Host))
		}
	}
	return failing, working
}

func hostsOf(members []observation.Member) []string {
	return list.Map(members, func(m observation.Member) string { return rule.HostName(m.Host) })
}
