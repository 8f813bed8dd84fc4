package terminal

import (
	"fmt"
	"strings"
	"time"
)

// progressCells leaves room for the words at the narrowest width.
const progressCells = 20

// Progress gives a function that shows how much of a watch has passed, and one that wipes that away.
// Both do nothing except on a terminal.
func (s *Screen) Progress() (report func(done, total time.Duration), wipe func()) {
	shown := false
	wipe = func() {
		if shown {
			fmt.Fprintf(s.out, "\r%s\r", spaces(s.width-1))
			shown = false
		}
	}
	return func(done, total time.Duration) {
		if !s.isTerminal || total <= 0 {
			return
		}
		p, filled := page{colour: s.colour}, int(progressCells*min(done, total)/total)
		fmt.Fprintf(s.out, "\rWatching the group  %s%s  %.0f of %.0f s", p.paint(span{strings.Repeat("█", filled), cyan}),
			p.paint(span{strings.Repeat("░", progressCells-filled), faint}), done.Seconds(), total.Seconds())
		shown = true
	}, wipe
}
