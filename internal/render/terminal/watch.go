package terminal

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// A Watch shows the rounds of a repeated command. It redraws a terminal in place, and gives anything else a line for each change.
type Watch struct {
	out, errs *Screen
	asJSON    bool
	// drawing is true while the terminal shows its alternate screen, which leaves the user's own as it was.
	drawing bool
	// result is the last one, of the time at. failure is that of the last round, if it failed.
	result  app.Result
	at      time.Time
	failure error
	// said is the gist of the last line.
	said string
}

// Watch begins one, which the caller must close. With asJSON each change is a result on one line, and failures go to errs.
func (s *Screen) Watch(errs *Screen, asJSON bool) *Watch {
	w := &Watch{out: s, errs: errs, asJSON: asJSON, drawing: s.size != nil && !asJSON}
	if w.drawing {
		fmt.Fprint(s.out, ansi.SetModeAltScreenSaveCursor)
		_ = w.draw() // the first round meets the same error
	}
	return w
}

// Show takes the result of a round, or its failure.
func (w *Watch) Show(at time.Time, result app.Result, failure error) error {
	if w.failure = failure; failure == nil {
		w.result, w.at = result, at
	}
	if w.drawing {
		return w.draw()
	}
	gist, line := w.gist()
	if gist == w.said {
		return nil
	}
	switch w.said = gist; {
	case w.asJSON && failure != nil:
		w.errs.Error(failure)
		return nil
	case w.asJSON:
		return w.out.JSON(result)
	}
	return w.out.print(func(p *page) { p.line(span{at.UTC().Format(time.RFC3339) + " ", faint}, span{line, plain}) })
}

// Close gives the terminal back, with the last round on it in full. A second call does nothing.
func (w *Watch) Close() {
	if !w.drawing {
		return
	}
	w.drawing = false
	fmt.Fprint(w.out.out, ansi.ResetModeAltScreenSaveCursor)
	if w.result != nil {
		_ = w.out.Show(w.result) // there is nowhere left to say that this failed
	}
	if w.failure != nil {
		w.errs.Error(w.failure)
	}
}

// gist is what must differ for a round to count as a change. The figures in its line differ every time.
func (w *Watch) gist() (gist, line string) {
	if w.failure != nil {
		line = "Failed: " + strings.Join(strings.Fields(w.failure.Error()), " ")
		return line, line
	}
	switch r := w.result.(type) {
	case *app.Diagnosis:
		line = r.Summary
		if r.State != "" && r.MemberCount != nil {
			line += fmt.Sprintf(" The group is %s, with %s.", r.State, words.Count(*r.MemberCount, "member"))
		}
		codes := list.Map(r.Findings, func(f rule.Finding) string { return f.Code })
		return fmt.Sprint(r.Status, codes, len(r.SharedCauses), r.State, render.Number(r.MemberCount)), line
	case *app.Verification:
		return fmt.Sprint(list.Map(r.Checks, func(c diagnose.Check) bool { return c.Passed }), r.WaitSeconds > 0), r.Summary
	}
	return "", ""
}

// draw cuts the page to the terminal: one that scrolled would lose its verdict. It erases line by line, since clearing the screen would flicker.
func (w *Watch) draw() error {
	columns, height := w.out.size()
	p := &page{width: widthWithin(columns), colour: w.out.colour}
	status := "Reading the group."
	if w.result != nil {
		status = "As of " + w.at.UTC().Format("15:04:05 UTC") + "."
	}
	p.line(span{status + " Ctrl-C ends the watch.", faint})
	if w.failure != nil {
		_, line := w.gist()
		p.paragraph(alert, span{line, red}, span{"Trying again.", plain})
	}
	if p.gap(); w.result != nil {
		p.result(w.result)
	}
	lines := strings.Split(strings.TrimSuffix(p.text.String(), "\n"), "\n")
	if len(lines) > height {
		lines = append(lines[:height-1], p.paint(span{"… " + words.Count(len(lines)-height+1, "more line") + ", shown when the watch ends.", faint}))
	}
	for i, line := range lines {
		lines[i] = ansi.EraseEntireLine + ansi.Truncate(line, columns, "…")
	}
	frame := ansi.CursorHomePosition + strings.Join(lines, "\n")
	if len(lines) < height {
		frame += "\n" + ansi.EraseScreenBelow
	}
	_, err := io.WriteString(w.out.out, frame)
	return err
}
