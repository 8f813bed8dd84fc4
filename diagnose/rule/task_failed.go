package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var taskFailed = Rule{
	Code:     "task-failed",
	Signal:   "Kafka Connect's status has a sink or one of its tasks as FAILED, or its log shows that a task was killed and not started again.",
	Unlike:   "A connector that is paused or stopped; a task that was restarted since.",
	Measures: []Measure{metadata},
	Explains: slices.Concat([]string{"scheduled-consumer", "poison-record", "rebalance-storm"}, rebalanceStorm.Explains),
	Cure:     "Remove what the task failed on, and restart it.",
	check:    checkTaskFailed,
}

func checkTaskFailed(q *inquiry) answer {
	c := cmp.Or(q.Connector, q.loggedConnector())
	failed := model.Filter(c.Tasks, func(task observation.Task) bool { return task.State == observation.Failed })
	if len(failed) == 0 && c.State != observation.Failed {
		return ruledOut
	}
	f := newFinding(StatusError, "Connector %s has failed, and Kafka Connect does not restart it by itself.", quote.Name(c.Name))
	failure := c.Failure
	if len(failed) > 0 {
		ids := series(failed, func(task observation.Task) string { return strconv.Itoa(task.ID) })
		f.Message, failure = fmt.Sprintf("Task %s of connector %s has failed, and Kafka Connect does not restart a task by itself.", ids, quote.Name(c.Name)), failed[0].Failure
		f.number("failed_tasks", float64(len(failed)))
	}
	if q.Group.State == observation.Empty || q.Connector != nil && len(failed) == len(c.Tasks) {
		f.status = StatusStop
	}
	if q.Connector != nil {
		f.note("Its status has %d of %s as FAILED.", len(failed), words.Count(len(c.Tasks), "task"))
	} else if f.note("The log shows that the task was killed, and no start after that."); !q.Live() {
		f.rival("It was restarted since, or runs on another worker.", "See its status: "+connectCommand("", c.Name, "status"), healthy)
	}
	f.noteFailure(failure)
	if failure.Converting {
		q.adviseOnUnconverted(f, c.Name)
	} else {
		f.advise("Mend what that exception names. The trace in the connector's status has its message.", "")
		f.Remedies = append(f.Remedies, restartTasks(c.Name))
	}
	f.avoid("Do not restart the workers or add tasks: a task fails again until its cause is gone.", neverReset)
	return holds(f)
}

func (q *inquiry) adviseOnUnconverted(f *Finding, connector string) {
	f.note("A converter or a transform failed on a record, before the sink got it.")
	notes, _ := q.oddRecords(model.Filter(q.Read, (*model.Partition).Waits))
	f.Evidence = append(f.Evidence, notes...)
	events := model.Filter(q.Logged(observation.LogUnconverted), func(e observation.LogEvent) bool { return e.Topic != "" })
	if len(events) == 0 {
		f.Remedies = connectDeadLetter(connector)
		return
	}
	last := events[len(events)-1]
	f.note("The log names offset %d of %s.", last.Offset, partitionName(last.PartitionID))
	f.Remedies = q.runbook(last, connectDeadLetter(connector))
}

// loggedConnector has the tasks that were killed, and have neither started again nor are members now.
func (q *inquiry) loggedConnector() *observation.Connector {
	latest := map[string]observation.LogEvent{}
	for _, e := range q.Logged(observation.LogTaskKilled, observation.LogTaskStarted) {
		latest[e.Task] = e
	}
	c := new(observation.Connector)
	for _, task := range slices.Sorted(maps.Keys(latest)) {
		cut := strings.LastIndexByte(task, '-')
		id, err := strconv.Atoi(task[cut+1:])
		runs := slices.ContainsFunc(q.Group.Members, func(m observation.Member) bool { return m.ClientID == observation.ConnectClientPrefix+task })
		if e := latest[task]; e.Kind == observation.LogTaskKilled && cut > 0 && err == nil && !runs {
			c.Name, c.Tasks = task[:cut], append(c.Tasks, observation.Task{ID: id, State: observation.Failed, Failure: *cmp.Or(e.Failure, new(observation.Failure))})
		}
	}
	return c
}

// adviseOnConnector replaces the advice to start a service, which a sink connector is not.
func (q *inquiry) adviseOnConnector(f *Finding) {
	switch name := q.ConnectorName(); {
	case name == "":
	case q.Connector != nil:
		f.note("Kafka Connect has the connector as %s, with %s.", quote.Text(q.Connector.State), words.Count(len(q.Connector.Tasks), "task"))
		if q.Connector.State == "PAUSED" || q.Connector.State == "STOPPED" {
			f.Remedies = []Remedy{{Action: "Find out why it was put on hold, and resume it.", Command: connectCommand("-X PUT ", name, "resume")}}
		}
	case f.Code == noConsumers.Code:
		f.Remedies[0].Action = "This is the group of a Kafka Connect sink, whose tasks have probably failed. Diagnose again with its status, or with --connect-url."
		f.Remedies[0].Command = connectCommand("", name, "status") + " > status.json"
	}
}
