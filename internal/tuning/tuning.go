// Package tuning works out a consumer's settings and a group's size. It is pure.
package tuning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
)

// Input is what is known of a service. A zero field is unknown.
type Input struct {
	// Client is the library, java if blank, and Version its version.
	Client, Version string
	// Variant is that client as the service's options make it behave.
	Variant *clients.Client
	// Doubtful is true where Client is a guess. Assignors, which each client spells its own way, are then only advised.
	Doubtful bool
	// Config holds the service's own settings, or is nil. It has Java's keys whatever the client, times
	// in milliseconds, assignors as the broker names them, and "?" for a value that the file does not hold.
	Config        map[string]string
	MsPerRecord   float64
	TargetRate    float64
	DrainWithin   time.Duration
	Partitions    int
	CommitsInCode bool
	// Live is nil without a live group.
	Live *diagnose.Verdict
	// NeedsAutoCommit says what keeps the framework from committing, whatever CommitsInCode says.
	NeedsAutoCommit string
	// SharesGroup is true where other consumers of the service are in the group too, so that Config does not give its size.
	SharesGroup bool
	// WholeFile asks for every change, even during an incident.
	WholeFile bool
}

// A Plan is what to change, and how to roll it out.
type Plan struct {
	// Holds says whether the live group, as it is, can take the target rate.
	Holds string `json:"holds,omitempty" jsonschema:"enum=yes,enum=no,enum=unknown"`
	// Finding is the code of the live group's first fault.
	Finding string `json:"finding,omitempty"`
	// Cause is the code of a finding that no setting cures. The first warning is then about it.
	Cause  string `json:"uncured_cause,omitempty"`
	Client string `json:"client"`
	// Basis says where the time for one record came from.
	MsPerRecord float64 `json:"processing_ms_per_record,omitempty"`
	Basis       string  `json:"processing_basis,omitempty"`
	// Settings are to be set, and Remove deleted. Kept are right as the file has them.
	Settings []Setting `json:"settings"`
	Remove   []Setting `json:"remove,omitempty"`
	Kept     []Setting `json:"kept,omitempty"`

	ConsumersNeeded  int `json:"consumers_needed,omitempty"`
	PartitionsNeeded int `json:"partitions_needed,omitempty"`
	// DrainSeconds is how long that many consumers take for today's backlog.
	DrainSeconds  int64          `json:"drain_seconds,omitempty"`
	Capacity      string         `json:"capacity,omitempty"`
	AddPartitions *AddPartitions `json:"add_partitions,omitempty"`

	Rollout  []string `json:"rollout"`
	Warnings []string `json:"warnings"`

	drift, lead []string
	scaleByHand int
}

// Lead gives the sentences that a summary begins with.
func (p Plan) Lead() []string { return p.lead }

// A Setting is one key in the client's spelling, with the arithmetic behind its value.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Was    string `json:"was,omitempty"`
	Reason string `json:"reason"`
	// Purpose says whether a change cures the finding, or is only good practice.
	Purpose string `json:"purpose,omitempty" jsonschema:"enum=cure,enum=good-practice,enum=unconfirmed"`
	// ByHand is true for a change to a file that the diff cannot make.
	ByHand bool `json:"by_hand,omitempty"`
	// PlainKey and PlainValue are as Input.Config would have them.
	PlainKey   string `json:"-"`
	PlainValue string `json:"-"`

	fault string
}

// A tuner carries one Input through the steps that fill its Plan.
type tuner struct {
	Input
	ref.Audience
	client *clients.Client
	plan   Plan
	// current holds the numbers in force today, and planned those once the plan is deployed.
	current, planned numbers
	faults           []rule.Finding
	// These are zero without a live group, and storm is nil unless it has one now.
	profile        measure.Profile
	livePartitions int
	storm          *measure.Storm
	speed          speed
	// consumers is how many to run in the end, or zero.
	consumers int
	// later holds the steps of the rollout that follow the first deploy.
	later []string
}

// Tune fails only for an unknown client, a group that is not one of consumers, or numbers that no setting or group can allow for.
func Tune(in Input, to ref.Audience) (Plan, error) {
	t := &tuner{Input: in, Audience: to, client: clients.Named(cmp.Or(in.Client, "java"))}
	if t.client == nil {
		return Plan{}, fmt.Errorf("there is no client %q", in.Client)
	}
	t.client = cmp.Or(in.Variant, t.client.At(in.Version))
	t.plan = Plan{Client: t.client.ID, Settings: []Setting{}, Rollout: []string{}, Warnings: []string{}}
	if in.Live != nil && in.Live.Group.ProtocolType == "connect" {
		return Plan{}, errors.New("that is the Connect workers' own group, which reads no records; a sink connector's group is connect-NAME")
	}
	if in.Live != nil {
		g := in.Live.Group
		t.faults, t.profile, t.livePartitions, t.storm = in.Live.Faults(), g.Profile(), len(g.Read), g.Storm
		if g.Kind == clients.Job || g.Kind == clients.Share {
			t.client, t.plan.Client = g.Kind, g.Kind.ID
		}
	}
	if t.client == clients.Job {
		t.tuneJob()
		return t.plan, nil
	}
	t.readNumbers()
	t.compareWithLive()
	t.measureSpeed()
	if err := t.sizeBatch(); err != nil {
		return Plan{}, err
	}
	t.sizeFetches()
	if err := t.sizeGroup(); err != nil {
		return Plan{}, err
	}
	t.judgeTarget()
	t.scale()
	t.fitProtocol()
	t.fitInstanceID()
	t.fitCommits()
	t.fitErrors()
	t.judge()
	t.keepToTheCure()
	t.putDriftFirst()
	t.planRollout()
	return t.plan, nil
}

func (t *tuner) warn(format string, args ...any) {
	t.plan.Warnings = append(t.plan.Warnings, t.Sprintf(format, args...))
}

func (t *tuner) setting(key, plain, format string, args ...any) Setting {
	value, _ := t.client.Spell(key, plain)
	return Setting{Key: t.client.Name(key), Value: value, Reason: fmt.Sprintf(format, args...), PlainKey: key, PlainValue: plain}
}

// set proposes a new value, in place of any that an earlier step gave the key.
func (t *tuner) set(key string, value any, format string, args ...any) {
	s, was := t.setting(key, fmt.Sprint(value), format, args...), t.Config[key]
	if n, isNumber := value.(int); isNumber {
		if t.planned[key] = n; was == "" && t.current[key] != clients.Unlimited {
			was = fmt.Sprint(t.current[key])
		}
	}
	if was != clients.Unknown {
		s.Was, _ = t.client.Spell(key, was)
	}
	same := func(other Setting) bool { return other.PlainKey == key }
	t.plan.Kept, t.plan.Settings = slices.DeleteFunc(t.plan.Kept, same), append(slices.DeleteFunc(t.plan.Settings, same), s)
}

// cure sets a value that removes a fault.
func (t *tuner) cure(fault, key string, value any, format string, args ...any) {
	t.set(key, value, format, args...)
	t.plan.Settings[len(t.plan.Settings)-1].fault = fault
}

// keep confirms a number. Where no file shows it there is nothing to compare with, so it is listed among the settings.
func (t *tuner) keep(key, format string, args ...any) {
	s := t.setting(key, fmt.Sprint(t.current[key]), format, args...)
	if _, live := t.liveNumbers()[key]; t.Config == nil || t.Config[key] == clients.Unknown && !live {
		t.plan.Settings = append(t.plan.Settings, s)
	} else {
		t.plan.Kept = append(t.plan.Kept, s)
	}
}

// drop deletes a key if the service sets it.
func (t *tuner) drop(fault, key, reason string) {
	if _, set := t.Config[key]; set {
		s := t.setting(key, "", "%s", reason)
		s.fault = fault
		t.plan.Remove = append(t.plan.Remove, s)
	}
}
