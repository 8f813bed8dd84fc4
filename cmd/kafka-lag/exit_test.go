package main

import (
	"errors"
	"testing"

	"kafkalag/internal/render"
)

func TestVerdictsThatAreHardToStage(t *testing.T) {
	for result, want := range map[string]exitCode{
		`{"passed": false, "skipped": [{"check": "history"}]}`: exitCritical,
		`{"passed": false, "skipped": [{"check": "lag"}]}`:     exitFailure,
	} {
		verification, err := render.Read("verify_fix", []byte(result), nil)
		if noError(t, err); !errors.Is(exitFor(verification), want) {
			t.Errorf("%s: want %v, got %v", result, want, exitFor(verification))
		}
	}
}
