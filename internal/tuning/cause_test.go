package tuning

import (
	"testing"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/clients"
)

func TestExpiredSessionsAreSlowWorkOnlyInKafkaJS(t *testing.T) {
	for client, want := range map[string]string{"java": "rebalance-storm", "kafkajs": ""} {
		tuner := &tuner{client: clients.Named(client), storm: &measure.Storm{Rounds: measure.Rounds{End: measure.SessionTimeout}}}
		tuner.faults = []rule.Finding{{Code: "rebalance-storm", Severity: "critical"}}
		if tuner.noteCause(); tuner.plan.Cause != want {
			t.Errorf("sessions that expire, with %s: got %q", client, tuner.plan.Cause)
		}
	}
}
