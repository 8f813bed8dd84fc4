package main

import (
	"encoding/json"
	"errors"
	"testing"

	"kafkalag/internal/app"
)

func TestVerdictsThatAreHardToStage(t *testing.T) {
	for result, want := range map[string]exitCode{
		`{"passed": false, "skipped": [{"check": "history"}]}`: exitCritical,
		`{"passed": false, "skipped": [{"check": "lag"}]}`:     exitFailure,
	} {
		verification := new(app.Verification)
		if noError(t, json.Unmarshal([]byte(result), verification)); !errors.Is(exitFor(verification), want) {
			t.Errorf("%s: want %v, got %v", result, want, exitFor(verification))
		}
	}
}
