package terminal

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// A style is one or more escapes. The colours are the basic ones, which follow the user's theme, light or dark.
type style string

const plain style = ""

var (
	bold    = style(ansi.SGR(ansi.AttrBold))
	faint   = style(ansi.SGR(ansi.AttrFaint))
	reverse = style(ansi.SGR(ansi.AttrReverse))
	red     = style(ansi.SGR(ansi.AttrRedForegroundColor))
	green   = style(ansi.SGR(ansi.AttrGreenForegroundColor))
	yellow  = style(ansi.SGR(ansi.AttrYellowForegroundColor))
	blue    = style(ansi.SGR(ansi.AttrBlueForegroundColor))
	magenta = style(ansi.SGR(ansi.AttrMagentaForegroundColor))
	cyan    = style(ansi.SGR(ansi.AttrCyanForegroundColor))
)

// A span is text in one style. The text may be anyone's: it is made printable when it is measured or painted.
type span struct {
	text  string
	style style
}

// A page is the output of one command. All text reaches it through paint or verbatim, which let no escape pass.
type page struct {
	text   bytes.Buffer
	width  int
	colour bool
	// apart is true where a blank line is due.
	apart bool
}

// The leads of paragraphs. Each has a shape of its own, so that nothing is told by colour alone.
var (
	indent = span{text: "  "}
	bullet = span{"  • ", faint}
	advice = span{"  → ", bold + green}
	harm   = span{"  ✗ ", bold + red}
	doubt  = span{"  ? ", bold + magenta}
	alert  = span{"  ! ", bold + yellow}
)

func cells(text string) int { return ansi.StringWidth(render.Printable(text)) }

func spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

func (p *page) paint(s span) string { return p.dress(render.Printable(s.text), s.style) }

func (p *page) dress(text string, st style) string {
	if !p.colour || st == plain || strings.TrimSpace(text) == "" {
		return text
	}
	return string(st) + text + ansi.ResetStyle
}

// line prints spans as they are, however long.
func (p *page) line(spans ...span) {
	var b strings.Builder
	for _, s := range spans {
		b.WriteString(p.paint(s))
	}
	p.write(strings.TrimRight(b.String(), " "))
}

func (p *page) write(line string) {
	if p.apart {
		p.text.WriteByte('\n')
	}
	p.text.WriteString(line + "\n")
	p.apart = false
}

// gap sets the next line, if there is one, apart from any before it.
func (p *page) gap() { p.apart = p.text.Len() > 0 }

func (p *page) heading(text string) {
	p.gap()
	p.line(span{text, bold})
}

func (p *page) paragraph(lead span, spans ...span) { p.hang([]span{lead}, spans...) }

// hang wraps spans, with a space between them, beside a lead.
func (p *page) hang(lead []span, spans ...span) {
	margin := 0
	for _, s := range lead {
		margin += cells(s.text)
	}
	room, line, used := p.width-margin, lead, 0
	for _, s := range spans {
		for _, word := range wordsOf(s.text, room) {
			if used > 0 && used+1+cells(word) > room {
				p.line(line...)
				line, used = []span{{text: spaces(margin)}}, 0
			}
			switch last := &line[len(line)-1]; {
			case used == 0:
				line, used = append(line, span{word, s.style}), cells(word)
				continue
			case last.style == s.style:
				last.text += " " + word
			default:
				line = append(line, span{text: " "}, span{word, s.style})
			}
			used += 1 + cells(word)
		}
	}
	p.line(line...)
}

// wordsOf cuts text at spaces alone, since a hyphen is part of an id or a flag. It keeps
// a command in backticks together, and breaks a word only if it is wider than room: at a separator, if it has one.
func wordsOf(text string, room int) []string {
	var all []string
	for word := range strings.FieldsSeq(render.Printable(text)) {
		if n := len(all); n > 0 && strings.HasSuffix(all[n-1], "`kafka-lag") {
			all, word = all[:n-1], all[n-1]+" "+word
		}
		if cells(word) > room {
			word = ansi.Hardwrap(ansi.Wordwrap(word, room, ",=/"), room, false)
		}
		all = append(all, strings.Split(word, "\n")...)
	}
	return all
}

// command is never wrapped, so that it can be copied.
func (p *page) command(margin int, text string) { p.line(span{text: spaces(margin)}, span{text, cyan}) }

// verbatim prints a diff or a file unwrapped and with its tabs and line ends, so that it can be used.
// It spells out what could steer a terminal, and then says so.
func (p *page) verbatim(text string, styleOf func(line string) style) {
	altered := false
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		safe := render.SpellOut(content, func(r rune) bool { return r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
		altered = altered || safe != content
		p.write(p.dress(safe, styleOf(content)) + strings.TrimSuffix(line[len(content):], "\n"))
	}
	if altered {
		p.gap()
		p.paragraph(span{}, span{"Control characters are spelled out above, so that text cannot be used as it is. --json has it exactly.", yellow})
	}
}

// verdict is the first line: a word that stands out, and what it is said of.
func (p *page) verdict(word string, colour style, subject ...span) {
	badge := span{word, bold + reverse + colour}
	if p.colour {
		badge.text = " " + word + " "
	}
	p.hang([]span{badge, {text: " "}}, subject...)
}

// labelCells holds the longest label and a gap.
const labelCells = 14

func label(text string) span { return span{indent.text + text + spaces(labelCells-cells(text)), faint} }

// figure is a labelled value. It is left out where the value is blank.
func (p *page) figure(name, value, note string) {
	if value != "" {
		p.paragraph(label(name), span{value, bold}, span{note, plain})
	}
}

// closing says what a result leaves out, and what could not be checked.
func (p *page) closing(leftOut *app.LeftOut, skipped []observation.Gap) {
	if leftOut != nil {
		p.gap()
		p.paragraph(span{}, span{words.Number(leftOut.Rows) + " more not shown. " + leftOut.How, faint})
	}
	if len(skipped) > 0 {
		p.heading("Skipped checks")
	}
	for _, gap := range skipped {
		p.paragraph(doubt, span{string(gap.Part) + ":", plain}, span{gap.Reason + " " + gap.Remedy, faint})
	}
}

func colourOf(status rule.Status) style {
	switch status {
	case rule.StatusOK:
		return green
	case rule.StatusWarn:
		return yellow
	case rule.StatusError, rule.StatusStop:
		return red
	}
	return magenta
}
