package offline_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
)

func TestEveryVersionAndMode(t *testing.T) {
	for _, version := range versions {
		for mode, text := range modes(t, version) {
			if mode == "missing" {
				expect(t, observe(t, "", text), "UNKNOWN", `"nobody" does not exist`)
				continue
			}
			t.Run(version+" "+mode, func(t *testing.T) {
				healthy, gone := observe(t, "healthy", text), observe(t, "gone", text)
				paste := healthy.Pastes[0]
				if healthy.Group.State != observation.Stable || paste.MemberCount == nil || *paste.MemberCount != 2 || len(healthy.Pastes) != 1 {
					t.Errorf("want two members of a stable group: %s", asJSON(healthy))
				}
				expect(t, healthy, "UNKNOWN")
				switch kind, _, _ := strings.Cut(mode, "-"); kind {
				case "members":
					expect(t, observe(t, "idle", text), "UNKNOWN", "Idle members: 1 of 3")
					static := observe(t, "static", text).Group.Members
					if static[0].InstanceID != "" || static[1].InstanceID != "orders-0" || static[1].ClientID != "consumer-static-orders-0" || static[0].Host != "/127.0.0.1" {
						t.Errorf("the instance id is blank for one member only: %+v", static)
					}
				case "state":
					if g := healthy.Group; g.Assignor != "range" || g.Coordinator.ID != 1 || gone.Group.Assignor != "" {
						t.Errorf("%+v, %+v", g, gone.Group)
					}
				default:
					if lag := healthy.Lag(); len(lag.Partitions) != 6 || *lag.Total != sumOfLag(text, "healthy") || *gone.Lag().Total != sumOfLag(text, "gone") {
						t.Errorf("the lag should be the tool's: %s", asJSON(lag))
					}
					expect(t, gone, "STOP no-consumers/likely")
					if observe(t, "idle", text).Pastes[0].MemberCount != nil {
						t.Error("this table hides an idle member, so the count is unknown")
					}
				}
				if gone.Group.State != observation.Empty {
					t.Errorf("gone is %s", gone.Group.State)
				}
				if version == "4.4.0" && !strings.HasPrefix(mode, "state") {
					if m := observe(t, "spaces", text).Group.Members[0]; m.ClientID != "probe@vm (github.com/segmentio/kafka-go)" || !strings.HasPrefix(m.ID, m.ClientID+"-") {
						t.Errorf("ids with spaces: %+v", m)
					}
					if g := observe(t, "healthy-848", text).Group; g.Type != observation.Consumer || len(g.Members) != 2 {
						t.Errorf("%+v", g)
					}
				}
			})
		}
	}
}

// sumOfLag adds up the column as it was printed.
func sumOfLag(text, group string) (sum int64) {
	for line := range strings.Lines(text) {
		if cells := strings.Fields(line); len(cells) > 4 && cells[0] == group {
			var lag int64
			_, _ = fmt.Sscan(cells[len(cells)-4], &lag)
			sum += lag
		}
	}
	return sum
}

func TestModesOfOneMomentAreOneLook(t *testing.T) {
	for _, version := range versions {
		m := modes(t, version)
		text := m["offsets"] + m["state"] + m["members"]
		idle, gone := observe(t, "idle", text), observe(t, "gone", text)
		if expect(t, idle, "UNKNOWN", "One paste", "idle-members"); len(idle.Pastes) != 1 || len(idle.Group.Members) != 3 || len(gone.Pastes) != 1 {
			t.Errorf("%s: %s %s", version, asJSON(idle), asJSON(gone))
		}
	}
}

func TestOldTablesNameNoGroup(t *testing.T) {
	old := modes(t, "2.2.2")
	all := old["offsets"] + old["members-verbose"] + old["state"]
	for want, o := range map[string]*observation.Observation{
		"":       observe(t, "", all),
		"given":  observe(t, "given", all),
		"in use": observe(t, "", "$ kafka-consumer-groups.sh --describe --group 'in use'\n"+all),
	} {
		if o.Group.ID != want || len(o.Pastes) != 1 || len(o.Partitions) != 6 || len(o.Group.Members) != 2 || o.Group.Assignor != "range" || *o.Lag().Total != 54 {
			t.Errorf("%q: %s", want, asJSON(o))
		}
	}
	expect(t, observe(t, "", old["gone"]), "STOP no-consumers/likely", `Group "gone"`, "4,060 records")
}

// runsOf gives a group's part of each recorded run, without the line of date.
func runsOf(t testing.TB, version, group string) []string {
	var runs []string
	for _, run := range regexp.MustCompile(`Fri Dec.*\n`).Split(recorded(t, "runs/"+version+".txt"), -1)[1:] {
		own := regexp.MustCompile(`(?m)^.*'` + group + `'.*\n|^GROUP.*\n(` + group + ` .*\n)+`)
		runs = append(runs, "\n"+strings.Join(own.FindAllString(run+"\n", -1), "\n"))
	}
	return runs
}

func TestRecordedRuns(t *testing.T) {
	for _, version := range versions {
		text := recorded(t, "runs/"+version+".txt")
		for group, want := range map[string]struct{ timed, untimed string }{
			"healthy":  {"UNKNOWN, keeps up", "UNKNOWN, keeps up"},
			"static":   {"UNKNOWN, keeps up", "UNKNOWN, keeps up"},
			"idle":     {"UNKNOWN, keeps up", "UNKNOWN, keeps up"},
			"gone":     {"STOP no-consumers/likely", "STOP no-consumers/likely"},
			"past-end": {"STOP commit-past-end/likely no-consumers/likely", "STOP commit-past-end/likely no-consumers/likely"},
			"hot":      {"ERROR hot-partition/likely", "ERROR hot-partition/likely"},
			"too-few":  {"ERROR too-few-consumers/likely", "ERROR too-few-consumers/likely"},
			"one-hung": {"ERROR member-stalled/likely", "ERROR member-stalled/likely"},
			// A minute without a commit is no proof where nobody else commits.
			"stalled": {"UNKNOWN", "UNKNOWN"},
			"never":   {"UNKNOWN", "UNKNOWN"},
		} {
			t.Run(version+" "+group, func(t *testing.T) {
				runs := runsOf(t, version, group)
				expect(t, observe(t, group, text), want.timed)
				expect(t, observe(t, "", runs[2], runs[5]), want.untimed)
				expect(t, observe(t, "", runs[5]+runs[2]), want.untimed)
				for _, run := range runs {
					if got := outline(observe(t, "", run)); got == "OK" || strings.Contains(got+outline(observe(t, "", run+run)), "keeps up") {
						t.Errorf("one paste is never OK, nor is the same one twice:\n%s", run)
					}
				}
			})
		}
		if got := outline(observe(t, "deploy", text)); got != "OK" && !strings.HasPrefix(got, "UNKNOWN") {
			t.Errorf("%s: a rolling deploy is no storm: %s", version, got)
		}
	}
	expect(t, observe(t, "poll-storm", recorded(t, "runs/4.4.0.txt")), "STOP rebalance-storm/likely", "does not show why")
	expect(t, observe(t, "restarts", recorded(t, "runs/4.4.0.txt")), "WARN rebalance-storm/likely")
}

func eachLine(text string, change func(string) string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = change(lines[i])
	}
	return strings.Join(lines, "\n")
}

func TestPastesAsPeoplePassThemOn(t *testing.T) {
	runs := runsOf(t, "4.4.0", "too-few")
	want := observe(t, "", runs[2]+runs[5])
	spaces := regexp.MustCompile(` +`)
	prefix := func(p string) func(string) string {
		return func(run string) string { return eachLine(run, func(line string) string { return p + line }) + "\n" }
	}
	for name, change := range map[string]func(string) string{
		"CRLF":     func(run string) string { return strings.ReplaceAll(run, "\n", "\r\n") },
		"CR":       func(run string) string { return strings.ReplaceAll(run, "\n", "\r") },
		"squeezed": func(run string) string { return spaces.ReplaceAllString(run, " ") },
		"tabs":     func(run string) string { return spaces.ReplaceAllString(run, "\t") },
		"no-break": func(run string) string { return strings.ReplaceAll(run, " ", "\u00a0") },
		"fenced":   func(run string) string { return "Here it is again, at 3 or so:\n```text" + run + "```\nAny idea?\n" },
		"Slack":    func(run string) string { return "```" + strings.TrimSpace(run) + "```\n" },
		"prompt": func(run string) string {
			return "[15:04:05] ops@bastion:~$ kafka-consumer-groups --describe \\\n  --group \"$GROUP\"\nSLF4J: Class path contains multiple SLF4J bindings." + run + "ops@bastion:~$ \n"
		},
		// 3.9 ends its table without a line break.
		"run into a prompt": func(run string) string { return strings.TrimSpace(run) + "ops@bastion:~$ export PASSWORD=canary-\n" },
		"double spaced":     func(run string) string { return strings.ReplaceAll(run, "\n", "\n\n") },
		"colours": func(run string) string {
			return strings.ReplaceAll(run, "orders", "\x1b[01;31m\x1b[Korders\x1b[m\x1b[K")
		},
		"grep": func(run string) string { return regexp.MustCompile(`GROUP.*\n`).ReplaceAllString(run, "") },
		"Markdown": func(run string) string {
			return eachLine(run, func(line string) string { return "| " + spaces.ReplaceAllString(line, " | ") + " |" }) + "\n"
		},
		"thousands": func(run string) string { return regexp.MustCompile(` (\d)(\d{3}) `).ReplaceAllString(run, " $1,$2 ") },
		"indented":  prefix("    "),
		"quoted":    prefix("> > "),
		"compose":   prefix("kafka-1  | "),
		"CI":        prefix("2026-12-25T15:36:09.1234567Z "),
		"kubectl":   prefix("[pod/tools/kafka] "),
	} {
		got, err := observeAll("", change(runs[2])+change(runs[5]))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff([]*observation.Observation{want}, got); diff != "" {
			t.Errorf("%s:\n%.1500s", name, diff)
		}
	}
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(runs[2] + runs[5])
	ok(t, err)
	if diff := cmp.Diff(want, observe(t, "", powerShell)); diff != "" {
		t.Errorf("UTF-16:\n%s", diff)
	}
}

// At any width of a terminal, what is read is right, and the rest is unknown.
func TestCutAndWrappedLinesAreNeverMisread(t *testing.T) {
	for _, group := range []string{"healthy", "too-few"} {
		run := runsOf(t, "4.4.0", group)[5]
		want := observe(t, "", run)
		readable := 0
		for width := 40; width < 190; width++ {
			for _, rest := range []func(string) string{func(string) string { return "" }, func(s string) string { return "\n" + s }} {
				all, err := observeAll("", eachLine(run, func(line string) string { return line[:min(len(line), width)] + rest(line[min(len(line), width):]) }))
				if ok(t, err); len(all[0].Partitions) == 0 {
					continue
				}
				readable++
				o := all[0]
				members := len(o.Group.Members)
				if len(all) != 1 || outline(o) != "UNKNOWN" || members != 0 && members != 2 || len(o.Partitions) != len(want.Partitions) {
					t.Fatalf("at %d columns: %s %s", width, outline(o), asJSON(all))
				}
				for i, p := range o.Partitions {
					if p.Log != nil && (*p.Log != *want.Partitions[i].Log || *p.Committed != *want.Partitions[i].Committed) {
						t.Fatalf("at %d columns: %s", width, asJSON(p))
					}
				}
			}
		}
		if readable < 220 {
			t.Errorf("all that shows the end offset can be read, not just %d", readable)
		}
	}
}

func TestTimes(t *testing.T) {
	runs := runsOf(t, "4.4.0", "healthy")
	first := time.Date(2026, 3, 7, 23, 58, 30, 0, time.UTC)
	second := first.Add(200 * time.Second)
	for _, layout := range []string{
		time.UnixDate, "Mon Jan _2 15:04:05 CEST 2006", "Mon Jan _2 03:04:05 PM MST 2006", "Mon 02 Jan 2006 03:04:05 PM MST", "Mon _2 Jan 15:04:05 GMT 2006",
		time.RFC1123Z, time.RFC3339, "2006-01-02T15:04:05-07:00", "=== 2006-01-02 15:04:05 ===", "# 15:04:05", "[15:04:05]", "Sa 7. Mär 15:04:05 CET 2006", "at 15:04:05:",
		"Monday, January 2, 2006 3:04:05 PM", "# 15:04", "At 15:04 UTC:", "2006-01-02 15:04",
		"Every 2.0s: kafka-consumer-groups --describe --group healthy      bastion: Mon Jan _2 15:04:05 2006",
		"Every 2.0s: kafka-consumer-groups --describe --group healthy      Mon Jan _2 15:04:05 2006",
	} {
		stamp := func(at time.Time) string {
			head, format := "", layout
			if i := strings.Index(layout, "Mon Jan"); strings.HasPrefix(layout, "Every") {
				head, format = layout[:i], layout[i:]
			}
			return head + at.Format(format) + "\n"
		}
		want := 200 * time.Second
		if !strings.Contains(layout, ":05") {
			want = 3 * time.Minute
		}
		for _, text := range []string{stamp(first) + runs[0] + stamp(second) + runs[5], runs[0] + stamp(first) + runs[5] + stamp(second)} {
			if o := observe(t, "", text); o.At.Sub(o.Pastes[0].At) != want {
				t.Errorf("%q: %v to %v", stamp(first), o.Pastes[0].At, o.At)
			}
		}
	}
	for name, text := range map[string]string{
		"only one has a time":   first.Format(time.UnixDate) + runs[0] + runs[5],
		"a log's line has one":  "[2026-03-07 10:00:00,000] WARN slow" + runs[0] + "[2026-03-07 10:05:00,000] WARN slow" + runs[5],
		"so has a short one":    "2026-03-07 10:00:00 WARN" + runs[0] + "2026-03-07 10:05:00 WARN" + runs[5],
		"a prompt has one":      "10:00:00 $ lag" + runs[0] + "10:05:00 $ lag" + runs[5],
		"a sentence has a time": "it began at 10:00" + runs[0] + "we deploy at 10:05" + runs[5],
	} {
		if o := observe(t, "", text); !o.At.IsZero() || diagnose.Diagnose(o).Group.Rates.In != nil {
			t.Errorf("%s, yet it is dated %v", name, o.At)
		}
	}
	if rates := diagnose.Diagnose(observe(t, "too-few", recorded(t, "runs/4.4.0.txt"))).Group.Rates; *rates.In < 75 || *rates.In > 82 || *rates.Out < 30 || *rates.Out > 35 {
		t.Errorf("80 records a second were written, and two members took 60 ms for each: %s", asJSON(rates))
	}
}

// table prints rows of "owner committed end" for the partitions of one topic. The owner - is none.
func table(minute int, rows ...string) string {
	text := "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"
	if minute >= 0 {
		text = fmt.Sprintf("2026-03-07T10:%02d:00Z\n", minute) + text
	}
	for i, row := range rows {
		var owner string
		var committed, end int
		_, _ = fmt.Sscan(row, &owner, &committed, &end)
		numbers := fmt.Sprint(committed, end, end-committed)
		if committed < 0 {
			numbers = fmt.Sprint("- ", end, " -")
		}
		if owner == "-" {
			text += fmt.Sprintln("g orders", i, numbers, "- - -")
		} else {
			text += fmt.Sprintln("g orders", i, numbers, owner, "/10.0.0.1", owner)
		}
	}
	return text
}

func TestWhatMovementShows(t *testing.T) {
	const untimed = -1
	for name, c := range map[string]struct {
		text, want, says string
	}{
		"draining":                {table(untimed, "a 0 50000", "b 0 50000") + table(untimed, "a 9000 51000", "b 9000 51000"), "UNKNOWN, keeps up", "5.25 times the time between"},
		"draining, with times":    {table(0, "a 0 50000") + table(2, "a 12000 50000"), "UNKNOWN, keeps up", "380 s"},
		"one drains, one stands":  {table(untimed, "a 0 50000", "b 0 50000") + table(untimed, "a 900 50000", "b 0 50000"), "UNKNOWN", "No committed offset has advanced on orders-1"},
		"a steady backlog":        {table(0, "a 0 50000") + table(2, "a 6000 56000"), "UNKNOWN", "confirm a trend"},
		"slow":                    {table(untimed, "a 0 5000", "b 0 5000") + table(untimed, "a 2000 9000", "b 2000 9000"), "ERROR slow-processing/likely", "Look again"},
		"slow beside a peer":      {table(0, "a 0 5000", "b 4990 5000") + table(1, "a 1000 9000", "b 8990 9000"), "ERROR slow-member/likely", "16.7 records/s"},
		"a burst":                 {table(0, "a 1000 1010") + table(1, "a 3000 60000"), "UNKNOWN", "confirm a trend"},
		"a burst that is over":    {table(0, "a 0 9000") + table(1, "a 3000 60000") + table(2, "a 6000 60100"), "UNKNOWN", ""},
		"just started":            {table(0, "a -1 100") + table(1, "a 890 900") + table(2, "a 1790 1800"), "UNKNOWN, keeps up", "keeps up"},
		"between two commits":     {table(untimed, "a 0 50000") + table(untimed, "a 9000 51000") + table(untimed, "a 9000 52000"), "UNKNOWN", ""},
		"a commit once a minute":  {table(untimed, "a 1000 5000") + table(untimed, "a 1000 7000"), "UNKNOWN", "Too little changed"},
		"the same, for longer":    {table(0, "a 1000 5000") + table(2, "a 13000 18000") + table(3, "a 19000 23000"), "UNKNOWN, keeps up", "keeps up"},
		"stalled for minutes":     {table(0, "a 1000 5000") + table(3, "a 1000 7000"), "STOP group-stalled/likely", "180 s"},
		"a backlog of ages":       {table(untimed, "a 0 50000", "b 0 50000") + table(untimed, "a 0 51000", "b 0 51000"), "STOP group-stalled/likely", "have no times"},
		"frozen after the first":  {table(0, "a 0 10", "a 0 10") + table(1, "a 900 910", "a 900 910") + table(5, "a 900 4500", "a 4490 4500"), "ERROR partition-stalled/likely", "orders-0 is 900"},
		"one partition frozen":    {table(untimed, "a 100 9000", "a 8990 9000") + table(untimed, "a 100 9900", "a 9890 9900"), "ERROR partition-stalled/likely", "orders-0"},
		"frozen beside many":      {table(0, slices.Repeat([]string{"a 0 300"}, 12)...) + table(2, append(slices.Repeat([]string{"a 72000 72300"}, 11), "a 0 72300")...), "UNKNOWN", "orders-11"},
		"a lag that has risen":    {table(0, "a 0 700") + table(4, "a 84000 102000"), "UNKNOWN", "Too few commits"},
		"a lag that is as before": {table(0, "a 0 12000") + table(4, "a 96000 114000"), "UNKNOWN, keeps up", "keeps up"},
		"just deployed":           {table(0, "a 0 10") + table(1, "b 900 910") + table(3, "b 2700 2710"), "UNKNOWN", "as they do in a deploy"},
		"deployed a while ago":    {table(0, "a 0 10") + table(1, "b 900 910") + table(7, "b 6300 6310"), "OK", "keeps up"},
		"partitions read in turn": {table(0, "a 0 90000", "a 0 90000") + table(5, "a 60000 91000", "a 0 91000"), "OK", "draining"},
		"rewound":                 {table(0, "a 9000 9010") + table(1, "a 100 9500"), "WARN offsets-rewound/sure", "from 9000 to 100"},
		"recreated":               {table(untimed, "- 9000 9010") + table(untimed, "- 9000 20"), "ERROR commit-past-end/likely no-consumers/likely", "log end offset is 20"},
		"unowned":                 {table(0, "a 0 10", "- 0 900") + table(1, "a 900 910", "- 0 1800"), "ERROR unowned-partitions/likely", "orders-1"},
		"between two rounds":      {table(untimed, "a 0 10", "- 0 900"), "UNKNOWN", "One paste"},
		"never committed":         {table(0, "a -1 100") + table(3, "a -1 900"), "WARN never-committed/likely", "Lag is unknown"},
		"no commit on one":        {table(0, "a 0 10", "a -1 100") + table(1, "a 900 900", "a -1 100"), "UNKNOWN", "orders-1"},
		"a job with no members":   {table(0, "- 0 10") + table(1, "- 900 905") + table(2, "- 1800 1805"), "OK", "manual-assignment"},
		"a reset, or a job":       {table(0, "- 0 50000") + table(1, "- 50000 50000"), "UNKNOWN", "operator's reset"},
		"just emptied":            {table(0, "a 0 9000") + table(1, "- 0 9500"), "UNKNOWN", "no members now"},
		"deploy and rollback":     {table(0, "a 0 5", "a 0 5") + table(1, "b 9 9", "b 9 9") + table(2, "c 20 20", "c 20 20"), "UNKNOWN", "rebalance-storm"},
		"a row is left out":       {strings.ReplaceAll(table(0, "a 0 5", "a 0 5")+table(1, "a 9 9", "a 9 9"), "g orders 0", "..."), "UNKNOWN", "Rows are missing"},
		"a lag that was edited":   {table(0, "a 0 5") + strings.Replace(table(1, "a 9 9"), "9 9 0", "9 9 7000", 1), "UNKNOWN", "LAG is not"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observe(t, "", c.text)
			expect(t, o, c.want, c.says)
			if d := diagnose.Diagnose(o); o.At.IsZero() && regexp.MustCompile(`records/s|_second|ms_per`).MatchString(asJSON(d)) {
				t.Errorf("there is no rate without times: %s", asJSON(d.Findings))
			}
		})
	}
}

func TestARebalanceIsBlockedOnlyAmongTheSameMembers(t *testing.T) {
	run := func(minute int, member string) string {
		const warning = "Warning: Consumer group 'g' is rebalancing.\n"
		return table(minute) + warning + table(-1, "- 0 9000") + warning + "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS\ng " + member + " /10.0.0.1 c 0\n"
	}
	expect(t, observe(t, "", run(0, "a")+run(3, "a")), "STOP rebalance-blocked/likely", "180 s")
	expect(t, observe(t, "", run(0, "a")+run(3, "b")), "STOP", "may be only a deploy")
}

func TestNextQuotesTheGroup(t *testing.T) {
	o := observe(t, "", "Consumer group 'a b; rm -r $x' has no active members.")
	d := diagnose.Diagnose(o)
	for _, step := range offline.Next(o, d.Status, d.Findings)[:2] {
		if !strings.Contains(step.Command, `--group 'a b; rm -r $x'`) {
			t.Error(step.Command)
		}
	}
}

func TestOnlyWhatIsNoTextIsRefused(t *testing.T) {
	for _, text := range []string{
		"our consumer is slow", table(0), "GROUP TOPIC PARTITION NEW-OFFSET\ng orders 0 100\n", "orders 1 2 5 3\n2026 1 2 5 3 a b c\n",
		"the partition lag is high for that topic", "\x00\x00\x00\x00a log that was truncated while it was open", `{"card":"canary-1"}`,
	} {
		expect(t, observe(t, "", text), "UNKNOWN", "What can be read")
	}
	for text, want := range map[string]string{
		"\x00\xff\xfe\x01":          "it is binary",
		"PK\x03\x04\x14\x00app.log": "it is binary",
		"":                          "is empty",
		" \n\r\n":                   "is empty",
		"\x1f\x8b\x08 and no more":  "gzip data is damaged",
	} {
		if _, err := observeAll("", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := observeAll("helthy", modes(t, "4.4.0")["offsets"]); err == nil || !strings.Contains(err.Error(), `it has "healthy", `) {
		t.Errorf("want the nearest name first: %v", err)
	}
}

func TestNewMembersInEveryPasteAreAStorm(t *testing.T) {
	var text string
	for i := range 100 {
		text += table(i, fmt.Sprintf("m%d %d %d", i, 900*i, 900*i+10))
	}
	if d := diagnose.Diagnose(observe(t, "", text)); d.Finding("rebalance-storm") == nil {
		t.Error(d.Summary)
	}
}
