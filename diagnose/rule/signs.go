package rule

import (
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/model"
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
	coordinatorUnavailable.Code: unavailable, partitionOffline.Code: unavailable,
	noConsumers.Code: membersGone, rebalanceStorm.Code: storming,
	groupStalled.Code: stalling, memberStalled.Code: stalling, partitionStalled.Code: stalling,
	tooFewConsumers.Code: fallingBehind, slowProcessing.Code: fallingBehind, slowMember.Code: fallingBehind, hotPartition.Code: fallingBehind,
	poisonRecord.Code:    {verb: "fail on a record", spreads: onlyTopic},
	openTransaction.Code: {verb: "wait for an open transaction", spreads: onlyTopic},
	inputStopped.Code:    {verb: "get no more input", spreads: onlyTopic},
}

// signs are what a group adds to the search for a shared cause.
type signs struct {
	group string
	// at is when it was seen.
	at time.Time
	// symptom is nil unless it is in trouble, and healthy is false unless it is seen to cope.
	symptom *symptom
	healthy bool
	// began is zero where unknown.
	began period
	// failing is where the trouble is, and working where the group has none.
	failing, working footprint
}

type period struct{ from, to time.Time }

type footprint struct {
	partitions []observation.PartitionID
	hosts      []string
}

// MayShareCause reports whether a diagnosis shows trouble that is worth a look at the other groups, which a
// shortage that has always been there is not. It began no earlier than since, which is zero where unknown.
func MayShareCause(t *model.Timeline, d Diagnosis) (since time.Time, may bool) {
	c := (&inquiry{Timeline: t}).triage(d)
	return c.began.from, c.symptom != nil && (c.symptom != fallingBehind || c.began != period{}) && t.Group.CoordinatorError == ""
}

func (q *inquiry) signsOf(c Case) signs {
	s := signs{group: q.Group.ID, at: q.At, symptom: symptomOf[c.Code]}
	switch {
	case c.urgency < unjudged && c.Standing != Live:
		return signs{}
	case c.Code == "" && c.urgency == outage:
		s.symptom = membersGone
	case c.urgency == late:
		s.symptom = waiting
	case c.Status == StatusOK || c.Standing == Live && c.Concern == "" && !slices.ContainsFunc(q.Read, mayHaveWaited(model.Restart)):
		s.healthy, s.working = true, footprint{model.IDs(q.Read), hostsOf(q.Group.Members)}
	}
	if s.symptom == nil {
		return s
	}
	if onset, found := q.Onset(); found && s.symptom == fallingBehind && onset.Change == model.InputChanged {
		s.symptom = surging
	}
	if from, to, known := q.began(s.symptom); known {
		s.began = period{q.Clock(from), q.Clock(to)}
	}
	s.failing, s.working = q.footprints(s.symptom)
	return s
}

func mayHaveWaited(seconds float64) func(*model.Partition) bool {
	return func(p *model.Partition) bool {
		_, atMost := p.Waited()
		return p.Unread() > model.Marker && atMost > seconds
	}
}

// began bounds the start of the trouble.
func (q *inquiry) began(s *symptom) (from, to float64, known bool) {
	if storm, found := q.Storm(); found {
		return storm.Start - storm.Cycle, storm.Start, q.BeganInCalm(storm)
	}
	if gone := q.Departures(); s == membersGone && len(gone) > 0 {
		return gone[len(gone)-1].Left, gone[len(gone)-1].Left, true
	}
	if onset, found := q.Onset(); found && s != membersGone {
		return onset.At, min(0, onset.At+q.CommitInterval()), true
	}
	// The first record that waits dates a halt, but not a slow reader, nor one that has never read.
	p := q.LongestWaiting()
	if p == nil || s == fallingBehind || p.Position() == p.Log.Start {
		return 0, 0, false
	}
	atLeast, atMost := p.Waited()
	return -atMost, -atLeast, !math.IsInf(atMost, 1)
}

// footprints counts a partition as failing unless its records are known to be fresh.
func (q *inquiry) footprints(s *symptom) (failing, working footprint) {
	isLate := mayHaveWaited(min(q.longestWait()/2, model.UsualCommitInterval))
	if s.ofMembers || !slices.ContainsFunc(q.Read, isLate) {
		gone := model.Map(q.Departures(), func(l model.Lifetime) observation.Member { return l.Member })
		return footprint{model.IDs(q.Read), hostsOf(slices.Concat(q.Group.Members, gone))}, footprint{}
	}
	for _, p := range q.Read {
		if isLate(p) {
			failing.partitions = append(failing.partitions, p.PartitionID)
		} else {
			working.partitions = append(working.partitions, p.PartitionID)
		}
	}
	for _, m := range q.Members() {
		if parts := q.PartitionsOf(m); slices.ContainsFunc(parts, isLate) {
			failing.hosts = append(failing.hosts, hostName(m.Host))
		} else if len(parts) > 0 {
			working.hosts = append(working.hosts, hostName(m.Host))
		}
	}
	return failing, working
}

func hostsOf(members []observation.Member) []string {
	return model.Map(members, func(m observation.Member) string { return hostName(m.Host) })
}
