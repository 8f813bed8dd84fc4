// Package patch writes unified diffs whose context stops short of any private line.
package patch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// contextLines is what diff and git show.
const contextLines = 3

// A Line is one line of a file, with its line end.
type Line struct {
	Content string
	// A Private line is never used as context.
	Private bool
}

// A change replaces the old lines from start up to end.
type change struct {
	start, end int
	added      []string
}

// Unified gives the diff from before to after, or "" if they are alike. A hunk may have little
// or no context, so the diff is applied with git apply --unidiff-zero. The library finds the
// changes; its own printer has one width of context for all hunks.
func Unified(path string, before []Line, after string) string {
	old := contents(before)
	changes := changesBetween(old, after)
	if len(changes) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "--- %s\n+++ %s\n", label("a/"+path), label("b/"+path))
	for shift := 0; len(changes) > 0; {
		n := 1
		for n < len(changes) && changes[n].start-changes[n-1].end <= 2*contextLines && !anyPrivate(before[changes[n-1].end:changes[n].start]) {
			n++
		}
		from, to := changes[0].start, changes[n-1].end
		for from > max(0, changes[0].start-contextLines) && !before[from-1].Private {
			from--
		}
		for to < min(len(old), changes[n-1].end+contextLines) && !before[to].Private {
			to++
		}
		shift += writeHunk(&b, old, from, to, changes[:n], shift)
		changes = changes[n:]
	}
	return b.String()
}

// ChangesPrivate reports whether the diff from before to after removes or adds a private line.
func ChangesPrivate(before, after []Line) bool {
	growth := 0
	for _, c := range changesBetween(contents(before), strings.Join(contents(after), "")) {
		if anyPrivate(before[c.start:c.end]) || anyPrivate(after[c.start+growth:][:len(c.added)]) {
			return true
		}
		growth += len(c.added) - (c.end - c.start)
	}
	return false
}

func contents(lines []Line) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		all[i] = line.Content
	}
	return all
}

func anyPrivate(lines []Line) bool {
	return slices.ContainsFunc(lines, func(line Line) bool { return line.Private })
}

func changesBetween(old []string, updated string) []change {
	starts := []int{0}
	for i, line := range old {
		starts = append(starts, starts[i]+len(line))
	}
	var changes []change
	for _, edit := range udiff.Lines(strings.Join(old, ""), updated) {
		start, _ := slices.BinarySearch(starts, edit.Start)
		end, _ := slices.BinarySearch(starts, edit.End)
		changes = append(changes, change{start, end, slices.Collect(strings.Lines(edit.New))})
	}
	return changes
}

// writeHunk returns the number of lines by which the hunk makes the file grow.
func writeHunk(b *strings.Builder, old []string, from, to int, changes []change, shift int) int {
	var body strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			body.WriteString(sign + line)
			if !strings.HasSuffix(line, "\n") {
				body.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	at, growth := from, 0
	for _, c := range changes {
		write(" ", old[at:c.start])
		write("-", old[c.start:c.end])
		write("+", c.added)
		at, growth = c.end, growth+len(c.added)-(c.end-c.start)
	}
	write(" ", old[at:to])
	fmt.Fprintf(b, "@@ -%s +%s @@\n%s", span(from, to-from), span(from+shift, to-from+growth), body.String())
	return growth
}

// span numbers lines from one. An empty span is named by the line before it.
func span(start, count int) string {
	return fmt.Sprintf("%d,%d", start+min(1, count), count)
}

// label writes a file name as git reads it.
func label(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
		return quoted
	}
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
