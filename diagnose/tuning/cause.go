package tuning

import (
	"kafkalag/diagnose"
)

// curedOtherwise gives, for each finding that neither settings nor capacity cure, what does.
var curedOtherwise = map[string]string{
	"coordinator-unavailable": "Restore the brokers first.",
	"partition-offline":       "Restore the brokers first.",
	"data-expired":            "Deleted records can come back only from their source; more capacity only stops further loss.",
	"commit-past-end":         "Find what wrote that commit, or truncated the log.",
	"offsets-rewound":         "Find what moved the commits.",
	"offsets-skipped":         "Find what moved the commits.",
	"no-consumers":            "Start the service, or find why it exits.",
	"duplicate-instance-id":   "Give each member an instance id of its own.",
	"poison-record":           "The code must survive that record, or send it to a dead-letter topic.",
	"rebalance-storm":         "The members do not leave for slow work: find why they restart or freeze.",
	"shared-group-id":         "Give each service a group of its own.",
	"unowned-partitions":      "Find why the assignor leaves them out.",
	"never-committed":         "The code must commit.",
	"open-transaction":        "The producer must commit or abort.",
	"group-stalled":           "Find what the members wait for.",
	"member-stalled":          "Find what that member waits for.",
	"partition-stalled":       "Find what holds that partition.",
	"hot-partition":           "One partition has one consumer, however many there are: salt or change the key.",
	"slow-member":             "Find what slows that member or its host.",
	"dlq-growing":             "Find why the records fail.",
}

// followDiagnosis opens the warnings with the first fault that tuning will not cure.
func (t *tuner) followDiagnosis() {
	if t.Live != nil {
		t.noteCause(diagnose.Diagnose(t.Live).Findings)
	}
}

func (t *tuner) noteCause(findings []diagnose.Finding) {
	for _, finding := range findings {
		cure := curedOtherwise[finding.Code]
		if cure == "" || finding.Severity == "info" || finding.Code == "rebalance-storm" && !t.stormHasOtherCause() {
			continue
		}
		t.plan.Cause = finding.Code
		t.warn("Settings will not cure this: the diagnosis is %s (%s). %s %s See diagnose_group.", finding.Code, finding.Confidence, finding.Message, cure)
		return
	}
}
