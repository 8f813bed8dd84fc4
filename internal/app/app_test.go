package app

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/observation"
)

func TestACallThatOutlastsItsDeadlineSaysSo(t *testing.T) {
	stuck := Job{function: calls(func(_ *App, c Call, _ struct{}) (*Groups, error) {
		<-c.Done()
		return nil, c.Err()
	})}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := stuck.Run(nil, Call{Context: ctx}, nil); err == nil || !strings.Contains(err.Error(), "did not answer within") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledCallDoesNotWaitForItsAnalysis(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	err := untilEnded(ctx, func() error {
		cancel()
		<-release
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAtTakesATimeOrADurationAgo(t *testing.T) {
	now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	for _, text := range []string{"20m", "1200s", "2026-01-05T11:40:00Z", "2026-01-05T13:40:00+02:00"} {
		if got, err := (DiagnoseArgs{At: text, WindowArg: WindowArg{new(0)}}).moment(now); err != nil || !got.Equal(now.Add(-20*time.Minute)) {
			t.Errorf("%s: %s, %v", text, got, err)
		}
	}
}

func TestWhatWasReadUpToAFirstCommitIsUnknownNotZero(t *testing.T) {
	now := time.Now()
	for want, offsets := range map[string][]int64{"how many records that covered is unknown": {900}, "at least 100 records": {900, 1000}} {
		p := observation.Partition{Committed: &offsets[len(offsets)-1], Log: &observation.Log{End: 1000}}
		for i, offset := range offsets {
			p.Commits = append(p.Commits, observation.Commit{Mark: observation.Mark{At: now.Add(time.Duration(i) * time.Second), Offset: offset}})
		}
		c := commitsOf(model.New(&observation.Observation{At: now.Add(time.Minute), Partitions: []observation.Partition{p}, History: observation.History{From: now, Whole: true}}))
		if !strings.Contains(c.describe(), want) || (c.Records == nil) != (len(offsets) == 1) {
			t.Errorf("%+v:%s", c, c.describe())
		}
	}
}
