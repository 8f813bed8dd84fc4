package main

import (
	"encoding/json"
	"os"
	"time"

	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/sim"
)

func dump(views []sim.View) error {
	type judged struct {
		Verdict sim.Verdict
		sim.Answer
	}
	run := sim.Generate(uint64(*dumpSeed))
	all := struct {
		Summary  string
		Start    time.Time
		Scenario scenario.Scenario
		Answers  []judged
	}{Summary: run.Scenario.Summary(), Start: sim.Start, Scenario: run.Scenario}
	for _, view := range views {
		answer, verdict, err := ask(run, view)
		if err != nil {
			return err
		}
		all.Answers = append(all.Answers, judged{verdict, answer})
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", " ")
	return encoder.Encode(all)
}
