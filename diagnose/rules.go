package diagnose

import "slices"

// A rule looks for one finding.
type rule struct {
	code string
	// signal and unlike document the rule: what it looks for, and what it must not be confused with.
	signal, unlike string
	// explains lists the symptoms that are hidden once this cause is found.
	explains []string
	// check returns nil where the finding does not apply. It adds to needs what would settle the question.
	check func(f *facts, needs *Needs) *Finding
}

// rules are in diagnostic order, so that the root cause comes first and information last.
var rules = []rule{
	noConsumers,
	rebalanceStorm,
	catchingUp,
	eagerRebalancing,
}

// A Diagnosis is the verdict on a group, with its reasons.
type Diagnosis struct {
	Status  Status
	Summary string
	// Findings has the root cause first.
	Findings []Finding
	Lag      Lag
	Rates    Rates
	Needs    Needs
}

// Diagnose runs every rule on o.
func Diagnose(o *Observation) Diagnosis {
	f := newFacts(o)
	d := Diagnosis{Findings: []Finding{}, Lag: f.lag, Rates: f.rates()}
	var hidden []string
	for _, r := range rules {
		if slices.Contains(hidden, r.code) {
			continue
		}
		if finding := r.check(f, &d.Needs); finding != nil {
			finding.Code, finding.Severity = r.code, finding.status.severity()
			d.Findings = append(d.Findings, *finding)
			hidden = append(hidden, r.explains...)
		}
	}
	d.Status, d.Summary = f.conclude(d.Findings, &d.Needs)
	return d
}
