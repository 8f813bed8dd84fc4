package tuning

import (
	"kafkalag/diagnose"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/text/ref"
)

// noteCause opens the warnings with the first fault that tuning will not fix.
func (t *tuner) noteCause(findings []diagnose.Finding) {
	for _, finding := range findings {
		cure := rule.Named(finding.Code).Cure
		if cure == "" || finding.Severity == "info" || finding.Code == "rebalance-storm" && !t.stormHasOtherCause() {
			continue
		}
		t.plan.Cause = finding.Code
		t.warn("Settings will not fix this: the diagnosis is %s (%s). %s %s See %s.", finding.Code, finding.Confidence, finding.Message, cure, ref.DiagnoseGroup)
		return
	}
}
