package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"kafkalag/internal/testkit/sim"
)

// allKinds is the row of the totals.
const allKinds = ""

type cell struct {
	kind string
	view sim.View
}

type table map[cell]sim.Score

func (t table) add(kind string, view sim.View, v sim.Verdict) {
	for _, c := range []cell{{kind, view}, {allKinds, view}} {
		score := t[c]
		score.Add(v)
		t[c] = score
	}
}

func (t table) print(out io.Writer, views []sim.View) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "\nkind\tgroups")
	for _, view := range views {
		fmt.Fprintf(w, "\t%s", view)
	}
	for _, kind := range sim.Kinds() {
		first := t[cell{kind, views[0]}]
		if first == (sim.Score{}) {
			continue
		}
		fmt.Fprintf(w, "\n%s\t%d", kind, first.Scored()+first.Unseen)
		for _, view := range views {
			s := t[cell{kind, view}]
			fmt.Fprintf(w, "\t%3.0f%% %3d %3d", s.Percent(s.Right), s.Wrong, s.Sure)
		}
	}
	fmt.Fprint(w, "\nEach cell gives the share right, the number wrong, and how many of those were sure.\n\n")
	fmt.Fprintln(w, "view\tscored\tright\tmiss\twrong\tfalse OK\tfalse pass\twrong and sure\ttruth an alternative\tunseen\tsized right")
	for _, view := range views {
		s := t[cell{allKinds, view}]
		fmt.Fprintf(w, "%s\t%d\t%.1f%%\t%.1f%%\t%.1f%%\t%d\t%d\t%d\t%d\t%d\t%d of %d\n",
			view, s.Scored(), s.Percent(s.Right), s.Percent(s.Miss), s.Percent(s.Wrong), s.FalseOK, s.FalsePass, s.Sure, s.Alternative, s.Unseen, s.SizedRight, s.Sized)
	}
	fmt.Fprintln(w, "Unseen answers are not scored: the fault was over before all that the view shows, or rests on a setting that it hides.")
	return w.Flush()
}
