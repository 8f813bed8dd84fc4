package terminal

import (
	"fmt"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/words"
	"kafkalag/internal/tuning"
)

func (p *page) tuning(t *app.Tuning) {
	p.paragraph(span{}, span{t.Summary, bold})
	if t.Cause != "" { // the first warning is then the fix
		p.list("Warnings", alert, t.Warnings)
	}
	p.gap()
	p.figure("Client", t.Client+".", t.ClientEvidence)
	if t.MsPerRecord > 0 {
		p.figure("Per record", words.Number(t.MsPerRecord)+" ms.", t.Basis)
	}
	if t.ConsumersNeeded > 0 {
		p.figure("Size", words.Count(t.ConsumersNeeded, "consumer")+".", t.Capacity)
	}
	p.settings("Set", t.Settings)
	p.settings("Remove", t.Remove)
	p.settings("Keep", t.Kept)
	if t.Diff != "" {
		p.gap()
		p.verbatim(t.Diff, diffStyle)
		p.heading("To apply the diff, save it with --save-diff FILE and run")
		p.command(len(indent.text), t.Apply+" < FILE")
	}
	if len(t.Edits) > 0 {
		p.heading("Edits")
		p.edits(t.Edits)
		p.heading("To apply them, save the whole patch with --save-diff FILE and run")
		p.command(len(indent.text), t.Apply+" < FILE")
	}
	if t.Snippet != "" {
		p.heading("Settings to copy")
		p.verbatim(t.Snippet, func(string) style { return green })
	}
	if len(t.Candidates) > 0 {
		p.heading("Candidates")
	}
	for _, candidate := range t.Candidates {
		p.paragraph(bullet, span{candidate, plain})
	}
	p.morePartitions(t.AddPartitions)
	if len(t.Rollout) > 0 {
		p.heading("Rollout")
	}
	for i, step := range t.Rollout {
		p.paragraph(span{fmt.Sprintf("  %d. ", i+1), faint}, span{step, plain})
	}
	if t.Cause == "" {
		p.list("Warnings", alert, t.Warnings)
	}
	p.closing(t.LeftOut, t.Skipped)
}

func (p *page) settings(title string, settings []tuning.Setting) {
	if len(settings) > 0 {
		p.heading(title)
	}
	for _, s := range settings {
		line := []span{{s.Key, cyan}}
		if s.Value != "" {
			line = append(line, span{"=", faint}, span{s.Value, bold})
		}
		if s.Was != "" && s.Was != s.Value {
			line = append(line, span{"(was " + s.Was + ")", faint})
		}
		if s.Purpose != "" {
			line = append(line, span{"(" + strings.ReplaceAll(s.Purpose, "-", " ") + ")", faint})
		}
		if s.ByHand {
			line = append(line, span{"(by hand)", yellow})
		}
		p.paragraph(indent, line...)
		p.paragraph(span{text: "    "}, span{s.Reason, plain})
	}
}

// edits keeps each on one line, so that a terminal can open its place.
func (p *page) edits(edits []configfile.Edit) {
	for _, e := range edits {
		line := fmt.Sprintf("  %s:%d %s %s", e.File, e.Line, e.Action, e.Key)
		if e.New != "" {
			line += " = " + e.New
		}
		if e.Old != "" {
			line += " (was " + e.Old + ")"
		}
		p.verbatim(line, func(string) style { return green })
	}
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
		return bold
	case strings.HasPrefix(line, "@@"):
		return cyan
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "+"):
		return green
	}
	return plain
}

func (p *page) morePartitions(add *tuning.AddPartitions) {
	if add == nil {
		return
	}
	p.heading("More partitions")
	p.command(len(indent.text), add.Command)
	for _, cost := range add.Costs {
		p.paragraph(alert, span{cost, plain})
	}
	p.paragraph(advice, span{"Alternative:", green}, span{add.Alternative, plain})
}

// list prints nothing for no sentences.
func (p *page) list(title string, lead span, sentences []string) {
	if len(sentences) > 0 {
		p.heading(title)
	}
	for _, sentence := range sentences {
		p.paragraph(lead, span{sentence, plain})
	}
}

// monitoring leaves the files to Screen.Files.
func (p *page) monitoring(m *app.Monitoring) {
	p.paragraph(span{}, span{m.Summary, bold})
	p.list("Warnings", alert, m.Warnings)
	p.list("Assumed", doubt, m.Assumed)
	p.list("Left out", bullet, m.Unsupported)
	p.closing(nil, m.Skipped)
}
