package terminal

import (
	"fmt"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
)

func (p *page) review(r *app.Review) {
	p.paragraph(span{}, span{r.Summary, bold})
	for _, f := range r.Findings {
		colour := severityColours[f.Severity]
		p.gap()
		p.paragraph(span{"■ ", colour}, span{f.Code, bold + colour}, span{"(" + f.Severity + ")", faint})
		p.paragraph(indent, span{f.Message, plain})
		p.places(f.Locations)
		for _, question := range f.Questions {
			p.paragraph(doubt, span{question, plain})
		}
		if f.Diff != "" {
			p.gap()
			p.verbatim(f.Diff, diffStyle)
		}
		p.edits(f.Edits)
		if f.Snippet != "" {
			p.gap()
			p.verbatim(f.Snippet, func(string) style { return green })
		}
	}
	if r.Apply != "" {
		p.heading("To apply a diff, save it and run")
		p.command(len(indent.text), r.Apply+" < FILE")
	}
	if len(r.Unread) > 0 {
		p.heading("Not read")
	}
	for _, unread := range r.Unread {
		p.paragraph(doubt, span{unread.File + ":", plain}, span{unread.Reason, faint})
	}
	p.closing(r.LeftOut, r.Skipped)
}

// places keeps each on one line, so that a terminal can open it.
func (p *page) places(all []observation.Location) {
	for _, at := range all {
		p.verbatim(strings.TrimRight(fmt.Sprintf("  %s:%d %s", at.File, at.Line, at.Symbol), " "), func(string) style { return cyan })
	}
}
