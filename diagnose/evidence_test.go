package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
)

// sampledSince turns a story into what sampling with Describe alone would have seen of it.
func sampledSince(from float64, text string) *observation.Observation {
	o := story.Tell(text)
	o.History = observation.History{Source: observation.FromWatching, From: story.At(from),
		Unbroken: story.At(from), Stays: o.History.Stays, Resolution: time.Second}
	for i := range o.Group.Members {
		o.Group.Members[i].RebalanceTimeout = 0
	}
	return o
}

func TestKeepingUpIsOKOnlyAfterAPollInterval(t *testing.T) {
	for seconds, wait := range map[int]int64{15: 285, 200: 100, 301: 0} {
		o := sampledSince(float64(-seconds), fmt.Sprintf("input orders-0 10\nmember a .. orders-0\ncommits orders-0 %d.. every=5", -seconds))
		d, v := diagnose.Diagnose(o), diagnose.Diagnose(o).Verify()
		if (d.Status == rule.StatusOK) != (wait == 0) || d.CallAgainSeconds != wait ||
			strings.HasPrefix(d.Summary, `Group "billing" keeps up now`) != (wait > 0) {
			t.Errorf("after %d s, call again in %d s: %s", seconds, d.CallAgainSeconds, d.Summary)
		}
		if v.Passed != (wait == 0) || v.Wait != time.Duration(wait)*time.Second {
			t.Errorf("after %d s, wait %s: %s", seconds, v.Wait, v.Summary)
		}
	}
}

func TestAnEpochThatNoDepartureHasRaisedRulesOutAStorm(t *testing.T) {
	for epoch, want := range map[int32]rule.Status{2: rule.StatusOK, 3: rule.StatusUnknown} {
		o := sampledSince(-15, "input orders-0 10\nmember a .. orders-0\ncommits orders-0 -15.. every=5")
		o.Group.Type, o.Group.Epoch = observation.Consumer, &epoch
		if d := diagnose.Diagnose(o); d.Status != want {
			t.Errorf("at epoch %d: %s", epoch, d.Summary)
		}
	}
}

// paused hides the commits of the 11 minutes up to a time, but for the one that was then found in place.
func paused(until float64, text string) *observation.Observation {
	o := sampledSince(-1200, text)
	p := &o.Partitions[0]
	from, to := story.At(until-660), story.At(until)
	i := slices.IndexFunc(p.Commits, func(c observation.Commit) bool { return c.At.After(from) })
	j := i + len(list.Filter(p.Commits[i:], func(c observation.Commit) bool { return !c.At.After(to) }))
	found := observation.Commit{Mark: observation.Mark{At: to, Offset: p.Commits[j-1].Offset}, Standing: true, Within: to.Sub(from)}
	p.Commits, o.History.Unbroken, o.Watched = slices.Replace(p.Commits, i, j, found), to, story.Now.Sub(to)
	return o
}

func TestAPauseInSamplingIsNoCommitInterval(t *testing.T) {
	for _, resumed := range []float64{0, -15, -40} {
		stalled := paused(resumed, "input orders-0 10\nmember a .. orders-0\ncommits orders-0 -1200..-180 every=5")
		if d, v := diagnose.Diagnose(stalled), diagnose.Diagnose(stalled).Verify(); d.Status == rule.StatusOK ||
			strings.Contains(d.Summary, "keeps up") || v.Passed {
			t.Errorf("%s\n%s", d.Summary, v.Summary)
		}
	}
	d := diagnose.Diagnose(paused(-15, "input orders-0 10\nmember a .. orders-0\ncommits orders-0 -1200.. every=5"))
	if d.Status != rule.StatusOK || strings.Contains(d.Summary, "backlog") || strings.Contains(d.Summary, "11 min") {
		t.Error(d.Summary)
	}
}

func TestAGroupThatWasDeletedWithABacklog(t *testing.T) {
	const group = "member a ..-900 orders-0\nmember b -400.. orders-0\n"
	const fed, recreated = "input orders-0 10\n" + group, "input orders-0 0 -450=10\n" + group
	const atTheEnd = "commits orders-0 -400.. every=5"
	for name, c := range map[string]struct {
		text    string
		deleted *int64
		status  rule.Status
		code    string
	}{
		"resumed at the end": {fed + atTheEnd, new(int64(13000)), rule.StatusError, "offsets-skipped"},
		"resumed at the start": {fed + "commit orders-0 -399 0\ncommits orders-0 -399.. every=5 rate=20",
			new(int64(13000)), rule.StatusWarn, "offsets-rewound"},
		"its offset is not known": {fed + atTheEnd, nil, rule.StatusUnknown, ""},
		"its topic was recreated": {recreated + atTheEnd, new(int64(100)), rule.StatusOK, ""},
	} {
		o := story.Tell(c.text)
		o.Partitions[0].Deletion = &observation.Deletion{At: story.At(-500), Offset: c.deleted}
		d := diagnose.Diagnose(o)
		if d.Status != c.status || c.code != "" && d.Findings[0].Code != c.code ||
			diagnose.Diagnose(o).Verify().Passed != (c.status == rule.StatusOK || c.status == rule.StatusWarn) {
			t.Errorf("%s: %s", name, d.Summary)
		}
	}
}

func TestAJumpIsNoLossWhereTheLogMayHaveNoSuchRecords(t *testing.T) {
	const text = `input orders-0 10
		member a .. orders-0
		commit orders-0 -3600 0
		commits orders-0 ..-300 every=5 rate=12
		commit orders-0 -295 42000
		commits orders-0 -295.. every=5 rate=12
		`
	const policyHidden = `json {"gaps": [{"check": "topic-settings"}]}`
	for evidence, want := range map[string]rule.Status{
		`json {"topics": [{"name": "orders"}]}`:                    rule.StatusError,
		`json {"topics": [{"name": "orders", "compacted": true}]}`: rule.StatusOK,
		policyHidden: rule.StatusError,
	} {
		d := diagnose.Diagnose(story.Tell(text + evidence))
		if d.Status != want {
			t.Errorf("with %s: %s", evidence, d.Summary)
		}
		if f := d.Finding("offsets-skipped"); f != nil && (f.Remedies[0].Command != "" || strings.Contains(f.Message, "nobody")) {
			t.Errorf("a likely loss is stated as fact, or its command comes before its check: %+v", f)
		}
	}
	gap := story.Tell(text + policyHidden)
	for i, end := range gap.Partitions[0].DatedEnds {
		if end.Offset > 39660 && end.Offset < 42000 {
			gap.Partitions[0].DatedEnds[i].Offset = 42000
		}
	}
	if d := diagnose.Diagnose(gap); d.Status != rule.StatusUnknown {
		t.Errorf("look-ups find no record in a gap: %s", d.Summary)
	}
	misdated := story.Tell(text + `json orders-0 {"postdated": true}`)
	if d := diagnose.Diagnose(misdated); d.Finding("offsets-skipped") != nil {
		t.Errorf("wrong timestamps show no backlog: %s", d.Summary)
	}
}

func TestVerifyJudgesTheBatchesSinceTheLastDeploy(t *testing.T) {
	const before = "input orders-0 1\nmember a ..-1500 orders-0\nmember b -1500.. " +
		"orders-0\ncommit orders-0 -3600 0\ncommits orders-0 ..-1500 every=260 rate=1.9\n"
	for every, passes := range map[string]bool{"260": false, "50": true} {
		if v := diagnose.Diagnose(story.Tell(before + "commits orders-0 -1500.. every=" + every + " rate=1.9")).Verify(); v.Passed != passes {
			t.Errorf("with batches of %s s: %s", every, v.Summary)
		}
	}
}
