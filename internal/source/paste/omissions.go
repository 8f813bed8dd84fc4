package paste

import (
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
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
	if r.table.mode == state || r.table.mode == none && !near && (!strings.Contains(line, "/") || !mayBeRow(line)) {
		return // most lines of a log end here
	}
	cells := r.table.cellsOf(line)
	if cells = cells[min(r.table.indent, len(cells)):]; strings.Trim(strings.Join(cells, ""), "-:+=─┼├┤└┴┘") == "" {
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

// Gaps says why some table of a group could not be had or read.
func (r *Reader) Gaps(group string) (gaps []observation.Gap) {
	gap := func(reason, remedy string) {
		gaps = append(gaps, observation.Gap{Part: observation.PartCommits, Reason: reason, Remedy: remedy})
	}
	for _, name := range r.Missing() {
		switch {
		case group != "" && name != group || len(gaps) > 0 || len(r.pieces[name]) > 0:
		case r.missing[name] == ofOtherType:
			gap("The paste says that "+quote.Name(name)+" is not a consumer group.",
				"Describe it with kafka-streams-groups.sh --verbose, or with kafka-share-groups.sh.")
		default:
			gap("The paste says that group "+quote.Name(name)+" does not exist.", "Check its name and the cluster with --list.")
		}
	}
	if r.unclear != "" {
		gap("A table was not read, since its column "+quote.Name(r.unclear)+" could mean two things.",
			"Name the committed offset CURRENT-OFFSET and the end of the log LOG-END-OFFSET, each once.")
	} else if len(r.incomplete) > 0 && len(r.pieces) == 0 {
		gap("No row of the table can be read.", "Keep its numbers as they were printed, and replace a confidential topic name with letters.")
	}
	return gaps
}
