// Score diagnoses simulated groups from every view, and compares the answers with the truth.
//
//	go run ./internal/testkit/sim/score -from 0 -n 5000
//	go run ./internal/testkit/sim/score -kind storm,poison -view log -list wrong
//	go run ./internal/testkit/sim/score -dump 17 -view sampled
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"kafkalag/internal/testkit/sim"
)

var (
	from     = flag.Uint64("from", 0, "the first `seed`")
	count    = flag.Uint64("n", 1000, "how many seeds to go through")
	kinds    = flag.String("kind", "", "only the kinds whose names contain one of these `words`, separated by commas")
	viewList = flag.String("view", "log,sampled,first,pastes", "the `views`, separated by commas")
	list     = flag.String("list", "", "print a line for each answer with one of these `outcomes`: wrong, sure, miss, unseen, right, size, unexplained")
	dumpSeed = flag.Int64("dump", -1, "print the scenario, observations and diagnoses of one `seed` as JSON")
)

func main() {
	flag.Parse()
	var views []sim.View
	for name := range strings.SplitSeq(*viewList, ",") {
		views = append(views, sim.View(name))
	}
	run := score
	if *dumpSeed >= 0 {
		run = dump
	}
	if err := run(views); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func score(views []sim.View) error {
	scores := table{}
	for seed := *from; seed < *from+*count; seed++ {
		kind := sim.KindOf(seed)
		if !slices.ContainsFunc(strings.Split(*kinds, ","), func(word string) bool { return strings.Contains(kind, word) }) {
			continue
		}
		run := sim.Generate(seed)
		for _, view := range views {
			_, verdict, err := ask(run, view)
			if err != nil {
				return fmt.Errorf("seed %d: %w", seed, err)
			}
			if scores.add(kind, view, verdict); listed(run, verdict) {
				s, outcome := run.Scenario, string(verdict.Outcome)
				if verdict.Blind {
					outcome = "blind"
				}
				fmt.Printf("%d %s %s %s: truth %s | %s | %s\n", seed, view, outcome, kind, strings.TrimSpace(s.Truth.Cause+" "+s.Truth.Second), s.Summary(), verdict.Said)
			}
		}
	}
	return scores.print(os.Stdout, views)
}

func ask(run *sim.Run, view sim.View) (sim.Answer, sim.Verdict, error) {
	answer, err := run.Ask(view)
	if err != nil {
		return answer, sim.Verdict{}, err
	}
	verdict, err := run.Judge(answer)
	return answer, verdict, err
}

func listed(run *sim.Run, v sim.Verdict) bool {
	wants := func(word string) bool { return slices.Contains(strings.Split(*list, ","), word) }
	return wants(string(v.Outcome)) || wants("sure") && v.Sure || wants("size") && v.Sized && !v.SizedRight ||
		wants("unexplained") && run.Scenario.Truth.Info != "" && !v.Explained
}
