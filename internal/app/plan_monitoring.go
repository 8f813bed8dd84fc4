package app

import (
	"errors"

	"kafkalag/diagnose"
	"kafkalag/internal/monitoring"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

var planMonitoring = Job{
	Tool:  ref.PlanMonitoring,
	Title: "Write alerts, a dashboard or an autoscaler for a group",
	Description: "Write Prometheus alerts, a Grafana dashboard, an Alertmanager route, JMX exporter rules or a KEDA autoscaler for a Kafka consumer group, fitted to its measured rates. " +
		"It gives files to review, and applies nothing. With no broker, or for a new group, it uses defaults and lists them.",
	Operands: "GROUP",
	Examples: []string{"orders > alerts.yml", "orders --kind dashboard --exporter kminion", "orders --kind jmx --output-dir monitoring"},
	function: calls((*App).PlanMonitoring),
}

// MonitoringArgs are the arguments of PlanMonitoring.
type MonitoringArgs struct {
	GroupArg
	Kind     planKind   `arg:"kind" value:"KIND" help:"What to write. Default: alerts."`
	Exporter exporterID `arg:"exporter" value:"EXPORTER" help:"Lag exporter that Prometheus scrapes. Default: kafka-exporter."`
}

type (
	planKind   string
	exporterID string
)

const alerts, dashboard, keda, jmx, alertmanager = "alerts", "dashboard", "keda", "jmx", "alertmanager"

func (planKind) choices() []string { return []string{alerts, dashboard, keda, jmx, alertmanager} }

func (exporterID) choices() []string { return exporters.IDs() }

// Monitoring is the files that watch or scale a group.
type Monitoring struct {
	monitoring.Plan
	Skipped []observation.Gap `json:"skipped"`
	Subject
}

// PlanMonitoring uses defaults where the group cannot be read.
func (a *App) PlanMonitoring(c Call, args MonitoringArgs) (*Monitoring, error) {
	request := monitoring.Request{Kind: string(args.Kind), Exporter: string(args.Exporter), Group: args.Group, Audience: c.Audience}
	q := ForDiagnosis()
	q.Needs = args.Kind.needs
	v, err := a.observe(c, args.Group, q)
	switch {
	case err != nil && c.Err() != nil:
		return nil, err
	case err != nil:
		r := &Monitoring{Plan: monitoring.Write(request), Skipped: notRead(c.Audience, err)}
		r.Summary += " The group was not measured, so defaults are used."
		return r, nil
	case !v.Group.ReadsTopics():
		return nil, errors.New("this is not a consumer group: it reads no topics, so it has no lag. The consumer group of a Kafka Connect sink is connect-NAME")
	}
	request.Live = v
	return &Monitoring{monitoring.Write(request), skipped(v.Observation.Gaps), Subject{Observation: v.Observation}}, nil
}

// needs watches only for what the files depend on: the diagnosis for an autoscaler, and the commit interval for alerts.
func (kind planKind) needs(v *diagnose.Verdict) observation.Needs {
	switch {
	case kind == dashboard || kind == alertmanager || len(v.Group.Members)+len(v.Group.Departures) == 0:
		return observation.Needs{}
	case kind == keda:
		return v.Needs
	}
	return observation.Needs{Watch: min(observation.ShortWatch, diagnose.HistoryNeeds(v).Watch)}
}
