package rule

import (
	"context"
	"math"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// A Diagnosis is the verdict on a group, with its reasons.
type Diagnosis struct {
	Status  Status
	Summary string
	// Headline is the Summary without the group, the status, the first code and the lag, for a page that shows those beside it.
	Headline string
	// Findings has the root cause first.
	Findings []Finding
	Lag      observation.Lag
	Rates    model.Rates
	Needs    observation.Needs
	// Onset is nil unless the start of a backlog that does not drain is known.
	Onset *Onset
	// Candidates and CallAgainSeconds are given with StatusUnknown.
	Candidates       []Candidate
	CallAgainSeconds int64
	// KeepsUp is true where the status is StatusUnknown only because too little of its membership is known.
	KeepsUp bool
	// Headroom is how many times its input a healthy group can take at least. It is zero where nothing shows that.
	Headroom float64

	// doubt says why the group could not be called OK even without its findings, and wait for how many seconds that may last.
	doubt string
	wait  float64
}

// A Candidate is a cause that is neither shown nor ruled out, with the check that would settle it.
type Candidate struct {
	Code  string `json:"code"`
	Check string `json:"check"`
}

// Diagnose runs every rule on o.
func Diagnose(o *observation.Observation) Diagnosis {
	d, _ := DiagnoseUntil(context.Background(), model.New(o), ref.Agent) // it fails only when its context ends
	return d
}

// DiagnoseUntil stops between two rules once ctx has ended.
func DiagnoseUntil(ctx context.Context, t *model.Timeline, to ref.Audience) (Diagnosis, error) {
	return (&inquiry{Timeline: t, Audience: to}).diagnose(ctx)
}

func (q *inquiry) diagnose(ctx context.Context) (Diagnosis, error) {
	d := Diagnosis{Findings: []Finding{}, Lag: q.Lag}
	var hidden []string
	var information []Finding
	var wait float64
	for _, r := range All {
		if err := ctx.Err(); err != nil {
			return Diagnosis{}, err
		}
		if slices.Contains(hidden, r.Code) {
			continue
		}
		switch a := r.check(q); {
		case a.finding != nil:
			a.finding.Code, a.finding.Severity = r.Code, a.finding.status.severity()
			q.addServiceEvidence(a.finding)
			a.finding.checkFirst()
			if hidden = append(hidden, r.Explains...); a.finding.isFault() {
				d.Findings = append(d.Findings, *a.finding)
			} else {
				information = append(information, *a.finding)
			}
		case a.check != "":
			d.Candidates, wait = append(d.Candidates, Candidate{r.Code, a.check}), max(wait, a.wait)
		}
	}
	d.Findings, d.Rates = append(d.Findings, information...), q.Rates()
	q.watch(q.InputInDoubt())
	if q.conclude(&d, wait); d.Status != StatusUnknown {
		d.Candidates = nil
	} else if !q.Past {
		d.CallAgainSeconds = int64(d.wait)
	}
	d.Needs = q.needs
	return d, nil
}

// callAgain is never so soon that nothing can have changed, and a minute where no rule says.
func callAgain(wait float64) float64 {
	if wait == 0 {
		return model.Restart
	}
	return math.Ceil(max(model.Hiccup, wait))
}
