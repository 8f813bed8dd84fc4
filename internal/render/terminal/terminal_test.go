package terminal

import (
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"kafkalag/diagnose"
	"kafkalag/internal/app"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"kafkalag/internal/observation"
	"kafkalag/internal/render"
	"kafkalag/internal/testkit/golden"
	_ "kafkalag/internal/testkit/seeded"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A sample is a file in testdata: a result that a tool gave, with the headline of a diagnosis, the observation if a chart needs it, and last the output.
type sample struct {
	path string
	*txtar.Archive
}

func eachSample(t *testing.T, test func(*testing.T, sample)) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		ok(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, sample{path, archive}) })
	}
}

// shown edits every value of the result and the observation, and prints them.
func (s sample) shown(t *testing.T, screen Screen, edit func(key string, value any) any) string {
	edited := func(data []byte) []byte {
		var tree any
		ok(t, json.Unmarshal(data, &tree))
		data, err := json.Marshal(walk("", tree, edit))
		ok(t, err)
		return data
	}
	var o *observation.Observation
	if s.Files[1].Name == "observation" {
		ok(t, json.Unmarshal(edited(s.Files[1].Data), &o))
	}
	job := app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Name == s.Files[0].Name })]
	result, data := reflect.New(job.Result).Interface().(app.Result), edited(s.Files[0].Data)
	ok(t, json.Unmarshal(data, result))
	switch r := result.(type) {
	case *app.History:
		r.Observation = o
	case *app.Diagnosis:
		ok(t, json.Unmarshal(data, &struct{ Headline *string }{&r.Headline}))
		if r.Observation = o; o != nil {
			r.Verdict = diagnose.Diagnose(o)
		}
	}
	var out strings.Builder
	screen.out = &out
	ok(t, screen.Show(result))
	if plan, hasFiles := result.(*app.Monitoring); hasFiles {
		ok(t, screen.Files(plan))
	}
	return out.String()
}

func walk(key string, tree any, edit func(string, any) any) any {
	switch node := tree.(type) {
	case map[string]any:
		for name, child := range node {
			node[name] = walk(name, child, edit)
		}
	case []any:
		for i, child := range node {
			node[i] = walk(key, child, edit)
		}
	default:
		return edit(key, tree)
	}
	return tree
}

func unchanged(_ string, value any) any { return value }

func TestGolden(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		got := s.shown(t, Screen{width: widest, isTerminal: true}, unchanged)
		s.Files[len(s.Files)-1].Data = []byte(got)
		golden.File(t, s.path, string(txtar.Format(s.Archive)))
		coloured := s.shown(t, Screen{width: widest, isTerminal: true, colour: true}, unchanged)
		if coloured == got || !slices.Equal(strings.Fields(ansi.Strip(coloured)), strings.Fields(got)) {
			t.Errorf("colour must be added to the same words:\n%s", coloured)
		}
	})
}

// Each attack is put at the end of every text, whether or not the tool would have let it through.
func TestHostileTextStaysTextAndFits(t *testing.T) {
	ownEscape := regexp.MustCompile(`\x1b\[(|[127]|3[1-6])m`)
	const copied = "COPIED" // marks what must never be wrapped
	for _, attack := range []string{
		"\x1b[2J\x1b]52;c;aGk=\a\x1b[8m", "\u009b2J\r\b\x00\x7f", "\u202egnp\u2066", strings.Repeat("x", 250), strings.Repeat("注文", 60), strings.Repeat("é👩🏽", 50),
	} {
		edit := func(key string, value any) any {
			text, isText := value.(string)
			if _, err := time.Parse(time.RFC3339, text); !isText || err == nil || slices.Contains([]string{"status", "name", "check"}, key) {
				return value
			}
			if slices.Contains([]string{"command", "apply", "diff", "snippet", "content"}, key) {
				return copied + attack
			}
			return text + attack
		}
		eachSample(t, func(t *testing.T, s sample) {
			for _, width := range []int{narrowest, widest} {
				for line := range strings.Lines(ownEscape.ReplaceAllString(s.shown(t, Screen{width: width, colour: true}, edit), "")) {
					line = strings.TrimSuffix(line, "\n")
					if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) || ansi.StringWidth(line) > width && !strings.Contains(line, copied) {
						t.Errorf("in %d columns: %q", width, line)
					}
				}
			}
		})
	}
}

func TestHugeNumbersFit(t *testing.T) {
	edit := func(key string, value any) any {
		if slices.Contains([]string{"lag", "total_lag", "committed", "lag_seconds", "max_lag_seconds", "member_count"}, key) {
			return int64(math.MaxInt64 / 2)
		}
		return value
	}
	eachSample(t, func(t *testing.T, s sample) {
		usual := s.shown(t, Screen{width: widest}, unchanged)
		for line := range strings.Lines(s.shown(t, Screen{width: widest}, edit)) {
			if ansi.StringWidth(line) > widest && !strings.Contains(usual, line) {
				t.Errorf("too wide: %s", line)
			}
		}
	})
}

func show(t *testing.T, screen Screen, tool, result string) string {
	return sample{Archive: &txtar.Archive{Files: []txtar.File{{Name: tool, Data: []byte(result)}, {}}}}.shown(t, screen, unchanged)
}

func TestUnknownIsNeverZero(t *testing.T) {
	for tool, result := range map[string]string{
		"list_groups":    `{"groups": [{"group": "g"}]}`,
		"describe_group": `{"members": [{"client_id": "c"}]}`,
		"partition_lag":  `{"partitions": [{"topic": "t", "partition": 7}], "unsubscribed": [{"topic": "u", "partitions": 1}]}`,
		"diagnose_group": `{"status": "UNKNOWN", "in_per_second": 5}`,
	} {
		if out := show(t, Screen{width: widest}, tool, result); strings.ContainsAny(out, "0█▏") || !strings.Contains(out, "unknown") {
			t.Errorf("%s:\n%s", tool, out)
		}
	}
}

func TestWhatIsCopiedStaysWhole(t *testing.T) {
	long := strings.Repeat("a-long-name ", 12) + "end"
	diff := "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n \ufeff\tkey:\u00a0 \r\n-old\r\n+" + long + "\r\n"
	result, _ := json.Marshal(map[string]any{"diff": diff, "apply": "git -C '" + long + "'"})
	if out := show(t, Screen{width: narrowest}, "tune_consumer", string(result)); !strings.Contains(out, diff) || !strings.Contains(out, "git -C '"+long+"'") {
		t.Errorf("got %q", out)
	}
	out := show(t, Screen{width: widest, colour: true}, "tune_consumer", string(result))
	if !strings.Contains(out, string(red)+"-old") || !strings.Contains(out, string(green)+"+a-long") || !strings.Contains(out, string(bold)+"--- a/f") {
		t.Errorf("the diff is not coloured: %q", out)
	}
	if out := show(t, Screen{width: widest}, "tune_consumer", `{"diff": "+a\u001b[2J\n"}`); !strings.Contains(out, `+a\x1b[2J`) || !strings.Contains(out, "spelled out") {
		t.Errorf("a diff that had to be altered must say so: %q", out)
	}
	id := strings.Repeat("g", 70)
	if out := show(t, Screen{width: widest}, "list_groups", `{"groups": [{"group": "`+id+`"}]}`); !strings.Contains(out, id) {
		t.Errorf("a group's id must not be cut:\n%s", out)
	}
}

func TestWrappingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab-  `注é\x1b\n")), 0, 400, -1).Draw(t, "text")
		p := &page{width: rapid.IntRange(narrowest, widest).Draw(t, "width")}
		p.paragraph(indent, span{text, plain})
		out := p.text.String()
		if squeeze := strings.NewReplacer(" ", "", "\n", "").Replace; squeeze(out) != squeeze(render.Printable(text)) {
			t.Fatalf("got %q", out)
		}
		for line := range strings.Lines(out) {
			if ansi.StringWidth(line) > p.width {
				t.Fatalf("too wide: %q", line)
			}
		}
	})
}

func TestSparkline(t *testing.T) {
	for want, lags := range map[string][]int64{
		"▁▂▃▄▅▆▇█": {1000, 8000},
		"▁······█": {1000, 9000},
		"▁▁▁▁▁▁▁▁": {0, 0},
		"▅▅▅▅▅▅▅▅": {900, 900},
		"▂▂▂▂▁▁▁▁": {1, 0},
		"▁▁▁▁█▁▁▁": {0, 0, 0, 0, 0, 0, 0, 0, 500, 0, 0, 0, 0, 0, 0},
	} {
		c := &render.Chart{From: time.Unix(0, 0), To: time.Unix(int64(len(lags)-1), 0)}
		for i, lag := range lags {
			c.Lag = append(c.Lag, render.Point{At: time.Unix(int64(i), 0), Lag: lag, AfterGap: lag == 9000})
		}
		if got := sparkline(c, 8); got != want {
			t.Errorf("%v: got %s, want %s", lags, got, want)
		}
	}
}

func TestJSONAndErrorsCarryNoEscape(t *testing.T) {
	const name = "a\u009b2J\u202e\U000e0041注"
	var out strings.Builder
	screen := &Screen{out: &out, width: widest}
	ok(t, screen.JSON(name))
	var decoded string
	ok(t, json.Unmarshal([]byte(out.String()), &decoded))
	screen.Error(errors.New("bad \x1b[2J" + name))
	if decoded != name || strings.ContainsAny(out.String(), "\x1b\u009b\u202e\U000e0041") {
		t.Errorf("got %q", out.String())
	}
}
