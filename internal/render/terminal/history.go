package terminal

import (
	"fmt"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// latestEvents shows several turns of a storm. The timeline above them has every rebalance.
const latestEvents = 20

func (p *page) history(h *app.History) {
	p.paragraph(span{}, span{h.Summary, bold})
	p.chart("Lag over time", render.ChartOf(h), cyan)
	for _, e := range (render.History{History: h}).Numbered() {
		p.episode(e)
	}
	events := h.Events[max(0, len(h.Events)-latestEvents):]
	shownDay := ""
	for _, e := range events {
		day, clock, _ := strings.Cut(e.At, "T")
		if day != shownDay {
			p.heading(day + " UTC")
			shownDay = day
		}
		clock, _, _ = strings.Cut(strings.TrimSuffix(clock, "Z"), ".")
		p.event(clock, e)
	}
	leftOut := h.LeftOut
	if earlier := len(h.Events) - len(events); earlier > 0 {
		leftOut = leftOut.And(earlier, fmt.Sprintf("These are the oldest events. --json lists the last %d.", len(h.Events)))
	}
	p.closing(leftOut, h.Skipped)
}

func (p *page) episode(e render.Episode) {
	p.gap()
	title := []span{{fmt.Sprintf("Episode %d:", e.Number), bold}, {e.Title(), bold + colourOf(e.Status)}}
	if e.Confidence != "" {
		title = append(title, span{"(" + e.Confidence + ")", faint})
	}
	p.paragraph(span{}, title...)
	p.paragraph(label("When"), span{e.Span() + ", UTC", plain})
	p.paragraph(label("Peak lag"), span{e.Peak(), plain})
	if e.Verdict != nil {
		p.paragraph(label("Diagnosis"), span{"As of " + e.Diagnosed() + ":", faint}, span{e.Verdict.Headline, plain})
	}
	name := "Changes"
	for _, step := range e.Steps() {
		p.paragraph(label(name), span{step.When, faint}, span{step.What, plain})
		name = ""
	}
	if e.MoreChanges > 0 {
		p.paragraph(label(""), span{fmt.Sprintf("and %d more in between", e.MoreChanges), faint})
	}
}

func (p *page) event(clock string, e app.Event) {
	lead := span{indent.text + clock + "  ", faint}
	say := func(spans ...span) {
		p.paragraph(lead, spans...)
		lead.text = spaces(cells(lead.text))
	}
	if e.After != "" {
		say(span{"since the sample of " + e.After + ":", faint})
	}
	if len(e.Left) > 0 {
		lasted := ""
		if e.LastedSeconds > 0 {
			lasted = "after " + render.Seconds(e.LastedSeconds)
		}
		say(span{"- left", red}, span{strings.Join(e.Left, ", "), plain}, span{lasted, faint})
	}
	if len(e.Joined) > 0 {
		say(span{"+ joined", green}, span{strings.Join(e.Joined, ", "), plain})
	}
	epoch := span{style: faint}
	if e.Epoch != nil {
		epoch.text = fmt.Sprintf("(epoch %d)", *e.Epoch)
	}
	switch {
	case e.Kind == "emptied":
		say(emptiedMark, span{"emptied", bold}, epoch)
	case e.Kind == "deleted":
		say(span{"committed offsets deleted", red})
	case e.Members != nil:
		say(rebalanceMark, span{"rebalanced", bold}, span{"to " + words.Count(*e.Members, "member"), plain}, epoch)
	}
	if e.State != "" {
		say(span{"→ " + e.State, faint})
	}
}
