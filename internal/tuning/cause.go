package tuning

import (
	"slices"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/text/ref"
)

// The faults that settings cure. Those that a live group can show have the code of that finding.
const (
	DoesNotStart        = "does-not-start"
	UnreadKey           = "unread-key"
	LateHeartbeat       = "heartbeat-near-session-timeout"
	SessionOutOfRange   = "session-timeout-out-of-range"
	PollIntervalRisk    = "poll-interval-risk"
	DuplicateInstanceID = "duplicate-instance-id"
	tooFewConsumers     = "too-few-consumers"
	sinkSaturated       = "sink-saturated"
	unevenAssignment    = "uneven-assignment"
	poisonRecord        = "poison-record"
	taskFailed          = "task-failed"
	rebalanceStorm      = "rebalance-storm"
)

// What a setting is for.
const (
	Cure         = "cure"
	goodPractice = "good-practice"
)

// FaultOf is blank for a setting that is only good practice.
func FaultOf(s Setting) string { return s.fault }

// Drift gives those of a plan's warnings that say how the live members differ from the files.
func Drift(p Plan) []string { return p.drift }

// found is the live group's fault with one of these codes, or nil.
func (t *tuner) found(codes ...string) *rule.Finding {
	if i := slices.IndexFunc(t.faults, func(f rule.Finding) bool { return slices.Contains(codes, f.Code) }); i >= 0 {
		return &t.faults[i]
	}
	return nil
}

// cures reports whether a setting removes the cause of a finding.
func (t *tuner) cures(s Setting, code string) bool {
	return s.fault == code || s.fault == PollIntervalRisk && code == rebalanceStorm && !t.stormHasOtherCause()
}

// judge gives each change its purpose. With no finding to cure, the faults are those that the file and the given numbers show.
func (t *tuner) judge() {
	if len(t.faults) > 0 {
		t.plan.Finding = t.faults[0].Code
	}
	for _, changes := range [][]Setting{t.plan.Settings, t.plan.Remove} {
		for i, s := range changes {
			changes[i].Purpose = goodPractice
			if s.fault != "" && (t.cures(s, t.plan.Finding) || t.plan.Finding == "" && s.fault != LateHeartbeat && s.fault != UnreadKey) {
				changes[i].Purpose = Cure
			}
		}
	}
	t.noteCause()
}

// noteCause opens the warnings with the first fault that tuning will not cure.
func (t *tuner) noteCause() {
	for _, f := range t.faults {
		cure := rule.Named(f.Code).Cure
		if cure == "" || f.Code == rebalanceStorm && !t.stormHasOtherCause() ||
			slices.ContainsFunc(slices.Concat(t.plan.Settings, t.plan.Remove), func(s Setting) bool { return t.cures(s, f.Code) }) {
			continue
		}
		if t.plan.Cause = f.Code; f.Code == sinkSaturated {
			cure = f.Remedies[0].Action
		}
		t.plan.Warnings = slices.Insert(t.plan.Warnings, 0,
			t.Sprintf("Settings will not fix this: the diagnosis is %s (%s). %s %s See %s.", f.Code, f.Confidence, f.Message, cure, ref.DiagnoseGroup))
		return
	}
}
