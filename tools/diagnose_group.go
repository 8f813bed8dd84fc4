package tools

import (
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var diagnoseGroup = tool[diagnosisArgs, diagnosisResult]{
	name:  "diagnose_group",
	title: "Diagnose Kafka consumer lag",
	description: "Find why a Kafka consumer group lags, rebalances or throws CommitFailedException. Call this first, before changing any code or setting. " +
		"It gives a status and findings, root cause first, each with evidence, remedies and what not to do. " +
		"It answers at once where Kafka's offsets log settles the question, and otherwise watches for 15 to 40 s. With UNKNOWN, change nothing and call again after call_again_seconds.",
	run: (*toolbox).diagnoseGroup,
}

type watchArgs struct {
	groupArg
	windowArg
}

type diagnosisArgs struct {
	watchArgs
	momentArg
	LogPaths []string `json:"log_paths,omitempty" jsonschema_description:"Consumer or broker log files in the workspace. They tell a poll timeout from a crash."`
}

type diagnosisResult struct {
	Summary          string           `json:"summary"`
	Group            string           `json:"group"`
	At               string           `json:"at,omitempty"`
	Status           rule.Status      `json:"status" jsonschema:"enum=OK,enum=WARN,enum=ERROR,enum=STOP,enum=UNKNOWN"`
	Findings         []rule.Finding   `json:"findings"`
	Onset            *rule.Onset      `json:"onset,omitempty"`
	Candidates       []rule.Candidate `json:"candidates,omitempty"`
	CallAgainSeconds int64            `json:"call_again_seconds,omitempty"`
	Headroom         float64          `json:"headroom,omitempty"`
	State            string           `json:"state,omitempty"`
	MemberCount      *int             `json:"member_count,omitempty"`
	TotalLag         *int64           `json:"total_lag,omitempty"`
	LagIsPartial     bool             `json:"total_lag_is_partial,omitempty"`
	MaxLagSeconds    *int64           `json:"max_lag_seconds,omitempty"`
	model.Rates
	Source         observation.Source `json:"source,omitempty"`
	CoversSeconds  *int64             `json:"covers_seconds,omitempty"`
	WatchedSeconds int64              `json:"watched_seconds,omitempty"`
	LeftOut        *leftOut           `json:"left_out,omitempty"`
	Skipped        []observation.Gap  `json:"skipped"`
	// CapturedAt and Next are given only where there is no access.
	CapturedAt string        `json:"captured_at,omitempty"`
	Next       []rule.Remedy `json:"next,omitempty"`

	findingCount int
}

func (box *toolbox) diagnoseGroup(c call, args diagnosisArgs) (*diagnosisResult, error) {
	at, err := args.moment(time.Now(), args.windowArg)
	if err != nil {
		return nil, err
	}
	logs, closeAll, err := box.open(args.LogPaths)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	// The logs are read while the group is watched, since the deadline has no room for one after the other.
	var o *observation.Observation
	var evidence *offline.Evidence
	both, ctx := errgroup.WithContext(c)
	both.Go(func() (err error) {
		defer survive("reading the logs", &err)
		evidence, err = offline.ReadUntil(ctx, args.Group, at, logs...)
		return err
	})
	both.Go(func() (err error) {
		defer survive("reading the group", &err)
		o, err = box.observeForDiagnosis(call{ctx, c.progress}, args.Group, args.windowArg, at)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	evidence.AddLogs(o)
	d, err := rule.DiagnoseUntil(c, model.New(o), ref.Agent)
	if err != nil {
		return nil, err
	}
	return resultOf(o, d), nil
}

func resultOf(o *observation.Observation, d rule.Diagnosis) *diagnosisResult {
	r := &diagnosisResult{
		Summary: d.Summary, Group: quote.Text(o.Group.ID), Status: d.Status, Findings: d.Findings,
		Onset: d.Onset, Candidates: d.Candidates, CallAgainSeconds: d.CallAgainSeconds, Headroom: d.Headroom,
		State: quote.Text(o.Group.State), MemberCount: memberCount(o), TotalLag: d.Lag.Total, LagIsPartial: d.Lag.Partial, MaxLagSeconds: d.Lag.MaxSeconds, Rates: d.Rates,
		Source: o.History.Source, WatchedSeconds: wholeSeconds(o.Watched),
		Skipped: skipped(o.Gaps), findingCount: len(d.Findings),
	}
	if o.Past {
		r.At = o.At.Format(time.RFC3339)
	}
	if !o.History.Unbroken.IsZero() {
		r.CoversSeconds = new(wholeSeconds(o.At.Sub(o.History.Unbroken)))
	}
	return r
}

func diagnosisNeeds(o *observation.Observation) observation.Needs { return rule.Diagnose(o).Needs }

// shrink never drops the root cause.
func (r *diagnosisResult) shrink() bool {
	if len(r.Findings) <= 1 {
		return false
	}
	r.Findings = r.Findings[:len(r.Findings)-1]
	r.LeftOut = leaveOut(r.findingCount-len(r.Findings), "These are the least urgent findings. They show once those above are cured.")
	return true
}
