package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

func TestACallThatOutlastsItsDeadlineBlamesWhatItWaitedFor(t *testing.T) {
	live, none := &App{hasCluster: true}, &App{}
	for _, v := range []struct {
		on    *App
		tool  ref.Tool
		group string
		cause error
		want  string
	}{
		{live, ref.DiagnoseGroup, "g", context.DeadlineExceeded, "the cluster did not answer within"},
		{live, ref.ListGroups, "", context.DeadlineExceeded, "the cluster did not answer within"},
		{live, ref.DiagnoseGroup, "g", offline.ErrTooSlow, "it took too long; give the latest files"},
		{live, ref.DiagnoseOffline, "g", context.DeadlineExceeded, "the input could not be analysed within"},
		{live, ref.ReviewConsumer, "", context.DeadlineExceeded, "the workspace could not be read within"},
		{none, ref.TuneConsumer, "g", context.DeadlineExceeded, "the workspace could not be read within"},
	} {
		stuck := Job{Tool: v.tool, function: calls(func(*App, Call, OfflineArgs) (*Groups, error) { return nil, v.cause })}
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		if _, err := stuck.Run(v.on, Call{Context: ctx}, map[string]any{"group": v.group}); err == nil || !strings.HasPrefix(err.Error(), v.want) {
			t.Errorf("%s: want %q, got %v", v.tool, v.want, err)
		}
		cancel()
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
		c := commitsOf(diagnose.Measure(&observation.Observation{At: now.Add(time.Minute), Partitions: []observation.Partition{p}, History: observation.History{From: now, Whole: true}}))
		if !strings.Contains(c.describe(), want) || (c.Records == nil) != (len(offsets) == 1) {
			t.Errorf("%+v:%s", c, c.describe())
		}
	}
}

func TestMissingACLsTakeOneLine(t *testing.T) {
	denied := func(part observation.Part, more, acl string) observation.Gap {
		return observation.Gap{Part: part, Reason: "It is unknown: TOPIC_AUTHORIZATION_FAILED." + more, Remedy: observation.Grant + acl + "."}
	}
	lag := denied(observation.PartLag, "", "Describe on the topic")
	got := skipped([]observation.Gap{
		denied(observation.PartHistory, " It is sampled.", "Read on the log"), lag,
		denied(observation.PartTopicSettings, "", "DescribeConfigs"), denied(observation.PartQuotas, "", "DescribeConfigs"),
	})
	want := observation.Gap{
		Part: "history", Others: "topic-settings,quotas", Remedy: "Grant this user Read on the log; DescribeConfigs.",
		Reason: "ACLs refuse the checks of history, topic-settings and quotas. It is sampled.",
	}
	if !slices.Equal(got, []observation.Gap{want, lag}) {
		t.Errorf("%+v", got)
	}
}
