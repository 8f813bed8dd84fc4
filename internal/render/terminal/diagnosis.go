package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// worstPartitions keeps the verdict, the charts and the bars on one screen of 24 lines.
const worstPartitions = 6

func (p *page) diagnosis(d render.Diagnosis) {
	colour := colourOf(d.Status)
	subject := []span{{d.Name(), bold}}
	if d.Cause() != "" {
		subject = append(subject, span{"·", faint}, span{d.Cause(), bold + colour})
	}
	p.verdict(string(d.Status), colour, subject...)
	p.paragraph(span{}, span{d.Headline, plain})
	p.gap()
	p.figures(d.Figures())
	p.chart("Lag over time", d.Chart(), colour)
	p.chart("In Prometheus", d.LongChart(), colour)
	worst, others := d.Worst(worstPartitions)
	p.partitions(worst, colour, false)
	if others > 0 {
		p.line(indent, span{"and " + words.Number(others) + " more", faint})
	}
	for _, f := range d.Findings {
		p.finding(f, d.Headlines(f))
	}
	if len(d.Candidates) > 0 {
		p.heading("Not ruled out")
	}
	for _, c := range d.Candidates {
		p.paragraph(doubt, span{c.Code + ":", magenta}, span{c.Check, plain})
	}
	if len(d.Unexplained) > 0 {
		p.heading("Unexplained in the logs")
	}
	for _, u := range d.Unexplained {
		p.paragraph(bullet, span{fmt.Sprintf("%s:%d", cmp.Or(u.File, "input"), u.Line), plain}, span{words.Count(u.Count, "time"), bold},
			span{strings.TrimSpace(u.Logger + " " + u.Exception), faint})
	}
	if len(d.Next) > 0 {
		p.heading("Next")
		p.remedies(d.Next)
	}
	p.closing(d.LeftOut, d.Skipped)
}

// figures sets the notes in a column of their own.
func (p *page) figures(figures []render.Figure) {
	width := 0
	for _, f := range figures {
		width = max(width, cells(f.Value))
	}
	for _, f := range figures {
		p.hang([]span{label(f.Label), value(f.Value, bold), {text: spaces(width - cells(f.Value) + gutter)}}, span{f.Note, faint})
	}
}

// finding does not repeat a message that was said already.
var severityColours = map[string]style{"critical": red, "warning": yellow, "info": blue}

func (p *page) finding(f rule.Finding, said bool) {
	colour := severityColours[f.Severity]
	p.gap()
	p.paragraph(span{"■ ", colour}, span{f.Code, bold + colour}, span{fmt.Sprintf("(%s, %s)", f.Severity, f.Confidence), faint})
	if !said {
		p.paragraph(indent, span{f.Message, plain})
	}
	for _, evidence := range f.Evidence {
		p.paragraph(bullet, span{evidence, plain})
	}
	for _, a := range f.Alternatives() {
		p.paragraph(doubt, span{"Alternative:", magenta}, span{a.Cause + " " + a.Check, plain})
	}
	if len(f.Evidence) > 1 && len(f.Remedies) > 0 { // a short finding reads better as one block
		p.gap()
	}
	p.remedies(f.Remedies)
	for _, avoid := range f.Avoid {
		p.paragraph(harm, span{avoid, plain})
	}
}

func (p *page) remedies(remedies []rule.Remedy) {
	margin := cells(advice.text)
	for _, remedy := range remedies {
		p.paragraph(advice, span{remedy.Action, plain})
		if remedy.Command != "" {
			p.command(margin, remedy.Command)
		}
		for line := range strings.Lines(remedy.Snippet) {
			p.command(margin, strings.TrimSuffix(line, "\n"))
		}
		if remedy.Cost != "" {
			p.paragraph(span{text: spaces(margin)}, span{"Cost: " + remedy.Cost, faint})
		}
	}
}

func (p *page) verification(v *app.Verification) {
	switch {
	case v.Passed:
		p.verdict("PASSED", green, span{v.Group, bold})
	case v.WaitSeconds > 0:
		p.verdict("NOT PASSED", yellow, span{v.Group, bold})
	default:
		p.verdict("NOT PASSED", red, span{v.Group, bold})
	}
	p.gap()
	const nameCells = len("evenly-assigned  ")
	for _, check := range v.Checks {
		mark, colour := "  ✗ ", red
		if check.Passed {
			mark, colour = "  ✓ ", green
		}
		p.paragraph(span{mark + check.Name + spaces(nameCells-len(check.Name)), colour}, span{check.Detail, plain})
	}
	if v.WaitSeconds > 0 && !v.Passed {
		p.gap()
		p.paragraph(span{}, span{"Once the fix is deployed, run this with --watch. It will wait at least " + render.Seconds(v.WaitSeconds) + ".", bold})
	}
	p.list("Warnings", alert, v.Warnings)
	p.closing(nil, v.Skipped)
}
