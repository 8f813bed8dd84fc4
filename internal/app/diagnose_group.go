package app

import (
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var diagnoseGroup = Job{
	Tool:  ref.DiagnoseGroup,
	Title: "Find why a consumer group lags or rebalances",
	Description: "Find why a Kafka consumer group lags, rebalances or throws CommitFailedException. It gives a status and findings, root cause first, each with evidence, remedies and what not to do. " +
		"It answers at once if __consumer_offsets shows the cause, and otherwise watches the group for 15 to 40 s.",
	AgentAdvice: "Call this first, before changing any code or setting. With no fault named, change nothing and call again after call_again_seconds.",
	Operands:    "GROUP [LOG...]",
	Examples:    []string{"orders --bootstrap-server localhost:9092", "orders --report incident.html", "orders logs/*.log", "orders --at 20m", "--group orders --window-seconds 600 --json"},
	function:    calls((*App).Diagnose),
}

// A diagnosis searches Prometheus for the start of a backlog: within a shift, and then as far back as Kafka's default retention.
const shiftLookBack, longLookBack = 8 * time.Hour, 7 * 24 * time.Hour

// DiagnoseArgs are the arguments of Diagnose.
type DiagnoseArgs struct {
	GroupArg
	WindowArg
	At       string   `arg:"at" value:"TIME" help:"Diagnose as of this past time, for a post-mortem: RFC 3339, or a duration ago such as 20m."`
	LogPaths []string `arg:"log_paths" value:"FILE" help:"Consumer or broker logs, thread dumps or client metrics. They tell a poll timeout from a crash, and name the line of code."`
}

// A Diagnosis is the result of Diagnose and of DiagnoseOffline.
type Diagnosis struct {
	Summary          string               `json:"summary"`
	Group            string               `json:"group"`
	At               string               `json:"at,omitempty"`
	Status           rule.Status          `json:"status" jsonschema:"enum=OK,enum=WARN,enum=ERROR,enum=STOP,enum=UNKNOWN"`
	Findings         []rule.Finding       `json:"findings"`
	Onset            *diagnose.Onset      `json:"onset,omitempty"`
	SharedCauses     []triage.SharedCause `json:"shared_causes,omitempty"`
	Upstream         []triage.Upstream    `json:"upstream,omitempty"`
	Candidates       []diagnose.Candidate `json:"candidates,omitempty"`
	CallAgainSeconds int64                `json:"call_again_seconds,omitempty"`
	Headroom         float64              `json:"headroom,omitempty"`
	State            string               `json:"state,omitempty"`
	MemberCount      *int                 `json:"member_count,omitempty"`
	TotalLag         *int64               `json:"total_lag,omitempty"`
	LagIsPartial     bool                 `json:"total_lag_is_partial,omitempty"`
	MaxLagSeconds    *int64               `json:"max_lag_seconds,omitempty"`
	measure.Rates
	// Unexplained is given only where logs were.
	Unexplained    []diagnose.Unexplained `json:"unexplained,omitempty"`
	Source         observation.Source     `json:"source,omitempty"`
	CoversSeconds  *int64                 `json:"covers_seconds,omitempty"`
	WatchedSeconds int64                  `json:"watched_seconds,omitempty"`
	LeftOut        *LeftOut               `json:"left_out,omitempty"`
	Skipped        []observation.Gap      `json:"skipped"`
	// CapturedAt and Next are given only by DiagnoseOffline.
	CapturedAt string        `json:"captured_at,omitempty"`
	Next       []rule.Remedy `json:"next,omitempty"`
	Subject
	// Headline is the Summary without what a page shows beside it, and Verdict has what a page plots.
	Headline string            `json:"-"`
	Verdict  *diagnose.Verdict `json:"-"`
}

// Diagnose finds the cause of a live group's lag.
func (a *App) Diagnose(c Call, args DiagnoseArgs) (_ *Diagnosis, err error) {
	q := ForDiagnosis()
	q.Window = args.window()
	if q.At, err = args.moment(time.Now()); err != nil {
		return nil, err
	}
	logs, closeAll, err := a.open(args.LogPaths)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	others := a.lookAround(c, q.Window)
	defer others.stop()
	q.Needs = others.needs
	// The logs are read while the group is watched, since the deadline has no room for one after the other.
	var v *diagnose.Verdict
	var evidence *offline.Evidence
	both, ctx := errgroup.WithContext(c)
	both.Go(func() (err error) {
		defer survive("reading the logs", &err)
		evidence, err = offline.ReadUntil(ctx, args.Group, q.At, logs...)
		return err
	})
	both.Go(func() (err error) {
		defer survive("reading the group", &err)
		c := Call{ctx, c.Audience, c.Progress}
		if v, err = a.observe(c, args.Group, q); err == nil && v.Group.WantsEarlierLag() {
			a.addArchive(c, v, shiftLookBack, longLookBack)
		}
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	o := v.Observation
	a.addConnector(c, o)
	evidence.AddLogs(o)
	if a.locate(c, o); len(logs) > 0 || o.Archive != nil || o.Connector != nil {
		v = diagnose.For(c.Audience, o)
	}
	d := DiagnosisOf(v)
	a.pointToLoops(c, d)
	others.mention(d)
	return d, nil
}

// DiagnosisOf puts a verdict into the result's shape.
func DiagnosisOf(v *diagnose.Verdict) *Diagnosis {
	o, lag := v.Observation, v.Group.Lag
	r := &Diagnosis{
		Summary: v.Summary, Group: quote.Text(o.Group.ID), Status: v.Status, Findings: v.Findings,
		Onset: v.Onset, Candidates: v.Candidates, Unexplained: v.Unexplained, CallAgainSeconds: v.CallAgainSeconds, Headroom: v.Headroom,
		State: quote.Text(o.Group.State), MemberCount: memberCount(o),
		TotalLag: lag.Total, LagIsPartial: lag.Partial, MaxLagSeconds: lag.MaxSeconds, Rates: v.Group.Rates,
		Source: o.History.Source, WatchedSeconds: wholeSeconds(o.Watched), Skipped: skipped(o.Gaps),
		Subject: Subject{Observation: o}, Headline: v.Headline, Verdict: v,
	}
	if o.Past {
		r.At = o.At.Format(time.RFC3339)
	}
	if !o.History.Unbroken.IsZero() {
		r.CoversSeconds = new(wholeSeconds(o.At.Sub(o.History.Unbroken)))
	}
	if known := v.Group.Known; known.Scraped {
		r.Source, r.CoversSeconds = observation.FromPrometheus, new(wholeSeconds(measure.Duration(-known.From)))
	}
	return r
}
