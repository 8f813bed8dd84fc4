package app

import (
	"math"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var verifyFix = Job{
	Tool:  ref.VerifyFix,
	Title: "Verify that a fix for consumer lag worked",
	Description: "After a deploy, check that a Kafka consumer group is stable, that its lag is falling or near zero, and that its partitions are evenly assigned. It says what the last deploy or scaling step did. " +
		"Stable means no rebalance for two cycles of an earlier rebalance storm, or else for 60 s; without history, for one poll interval.",
	AgentAdvice: "If it is too early to tell, wait_seconds says when to call again. Do not report a fix as done until passed is true.",
	Operands:    "GROUP",
	Examples:    []string{"orders --bootstrap-server localhost:9092", "orders --window-seconds 600 && echo fixed"},
	function:    calls((*App).Verify),
}

// VerifyArgs are the arguments of Verify.
type VerifyArgs struct {
	GroupArg
	WindowArg
}

// A Verification says whether a fix worked.
type Verification struct {
	Summary     string            `json:"summary"`
	Group       string            `json:"group"`
	Passed      bool              `json:"passed"`
	Checks      []diagnose.Check  `json:"checks"`
	Change      *diagnose.Change  `json:"change,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	WaitSeconds int64             `json:"wait_seconds,omitempty"`
	Skipped     []observation.Gap `json:"skipped"`
	Subject
}

// Verify checks the time since a group's last rebalance.
func (a *App) Verify(c Call, args VerifyArgs) (*Verification, error) {
	q := ForDiagnosis()
	q.Plan = diagnose.ForVerification()
	q.Window = args.window()
	verdict, err := a.observe(c, args.Group, q)
	if err != nil {
		return nil, err
	}
	o, v := verdict.Observation, verdict.Verify()
	return &Verification{
		Summary: v.Summary, Group: quote.Text(o.Group.ID), Passed: v.Passed, Checks: v.Checks, Change: v.Change, Warnings: v.Warnings,
		WaitSeconds: int64(math.Ceil(v.Wait.Seconds())), Skipped: skipped(o.Gaps), Subject: Subject{Observation: o},
	}, nil
}
