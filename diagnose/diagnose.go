// Package diagnose judges an Observation of a consumer group. It is pure: it
// reads no clock and no network, so a recorded observation is a test fixture.
package diagnose

import (
	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
)

// An Observation is all that is known of one group at one moment. A part that is absent was denied
// or failed if Gaps names it, and otherwise was not asked for. Every time in it is on the observer's clock.
type Observation observation.Observation

func (o *Observation) plain() *observation.Observation { return (*observation.Observation)(o) }

// Diagnose runs every rule on o.
func Diagnose(o *Observation) Diagnosis { return rule.Diagnose(o.plain()) }

// Verify judges whether a fix has held.
func Verify(o *Observation) Verdict { return rule.Verify(o.plain()) }

// Lag works out the backlog of every partition.
func (o *Observation) Lag() Lag { return o.plain().Lag() }

// Lacks reports whether some of a part was asked for and could not be seen.
func (o *Observation) Lacks(part Part) bool { return o.plain().Lacks(part) }

// LatestMembers gives the members, or, while the group is empty or hides their subscriptions, those that held partitions last.
func (o *Observation) LatestMembers() []Member { return o.plain().LatestMembers() }

// LikelyClient guesses the members' library, or is blank.
func (o *Observation) LikelyClient() string { return o.plain().LikelyClient() }

// ListsCooperativeByDefault reports whether every member is a client new enough to offer the cooperative assignor unasked.
func (o *Observation) ListsCooperativeByDefault() bool { return o.plain().ListsCooperativeByDefault() }

// Pace measures the group's speed.
func (o *Observation) Pace() Pace { return model.New(o.plain()).Pace() }

// What Diagnose and Verify give.
type (
	// A Diagnosis is the verdict on a group, with its reasons.
	Diagnosis = rule.Diagnosis
	// Status is the verdict on a group.
	Status = rule.Status
	// A Finding is one cause, or one thing worth knowing.
	Finding = rule.Finding
	// An Alternative is a second possible cause, with the one check that decides.
	Alternative = rule.Alternative
	// A Remedy is a change for a person to review.
	Remedy = rule.Remedy
	// Rates is how a group's lag moves.
	Rates = model.Rates
	// Lag is a group's backlog. A number that is unknown is nil, never zero.
	Lag = observation.Lag
	// PartitionLag is the backlog of one partition.
	PartitionLag = observation.PartitionLag
	// Needs is the costly evidence that would settle an open question.
	Needs = observation.Needs
	// A Verdict says whether a fix has held.
	Verdict = rule.Verdict
	// A Check is one condition of a Verdict.
	Check = rule.Check
	// Pace is what a live group shows of its own speed.
	Pace = model.Pace
	// StormPace bounds the time of one batch from a storm.
	StormPace = model.StormPace
)

// The verdicts.
const (
	StatusOK      = rule.StatusOK
	StatusWarn    = rule.StatusWarn
	StatusError   = rule.StatusError
	StatusStop    = rule.StatusStop
	StatusUnknown = rule.StatusUnknown
)

// PlannedLoad is how busy consumers are planned to be.
const PlannedLoad = model.PlannedLoad
