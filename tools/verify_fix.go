package tools

import (
	"math"

	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var verifyFix = tool[watchArgs, verifyResult]{
	name:  "verify_fix",
	title: "Verify that a Kafka lag fix held",
	description: "Check, after a deploy, that a Kafka consumer group is cured: stable for twice the storm's cycle (60 s if there was none), lag falling or near zero, " +
		"partitions evenly assigned. Too early is not a pass: wait_seconds says when to call again. Do not report a fix as done until passed is true.",
	run: (*toolbox).verifyFix,
}

type verifyResult struct {
	Summary     string            `json:"summary"`
	Group       string            `json:"group"`
	Passed      bool              `json:"passed"`
	Checks      []rule.Check      `json:"checks"`
	Warnings    []string          `json:"warnings,omitempty"`
	WaitSeconds int64             `json:"wait_seconds,omitempty"`
	Skipped     []observation.Gap `json:"skipped"`
}

func (box *toolbox) verifyFix(c call, args watchArgs) (*verifyResult, error) {
	o, err := box.observe(c, args.Group, everything, args.windowArg, func(o *observation.Observation) observation.Needs { return rule.Verify(o).Needs })
	if err != nil {
		return nil, err
	}
	v := rule.Verify(o)
	return &verifyResult{
		Summary: v.Summary, Group: quote.Text(o.Group.ID), Passed: v.Passed, Checks: v.Checks, Warnings: v.Warnings,
		WaitSeconds: int64(math.Ceil(v.Wait.Seconds())), Skipped: skipped(o.Gaps),
	}, nil
}
