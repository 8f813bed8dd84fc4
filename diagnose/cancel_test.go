package diagnose_test

import (
	"context"
	"errors"
	"testing"

	"kafkalag/diagnose/model"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/text/ref"
)

// A countdown ends after it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestADiagnosisStopsBetweenAnyTwoRules(t *testing.T) {
	o := recorded("too-few-consumers.full")
	for rules := range len(rule.All) {
		if d, err := rule.DiagnoseUntil(&countdown{t.Context(), rules}, model.New(o), ref.Agent); !errors.Is(err, context.Canceled) || d.Status != "" {
			t.Fatalf("after %d rules: %v, %+v", rules, err, d)
		}
	}
}
