package tools

import (
	"errors"
	"strings"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/monitoring"
	"kafkalag/internal/observation"
)

var planMonitoring = tool[monitoringArgs, monitoringResult]{
	name:  "plan_monitoring",
	title: "Plan monitoring for a Kafka consumer group",
	description: "Write Prometheus alerts, a Grafana dashboard, an Alertmanager route, JMX exporter rules or a KEDA autoscaler for a Kafka consumer group, fitted to its measured rates. " +
		"It returns files for a person to review, and applies nothing. With no broker, or for a new group, it uses stated defaults.",
	run: (*toolbox).planMonitoring,
}

type monitoringArgs struct {
	groupArg
	Kind     string `json:"kind,omitempty" jsonschema:"enum=alerts,enum=dashboard,enum=keda,enum=jmx,enum=alertmanager" jsonschema_description:"What to write. Default alerts."`
	Exporter string `json:"exporter,omitempty" jsonschema:"enum=kafka-exporter,enum=kminion,enum=burrow,enum=kafka-lag-exporter,enum=klag" jsonschema_description:"Lag exporter that Prometheus scrapes. Default kafka-exporter."`
}

type monitoringResult struct {
	monitoring.Plan
	Skipped []observation.Gap `json:"skipped"`
}

func (box *toolbox) planMonitoring(c call, args monitoringArgs) (*monitoringResult, error) {
	r := &monitoringResult{Skipped: skipped(nil)}
	live, err := box.observe(c, args.Group, everything, windowArg{}, monitoringNeeds(args.Kind))
	switch {
	case err == nil && !live.Group.ReadsTopics():
		return nil, errors.New("this group shares out other work and reads no topics, so it has no lag; a Kafka Connect sink reads as the group connect-NAME")
	case err == nil:
		r.Skipped = skipped(live.Gaps)
	case c.Err() != nil:
		return nil, err
	default:
		r.Skipped = []observation.Gap{{Part: observation.PartMembers, Reason: "The live group was not read: " + err.Error() + "."}}
	}
	request := monitoring.Request{Kind: args.Kind, Exporter: args.Exporter, Group: args.Group}
	if live != nil {
		request.Live, request.Diagnosis = model.New(live), rule.Diagnose(live)
	}
	r.Plan = monitoring.Write(request)
	if live == nil {
		r.Summary += " The group was not measured, so defaults are used."
	}
	return r, nil
}

// shrink never touches a file. Only a long group id leaves so little room.
func (r *monitoringResult) shrink() (shorter bool) {
	for i, gap := range r.Skipped {
		brief, _, _ := strings.Cut(gap.Reason, ": ")
		r.Skipped[i] = observation.Gap{Part: gap.Part, Reason: strings.TrimSuffix(brief, ".") + "."}
		shorter = shorter || r.Skipped[i] != gap
	}
	return shorter
}

// monitoringNeeds watches only for what the files depend on: the diagnosis for an autoscaler, and the commit cadence for alerts.
func monitoringNeeds(kind string) func(*observation.Observation) observation.Needs {
	return func(o *observation.Observation) observation.Needs {
		switch {
		case kind == "dashboard" || kind == "alertmanager" || len(o.Group.Members) == 0 && len(o.History.Stays) == 0:
			return observation.Needs{}
		case kind == "keda":
			return observation.Needs{Watch: diagnosisNeeds(o).Watch}
		}
		return observation.Needs{Watch: min(observation.ShortWatch, rule.HistoryNeeds(model.New(o)).Watch)}
	}
}
