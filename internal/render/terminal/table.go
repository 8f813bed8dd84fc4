package terminal

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"kafkalag/internal/render"
)

const (
	gutter = 2
	// fewestCells is what a column of names keeps, which is enough to tell most ids apart.
	fewestCells = 14
)

type column struct {
	title string
	kind  columnKind
}

type columnKind int

const (
	word   columnKind = iota
	number            // set to the right
	name              // gives way where the table is too wide
)

// A row has a cell for each column. Its notes go below it.
type row struct {
	cells []span
	notes []span
}

// table keeps every name in the first column whole: one that is too long gets a line of its own.
// Other names lose their middle. Where that is not enough, the last columns go.
func (p *page) table(columns []column, rows []row) {
	if len(rows) == 0 {
		return
	}
	var header row
	for _, c := range columns {
		header.cells = append(header.cells, span{c.title, faint})
	}
	rows = append([]row{header}, rows...)
	widths := p.fit(columns, rows)
	for _, r := range rows {
		var line []span
		for i, width := range widths {
			cell := r.cells[i]
			if i == 0 && cells(cell.text) > width {
				p.paragraph(indent, cell)
				cell.text = ""
			}
			cell.text = shorten(cell.text, width)
			padding := span{text: spaces(width - cells(cell.text))}
			if line = append(line, span{text: spaces(gutter)}); columns[i].kind == number {
				line = append(line, padding, cell)
			} else {
				line = append(line, cell, padding)
			}
		}
		p.line(line...)
		for _, note := range r.notes {
			p.paragraph(span{"  └ ", faint}, note)
		}
	}
}

// fit gives the widths of the columns that there is room for.
func (p *page) fit(columns []column, rows []row) []int {
	widths := make([]int, len(columns))
	for _, r := range rows {
		for i := range columns {
			widths[i] = max(widths[i], cells(r.cells[i].text))
		}
	}
	excess := -p.width
	for _, width := range widths {
		excess += gutter + width
	}
	for i, c := range slices.Backward(columns) {
		if c.kind == name {
			given := max(0, min(excess, widths[i]-fewestCells))
			widths[i], excess = widths[i]-given, excess-given
		}
	}
	if excess > 0 {
		return p.fit(columns[:len(columns)-1], rows)
	}
	return widths
}

// shorten keeps more of the end than of the start, since that is where the ids of one service differ.
func shorten(text string, width int) string {
	if text = render.Printable(text); cells(text) <= width {
		return text
	}
	head := ansi.Truncate(text, (width-1)/3, "") + "…"
	for cut := cells(text) - (width - cells(head)); ; cut++ { // a wide character may straddle the cut
		if short := head + ansi.TruncateLeft(text, cut, ""); cells(short) <= width {
			return short
		}
	}
}
