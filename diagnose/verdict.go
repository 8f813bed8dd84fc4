// Package diagnose is the analysis. It runs the rules on the measures of a group, and gives the one verdict that every tool
// takes its status, cause and capacity from. It does no I/O and reads no clock.
package diagnose

import (
	"math"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// A Verdict says how bad a group's state is, why, why now, and what to do.
type Verdict struct {
	// Observation is the evidence, and Group its measures.
	Observation *observation.Observation `json:"-"`
	Group       *measure.Group           `json:"-"`

	Status rule.Status
	// KeepsUp is true where the status is UNKNOWN only because too little of its membership is known.
	KeepsUp bool
	// Findings has the root cause first, and information last.
	Findings []rule.Finding
	// Candidates are the causes that are still open, and would come before the first fault.
	Candidates []Candidate
	// Unexplained are the warnings and errors in the logs that no finding accounts for, the most telling first.
	Unexplained []Unexplained
	// CallAgainSeconds is when more will be known. It is zero where a fault is found, or the group is OK.
	CallAgainSeconds int64
	// Onset is nil unless the start of a backlog that does not drain is known.
	Onset *Onset
	// Headroom is how many times its input a healthy group can take at least. It is zero where nothing shows that.
	Headroom float64
	Summary  string
	// Headline is the Summary without the group, the status, the first code and the lag, for a page that shows those beside it.
	Headline string
	// Needs is the costly evidence that could change the status or the first finding, or add to a finding.
	Needs observation.Needs

	// open has all causes that are. doubt says why the group could not be called OK even without its findings, and wait for how long.
	open  []Candidate
	doubt string
	wait  float64
}

// A Candidate is a cause that is neither shown nor ruled out, with the check that would settle it.
type Candidate struct {
	Code  string `json:"code"`
	Check string `json:"check"`
}

// The confidences of a finding.
const (
	Sure   = "sure"
	Likely = "likely"
)

// Measure gives the measures alone, for a caller that needs no verdict.
func Measure(o *observation.Observation) *measure.Group { return measure.Of(timeline.New(o)) }

// Diagnose gives the verdict on an observation, in sentences for an agent.
func Diagnose(o *observation.Observation) *Verdict { return For(ref.Agent, o) }

// For is Diagnose for any audience.
func For(to ref.Audience, o *observation.Observation) *Verdict { return judge(o, Measure(o), to) }

func judge(o *observation.Observation, measures *measure.Group, to ref.Audience) *Verdict {
	v, g := &Verdict{Observation: o, Group: measures}, rule.Group{Group: measures, Audience: to}
	var hidden []string
	var faults, information []rule.Finding
	for _, r := range rule.All {
		if slices.Contains(hidden, r.Code) {
			continue
		}
		a := r.Check(g)
		// Once a fault is found, a later rule can change neither the status nor the first finding by watching.
		if v.need(a.Details); len(faults) == 0 {
			v.watch(a.Watch)
		}
		if a.Finding == nil {
			v.leaveOpen(r, a, len(faults) == 0)
			continue
		}
		hidden = append(append(hidden, r.Code), r.Explains...)
		if f := complete(g, r, *a.Finding); f.IsFault() {
			faults = append(faults, f)
		} else {
			information = append(information, f)
		}
	}
	v.Findings = list.Map(g.AddServiceEvidence(slices.Concat(faults, information)), checkFirst)
	isFound := func(c Candidate) bool { return v.Finding(c.Code) != nil }
	v.open, v.Candidates = slices.DeleteFunc(v.open, isFound), slices.DeleteFunc(v.Candidates, isFound)
	v.conclude(g)
	return v
}

func (v *Verdict) leaveOpen(r rule.Rule, a rule.Answer, beforeAnyFault bool) {
	if a.Check == "" {
		return
	}
	if v.open, v.wait = append(v.open, Candidate{r.Code, a.Check}), max(v.wait, a.Wait); beforeAnyFault {
		v.Candidates = append(v.Candidates, Candidate{r.Code, a.Check})
	}
}

// complete gives a finding what follows from its rule. It is sure only where each of the rule's rivals is ruled out.
func complete(g rule.Group, r rule.Rule, f rule.Finding) rule.Finding {
	severities := map[rule.Status]string{rule.StatusOK: "info", rule.StatusWarn: "warning",
		rule.StatusError: "critical", rule.StatusStop: "critical"}
	f.Code, f.Severity, f.Confidence = r.Code, severities[f.Status], Sure
	for _, rival := range r.Rivals {
		if rival.RuledOut != nil && rival.RuledOut(g) {
			continue
		}
		if alternative := (rule.Alternative{Cause: rival.Cause, Check: rival.Check}); f.Alternative == nil {
			f.Confidence, f.Alternative = Likely, &alternative
		} else {
			f.OtherAlternatives = append(f.OtherAlternatives, alternative)
		}
		isNew := func(code string) bool { return !slices.Contains(f.AlternativeCodes, code) }
		f.AlternativeCodes = append(f.AlternativeCodes, list.Filter(rival.Codes, isNew)...)
	}
	return f
}

// checkFirst puts the check of a finding that may be untrue before its first command that changes anything.
func checkFirst(f rule.Finding) rule.Finding {
	changes := func(r rule.Remedy) bool { return r.Command != "" && !r.ReadOnly }
	if i := slices.IndexFunc(f.Remedies, changes); i >= 0 && len(f.AlternativeCodes) > 0 {
		f.Remedies = slices.Insert(f.Remedies, i, rule.Remedy{Action: "Confirm the finding before any command. " + f.Alternative.Check})
	}
	return f
}

func (v *Verdict) need(details observation.Needs) {
	n := &v.Needs
	n.Keys, n.Records = append(n.Keys, details.Keys...), append(n.Records, details.Records...)
	n.Producers, n.Quotas, n.Pending = append(n.Producers, details.Producers...), n.Quotas || details.Quotas, n.Pending || details.Pending
	n.Changelogs = n.Changelogs || details.Changelogs
}

// watch asks for so many more seconds, if one call has room for them.
func (v *Verdict) watch(seconds float64) {
	v.Needs.Watch = max(v.Needs.Watch, WatchFor(v.Observation, seconds))
}

// Finding is nil unless the verdict has one of that code.
func (v *Verdict) Finding(code string) *rule.Finding {
	if i := slices.IndexFunc(v.Findings, func(f rule.Finding) bool { return f.Code == code }); i >= 0 {
		return &v.Findings[i]
	}
	return nil
}

// Faults are the findings that are not only information.
func (v *Verdict) Faults() []rule.Finding { return list.Filter(v.Findings, rule.Finding.IsFault) }

// callAgain is never so soon that nothing can have changed, and a minute where no rule says.
func callAgain(wait float64) float64 {
	const usualWait = 60.0
	if wait == 0 {
		return usualWait
	}
	return math.Ceil(max(measure.ShortPause, wait))
}

// ConsumersNeeded is how many the present input takes. It is zero unless a backlog shows what one can do, and more would do more.
func (v *Verdict) ConsumersNeeded() int {
	if v.BeyondScaling() != nil || v.Group.Profile().RecordTime == 0 {
		return 0
	}
	return v.Group.Needed(1).Value
}

// ScaleTo is how many consumers the findings advise to run next. It is zero where they advise no other number.
func (v *Verdict) ScaleTo() int {
	return int(list.Max(v.Findings, 0, func(f rule.Finding) float64 { return f.Numbers[rule.ScaleTo] }))
}

// BeyondScaling is nil unless the group falls behind for a reason that no number of consumers would cure.
func (v *Verdict) BeyondScaling() *rule.Finding {
	for _, f := range v.Faults() {
		if _, sized := f.Numbers["consumers_needed"]; !sized && slices.Contains(rule.Shortfalls, f.Code) {
			return &f
		}
	}
	return nil
}
