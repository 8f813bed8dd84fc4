// Package terminal shows the tools' results to a person: the verdict first, within 80 columns, and in colour only where that is wanted.
// It never reads from the terminal or asks it anything.
package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"

	"kafkalag/internal/app"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// Output is as wide as the terminal, within these. Wider prose is hard to read, and wraps when pasted into a chat.
const narrowest, widest = 60, 80

// usualLines stands in for the height of a terminal that does not give it.
const usualLines = 24

func widthWithin(columns int) int { return min(widest, max(narrowest, columns)) }

// A Screen is a terminal, a pipe or a file.
type Screen struct {
	out        io.Writer
	width      int
	isTerminal bool
	colour     bool
	// size is nil unless it is a terminal that obeys escapes. It gives the size as it is now.
	size func() (columns, lines int)
}

// New follows no-color.org, and CLICOLOR_FORCE for pagers and watch(1).
func New(out io.Writer) *Screen {
	s := &Screen{out: out, width: widest}
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		size := func() (columns, lines int) {
			columns, lines, _ = term.GetSize(int(file.Fd())) // zero where it is unknown
			return cmp.Or(max(0, columns), widest), cmp.Or(max(0, lines), usualLines)
		}
		columns, _ := size()
		s.isTerminal, s.width = true, widthWithin(columns)
		oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION")+os.Getenv("TERM")+os.Getenv("TERM_PROGRAM") == "" // it would print the escapes
		if os.Getenv("TERM") != "dumb" && !oldConsole {
			s.size = size
		}
	}
	forced := os.Getenv("CLICOLOR_FORCE") != "" && os.Getenv("CLICOLOR_FORCE") != "0"
	s.colour = os.Getenv("NO_COLOR") == "" && (forced || s.size != nil)
	return s
}

// Show prints a result.
func (s *Screen) Show(result app.Result) error {
	return s.print(func(p *page) { p.result(result) })
}

func (p *page) result(result app.Result) {
	if result != nil && result.ClusterName() != "" {
		p.line(span{"Cluster: ", faint}, span{result.ClusterName(), bold})
	}
	switch r := result.(type) {
	case *app.Groups:
		p.groups(r)
	case *app.Description:
		p.description(r)
	case *app.Lag:
		p.lag(r)
	case *app.History:
		p.history(r)
	case *app.Diagnosis:
		p.diagnosis(render.Diagnosis{Diagnosis: r})
	case *app.Tuning:
		p.tuning(r)
	case *app.Review:
		p.review(r)
	case *app.Verification:
		p.verification(r)
	case *app.Monitoring:
		p.monitoring(r)
	}
}

// Files prints the files of a plan. A single one that is redirected has no heading, and so is ready for use.
func (s *Screen) Files(plan *app.Monitoring) error {
	return s.print(func(p *page) {
		p.apart = s.isTerminal // from the notes above
		for _, file := range plan.Files {
			if s.isTerminal || len(plan.Files) > 1 {
				p.line(span{"==> " + file.Name + " <==", bold + cyan})
			}
			p.verbatim(file.Content, func(string) style { return plain })
			p.gap()
		}
	})
}

// JSON prints a result on one line, or indented on a terminal. It escapes the control characters that JSON lets pass.
func (s *Screen) JSON(result any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	if encoder.SetEscapeHTML(false); s.isTerminal {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(result); err != nil {
		return err
	}
	var b strings.Builder
	for _, r := range strings.TrimSpace(encoded.String()) {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	_, err := fmt.Fprintln(s.out, b.String())
	return err
}

// Error prints why a command failed. For a log it keeps each line whole.
func (s *Screen) Error(err error) {
	_ = s.print(func(p *page) { // there is nowhere left to say that this failed
		lead := span{"kafka-lag: ", bold + red}
		for line := range strings.Lines(strings.TrimSpace(err.Error())) {
			line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", " ")
			if s.isTerminal {
				p.paragraph(lead, span{line, plain})
			} else {
				p.line(lead, span{line, plain})
			}
			lead = span{}
		}
	})
}

// Wrap sets paragraphs of help within the usual width.
func Wrap(paragraphs ...string) string {
	p := &page{width: widest}
	for _, text := range paragraphs {
		p.gap()
		p.paragraph(span{}, span{text, plain})
	}
	return strings.TrimSpace(p.text.String())
}

// Say prints a paragraph.
func (s *Screen) Say(format string, args ...any) {
	_ = s.print(func(p *page) { p.paragraph(span{}, span{fmt.Sprintf(format, args...), plain}) }) // a remark is not worth an error
}

// Prompt says that the program waits for input, if that is a terminal, at which it would seem to hang.
func (s *Screen) Prompt(in io.Reader) {
	if file, isFile := in.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		s.Say("Paste the text, then press Ctrl-D on a new line (Windows: Ctrl-Z and Enter).")
	}
}

// Wrote confirms a file, with its path whole.
func (s *Screen) Wrote(path string, size int) {
	_ = s.print(func(p *page) {
		p.line(span{"Wrote ", faint}, span{path, bold}, span{" (" + words.Count(size, "byte") + ")", faint})
	})
}

// Step opens one step of a story, with the command that takes it.
func (s *Screen) Step(title, command string) {
	_ = s.print(func(p *page) {
		p.line()
		p.line(span{"━━ " + title + " " + strings.Repeat("━", max(0, p.width-cells(title)-4)), bold + blue})
		p.line(span{"$ ", faint}, span{command, bold})
		p.line()
	})
}

func (s *Screen) print(fill func(*page)) error {
	p := &page{width: s.width, colour: s.colour}
	fill(p)
	_, err := s.out.Write(p.text.Bytes())
	return err
}
