package diagnose_test

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/golden"
	"kafkalag/internal/testkit/story"
)

// firstOfEach leaves out the rules that find the same fault in other evidence.
func firstOfEach() []rule.Rule {
	return list.Filter(rule.All, func(r rule.Rule) bool { return r.Signal == rule.Named(r.Code).Signal })
}

func TestACauseComesBeforeWhatItHides(t *testing.T) {
	codes := list.Map(rule.All, func(r rule.Rule) string { return r.Code })
	for i, r := range rule.All {
		if r.Signal == "" || rule.Named(r.Code).Unlike == "" {
			t.Errorf("%s is undocumented", r.Code)
		}
		for _, hidden := range r.Explains {
			if !slices.Contains(codes[i+1:], hidden) {
				t.Errorf("%s hides %s, which does not come after it", r.Code, hidden)
			}
		}
	}
}

func TestFindingsPageIsCurrent(t *testing.T) {
	table := "| Code | Signal |\n|---|---|\n"
	for _, r := range firstOfEach() {
		same := list.Filter(rule.All, func(other rule.Rule) bool { return other.Code == r.Code })
		signals := list.Map(same, func(r rule.Rule) string { return r.Signal })
		table += fmt.Sprintf("| `%s` | %s |\n", r.Code, strings.Join(signals, " "))
	}
	golden.Section(t, "../docs/findings.md", "rules", table)
}

// Each code has a file of two stories that differ a little: one in which it holds, and a near miss.
func TestEachRuleHoldsAndHasANearMiss(t *testing.T) {
	for _, r := range firstOfEach() {
		t.Run(r.Code, func(t *testing.T) {
			path := filepath.Join("testdata", "rules", r.Code+".txtar")
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var answers strings.Builder
			for i, name := range []string{"holds", "near miss"} {
				d := diagnose.Diagnose(story.Tell(string(archive.Files[i].Data)))
				found := d.Finding(r.Code)
				if archive.Files[i].Name != name || (found != nil) != (i == 0) {
					t.Errorf("%s: %s", name, d.Summary)
				}
				fmt.Fprintf(&answers, "%s: %s %s\n", name, d.Status,
					list.Map(d.Findings, func(f rule.Finding) string { return f.Code + "/" + f.Confidence }))
				if fmt.Fprintf(&answers, "  %s\n", d.Summary); found != nil {
					writeFinding(&answers, found)
				}
				for _, c := range d.Candidates {
					fmt.Fprintf(&answers, "  Candidate %s: %s\n", c.Code, c.Check)
				}
			}
			archive.Files = append(archive.Files[:2], txtar.File{Name: "answers", Data: []byte(answers.String())})
			golden.File(t, path, string(txtar.Format(archive)))
		})
	}
}

// writeFinding shows every sentence, so that a change of wording is seen in review.
func writeFinding(w io.Writer, f *rule.Finding) {
	fmt.Fprintf(w, "  %s\n  - %s\n", f.Message, strings.Join(f.Evidence, "\n  - "))
	for _, a := range f.Alternatives() {
		fmt.Fprintf(w, "  Alternative: %s\n    Check: %s\n", a.Cause, a.Check)
	}
	for _, r := range f.Remedies {
		fmt.Fprintf(w, "  Do: %s\n", r.Action)
		if r.Command != "" {
			fmt.Fprintf(w, "    Command: %s\n", r.Command)
		}
		if r.Cost != "" {
			fmt.Fprintf(w, "    Cost: %s\n", r.Cost)
		}
	}
	for _, what := range f.Avoid {
		fmt.Fprintf(w, "  Avoid: %s\n", what)
	}
}

func TestVerifyPassesNoFaultButThoseThatAFixMayLeave(t *testing.T) {
	for _, r := range firstOfEach() {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "rules", r.Code+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		o := story.Tell(string(archive.Files[0].Data))
		if !diagnose.Diagnose(o).Finding(r.Code).IsFault() {
			continue
		}
		mayLeave := slices.Contains([]string{"input-stopped", "dlq-growing", "offsets-rewound"}, r.Code)
		if v := diagnose.Diagnose(o).Verify(); v.Passed != mayLeave ||
			mayLeave && (len(v.Warnings) != 1 || !strings.Contains(v.Summary, r.Code)) {
			t.Errorf("%s: %+v", r.Code, v)
		}
	}
}

func TestOnsetSaysWhatChanged(t *testing.T) {
	const members = "member a .. orders-0\nmember b .. orders-1\n"
	const keptUp = "commits orders-0,orders-1 ..-900 every=5\n"
	for want, text := range map[measure.Change]string{
		measure.InputChanged:      "input orders-0,orders-1 10 -900=30\n" + members + keptUp + "commits orders-0,orders-1 -900.. every=5 rate=20",
		measure.ProcessingChanged: "input orders-0,orders-1 10\n" + members + keptUp + "commits orders-0,orders-1 -900.. every=5 rate=6",
		measure.MembersChanged: "input orders-0,orders-1 10\nmember a .. orders-0,orders-1\nmember b ..-900 orders-1\n" + keptUp +
			"commits orders-0,orders-1 -900.. every=5 rate=6",
	} {
		d := diagnose.Diagnose(story.Tell(text))
		if d.Onset == nil || d.Onset.Change != want || d.Onset.At < "2026-03-07T11:44:45Z" || d.Onset.At > "2026-03-07T11:45:15Z" {
			t.Errorf("want %s at 11:45, got %+v: %s", want, d.Onset, d.Summary)
		}
	}
}

func TestARecoveredGroupMentionsTheEpisode(t *testing.T) {
	d := diagnose.Diagnose(story.Tell("input orders-0 10\nmember a .. " +
		"orders-0\ncommits orders-0 ..-1800 every=5\ncommits orders-0 -1200.. every=5 rate=30"))
	cleared := regexp.MustCompile(`A backlog of at least [45],\d{3} records cleared at 11:4[45]`)
	if d.Status != rule.StatusOK || !cleared.MatchString(d.Summary) || d.Headroom < 2.5 || d.Headroom > 3 {
		t.Errorf("headroom %v: %s", d.Headroom, d.Summary)
	}
}

func TestARebalanceBeforeACompactedHistoryLeavesNoStormOpen(t *testing.T) {
	for joined, want := range map[string]rule.Status{"-900": rule.StatusOK, "-20": rule.StatusUnknown} {
		o := story.Tell("input orders-0 10\nmember a " + joined + ".. orders-0\ncommits orders-0 -20.. every=2")
		o.History.From, o.History.Unbroken = story.At(-25), story.At(-25)
		if d := diagnose.Diagnose(o); d.Status != want {
			t.Errorf("with a member since %s s: %s", joined, d.Summary)
		}
	}
}

func TestAPauseOfTheProducerIsNoRecovery(t *testing.T) {
	for slowed, want := range map[string]bool{"-20": false, "-200": true} {
		for _, members := range []string{"member a .. orders-0,orders-1", "member a .. orders-0\nmember b .. orders-1"} {
			d := diagnose.Diagnose(story.Tell("input orders-0,orders-1 50 -600=200 " + slowed + "=20\n" +
				members + "\ncommits orders-0,orders-1 .. every=5 rate=100"))
			if drains := d.Status == rule.StatusOK; drains != want {
				t.Errorf("with little input since %s s: %s", slowed, d.Summary)
			}
		}
	}
}

func TestATransactionIsNotAsOldAsTheRecordBeforeIt(t *testing.T) {
	for endAMinuteAgo, want := range map[int64]float64{89: 0, 90: 1000} {
		p := observation.Partition{
			Committed: new(int64(88)), Log: &observation.Log{LastStable: 89, End: 90},
			FirstUnread: &observation.Dating{At: story.At(-1000), Precision: observation.Exact},
			DatedEnds:   []observation.Mark{{At: story.At(-2000), Offset: 87}, {At: story.At(-60), Offset: endAMinuteAgo}},
		}
		o := story.Tell("input orders-0 0\nmember a .. orders-0")
		p.PartitionID = o.Partitions[0].PartitionID
		o.Partitions[0] = p
		if got := list.Max(diagnose.Measure(o).Transactions, 0, func(t measure.Transaction) float64 { return t.OpenFor }); got != want {
			t.Errorf("with the log end at %d a minute ago, it has been open for %v s", endAMinuteAgo, got)
		}
	}
}

func TestMembersThatAnAutoscalerKillsMakeNoStorm(t *testing.T) {
	// Each extra member stops committing one session timeout before it leaves, and the group keeps up throughout.
	d := diagnose.Diagnose(story.Tell(`input orders-0,orders-1 10
		member a .. orders-0
		member b -2600..-2100 orders-1
		member c -1700..-1200 orders-1
		member d -800..-300 orders-1
		member e -200.. orders-1
		commits orders-0 .. every=5
		commits orders-1 -2600..-2145 every=5
		commits orders-1 -1700..-1245 every=5
		commits orders-1 -800..-345 every=5
		commits orders-1 -200.. every=5`))
	if d.Status != rule.StatusOK {
		t.Error(d.Summary)
	}
}

func TestTwoTimeoutsBesideACleanDepartureAreNoSureStorm(t *testing.T) {
	const twoKills = `input orders-0,orders-1 10
		member a -900..-600 orders-0
		member b -590..-200 orders-0
		member c -190.. orders-0
		commits orders-0 -900..-645 every=5
		commits orders-0 -590..-245 every=5
		commits orders-0 -190.. every=5
		commits orders-1 .. every=5
		`
	for others, want := range map[string]string{"member d .. orders-1": "sure",
		"member d ..-400 orders-1\nmember e -399.. orders-1": "likely"} {
		d := diagnose.Diagnose(story.Tell(twoKills + others))
		if f := d.Finding("rebalance-storm"); f == nil || f.Confidence != want {
			t.Errorf("want %s: %+v", want, f)
		}
	}
}

func TestAHealthyGroupSaysWhatWouldNotShow(t *testing.T) {
	const steady = "input orders-0 10\nmember a .. orders-0\ncommits orders-0 -40.. every=5"
	const batches = "input orders-0 1 -900=100 -860=1\nmember a .. " +
		"orders-0\ncommits orders-0 ..-900 every=5\ncommits orders-0 -900.. every=50 rate=10"
	hidden := story.Tell(batches)
	hidden.Group.Members[0].RebalanceTimeout = 0
	for o, want := range map[*observation.Observation]string{
		hidden:              "A full batch takes 50 s: check that max.poll.interval.ms",
		story.Tell(steady):  "",
		story.Tell(batches): "",
	} {
		if d := diagnose.Diagnose(o); d.Status != rule.StatusOK || !strings.Contains(d.Summary, want) ||
			want == "" && strings.Contains(d.Summary, "full batch") {
			t.Errorf("want %q: %s", want, d.Summary)
		}
	}
}

func TestAnEmptyGroupSaysWhyItsLastMemberLeft(t *testing.T) {
	d := diagnose.Diagnose(story.Tell("input orders-0 10\nmember a ..-400 orders-0\ncommits orders-0 ..-700 every=5"))
	if d.Status != rule.StatusStop || !strings.Contains(d.Summary, "(400 s ago), when a batch outlasted max.poll.interval.ms") {
		t.Error(d.Summary)
	}
}

func TestTheTimeBeforeATopicsFirstRecordIsNoLull(t *testing.T) {
	for began := 740; began < 760; began++ {
		d := diagnose.Diagnose(story.Tell(fmt.Sprintf("input orders-0 0 -%d=5 -270=0\nmember a .. orders-0\ncommits orders-0 -%[1]d.. every=5",
			began)))
		if d.Finding("input-stopped") == nil {
			t.Errorf("with the first record %d s ago: %s", began, d.Summary)
		}
	}
}

func TestAGroupThatEvictionsEmptiedIsNotToldToStartItsService(t *testing.T) {
	const worked = "input orders-0 10\nmember a ..-3000 orders-0\ncommits orders-0 ..-3300 every=5\n"
	for text, code := range map[string]string{
		worked: "no-consumers",
		worked + "member a -2400..-2100 orders-0\nmember a -1500..-1200 orders-0": "rebalance-storm",
	} {
		d := diagnose.Diagnose(story.Tell(text))
		if f := d.Findings[0]; f.Code != code || !strings.Contains(f.Message, "max.poll.interval.ms") ||
			strings.Contains(f.Remedies[0].Action, "Start") {
			t.Errorf("want %s, for the poll interval: %s", code, d.Summary)
		}
	}
}

func TestAGroupThatEmptiedUnseenMayBeInALongBatch(t *testing.T) {
	o := story.Tell("input orders-0 10\ncommit orders-0 -7000 2000\nmember a -1500..-1200 orders-0")
	o.History.From = story.At(-1100)
	if f := diagnose.Diagnose(o).Findings[0]; f.Confidence != diagnose.Likely || !slices.Contains(f.AlternativeCodes, "rebalance-storm") {
		t.Errorf("%+v", f)
	}
}

// With Describe alone the poll interval is hidden. It may be a second or two, and a batch many times as long.
func TestAnyPollIntervalMayEndMembersThatCommitNothing(t *testing.T) {
	for _, c := range []struct{ poll, batch int }{{2, 8}, {4, 5}, {20, 150}, {30, 200}} {
		text := "input orders-0 10\ncommit orders-0 -7000 2000\n"
		for joined := -12 * c.batch; joined < 0; joined += c.batch {
			text += fmt.Sprintf("member a %d..%d orders-0\n", joined, joined+c.poll)
		}
		o := story.Tell(text)
		o.History.Source, o.History.From = observation.FromWatching, story.At(float64(-12*c.batch-1))
		for i := range o.History.Stays {
			o.History.Stays[i].Member.RebalanceTimeout, o.History.Stays[i].Member.SessionTimeout = 0, 0
		}
		if d := diagnose.Diagnose(o); len(d.Findings) == 0 || d.Findings[0].Code != "rebalance-storm" {
			t.Errorf("%+v: %s", c, d.Summary)
		}
	}
}

func TestACooperativeRoundWaitsForTheBatchInHand(t *testing.T) {
	o := story.Tell("input orders-0,orders-1 10\nmember a .. " +
		"orders-0\nmember b ..-35 orders-1\ncommit orders-0 -900 60000\ncommits orders-1 ..-35 every=5")
	if d := diagnose.Diagnose(o); d.Finding("unowned-partitions") != nil {
		t.Error(d.Summary)
	}
}

func TestTheOnsetIsWhatChangedFirst(t *testing.T) {
	d := diagnose.Diagnose(story.Tell("input orders-0 10 -840=40\nmember a .. orders-0\ncommits orders-0 ..-900 every=5"))
	if d.Onset == nil || d.Onset.Change != measure.ProcessingChanged {
		t.Errorf("commits stopped a minute before the input rose: %s", d.Summary)
	}
}
