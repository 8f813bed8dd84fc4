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
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/testkit/sim"
)

var (
	from     = flag.Uint64("from", 0, "the first `seed`")
	count    = flag.Uint64("n", 1000, "how many seeds to go through")
	kinds    = flag.String("kind", "", "only the kinds whose names contain one of these `words`, separated by commas")
	viewList = flag.String("view", "log,sampled,prometheus,first,pastes", "the `views`, separated by commas")
	list     = flag.String("list", "", "print a line for each answer with one of these `outcomes`: wrong, sure, pass, miss, unseen, right, size, unexplained")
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
	var mu sync.Mutex
	var seeds errgroup.Group
	seeds.SetLimit(runtime.GOMAXPROCS(0))
	scores := table{}
	for seed := *from; seed < *from+*count; seed++ {
		kind := sim.KindOf(seed)
		if !slices.ContainsFunc(strings.Split(*kinds, ","), func(word string) bool { return strings.Contains(kind, word) }) {
			continue
		}
		seeds.Go(func() error {
			run := sim.Generate(seed)
			for _, view := range views {
				_, verdict, err := ask(run, view)
				if err != nil {
					return fmt.Errorf("seed %d: %w", seed, err)
				}
				mu.Lock()
				if scores.add(kind, view, verdict); listed(run, verdict) {
					truth := strings.TrimSpace(run.Scenario.Truth.Cause + " " + run.Scenario.Truth.Second)
					fmt.Printf("%d %s %s %s: truth %s | %s | %s\n", seed, view, verdict.Outcome, kind, truth, run.Scenario.Summary(), verdict.Said+" | "+verdict.FirstAction)
				}
				mu.Unlock()
			}
			return nil
		})
	}
	if err := seeds.Wait(); err != nil {
		return err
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
	return wants(string(v.Outcome)) || wants("sure") && v.Sure || wants("pass") && v.FalsePass || wants("size") && v.Sized && !v.SizedRight ||
		wants("unexplained") && run.Scenario.Truth.Info != "" && !v.Explained
}
