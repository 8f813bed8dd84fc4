package tools

import (
	"kafkalag/diagnose"
	"kafkalag/internal/quote"
)

var diagnoseGroup = tool[watchArgs, diagnosisResult]{
	name:  "diagnose_group",
	title: "Diagnose Kafka consumer lag",
	description: "Find why a Kafka consumer group lags, rebalances or throws CommitFailedException. Call this first, before changing any code or setting. " +
		"It gives a status and findings, root cause first, each with evidence, remedies and what not to do. " +
		"It answers at once where Kafka's offsets log settles the question, and otherwise watches for 15 to 40 s.",
	run: (*toolbox).diagnoseGroup,
}

type watchArgs struct {
	groupArg
	windowArg
}

type diagnosisResult struct {
	Summary       string             `json:"summary"`
	Group         string             `json:"group"`
	Status        diagnose.Status    `json:"status" jsonschema:"enum=OK,enum=WARN,enum=ERROR,enum=STOP,enum=UNKNOWN"`
	Findings      []diagnose.Finding `json:"findings"`
	State         string             `json:"state,omitempty"`
	MemberCount   *int               `json:"member_count,omitempty"`
	TotalLag      *int64             `json:"total_lag,omitempty"`
	MaxLagSeconds *int64             `json:"max_lag_seconds,omitempty"`
	diagnose.Rates
	Source         diagnose.Source `json:"source,omitempty"`
	CoversSeconds  int64           `json:"covers_seconds"`
	WatchedSeconds int64           `json:"watched_seconds,omitempty"`
	LeftOut        *leftOut        `json:"left_out,omitempty"`
	Skipped        []diagnose.Gap  `json:"skipped"`

	findingCount int
}

func (box *toolbox) diagnoseGroup(c call, args watchArgs) (*diagnosisResult, error) {
	o, err := box.observe(c, args.Group, everything, args.windowArg, diagnosisNeeds)
	if err != nil {
		return nil, err
	}
	d := diagnose.Diagnose(o)
	return &diagnosisResult{
		Summary: d.Summary, Group: quote.Text(o.Group.ID), Status: d.Status, Findings: d.Findings,
		State: quote.Text(o.Group.State), MemberCount: memberCount(o), TotalLag: d.Lag.Total, MaxLagSeconds: d.Lag.MaxSeconds, Rates: d.Rates,
		Source: o.History.Source, CoversSeconds: wholeSeconds(o.At.Sub(o.History.Unbroken)), WatchedSeconds: wholeSeconds(o.Watched),
		Skipped: skipped(o.Gaps), findingCount: len(d.Findings),
	}, nil
}

func diagnosisNeeds(o *diagnose.Observation) diagnose.Needs { return diagnose.Diagnose(o).Needs }

// shrink never drops the root cause.
func (r *diagnosisResult) shrink() bool {
	if len(r.Findings) <= 1 {
		return false
	}
	r.Findings = r.Findings[:len(r.Findings)-1]
	r.LeftOut = leaveOut(r.findingCount-len(r.Findings), "These are the least urgent findings. They show once those above are cured.")
	return true
}
