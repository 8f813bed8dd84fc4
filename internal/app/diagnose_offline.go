package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var diagnoseOffline = Job{
	Tool:  ref.DiagnoseOffline,
	Title: "Diagnose from pasted output, logs or a capture",
	Description: "Diagnose a Kafka consumer group without access to the cluster, from the output of kafka-consumer-groups --describe, logs, thread dumps, metrics, Connect's status " +
		"or a kafka-lag capture file, alone or together. One run of that tool shows no trend: give all runs at once, each with the output of date before it.",
	AgentAdvice: "It answers as diagnose_group does, and next says what to ask the operator to run.",
	Operands:    "[GROUP] [FILE...]",
	Examples:    []string{"< paste.txt", "first.txt second.txt consumer.log.gz", "orders capture.json --report incident.html"},
	function:    calls((*App).DiagnoseOffline),
}

// OfflineArgs are the arguments of DiagnoseOffline.
type OfflineArgs struct {
	Text  string   `arg:"text" value:"TEXT" help:"Output or log lines as they were pasted, oldest first."`
	Paths []string `arg:"paths" value:"FILE" help:"Files with saved output, logs, dumps, metrics or a capture (also .gz; up to 1 GB)."`
	Group string   `arg:"group" value:"GROUP" help:"Consumer group id. Default: the worst in the input."`
}

// The sources of a diagnosis that has no history.
const (
	fromPastes observation.Source = "pastes"
	fromLogs   observation.Source = "logs"
)

// otherGroups is how many of the groups that were not chosen are named.
const otherGroups = 6

// DiagnoseOffline opens no connection.
func (a *App) DiagnoseOffline(c Call, args OfflineArgs) (*Diagnosis, error) {
	inputs, closeAll, err := a.open(args.Paths)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	if strings.TrimSpace(args.Text) != "" {
		inputs = append(inputs, offline.Input{Name: "the text", Reader: strings.NewReader(args.Text)})
	}
	if len(inputs) == 0 {
		return nil, errors.New("there is no input; give the output of kafka-consumer-groups --describe, logs of consumers or brokers, or a file from kafka-lag capture")
	}
	evidence, err := offline.Read(c, args.Group, inputs...)
	if err != nil {
		return nil, err
	}
	var result *Diagnosis
	err = untilEnded(c, func() error {
		observations, err := evidence.Observations(c)
		if err == nil {
			a.locate(c, observations...)
			result = diagnoseWorst(c, observations)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	o := result.Observation
	result.Next = offline.Next(o, result.Status, result.Findings)
	switch {
	case offline.Captured(o):
		result.CapturedAt = o.At.UTC().Format(time.RFC3339)
	case len(o.Pastes) > 0:
		result.Source, result.MemberCount = fromPastes, o.Pastes[len(o.Pastes)-1].MemberCount
		if !o.At.IsZero() {
			result.CoversSeconds = new(wholeSeconds(o.At.Sub(o.Pastes[0].At)))
		}
	default:
		result.Source = fromLogs
	}
	return result, nil
}

// untilEnded returns as soon as ctx ends. The work stops by itself at its next step, which for a million rows can be seconds away.
func untilEnded(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer survive("the diagnosis", &err)
		err = work()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// diagnoseWorst names the other groups in the summary.
func diagnoseWorst(c Call, observations []*observation.Observation) *Diagnosis {
	all := list.Map(observations, func(o *observation.Observation) *Diagnosis { return DiagnosisOf(diagnose.For(c.Audience, o)) })
	lag := func(d *Diagnosis) int64 { return *cmp.Or(d.TotalLag, new(int64(0))) }
	slices.SortStableFunc(all, func(a, b *Diagnosis) int { return cmp.Or(b.Status.Compare(a.Status), cmp.Compare(lag(b), lag(a))) })
	worst := all[0]
	if len(all) > 1 {
		others := list.Map(all[1:], func(d *Diagnosis) string { return fmt.Sprintf("%s (%s)", quote.Name(d.Observation.Group.ID), d.Status) })
		note := c.Sprintf(" It is the worst of %d groups in the input. Choose another with %s: %s.", len(all), ref.Group, words.Series(others, otherGroups))
		worst.Summary, worst.Headline = worst.Summary+note, worst.Headline+note
	}
	return worst
}
