package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var diagnoseOffline = tool[offlineArgs, diagnosisResult]{
	name:  "diagnose_offline",
	title: "Diagnose Kafka consumer lag without access",
	description: "Diagnose a Kafka consumer group with no route to the cluster, from pasted kafka-consumer-groups --describe output, consumer or broker logs, " +
		"or a kafka-lag capture file, alone or together. It answers as diagnose_group does, and next says what to ask the operator to run. " +
		"One paste shows no trend: give every run in one call, with its date line.",
	run: (*toolbox).diagnoseOffline,
}

type offlineArgs struct {
	Text  string   `json:"text,omitempty" jsonschema_description:"Output or log lines as the user pasted them, oldest first."`
	Paths []string `json:"paths,omitempty" jsonschema_description:"Files in the workspace: saved output, logs (plain, JSON lines, .gz; up to 1 GB) or a capture."`
	Group string   `json:"group,omitempty" jsonschema_description:"Consumer group id. Default: the worst in the input."`
}

// The sources of a diagnosis that has no history.
const (
	fromPastes observation.Source = "pastes"
	fromLogs   observation.Source = "logs"
)

const (
	// mostFiles is a day of hourly logs from several pods, and well within the limit on open files.
	mostFiles = 200
	// otherGroups is how many of the groups that were not chosen are named.
	otherGroups = 6
)

func (box *toolbox) diagnoseOffline(c call, args offlineArgs) (*diagnosisResult, error) {
	inputs, closeAll, err := box.open(args.Paths)
	if err != nil {
		return nil, err
	}
	defer closeAll()
	if strings.TrimSpace(args.Text) != "" {
		inputs = append(inputs, offline.Input{Name: "the text", Reader: strings.NewReader(args.Text)})
	}
	if len(inputs) == 0 {
		return nil, errors.New("give text or paths: the output of kafka-consumer-groups --describe, logs of consumers or brokers, or a file from kafka-lag capture")
	}
	evidence, err := offline.Read(c, args.Group, inputs...)
	if err != nil {
		return nil, err
	}
	var o *observation.Observation
	var d rule.Diagnosis
	var others string
	err = untilEnded(c, func() error {
		observations, err := evidence.Observations(c)
		if err == nil {
			o, d, others, err = worstOf(c, observations)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if latest := box.cluster.latest; latest != nil {
		latest.Store(o)
	}
	result := resultOf(o, d)
	result.Summary, result.Next = result.Summary+others, offline.Next(o, d)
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

// open fails before anything is read if a file is missing, or the files are too large. A file that is named twice is read once.
func (box *toolbox) open(paths []string) (inputs []offline.Input, closeAll func(), err error) {
	if len(paths) > mostFiles {
		return nil, nil, fmt.Errorf("at most %d files can be read in one call; give the latest", mostFiles)
	}
	var files []*os.File
	closeAll = func() {
		for _, file := range files {
			_ = file.Close()
		}
	}
	var size int64
	for _, path := range paths {
		file, err := box.workspace.Open(path)
		if err != nil {
			closeAll()
			return nil, nil, err
		}
		again := slices.ContainsFunc(files, func(other *os.File) bool { return other.Name() == file.Name() })
		if files = append(files, file); again {
			continue
		}
		if info, err := file.Stat(); err == nil {
			size += info.Size()
		}
		inputs = append(inputs, offline.Input{Name: quote.Name(path), Reader: file})
	}
	if size > offline.MaxBytes {
		closeAll()
		return nil, nil, offline.ErrTooLarge
	}
	return inputs, closeAll, nil
}

// worstOf also gives a sentence on the other groups, with a space before it.
func worstOf(ctx context.Context, observations []*observation.Observation) (*observation.Observation, rule.Diagnosis, string, error) {
	type judged struct {
		o *observation.Observation
		rule.Diagnosis
	}
	all := make([]judged, len(observations))
	for i, o := range observations {
		d, err := rule.DiagnoseUntil(ctx, model.New(o), ref.Agent)
		if err != nil {
			return nil, d, "", err
		}
		all[i] = judged{o, d}
	}
	worstFirst := []rule.Status{rule.StatusStop, rule.StatusError, rule.StatusWarn, rule.StatusUnknown, rule.StatusOK}
	lag := func(j judged) int64 { return *cmp.Or(j.Lag.Total, new(int64(0))) }
	slices.SortStableFunc(all, func(a, b judged) int {
		return cmp.Or(slices.Index(worstFirst, a.Status)-slices.Index(worstFirst, b.Status), cmp.Compare(lag(b), lag(a)))
	})
	if len(all) == 1 {
		return all[0].o, all[0].Diagnosis, "", nil
	}
	var others []string
	for _, j := range all[1:] {
		others = append(others, fmt.Sprintf("%s (%s)", quote.Name(j.o.Group.ID), j.Status))
	}
	return all[0].o, all[0].Diagnosis, fmt.Sprintf(" It is the worst of %d groups in the input; name another with group: %s.", len(all), words.Series(others, otherGroups)), nil
}
