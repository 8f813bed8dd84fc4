package paste

import (
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

const (
	// nearRow is how many lines below a row the next may stand, where lines are wrapped or double spaced.
	nearRow = 4
	// longestElision is in words. A longer line is a sentence or a log's.
	longestElision = 8
	// leastFigures in a row are its partition, its commit and its end.
	leastFigures = 3
)

// A place is one table within one run of the tool.
type place struct{ table, run int }

var (
	elision = lazy.Regexp(`(?i)^[^\pL\d]*(\.\.|…|⋮)[^\pL\d]*$|\b(\d+|more|other|further|remaining) (rows|lines|partitions|topics|members)\b|\d+ (more|others)\W*$|` +
		`\b(truncated|snip|snipped|omitted|elided|etc|and so on)\b`)
	figureCell = lazy.Regexp(`^([~<>≈]?\d[\d.,_'’]*([kKmMgGbB]|[eE]\+?\d+)?[+…*xX]*|-|[*xX#?.…█]+|<.*>|\[\D*\]|(?i:redacted))$`)
)

// noteOmission marks the present table where a line that was not read stands for rows of it: one that was edited, or an ellipsis.
func (r *Reader) noteOmission(line string) {
	near := r.lastRow == place{r.table.id, r.run} && (r.table.mode != none || r.rows > 0) && r.sinceRow <= nearRow
	if r.table.mode == state || r.table.mode == none && !near && (strings.ContainsAny(line, "[{=") || !strings.Contains(line, "/")) {
		return // most lines of a log end here
	}
	cells := cellsOf(line)
	if cells = cells[min(r.table.indent, len(cells)):]; len(cells) == 0 {
		return
	}
	if slices.Contains(cells, "TOPIC") && slices.Contains(cells, "PARTITION") {
		r.table = table{id: r.table.id + 1} // one of another kind begins, such as that of --reset-offsets
		return
	}
	ofGroup := r.table.mode == offsets && r.pieces[cells[0]] != nil
	switch {
	case near && len(cells) <= longestElision && elision().MatchString(strings.Join(cells, " ")):
	case r.table.mode == members:
		return
	case ofGroup && len(cells) > 2 && figureCell().MatchString(cells[2]):
	case len(cells) > leastFigures && (near || ofGroup || slices.ContainsFunc(cells[leastFigures:], isSlashHost)) && hasFigures(cells[1:]):
	default:
		return
	}
	r.markIncomplete()
}

func (r *Reader) markIncomplete() {
	if r.incomplete == nil {
		r.incomplete = map[place]bool{}
	}
	r.lastRow, r.sinceRow = place{r.table.id, r.run}, 0
	r.incomplete[r.lastRow] = true
}

func isSlashHost(cell string) bool { return cell[0] == '/' && isHost(cell) }

// hasFigures looks for a partition's number with offsets after it, however those were rounded or masked.
func hasFigures(cells []string) bool {
	run := 0
	for _, cell := range cells {
		if run == 0 && strings.Trim(cell, "0123456789") != "" || !figureCell().MatchString(cell) {
			run = 0
		} else if run++; run == leastFigures {
			return true
		}
	}
	return false
}

// Illegible reports whether some rows of a table could not be read.
func (r *Reader) Illegible() bool { return len(r.incomplete) > 0 }
