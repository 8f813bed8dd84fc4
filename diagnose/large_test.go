package diagnose_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
	"kafkalag/internal/testkit/sim"
)

// multiplied gives a group with so many copies of each member and its partitions.
func multiplied(name string, copies int) *observation.Observation {
	all := recorded(name)
	step := int32(len(all.Partitions))
	for i := int32(1); i < int32(copies); i++ {
		o := recorded(name)
		shift := func(m *observation.Member) {
			m.ID += fmt.Sprint(i)
			for _, a := range m.Assigned {
				for j := range a.Partitions {
					a.Partitions[j] += i * step
				}
			}
		}
		for j := range o.Partitions {
			o.Partitions[j].Index += i * step
		}
		for j := range o.Group.Members {
			shift(&o.Group.Members[j])
		}
		for j := range o.History.Stays {
			shift(&o.History.Stays[j].Member)
		}
		all.Partitions, all.Group.Members = append(all.Partitions, o.Partitions...), append(all.Group.Members, o.Group.Members...)
		all.History.Stays = append(all.History.Stays, o.History.Stays...)
	}
	return all
}

var largeIncidents = []string{"too-few-consumers", "slow-member-in-turns", "one-member-hung", "storm-that-never-committed"}

func TestFiftyTimesTheSizeChangesNoCause(t *testing.T) {
	for _, name := range largeIncidents {
		o := multiplied(name+".full", 50)
		if err := recordings()[name+".full"].Truth.Right(verdict(o)); err != nil {
			t.Errorf("%s: %v: %s", name, err, outline(o))
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	for _, name := range largeIncidents {
		o := multiplied(name+".full", 1000)
		b.Run(fmt.Sprint(name, "/", len(o.Partitions)), func(b *testing.B) {
			for b.Loop() {
				diagnose.Diagnose(o)
			}
		})
	}
}

// A listing makes only the first round of look-ups, and dates fewer partitions.
func TestThinnerEvidenceNamesNoWrongCause(t *testing.T) {
	for _, name := range names() {
		o := recorded(name)
		coarse, worst := diagnose.Measure(o).Lookups(0)[0].Times, o.Lag().Partitions
		for i := range o.Partitions {
			p := &o.Partitions[i]
			p.DatedEnds = slices.DeleteFunc(p.DatedEnds, func(m observation.Mark) bool { return !slices.ContainsFunc(coarse, m.At.Equal) })
			if slices.IndexFunc(worst, func(row observation.PartitionLag) bool { return row.PartitionID == p.PartitionID }) >= 3 {
				p.FirstUnread = nil
			}
		}
		r, v := recordings()[name], verdict(o)
		if err := r.Truth.Right(v); r.FullRights && err != nil && v.Status != rule.StatusUnknown {
			t.Errorf("%s: %v: %s", name, err, outline(o))
		}
	}
}

// Beyond a thousand partitions only some are looked up, and the rest are given their usual input.
func TestInputOfAVeryWideGroup(t *testing.T) {
	t.Parallel()
	const partitions, rate, rise = 3000, 1200.0, 7
	for name, producer := range map[string]scenario.Producer{
		"steady":                      {Rate: rate},
		"risen since the group began": {Rate: rate / rise, Steps: []scenario.Step{{At: 5 * time.Second, Factor: rise}}},
	} {
		answer, err := sim.Simulate(scenario.Scenario{
			Age: 2 * time.Minute, Group: scenario.Defaults(scenario.Eager, 6),
			Topics: []scenario.Topic{{Name: "orders", Partitions: partitions, Backlog: time.Hour, Producer: producer}},
			Client: scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: 5 * time.Second,
				MaxPollRecords: 100, FetchRecords: 500},
			Work: scenario.Work{PerRecord: 10 * time.Millisecond},
		}).Ask(sim.OffsetsLog)
		if in := answer.Diagnosis.Group.Rates.In; err != nil || in == nil || math.Abs(*in-rate) > rate/4 ||
			answer.Diagnosis.Status == rule.StatusOK {
			t.Errorf("%s: %v, %+v: %s", name, err, answer.Diagnosis.Group.Rates, answer.Diagnosis.Summary)
		}
	}
}
