package programs

import (
	"fmt"
	"slices"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/recording"
)

// A grade sorts an answer by the harm that it can do.
type grade string

const (
	right grade = "right"
	// unseen names no cause, or only a symptom, where the truth says that Describe alone need not show more.
	unseen       grade = "rightly no cause"
	noCause      grade = "no cause or only a symptom"
	wrongAdvice  grade = "the cause, with a wrong status or first action"
	wrong        grade = "wrong"
	wrongAndSure grade = "wrong and sure"
	falseOK      grade = "false OK"
)

func (t Truth) grade(v *diagnose.Verdict, seen view) grade {
	faults := v.Faults()
	untrue := slices.DeleteFunc(slices.Clone(faults), func(f rule.Finding) bool {
		return slices.Contains(t.Codes, f.Code) || slices.Contains(t.Also, f.Code)
	})
	named := len(faults) > 0 && slices.Contains(t.Codes, faults[0].Code)
	passes := t.judge(v, seen) == nil
	switch {
	case passes && (named || t.Codes == nil):
		return right
	case passes:
		return unseen
	case slices.ContainsFunc(untrue, func(f rule.Finding) bool { return fmt.Sprint(f.Confidence) == "sure" }):
		return wrongAndSure
	case len(untrue) > 0:
		return wrong
	case t.Codes != nil && (v.Status == rule.StatusOK || v.KeepsUp):
		return falseOK
	case named:
		return wrongAdvice
	}
	return noCause
}

// TestFurtherScore logs the score of the further set, and holds each answer to its grade.
func TestFurtherScore(t *testing.T) {
	for _, seen := range []view{everyACL, describeAlone} {
		score := map[grade]int{}
		for _, c := range furtherCases {
			name := nameOf(c, seen)
			v := diagnose.Diagnose(recording.LoadCapture(t, pathOf(name)))
			got := c.Truth.grade(v, seen)
			score[got]++
			t.Logf("%s is %s. %s", name, got, outline(v))
			switch listed, isListed := furtherNotYetRight[name]; {
			case isListed && got != listed:
				t.Errorf("%s is %q, and furtherNotYetRight has %q", name, got, listed)
			case !isListed && got != right && got != unseen:
				t.Errorf("%s: %v", name, c.Truth.judge(v, seen))
			}
		}
		t.Logf("%s, of %d groups: %v", seen, len(furtherCases), score)
	}
}

// furtherNotYetRight grades the answers that are not right.
var furtherNotYetRight = map[string]grade{
	"further/quix-killed.full": wrongAdvice,

	"further/reactor-unanswered-call.describe": noCause,
	"further/vertx-scaled-to-zero.describe":    noCause,
	"further/confluent-forgets.describe":       noCause,
	"further/vertx-under-quota.describe":       wrong,
}
