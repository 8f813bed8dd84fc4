package offline

import (
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/pools"
)

// serviceGroups lists the groups that dumps, metrics and Connect's status name. "" stands for those that name none.
func (e *Evidence) serviceGroups() []string {
	groups := slices.Concat(e.dumps.Groups(), e.metrics.Groups())
	for name := range e.connectors {
		groups = append(groups, observation.ConnectGroupPrefix+name)
	}
	return groups
}

// addService gives a group what its service shows of itself, and names what showed nothing of it.
func (e *Evidence) addService(o *observation.Observation, alone bool) {
	gap := func(reason, remedy string) {
		o.Gaps = append(o.Gaps, observation.Gap{Part: partInput, Reason: reason, Remedy: remedy})
	}
	if o.Past {
		if len(e.serviceGroups()) > 0 {
			gap("Thread dumps, metrics and Connect's status show the present, and were not used.", "")
		}
		return
	}
	if o.Threads = e.dumps.Threads(o.Group.ID, alone, e.logs.GroupOf); o.Threads == nil && e.dumps.Frames() > 0 {
		gap("No thread of the dumps is known to be a consumer of this group.",
			"Give whole dumps of a process that is a member. Virtual threads show only in jcmd PID Thread.dump_to_file FILE.")
	}
	scraped := e.metrics.Pools(o, alone)
	if o.Threads != nil || scraped.Gauges != nil {
		o.SinkWaits = pools.Waits(e.dumps.Queues(o.Group.ID, alone, e.logs.GroupOf), scraped)
	}
	o.SinkWaits = pools.Logged(o.SinkWaits, o.Logs)
	if o.Pods = e.pods.Of(o.Group.ID, alone, o.At); len(o.Pods) == 0 && e.pods.Lines > 0 {
		gap("No pod that kubectl shows is named like this group.", "Give the pods of its service alone.")
	}
	if o.Metrics = e.metrics.Metrics(o, alone, e.logs.GroupOf); o.Metrics == nil && scraped.Gauges == nil && e.metrics.Samples() > 0 {
		gap("No client id in the metrics is known to be of this group.", "Give the metrics of a process that is a member.")
	}
	if o.Connector == nil {
		o.Connector = e.connectors[o.ConnectorName()]
	}
}
