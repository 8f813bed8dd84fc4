// Package tuning works out a consumer's settings and a group's size. Like package diagnose it is pure.
package tuning

import (
	"fmt"

	"kafkalag/diagnose"
)

// Input is what is known of a service. A zero field is unknown.
type Input struct {
	// Client is the library, if the caller names it.
	Client string
	// Config is the content of the service's config file, or nil.
	Config        map[string]string
	MsPerRecord   float64
	TargetRate    float64
	Partitions    int
	CommitsInCode bool
	Live          *diagnose.Observation
	// StormBatch is the max.poll.records with which the present storm was running when it was last
	// looked at. The file may have been edited since, and the broker does not see that setting.
	StormBatch int
}

// A Plan is what to change, and how to bring it out.
type Plan struct {
	Client string `json:"client"`
	// ClientEvidence and Basis say where the client and the time for one record came from.
	ClientEvidence string  `json:"client_evidence"`
	MsPerRecord    float64 `json:"processing_ms_per_record,omitempty"`
	Basis          string  `json:"processing_basis,omitempty"`
	// Settings are to be set, and Remove deleted. Kept are right as the file has them.
	Settings []Setting `json:"settings"`
	Remove   []Setting `json:"remove,omitempty"`
	Kept     []Setting `json:"kept,omitempty"`

	ConsumersNeeded  int    `json:"consumers_needed,omitempty"`
	PartitionsNeeded int    `json:"partitions_needed,omitempty"`
	Capacity         string `json:"capacity,omitempty"`

	Rollout  []string `json:"rollout"`
	Warnings []string `json:"warnings"`
	// StormBatch is to be passed back in the next Input for this group.
	StormBatch int `json:"-"`
}

// A Setting is one key, with the arithmetic behind its value.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Was    string `json:"was,omitempty"`
	Reason string `json:"reason"`
	// ByHand is true where the file takes the value from a variable, which a diff must leave in place.
	ByHand bool `json:"by_hand,omitempty"`
}

// A tuner carries one Input through the steps that fill its Plan.
type tuner struct {
	Input
	plan    Plan
	current numbers
	pace    diagnose.Pace
	speed   speed
	// later holds the steps of the rollout that follow the first deploy.
	later []string
}

// Tune fails only for a config file with a value that the client itself would refuse.
func Tune(in Input) (Plan, error) {
	t := &tuner{Input: in, plan: Plan{Settings: []Setting{}, Rollout: []string{}, Warnings: []string{}}}
	if in.Live != nil {
		t.pace = in.Live.Pace()
	}
	t.plan.Client, t.plan.ClientEvidence = t.detectClient()
	if t.plan.Client != java {
		t.warn("Settings are worked out for the plain Java client only. %s names, limits or lacks some of them, so none are proposed. "+
			"The aim is the same: the work between two polls takes at most half the poll interval.", t.plan.Client)
		t.measureSpeed()
		t.sizeGroup()
		return t.plan, nil
	}
	if err := t.readNumbers(); err != nil {
		return Plan{}, err
	}
	t.compareWithLive()
	t.measureSpeed()
	t.sizeBatch()
	t.sizeFetches()
	t.fitProtocol()
	t.fitCommits()
	t.sizeGroup()
	t.planRollout()
	return t.plan, nil
}

func (t *tuner) warn(format string, args ...any) {
	t.plan.Warnings = append(t.plan.Warnings, fmt.Sprintf(format, args...))
}

// set proposes a new value.
func (t *tuner) set(key string, value, was any, format string, args ...any) {
	s := Setting{Key: key, Value: fmt.Sprint(value), Was: fmt.Sprint(was), Reason: fmt.Sprintf(format, args...)}
	if variable, _, found := placeholder(t.Config[key]); found {
		s.ByHand = true
		t.warn("The file takes %s from the variable %s, so the diff leaves it alone: set that variable to %s.", key, variable, s.Value)
	}
	t.plan.Settings = append(t.plan.Settings, s)
}

// keep confirms a value. With no file there is nothing to compare with, so it is listed among the settings.
func (t *tuner) keep(key string, value int, format string, args ...any) {
	s := Setting{Key: key, Value: fmt.Sprint(value), Reason: fmt.Sprintf(format, args...)}
	if t.Config == nil {
		t.plan.Settings = append(t.plan.Settings, s)
	} else {
		t.plan.Kept = append(t.plan.Kept, s)
	}
}

func (t *tuner) planRollout() {
	if len(t.plan.Settings)+len(t.plan.Remove) > 0 {
		t.plan.Rollout = append(t.plan.Rollout,
			"Review the change, then run the service's own lint and tests.",
			"Deploy it to every member. A rolling deploy is safe; a storm goes on until the last old member is gone.",
			"Call verify_fix until it passes. To go back, revert the change and deploy again.")
	}
	t.plan.Rollout = append(t.plan.Rollout, t.later...)
}
