package programs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// Truth is what was staged, and so what a diagnosis must say. The zero one is that of a healthy group.
type Truth struct {
	// Status and Codes hold what is right for the status and for the first fault. Also lists the other faults that are true.
	Status      []rule.Status
	Codes, Also []string
	// The first action must match Says and not Never. Offers must match it or an alternative.
	Says, Never, Offers string
	// Unseen says why Describe alone and one watch need not show the cause. It is blank if they must.
	Unseen string
}

// A view is one of a case's recordings.
type view string

const (
	everyACL      view = "full"
	describeAlone view = "describe"
	afterCure     view = "cured"
)

func (c Case) views() []view {
	if c.healthy() || c.further() {
		return []view{everyACL, describeAlone}
	}
	return []view{everyACL, describeAlone, afterCure}
}

// judge is an error unless the verdict is right.
func (t Truth) judge(v *diagnose.Verdict, seen view) error {
	faults := v.Faults()
	if seen == afterCure {
		if verification := v.Verify(); !verification.Passed {
			return errors.New(verification.Summary)
		}
		return nil
	}
	for _, f := range faults {
		if !slices.Contains(t.Codes, f.Code) && !slices.Contains(t.Also, f.Code) {
			return fmt.Errorf("%s is not true", f.Code)
		}
	}
	named := len(faults) > 0 && slices.Contains(t.Codes, faults[0].Code)
	switch {
	case t.Codes == nil && (v.Status == rule.StatusOK || v.KeepsUp && v.Observation.Lacks(observation.PartHistory)):
		return nil
	case t.Codes == nil:
		return errors.New("a healthy group must be OK")
	case v.Status == rule.StatusOK || v.KeepsUp:
		return errors.New("it is not healthy")
	case !named && seen == describeAlone && t.Unseen != "":
		return nil
	case !named:
		return fmt.Errorf("the first fault must be one of %v", t.Codes)
	case !slices.Contains(t.Status, v.Status):
		return fmt.Errorf("the status must be one of %v", t.Status)
	}
	return t.judgeAdvice(faults[0])
}

func (t Truth) judgeAdvice(f rule.Finding) error {
	action := firstAction(f)
	switch {
	case !regexp.MustCompile(t.Says).MatchString(action):
		return fmt.Errorf("the first action must match %s", t.Says)
	case t.Never != "" && regexp.MustCompile(t.Never).MatchString(action):
		return fmt.Errorf("the first action must not match %s", t.Never)
	case !regexp.MustCompile(t.Offers).MatchString(fmt.Sprint(action, f.Alternatives())):
		return fmt.Errorf("the first action or an alternative must match %s", t.Offers)
	}
	return nil
}

func firstAction(f rule.Finding) string {
	if len(f.Remedies) == 0 {
		return ""
	}
	return f.Remedies[0].Action + " " + f.Remedies[0].Command + " " + f.Remedies[0].Snippet
}

// outline is the part of a verdict that is judged.
func outline(v *diagnose.Verdict) string {
	for _, f := range v.Faults() {
		return fmt.Sprintf("%s, %s (%s): %s First action: %s", v.Status, f.Code, f.Confidence, f.Message, firstAction(f))
	}
	return fmt.Sprintf("%s: %s", v.Status, v.Headline)
}

func (t Truth) String() string {
	if t.Codes == nil {
		return "healthy"
	}
	return fmt.Sprintf("%v %v, first action /%s/ and never /%s/", t.Status, t.Codes, t.Says, t.Never)
}
