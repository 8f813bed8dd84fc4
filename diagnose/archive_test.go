package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
)

// hourly gives o an archive whose last sample is an hour old. A negative lag is an hour with no sample.
func hourly(o *observation.Observation, lags ...int64) *observation.Observation {
	o.Archive = &observation.Archive{Exporter: "klag"}
	for i, lag := range lags {
		if lag >= 0 {
			o.Archive.Samples = append(o.Archive.Samples, observation.Sample{At: o.At.Add(time.Duration(i-len(lags)) * time.Hour), Lag: lag})
		}
	}
	return o
}

func TestAnArchiveChangesNoVerdict(t *testing.T) {
	for _, name := range names() {
		plain, with := diagnose.Diagnose(recorded(name)), diagnose.Diagnose(hourly(recorded(name), 0, 5e6, 0, -1, 9e6, 1))
		if diff := cmp.Diff(plain.Findings, with.Findings); diff != "" ||
			plain.Status != with.Status || !cmp.Equal(plain.Group.Rates, with.Group.Rates) || !strings.HasPrefix(with.Summary, plain.Summary) {
			t.Errorf("%s: %s\n%s", name, with.Summary, diff)
		}
	}
}

func TestOnsetIsThatOfThePresentBacklog(t *testing.T) {
	lag := *recorded("too-few-consumers.full").Lag().Total
	for want, lags := range map[string][]int64{
		"began between 3 h and 2 h ago":     {0, 50 * lag, 50 * lag, 0, lag / 2, lag},
		"began between 4 h and 60 min ago":  {0, 0, -1, -1, lag},
		"a backlog throughout the 3 h that": {lag, lag / 2, lag},
		"began 12 h ago, at ":               {0, lag, lag, lag, lag, lag, lag, lag, lag, lag, lag, lag},
	} {
		if summary := diagnose.Diagnose(hourly(recorded("too-few-consumers.full"), lags...)).Summary; !strings.Contains(summary, want) {
			t.Errorf("want %q in %s", want, summary)
		}
	}
	if text := diagnose.DescribeArchive(diagnose.Measure(hourly(recorded("commits-once-a-minute.full"), 0, 9000, 9000))); text != "" {
		t.Errorf("a sawtooth is no backlog:%s", text)
	}
}

func TestOnsetIsTheFootOfTheRise(t *testing.T) {
	// With no input now, nothing says how high the sawtooth was.
	withLag := func(lags ...int64) string {
		o := recorded("deleted-unread.full")
		o.Partitions[0].Log.End += 10_000_000
		o.Partitions[0].DatedEnds, o.Partitions[0].SeenEnds = nil, nil
		return diagnose.DescribeArchive(diagnose.Measure(hourly(o, lags...)))
	}
	if text := withLag(0, 400, 300, 500, 200, 40_000, 80_000, 1e6, 5e6); !strings.Contains(text, "between 5 h and 4 h ago") {
		t.Error(text)
	}
	if text := withLag(1e6, 2e6, 4e6, 6e6, 8e6); !strings.Contains(text, "throughout the 5 h") {
		t.Errorf("the rise began before the first sample:%s", text)
	}
}

func TestPeaksKeepASpikeBetweenTwoPoints(t *testing.T) {
	o := hourly(recorded("drained-and-idle.full"), 1, 70, 2, 3, 4, 90, 5, 6, 999)
	var lags []int64
	for _, s := range o.Archive.Peaks(o.At.Add(-time.Hour), 2) {
		lags = append(lags, s.Lag)
	}
	if !cmp.Equal(lags, []int64{70, 90}) {
		t.Errorf("got %v", lags)
	}
}
