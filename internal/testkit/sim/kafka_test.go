package sim

import (
	"slices"
	"testing"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/replay"
)

const (
	// kafkaRecordings are scenarios that ran on real Kafka.
	kafkaRecordings = "../../../diagnose/testdata/slow/kinds"
	// comparedSeeds is how many runs show what chance alone does to a measure.
	comparedSeeds = 24
)

// A life is what both real Kafka and the simulator can show of a group, up to an age.
type life struct {
	replay.Recording
	history observation.History
	age     time.Duration
}

// comparisons each allow Kafka's figure to lie outside those of the simulated runs by a share of it, and by slack in its own unit.
var comparisons = []struct {
	name         string
	measure      func(life) float64
	share, slack float64
}{
	{"records written", life.written, 0.05, 0},
	{"records committed", life.committed, 0.1, 50},
	{"mean lag", life.meanLag, 0.2, 5},
	{"median seconds between a partition's commits", life.commitGap, 0.25, 0.5},
	{"rebalances", life.rebalances, 0.2, 1},
	{"median seconds of a member's life", life.lifetime, 0.15, 5},
}

func TestAgreesWithKafka(t *testing.T) {
	recordings, err := replay.LoadSet(kafkaRecordings)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range recordings {
		if r.Scripted {
			continue
		}
		t.Run(r.Scenario.Kind, func(t *testing.T) {
			kafka, s := recordedLife(r), r.Scenario
			var runs []life
			for s.Age, s.Seed = kafka.age, 0; s.Seed < comparedSeeds; s.Seed++ {
				runs = append(runs, simulatedLife(Simulate(s)))
			}
			for _, c := range comparisons {
				var figures []float64
				for _, run := range runs {
					figures = append(figures, c.measure(run))
				}
				want, least, most := c.measure(kafka), slices.Min(figures), slices.Max(figures)
				report := t.Logf
				if allowed := c.share*want + c.slack; want < least-allowed || want > most+allowed {
					report = t.Errorf
				}
				report("%s: %.1f on Kafka, %.1f to %.1f simulated", c.name, want, least, most)
			}
		})
	}
}

// recordedLife ends at the last observation that read the offsets log.
func recordedLife(r *replay.Recording) life {
	l := life{Recording: *r}
	for _, m := range r.Moments {
		if o := m.Snapshots[0].Observation; m.View == replay.Full && o.At.Sub(r.Zero) > l.age {
			l.history, l.age = o.History, o.At.Sub(r.Zero)
		}
	}
	return l
}

func simulatedLife(r *Run) life {
	age := r.Scenario.Age
	l := life{age: age, history: r.readOffsetsLog(age).Past(clock(age), offsetslog.Names{}).History}
	l.Partitions = make([]replay.Partition, len(r.partitions))
	for i, p := range r.partitions {
		for t := time.Duration(0); t < age; t += time.Second {
			l.Partitions[i].Ends.Add(t-time.Millisecond, p.end(t))
		}
	}
	for _, commit := range r.log {
		if commit.membership == nil {
			l.Partitions[commit.partition].Commits.Add(commit.at, commit.offset)
		}
	}
	return l
}

func (l life) written() (total float64) {
	for _, p := range l.Partitions {
		total += float64(p.Ends.Before(l.age))
	}
	return total
}

func (l life) committed() (total float64) {
	for _, p := range l.Partitions {
		total += float64(p.Commits.Before(l.age))
	}
	return total
}

func (l life) meanLag() (mean float64) {
	for t := time.Duration(0); t < l.age; t += time.Second {
		mean += float64(l.Lag(t)) / l.age.Seconds()
	}
	return mean
}

func (l life) commitGap() float64 {
	var gaps []time.Duration
	for _, p := range l.Partitions {
		for i := 1; i < len(p.Commits) && p.Commits[i].Age < l.age; i++ {
			gaps = append(gaps, p.Commits[i].Age-p.Commits[i-1].Age)
		}
	}
	return medianSeconds(gaps)
}

func (l life) rebalances() float64 { return float64(len(l.history.Rebalances)) }

// lifetime counts only the members that have left.
func (l life) lifetime() float64 {
	var lives []time.Duration
	for _, s := range l.history.Stays {
		if !s.Joined.IsZero() && !s.Left.IsZero() {
			lives = append(lives, s.Left.Sub(s.Joined))
		}
	}
	return medianSeconds(lives)
}

// medianSeconds is 0 for no times.
func medianSeconds(times []time.Duration) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}
