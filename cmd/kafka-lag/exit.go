package main

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/review"
)

// An exitCode is a verdict that was printed already. The codes are those of a Nagios check.
type exitCode int

const (
	exitWarning  exitCode = 1
	exitCritical exitCode = 2
	// exitFailure is for whatever kept a command from a verdict, a usage error too.
	exitFailure exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// exitFor is nil for a good verdict, and for a result that is no verdict.
func exitFor(result app.Result) error {
	switch r := result.(type) {
	case *app.Diagnosis:
		return exitForStatus(r.Status)
	case *app.Review:
		return exitForReview(r)
	case *app.Verification:
		return exitForVerification(r)
	}
	return nil
}

func exitForReview(r *app.Review) error {
	switch {
	case r.Count(review.Critical) > 0:
		return exitCritical
	case r.Incomplete:
		return exitFailure
	case r.Count(review.Warning) > 0:
		return exitWarning
	}
	return nil
}

func exitForStatus(status rule.Status) error {
	switch status {
	case rule.StatusOK:
		return nil
	case rule.StatusWarn:
		return exitWarning
	case rule.StatusError, rule.StatusStop:
		return exitCritical
	}
	return exitFailure
}

func exitForVerification(v *app.Verification) error {
	blind := slices.ContainsFunc(v.Skipped, func(gap observation.Gap) bool {
		return gap.Part == observation.PartMembers || gap.Part == observation.PartCommits || gap.Part == observation.PartLag
	})
	switch {
	case v.Passed:
		return nil
	case v.WaitSeconds > 0:
		return exitWarning
	case blind:
		return exitFailure
	}
	return exitCritical
}
