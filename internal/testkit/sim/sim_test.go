package sim

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

// plain is two members that each get 10 records a second, and could do 20.
func plain(protocol scenario.Protocol) scenario.Scenario {
	return scenario.Scenario{
		Age:    30 * time.Minute,
		Topics: []scenario.Topic{{Name: "orders", Partitions: 4, Producer: scenario.Producer{Rate: 20}}},
		Group:  scenario.Defaults(protocol, 2),
		Client: scenario.Client{Library: scenario.Java, AutoCommit: true, CommitInterval: 5 * time.Second, MaxPollRecords: 500, FetchRecords: 1000},
		Work:   scenario.Work{PerRecord: 50 * time.Millisecond},
	}
}

var protocols = []scenario.Protocol{scenario.Eager, scenario.Cooperative, scenario.Static, scenario.KIP848}

func committedAt(r *Run, t time.Duration) (total float64) {
	for _, offset := range r.playback().commitsAt(t) {
		total += float64(max(0, offset))
	}
	return total
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

func observe(t *testing.T, r *Run, view View) *observation.Observation {
	t.Helper()
	answer, err := r.Ask(view)
	if err != nil {
		t.Fatal(err)
	}
	return answer.Observation
}

func TestOutputIsTheLesserOfInputAndCapacity(t *testing.T) {
	for _, protocol := range protocols {
		for _, library := range []scenario.Library{scenario.Java, scenario.Librdkafka} {
			for rate, want := range map[float64]float64{20: 20, 100: 40} {
				s := plain(protocol)
				s.Age, s.Topics[0].Producer.Rate = 10*time.Hour, rate
				if s.Client.Library = library; library == scenario.Librdkafka {
					s.Client.MaxPollRecords = 1
				}
				near(t, string(protocol)+" "+string(library)+": output", committedAt(Simulate(s), s.Age)/s.Age.Seconds(), want, want/200)
			}
		}
	}
}

func TestASaturatedSinkCapsTheOutput(t *testing.T) {
	s := plain(scenario.Eager)
	s.Group.Members, s.Work.SinkRate, s.Client.MaxPollRecords = 4, 12, 10
	near(t, "output", committedAt(Simulate(s), s.Age)/s.Age.Seconds(), 12, 0.2)
}

func TestDelayedRecordsWaitThatLong(t *testing.T) {
	s := plain(scenario.Eager)
	s.Work.Delay = 5 * time.Minute
	near(t, "the wait", Simulate(s).longestWait().Seconds(), 303, 4)
}

func TestBatchesThatOutlastThePollIntervalCommitNothing(t *testing.T) {
	for _, protocol := range []scenario.Protocol{scenario.Eager, scenario.Cooperative, scenario.KIP848} {
		s := plain(protocol)
		s.Group.Members, s.Topics[0].Backlog, s.Work.PerRecord = 1, time.Hour, 800*time.Millisecond
		r := Simulate(s)
		near(t, "the records committed", committedAt(r, s.Age), 0, 0)
		left := slices.DeleteFunc(observe(t, r, OffsetsLog).History.Stays, func(s observation.Lifetime) bool { return s.Left.IsZero() })
		near(t, "the evictions, one for each batch of 400 s", float64(len(left)), 4, 0)
		for _, stay := range left {
			near(t, "a lifetime", stay.Left.Sub(stay.FirstAssigned).Seconds(), 300, 0.1)
		}
	}
}

func TestAKilledMemberStaysUntilItsSessionExpires(t *testing.T) {
	s := plain(scenario.Eager)
	s.Operators.Kills, s.Operators.Restart.Delay = &scenario.Kills{From: 10 * time.Minute, After: time.Minute}, time.Hour
	r := Simulate(s)
	killed := r.tally.failures[0][0]
	if before, after := r.rosterAt(killed+41*time.Second), r.rosterAt(killed+46*time.Second); len(before.seats) != 2 || len(after.seats) != 1 {
		t.Errorf("%d members within the session and %d after it", len(before.seats), len(after.seats))
	}
}

func TestGenerationsOfADeploy(t *testing.T) {
	// Each of two members leaves and joins. A cooperative join takes two rounds, and a static restart none.
	for protocol, want := range map[scenario.Protocol]int32{scenario.Eager: 4, scenario.Cooperative: 6, scenario.Static: 0, scenario.KIP848: 4} {
		s := plain(protocol)
		s.Operators.Deploy = &scenario.Deploy{At: 10 * time.Minute, Step: time.Minute, Down: 20 * time.Second}
		r := Simulate(s)
		if got := r.rosterAt(s.Age).epoch - r.rosterAt(9*time.Minute).epoch; got != want {
			t.Errorf("%s: %d generations, want %d", protocol, got, want)
		}
		near(t, "the records committed", committedAt(r, s.Age), 20*s.Age.Seconds(), 110)
	}
}

func TestOneFetchIsReadToItsEndBeforeTheNext(t *testing.T) {
	s := plain(scenario.Eager)
	s.Group.Members, s.Topics[0].Backlog = 1, time.Hour
	if got, want := Simulate(s).playback().commitsAt(80*time.Second), []int64{1000, 500, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("commits after three batches: %v, want %v", got, want)
	}
}

func TestPoissonArrivalsHaveTheirMeanAsVariance(t *testing.T) {
	const mean, windows = 10, 800
	squares := 0.0
	for i := range windows {
		squares += math.Pow(float64(poissonCount(float64(mean*(i+1)))-poissonCount(float64(mean*i))-mean), 2)
	}
	near(t, "the variance", squares/windows, mean, 1.5)
}

func TestScalingChangesOnlyTheScale(t *testing.T) {
	s := plain(scenario.Cooperative)
	s.Topics[0].Producer.Rate = 100
	want := committedAt(Simulate(s), s.Age)
	near(t, "stretched", committedAt(Simulate(s.Stretched(2)), 2*s.Age), want, want/50)
	near(t, "multiplied", committedAt(Simulate(s.Multiplied(1000)), s.Age)/1000, want, want/50)
}

// oneOfEachKind gives the first fresh seed of every kind.
func oneOfEachKind() map[string]uint64 {
	seeds := map[string]uint64{}
	for seed := uint64(FirstFreshSeed); len(seeds) < len(freshKinds); seed++ {
		if _, found := seeds[KindOf(seed)]; !found {
			seeds[KindOf(seed)] = seed
		}
	}
	return seeds
}

func TestGeneratedRuns(t *testing.T) {
	for kind, seed := range oneOfEachKind() {
		t.Run(kind, func(t *testing.T) {
			r := Generate(seed)
			again := Simulate(r.Scenario)
			for _, view := range Views {
				if !reflect.DeepEqual(observe(t, r, view), observe(t, again, view)) {
					t.Errorf("the view %q differs between two runs", view)
				}
			}
			checkRecordsAreConserved(t, r)
			checkPartitionsHaveOneOwner(t, r)
			checkViewsAgree(t, r)
		})
	}
}

func checkRecordsAreConserved(t *testing.T, r *Run) {
	last := map[int]int64{}
	for _, c := range r.log {
		if c.membership != nil {
			continue
		}
		p := r.partitions[c.partition]
		if c.offset > min(p.lastStable(c.at), p.poison) && len(r.tally.jumps) == 0 || c.offset > p.end(c.at) {
			t.Fatalf("at %s, %v committed %d, which cannot have been read", c.at, p.PartitionID, c.offset)
		}
		if c.offset < last[c.partition] && r.Scenario.Operators.Reset == nil {
			t.Fatalf("at %s, %v went back to %d", c.at, p.PartitionID, c.offset)
		}
		last[c.partition] = c.offset
	}
}

func checkPartitionsHaveOneOwner(t *testing.T, r *Run) {
	for _, roster := range r.rosters {
		owned := map[*partition]bool{}
		for _, s := range roster.seats {
			for _, p := range s.assigned {
				if owned[p] {
					t.Fatalf("at %s, %v has two owners", roster.at, p.PartitionID)
				}
				owned[p] = true
			}
		}
	}
}

// checkViewsAgree compares what the product read from the offsets log with what describing the group gave.
func checkViewsAgree(t *testing.T, r *Run) {
	o := observe(t, r, OffsetsLog)
	if o.History.Source != observation.FromOffsetsLog {
		t.Fatalf("the offsets log was not read: %v", o.Gaps)
	}
	for _, p := range o.Partitions {
		if p.Committed != nil && p.Commits[len(p.Commits)-1].Offset != *p.Committed {
			t.Fatalf("the log does not end with the commit of %v", p.PartitionID)
		}
	}
	for _, m := range o.Group.Members {
		logged := slices.ContainsFunc(o.History.Stays, func(s observation.Lifetime) bool {
			return s.Left.IsZero() && s.Member.ID == m.ID && reflect.DeepEqual(s.Member.Assigned, m.Assigned)
		})
		if !logged && o.Group.State == observation.Stable {
			t.Fatalf("the log does not have %+v", m)
		}
	}
}

func TestSamplingBoundsTheTimesOfCommits(t *testing.T) {
	o := observe(t, Simulate(plain(scenario.Eager)), Sampled)
	commits := o.Partitions[0].Commits
	if last := commits[len(commits)-1]; o.History.Resolution != sampleInterval || last.Within == 0 || last.Within > sampleInterval {
		t.Errorf("a resolution of %s, and a last commit within %s", o.History.Resolution, last.Within)
	}
	near(t, "the time sampled", o.At.Sub(o.History.Unbroken).Seconds(), (sampledFor + o.Watched).Seconds(), 1)
}
