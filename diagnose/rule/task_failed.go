package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var taskFailed = Rule{
	Code: "task-failed",
	Signal: "Kafka Connect's status has a sink or one of its tasks as FAILED, " +
		"or its log shows that a task was killed and not started again.",
	Unlike: "A connector that is paused or stopped; a task that was restarted since.",
	Explains: slices.Concat(codes("sink-failing", "scheduled-consumer", "poison-record", "consumer-died", "rebalance-storm"),
		rebalanceStorm.Explains),
	Cure: "Remove what the task failed on, and restart it.",
	Rivals: []Rival{{
		Cause: "It was restarted since, or runs on another worker.", Check: "See the connector's status in Kafka Connect's REST API.",
		Codes:    codes(Healthy),
		RuledOut: func(g Group) bool { return g.Connector != nil || g.Known.History },
	}},
	Check: checkTaskFailed,
}

func checkTaskFailed(g Group) Answer {
	c := cmp.Or(g.Connector, loggedConnector(g))
	failed := list.Filter(c.Tasks, func(task observation.Task) bool { return task.State == observation.Failed })
	if len(failed) == 0 && c.State != observation.Failed {
		return ruledOut
	}
	f := newFinding(StatusError, "Connector %s has failed, and Kafka Connect does not restart it by itself.", quote.Name(c.Name))
	failure := c.Failure
	if len(failed) > 0 {
		ids := series(failed, func(task observation.Task) string { return strconv.Itoa(task.ID) })
		f.Message = fmt.Sprintf("Task %s of connector %s has failed, and Kafka Connect does not restart a task by itself.",
			ids, quote.Name(c.Name))
		failure = failed[0].Failure
		f.number("failed_tasks", float64(len(failed)))
	}
	if g.State == observation.Empty || g.Connector != nil && len(failed) == len(c.Tasks) {
		f.Status = StatusStop
	}
	if g.Connector != nil {
		f.note("Its status has %d of %s as FAILED.", len(failed), words.Count(len(c.Tasks), "task"))
	} else {
		f.note("The log shows that the task was killed, and no start after that.")
	}
	f.noteFailure(failure)
	if failure.Converting {
		adviseOnUnconverted(g, f, c.Name)
	} else {
		f.advise("Mend what that exception names. The trace in the connector's status has its message.", "")
		f.Remedies = append(f.Remedies, restartTasks(c.Name))
	}
	f.avoid("Do not restart the workers or add tasks: a task fails again until its cause is gone.", neverReset)
	if failure.Converting {
		return holds(f).needing(shapesOf(measure.Waiting(g.Read)))
	}
	return holds(f)
}

func adviseOnUnconverted(g Group, f *Finding, connector string) {
	f.note("A converter or a transform failed on a record, before the sink got it.")
	noteOddRecords(g, f, measure.Waiting(g.Read))
	events := list.Filter(g.Logged.Of(observation.LogUnconverted), func(e measure.Event) bool { return e.Topic != "" })
	if len(events) == 0 {
		f.Remedies = connectDeadLetter(connector)
		return
	}
	last := events[len(events)-1]
	f.note("The log names offset %d of %s.", last.Offset, partitionName(last.PartitionID))
	f.Remedies = runbook(g, last.LogEvent, connectDeadLetter(connector))
}

// loggedConnector has the tasks that were killed, and have neither started again nor are members now.
func loggedConnector(g Group) *observation.Connector {
	latest := map[string]observation.LogEvent{}
	for _, e := range g.Logged.Of(observation.LogTaskKilled, observation.LogTaskStarted) {
		latest[e.Task] = e.LogEvent
	}
	c := new(observation.Connector)
	for _, task := range slices.Sorted(maps.Keys(latest)) {
		cut := strings.LastIndexByte(task, '-')
		id, err := strconv.Atoi(task[cut+1:])
		runs := slices.ContainsFunc(g.Members, func(m observation.Member) bool { return m.ClientID == observation.ConnectClientPrefix+task })
		if e := latest[task]; e.Kind == observation.LogTaskKilled && cut > 0 && err == nil && !runs {
			c.Name, c.Tasks = task[:cut],
				append(c.Tasks, observation.Task{ID: id, State: observation.Failed, Failure: observation.ValueOf(e.Failure)})
		}
	}
	return c
}

// adviseOnConnector replaces the advice to start a service, which a sink connector is not.
func adviseOnConnector(g Group, f *Finding) {
	switch name := g.ConnectorName; {
	case name == "":
	case g.Connector != nil:
		f.note("Kafka Connect has the connector as %s, with %s.", quote.Text(g.Connector.State), words.Count(len(g.Connector.Tasks), "task"))
		if g.Connector.State == "PAUSED" || g.Connector.State == "STOPPED" {
			f.Remedies = []Remedy{{Action: "Find out why it was put on hold, and resume it.", Command: connectCommand("-X PUT ", name, "resume")}}
		}
	case f.Code == noConsumers.Code:
		f.Remedies[0].Action = "This is the group of a Kafka Connect sink, whose tasks have probably failed. " +
			"Diagnose again with its status, or with --connect-url."
		f.Remedies[0].Command, f.Remedies[0].ReadOnly = connectCommand("", name, "status")+" > status.json", true
	}
}
