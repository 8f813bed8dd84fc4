package render_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/app"
	"kafkalag/internal/text/ref"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/internal/render"
	"kafkalag/internal/render/report"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/testkit/recording"
)

// forAgents finds the name of a tool or an argument, and talk of calls.
var forAgents = regexp.MustCompile(`_(groups?|lag|history|consumer|fix|offline|monitoring|seconds|paths?)\b|[Cc]all\s+again`)

// Every real incident is shown both ways, and held to what all output promises.
func TestRecordedIncidents(t *testing.T) {
	t.Setenv("CLICOLOR_FORCE", "")
	paths, _ := filepath.Glob("../../diagnose/testdata/quick/*.json.gz")
	plotted := 0
	for _, path := range paths {
		r, err := recording.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		o := r.Observation
		result := app.DiagnosisOf(diagnose.For(ref.Person, o))
		d := render.Diagnosis{Diagnosis: result}
		var text, page strings.Builder
		if terminal.New(&text).Show(result) != nil || report.Write(&page, result, "test") != nil {
			t.Fatalf("%s could not be shown", path)
		}
		if found := forAgents.FindString(text.String()); found != "" {
			t.Errorf("%s speaks to an agent: %s", path, found)
		}
		for _, fault := range []string{"NaN", "+Inf", "-Inf", "%!", "ZgotmplZ"} {
			if strings.Contains(text.String(), fault) || strings.Contains(page.String(), fault) {
				t.Errorf("%s shows %s", path, fault)
			}
		}
		if !strings.HasPrefix(text.String(), string(d.Status)+" "+o.Group.ID) || strings.Contains(d.Headline, " is "+string(d.Status)) || strings.Contains(d.Headline, "Lag is ") {
			t.Errorf("%s must open with its verdict, and say it once:\n%s", path, text.String())
		}
		for line := range strings.Lines(text.String()) {
			if ansi.StringWidth(line) > 80 && !strings.Contains(line, ".sh --bootstrap-server") {
				t.Errorf("%s is too wide: %s", path, line)
			}
		}
		if c := d.Chart(); c != nil && len(c.Lag) > 0 {
			plotted++
			if last := c.Lag[len(c.Lag)-1]; !last.At.Equal(o.At) || !c.WithDeleted && last.Lag != *d.TotalLag {
				t.Errorf("%s: the plot ends on %v, and the verdict has %d", path, last, *d.TotalLag)
			}
		}
	}
	if plotted == 0 || plotted < len(paths)*3/4 {
		t.Errorf("only %d of %d incidents have a plot", plotted, len(paths))
	}
}
