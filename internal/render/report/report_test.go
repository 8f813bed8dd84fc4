package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app"

	"github.com/google/go-cmp/cmp"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/render"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func after(seconds time.Duration) time.Time { return noon.Add(seconds * time.Second) }

// incident has a lag of 100, 200 and 400, at 0, 50 and 100 s. Its group empties at 20 s and rebalances at 25 s.
func incident(text string) *app.Diagnosis {
	id := observation.PartitionID{Topic: text}
	o := &observation.Observation{
		At:    after(100),
		Group: observation.Group{ID: text, Members: []observation.Member{{ClientID: text, Assigned: []observation.Assignment{{Topic: text, Partitions: []int32{0}}}}}},
		History: observation.History{
			Source: observation.FromOffsetsLog, From: noon, Rebalances: []observation.Rebalance{{At: after(-500), Members: 1}, {At: after(20)}, {At: after(25), Members: 1}},
		},
		Partitions: []observation.Partition{{
			PartitionID: id, Committed: new(int64(10)), Log: &observation.Log{End: 410, LastStable: 410}, Problem: text,
			Commits:  []observation.Commit{{Mark: observation.Mark{At: noon, Offset: 10}}},
			SeenEnds: []observation.Mark{{At: noon, Offset: 110}, {At: after(50), Offset: 210}},
		}},
	}
	return &app.Diagnosis{
		Headline: text, Group: text, Subject: app.Subject{Observation: o}, Verdict: diagnose.Diagnose(o), Skipped: []observation.Gap{{Reason: text, Remedy: text}},
		Unexplained: []diagnose.Unexplained{{Count: 3, File: "The log. " + text, Line: 7, Logger: text, Exception: text}},
		Status:      rule.StatusError, State: text, MemberCount: new(1), TotalLag: new(int64(400)),
		Findings: []rule.Finding{{
			Code: "rebalance-storm", Severity: "critical", Message: "The message. " + text, Evidence: []string{"The evidence. " + text}, Avoid: []string{"The harm. " + text},
			Alternative: &rule.Alternative{Cause: "The other cause. " + text, Check: text},
			Remedies:    []rule.Remedy{{Action: "Run `kafka-lag tune`. " + text, Command: "the-command " + text, Cost: "The cost. " + text}},
		}},
	}
}

func written(t *testing.T, d *app.Diagnosis) string {
	var page strings.Builder
	if err := Write(&page, d, "v1"); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestPageHasTheWholeDiagnosis(t *testing.T) {
	page := written(t, incident("orders"))
	for _, want := range []string{
		"<title>ERROR orders: rebalance-storm</title>", "1 March 2026, 12:01:40 UTC", "The message.", "The evidence.", "The harm.", "The other cause.", "The cost.",
		"<code>The log. orders:7</code> 3 times",
		"Run <code>kafka-lag tune</code>.", "<pre>the-command orders</pre>", "<td>orders-0</td>", "width: 100%",
		`points="0,80 50,60 100,20"`, `class="emptied"><title>12:00:20: rebalanced to 0 members</title><line x1="20%"`, `<line x1="25%"`, "1 rebalance in 100 s",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("want %s in\n%s", want, page)
		}
	}
	if outside := regexp.MustCompile(`(?i)<(script|link|img|iframe)|\b(src|href)=|url\(|@import|https?:`).FindString(page); outside != "" {
		t.Errorf("the page is not self-contained: %s", outside)
	}
}

func TestInputOutputAndOnsetShareTheAxis(t *testing.T) {
	d := incident("orders")
	d.Onset = &diagnose.Onset{At: after(50).Format(time.RFC3339)}
	page := written(t, d)
	// Input is 2 and then 4 records/s, on an axis up to 5. Nothing is committed.
	for _, want := range []string{`class="input" points="0,60 50,60 50,20 100,20"`, `class="output" points="0,100 50,100 50,100 100,100"`, `Lag began to climb at 12:00:50</title><line x1="50%"`} {
		if !strings.Contains(page, want) {
			t.Errorf("want %s in\n%s", want, page)
		}
	}
}

func TestNoLineCrossesAGap(t *testing.T) {
	paused, thinned := incident("orders"), incident("orders")
	paused.Observation.History.Source, paused.Observation.History.Unbroken = observation.FromWatching, after(50)
	p := &thinned.Observation.Partitions[0]
	p.Committed, thinned.TotalLag = new(int64(200)), new(int64(210))
	p.Commits = append(p.Commits, observation.Commit{Mark: observation.Mark{At: after(90), Offset: 200}, Within: 80 * time.Second})
	for want, d := range map[gap]*app.Diagnosis{{0, 50}: paused, {0, 100}: thinned} {
		d.Verdict = diagnose.Diagnose(d.Observation)
		if lag := newPlot(render.Diagnosis{Diagnosis: d}.Chart()).Lag; len(lag.Lines) != 2 || !slices.Equal(lag.Gaps, []gap{want}) {
			t.Errorf("want a gap %v between two lines, got %+v", want, lag)
		}
	}
}

func TestTimesOfDayGetNoDate(t *testing.T) {
	const run = "%s\nGROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\ng t 0 10 %d %d m /10.0.0.1 c\n\n"
	text := fmt.Sprintf(run, "14:00:00", 110, 100) + fmt.Sprintf(run, "14:03:00", 510, 500)
	d, err := app.New(app.Config{}).DiagnoseOffline(app.Call{Context: t.Context()}, app.OfflineArgs{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	if page := written(t, d); !strings.Contains(page, "Kafka consumer group · 14:03:00<") || regexp.MustCompile(`Jan|2000`).MatchString(page) {
		t.Error(page)
	}
}

func TestHostileTextAddsNoMarkup(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	page := written(t, incident("</title></pre><script>alert(1)</script>\"'><img src=x onerror=alert(1)><!--\u202e\x1b`kafka-lag"))
	if diff := cmp.Diff(tags.FindAllString(written(t, incident("orders")), -1), tags.FindAllString(page, -1)); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(page, "&lt;script&gt;alert(1)") || strings.ContainsAny(page, "\u202e\x1b") {
		t.Errorf("the text must be shown, and be harmless:\n%s", page)
	}
}

func TestUnknownIsNotPlotted(t *testing.T) {
	page := written(t, &app.Diagnosis{Status: rule.StatusUnknown})
	if strings.Contains(page, "<svg") || !strings.Contains(page, "There is no plot") || !strings.Contains(page, `<dt>Lag</dt><dd class="unknown">unknown`) {
		t.Error(page)
	}
}

func TestPrometheusGetsAPlotOfItsOwn(t *testing.T) {
	d := incident("orders")
	d.Observation.Archive = &observation.Archive{}
	for hour := range int64(100) {
		d.Observation.Archive.Samples = append(d.Observation.Archive.Samples, observation.Sample{At: noon.Add(time.Duration(hour-99) * time.Hour), Lag: hour * 70})
	}
	d.Observation.Archive.Samples = slices.Delete(d.Observation.Archive.Samples, 40, 50) // the exporter was down
	if page := written(t, d); strings.Count(page, `<polyline class="lag"`) != 3 || strings.Count(page, "<figure") != 2 || !strings.Contains(page, ">27 Feb<") || !strings.Contains(page, "6,930 records") {
		t.Error(page)
	}
	if d.Observation.Archive.Doubtful = true; strings.Contains(written(t, d), "Prometheus") {
		t.Error("samples that may be of another cluster must not be plotted")
	}
}

func TestLagAxisHoldsEveryPoint(t *testing.T) {
	for _, lags := range [][2]int64{{0, 0}, {0, 1}, {7, 7}, {3, 1000}, {51_000, 52_900}, {1_000_000, 1_000_001}, {0, 1 << 62}} {
		floor, step, steps := axis(float64(lags[0]), float64(lags[1]), 1)
		if floor > float64(lags[0]) || floor+step*float64(steps) < float64(lags[1]) || steps < 1 || steps >= mostTicks {
			t.Errorf("%v: %d steps of %g from %g", lags, steps, step, floor)
		}
	}
}

func TestALongStormMakesASmallPage(t *testing.T) {
	d := incident("orders")
	for i := range time.Duration(50_000) {
		d.Observation.History.Rebalances = append(d.Observation.History.Rebalances, observation.Rebalance{At: after(30).Add(i * time.Millisecond), Members: 1})
	}
	marks := newPlot(render.Diagnosis{Diagnosis: d}.Chart()).Marks
	if len(marks) > mostMarks || !slices.ContainsFunc(marks, func(m mark) bool { return m.X > 79 }) || !strings.Contains(written(t, d), "50,001 rebalances") {
		t.Errorf("got %d marks", len(marks))
	}
}
