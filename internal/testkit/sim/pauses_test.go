package sim

import (
	"slices"
	"testing"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// twoMinutes begins at minute 10.
func twoMinutes(speed float64) scenario.Pauses {
	return scenario.Pauses{{At: 10 * time.Minute, Length: 2 * time.Minute, Speed: speed}}
}

func TestAPausedHostFallsBehindAndCatchesUp(t *testing.T) {
	for _, library := range []scenario.Library{scenario.Java, scenario.Librdkafka} {
		for _, c := range []struct {
			member        int
			speed, output float64
		}{{scenario.Everyone, 0, 0}, {scenario.Everyone, 0.1, 4}, {0, 0, 10}} {
			s := plain(scenario.Eager)
			s.Client.Library, s.Client.MaxPollRecords = library, 1
			s.Work.Host = scenario.Host{Member: c.member, Pauses: twoMinutes(c.speed)}
			r := Simulate(s)
			near(t, "the output in the pause", (committedAt(r, 715*time.Second)-committedAt(r, 615*time.Second))/100, c.output, c.output/10)
			near(t, "the generations", float64(r.rosterAt(s.Age).epoch), 1, 0)
			if !hasRecovered(r) {
				t.Errorf("%s, %+v: it has not recovered", library, c)
			}
			if s.Age = 750 * time.Second; hasRecovered(Simulate(s)) {
				t.Errorf("%s, %+v: it has recovered from two minutes in half a minute", library, c)
			}
		}
	}
}

func TestAPausedProducerSendsLateWithTheOldTimestamps(t *testing.T) {
	s := plain(scenario.Eager)
	s.Topics[0].Producer.Pauses = twoMinutes(0)
	r := Simulate(s)
	p, middle := r.partitions[0], 11*time.Minute
	near(t, "the log end in the pause", float64(p.end(middle)), 5*600, 1)
	near(t, "the records committed in the pause", committedAt(r, middle), 20*600, 4)
	near(t, "the log end after it", float64(p.end(12*time.Minute)), 5*720, 1)
	near(t, "a later look-up by timestamp", float64(r.connect(FirstCall).datedEnd(p, middle)), 5*660, 1)
	near(t, "the timestamp of a record that was held back", p.writtenAt(5*660, s.Age).Seconds(), 660, 0.3)
}

func TestASleepingObserverSeesNoCommits(t *testing.T) {
	s := plain(scenario.Eager)
	s.Age, s.ObserverPauses = 15*time.Minute, twoMinutes(0)
	v := Simulate(s).connect(Sampled)
	commits, _ := v.recorder.Marks(v.partitions[0].PartitionID, Start, clock(s.Age))
	var gaps []time.Duration
	for i := 1; i < len(commits); i++ {
		gaps = append(gaps, commits[i].At.Sub(commits[i-1].At))
	}
	near(t, "the longest time between two commits that were seen", slices.Max(gaps).Seconds(), 124, 6)
}

func TestOnlyFreshSeedsDrawPauses(t *testing.T) {
	const seeds = 5000
	share := func(from uint64) (percent float64) {
		for seed := from; seed < from+seeds; seed++ {
			if name := KindOf(seed); slices.ContainsFunc(pauseKinds, func(k kind) bool { return k.name == name }) {
				percent += 100.0 / seeds
			}
		}
		return percent
	}
	near(t, "their share below the fresh seeds", share(FirstFreshSeed-seeds), 0, 0)
	near(t, "their share of the fresh seeds", share(FirstFreshSeed), 6, 1)
}
