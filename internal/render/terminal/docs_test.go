package terminal

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/diagnose"
	"kafkalag/internal/app"
	"kafkalag/internal/testkit/golden"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/text/ref"
)

// The docs show what the command prints for incidents that were recorded on Apache Kafka.
func TestTheSamplesInTheDocsAreCurrent(t *testing.T) {
	diagnosed := func(name string) (*app.Diagnosis, string) {
		r, err := recording.Load("../../../diagnose/testdata/quick/" + name + ".full.json.gz")
		ok(t, err)
		recorded, err := json.Marshal(r.Observation) // its topic and clients are named after the recording
		ok(t, err)
		ok(t, json.Unmarshal([]byte(strings.ReplaceAll(string(recorded), name, "orders")), r.Observation))
		r.Observation.Group.ID = "order_processing_group"
		d := app.DiagnosisOf(diagnose.For(ref.Person, r.Observation))
		var out strings.Builder
		ok(t, (&Screen{out: &out, width: widest, colour: true}).Show(d))
		return d, "$ kafka-lag diagnose " + d.Group + "\n\n" + out.String()
	}
	storm, _ := diagnosed("storm-at-default-timeouts")
	golden.Section(t, "../../../README.md", "sample", "> "+storm.Summary+"\n")
	_, coloured := diagnosed("poison-that-crashes")
	golden.File(t, "../../../docs/diagnose.svg", picture(coloured))
}

// picture draws a terminal's output. It gives each run of text its own width, so that any font keeps the columns.
func picture(output string) string {
	const cell, row, margin = 8, 18, 16
	classes := map[style]string{bold: "b", faint: "f", reverse: "b", red: "r", green: "g", yellow: "y", blue: "c", magenta: "m", cyan: "c"}
	runs := regexp.MustCompile("((?:\x1b\\[\\d*m)*)([^\x1b]*)")
	lines := strings.Split(strings.TrimSpace(output), "\n")
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d">
<style>text{font:13.3px Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre;fill:#d8dee9}.b{font-weight:bold}.f{fill:#8b94a5}.r{fill:#ff7580}.g{fill:#56cf8a}.y{fill:#f0b44c}.m{fill:#c79bf5}.c{fill:#6cc7e6}</style>
<rect width="100%%" height="100%%" rx="8" fill="#161a22"/>
`, widest*cell+2*margin, len(lines)*row+2*margin)
	for i, line := range lines {
		column := 0
		for _, run := range runs.FindAllStringSubmatch(line, -1) {
			var class []string
			for escape := range strings.SplitAfterSeq(run[1], "m") {
				class = append(class, classes[style(escape)])
			}
			width := ansi.StringWidth(run[2])
			if strings.TrimSpace(run[2]) != "" {
				fmt.Fprintf(&svg, `<text x="%d" y="%d" textLength="%d" class="%s">%s</text>`+"\n",
					margin+column*cell, margin+i*row+13, width*cell, strings.TrimSpace(strings.Join(class, " ")), html.EscapeString(run[2]))
			}
			column += width
		}
	}
	return svg.String() + "</svg>\n"
}
