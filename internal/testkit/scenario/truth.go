package scenario

import "time"

// Healthy is the Cause of a group with no fault.
const Healthy = "healthy"

// TargetLoad is the share of their time that the consumers needed would be busy.
const TargetLoad = 0.8

// Truth is what a perfect diagnosis would say at the scenario's Age.
type Truth struct {
	// Cause is a finding's code, or Healthy.
	Cause string
	// Second is the code of an independent second fault. Either may be named first.
	Second string `json:",omitzero"`
	// Also are other faults that are truly so of the group, such as the storm that a poison record causes.
	Also []string `json:",omitzero"`
	// Upstream is the Kind of the neighbour that made the input stop or surge.
	Upstream string `json:",omitzero"`
	// Info is the code of the information that explains a healthy group's lag.
	Info string `json:",omitzero"`
	// ConsumersNeeded is at the TargetLoad. It is zero where more consumers are not the cure.
	ConsumersNeeded int    `json:",omitzero"`
	Onset           *Onset `json:",omitzero"`
}

// Onset is when the fault began, and what changed then.
type Onset struct {
	At     time.Duration
	Change Change
}

// A Change is what set a fault off.
type Change string

// The changes, as a diagnosis names them.
const (
	InputChanged      Change = "input"
	ProcessingChanged Change = "processing"
	MembersChanged    Change = "members"
	NothingChanged    Change = "none"
)
