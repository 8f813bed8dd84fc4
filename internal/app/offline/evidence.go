package offline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/logs"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// fewNames is how many groups or files a sentence names.
	fewNames = 5
	// staleLogs is how much older than a paste a log must be for no difference of time zones to explain it.
	staleLogs = 27 * time.Hour

	partLogs  observation.Part = "logs"
	partInput observation.Part = "input"

	readable = "What can be read: logs, plain or as JSON lines; tables of offsets, members or state with their headers, and with lines unwrapped; " +
		"kubectl's pods and events; Burrow's JSON; scrapes of lag exporters and of consumers; librdkafka's statistics; " +
		"thread dumps of Java, py-spy and Go; Kafka Connect's status; and the file that kafka-lag capture writes"
)

// Observations gives one for the group that was asked for, or else one for each group. Where there
// are pastes or captures, groups that only a log names are left out: a broker's log names them all.
func (e *Evidence) Observations(ctx context.Context) ([]*observation.Observation, error) {
	if e.blank {
		return nil, errors.New("the input is empty; check the command that wrote it, and that it kept standard error (2>&1)")
	}
	seen := slices.Concat(e.pastes.Groups(), slices.Collect(maps.Keys(e.captures)))
	all := slices.Concat(seen, e.logs.Groups(), e.serviceGroups())
	names, nameless := named(seen), slices.Contains(all, "")
	if len(all)+len(e.logs.Others()) == 0 {
		all, nameless = []string{""}, true // any text gets an answer, if only on what to give instead
	}
	switch {
	case e.group != "":
		if names = slices.DeleteFunc(named(all), func(name string) bool { return !e.asksFor(name) }); len(names) == 0 && nameless {
			names = []string{e.group}
		}
	case len(names) == 0 && e.logs.Crowded:
		return nil, logs.ErrManyGroups
	case len(names) == 0:
		if names = named(all); len(names) == 0 && len(all) > 0 || len(names) > 1 && len(seen) > 0 {
			names = []string{""}
		}
	}
	if others := named(slices.Concat(all, e.logs.Others())); len(names) == 0 && !slices.ContainsFunc(e.pastes.Missing(), e.asksFor) {
		return nil, fmt.Errorf("the input has nothing on group %s; it has %s",
			quote.Name(e.group), words.Series(quote.Nearest(e.group, others), fewNames))
	} else if len(names) == 0 {
		names = []string{e.group}
	}
	observations := make([]*observation.Observation, len(names))
	for i, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		o := e.observation(name, len(names) == 1)
		if len(names) > 1 && nameless {
			o.Gaps = append(o.Gaps, observation.Gap{Part: partInput, Reason: "A table or a log names no group, and was not used.", Remedy: "Name the group that it belongs to."})
		}
		observations[i] = o
	}
	return observations, ctx.Err()
}

func named(groups []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(groups))), func(name string) bool { return name == "" })
}

// observation takes tables and logs that name no group for this one's only if it is alone.
func (e *Evidence) observation(group string, alone bool) *observation.Observation {
	o := e.pastes.Observation(group, alone)
	switch captures := e.captures[group]; {
	case len(captures) > 0:
		o = choose(captures, o)
	case o != nil:
		o.Gaps = append(o.Gaps, observation.Gap{
			Part:   observation.PartHistory,
			Reason: "A paste does not show rebalances between two runs, record ages, log start offsets or open transactions. It would miss expired or skipped records, and a partition that was never read.",
			Remedy: "kafka-lag capture shows them.",
		})
	default:
		o = &observation.Observation{Group: observation.Group{ID: group, ProtocolType: "consumer"}, Gaps: []observation.Gap{
			{Part: observation.PartMembers, Reason: "The input does not show who is in the group now."},
			{Part: observation.PartCommits, Reason: "The input does not show the lag.", Remedy: "Add the output of kafka-consumer-groups --describe."},
		}}
	}
	if !Captured(o) {
		e.pastes.AddReplicas(o)
	}
	if e.logged {
		e.addLogs(o, alone)
	}
	e.addService(o, alone)
	if e.logs.ToolErrors != nil {
		o.Gaps = append(o.Gaps, toolFailure(e.logs.ToolErrors))
	}
	o.Gaps = append(o.Gaps, e.pastes.Gaps(group)...)
	e.noteUnread(o)
	return o
}

// choose picks the latest capture, which shows all that a paste does and more. Pastes are used only if it is inconclusive.
func choose(captures []*observation.Observation, pasted *observation.Observation) *observation.Observation {
	o := slices.MaxFunc(captures, func(a, b *observation.Observation) int { return a.At.Compare(b.At) })
	unused := func(o *observation.Observation, reason string) *observation.Observation {
		o.Gaps = append(o.Gaps, observation.Gap{Part: partInput, Reason: reason, Remedy: "Diagnose them separately."})
		return o
	}
	inconclusive := func(o *observation.Observation) bool {
		d := diagnose.Diagnose(o)
		return d.Status == rule.StatusUnknown && !d.KeepsUp
	}
	switch {
	case pasted != nil && inconclusive(o) && !inconclusive(pasted):
		return unused(pasted, "The captures were inconclusive, so the pastes were used.")
	case pasted != nil:
		return unused(o, "Only the capture was used, since it shows more than the pastes.")
	case len(captures) > 1:
		return unused(o, "Only the latest capture was used.")
	}
	return o
}

// AddLogs gives a live observation what the logs, dumps and metrics say of its group, and names what they could not add.
func (e *Evidence) AddLogs(o *observation.Observation) {
	if e.logged {
		e.addLogs(o, true)
	} else if len(e.captures)+e.pastes.Rows() > 0 {
		o.Gaps = append(o.Gaps, observation.Gap{Part: partLogs, Reason: "The files hold pastes or captures, and no log.", Remedy: "Diagnose those offline."})
	}
	e.addService(o, true)
	e.noteUnread(o)
}

func (e *Evidence) addLogs(o *observation.Observation, alone bool) {
	gap := func(remedy, format string, args ...any) {
		o.Gaps = append(o.Gaps, observation.Gap{Part: partLogs, Reason: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	var now time.Time
	if len(o.Pastes) == 0 {
		now = o.At
	}
	found := e.logs.Logs(o.Group.ID, alone, now)
	if found == nil {
		gap("Give the logs of its consumers, or of its coordinator.", "The logs say nothing of this group.")
		return
	}
	end := found.ClientsEnd
	if found.BrokersEnd.After(end) {
		end = found.BrokersEnd
	}
	if age := o.At.Sub(end); end.Year() > observation.UndatedYear && (age > staleLogs || !now.IsZero() && age > observation.LogLookBack) {
		gap("Give the latest logs. A time without a zone is read as UTC or as local time.", "The logs end %s before the group was read, and were not used.", words.Duration(age))
		return
	}
	o.Logs = found
	if e.logs.Unplaced > 0 {
		gap("Give each consumer's log as a file of its own.", "Some warnings and errors were not used: they name no group, and the log covers several.")
	}
}

func (e *Evidence) noteUnread(o *observation.Observation) {
	if len(e.unread) > 0 && e.logs.ToolErrors == nil {
		o.Gaps = append(o.Gaps, observation.Gap{Part: partInput, Reason: "Nothing in " + words.Series(e.unread, fewNames) + " was recognised.", Remedy: readable + "."})
	}
}
