package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// The range that scenarios cover.
const (
	lowestRate, highestRate       = 1.0 / 60, 500_000
	shortestCommit, longestCommit = 100 * time.Millisecond, 120 * time.Second
	shortestPoll, longestPoll     = 6 * time.Second, 900 * time.Second
	mostPartitions                = 1000
	youngest, oldest              = time.Minute, 24 * time.Hour
	// quickestRecord keeps the time per record far above a Duration's nanosecond.
	quickestRecord = 2 * time.Microsecond
	// mostCommitsAnHour bounds the cost of a run, by making wide groups commit no more often than the default.
	mostCommitsAnHour = 60_000
	defaultCommit     = 5 * time.Second
)

// A draft is a scenario being drawn. A kind starts from an ordinary group and makes its own changes.
type draft struct {
	scenario.Scenario
	*rand.Rand
}

func newDraft(random *rand.Rand) *draft {
	d := &draft{Rand: random}
	d.Seed, d.Age = random.Uint64(), d.span(youngest, oldest)
	d.Truth.Cause = scenario.Healthy
	d.Group = scenario.Defaults(pick(d, scenario.Eager, scenario.Eager, scenario.Cooperative, scenario.Static, scenario.KIP848), 1)
	if d.chance(0.5) {
		d.setPollInterval(d.span(shortestPoll, longestPoll))
	}
	if d.Group.Protocol == scenario.KIP848 {
		d.Group.Heartbeat = 5 * time.Second
	} else if d.chance(0.2) {
		d.Group.SessionTimeout = min(d.Group.SessionTimeout, 10*time.Second)
	}
	d.Client = scenario.Client{
		Library: scenario.Java, AutoCommit: d.chance(0.55), CommitInterval: defaultCommit,
		MaxPollRecords: pick(d, 500, d.count(1, 2000)), FetchRecords: d.count(500, 10_000),
	}
	if !d.Client.AutoCommit || d.chance(0.4) {
		d.Client.CommitInterval = d.span(shortestCommit, longestCommit)
	}
	if d.chance(0.3) {
		d.Client.Library, d.Client.MaxPollRecords = scenario.Librdkafka, 1
	}
	d.Work.Noise = pick(d, 0.02, 0.1, 0.2, 0.3)
	d.Topics = []scenario.Topic{{Name: "orders", Producer: scenario.Producer{Rate: d.factor(lowestRate, highestRate), Poisson: d.chance(0.7)}}}
	if d.chance(0.05) {
		d.wrongClock()
	}
	if d.chance(0.06) {
		d.producer().Transactions = &scenario.Transactions{Every: d.span(500*time.Millisecond, 30*time.Second)}
	}
	d.size(1, mostPartitions)
	return d
}

func pick[T any](d *draft, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *draft) chance(p float64) bool { return d.Float64() < p }

func (d *draft) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// factor, count and span are log-uniform. They give the low end where the range is empty.
func (d *draft) factor(low, high float64) float64 {
	return low * math.Pow(max(1, high/low), d.Float64())
}

func (d *draft) count(low, high int) int { return int(d.factor(float64(low), float64(high+1))) }

func (d *draft) span(low, high time.Duration) time.Duration {
	return time.Duration(d.factor(float64(low), float64(high))).Round(time.Millisecond)
}

func (d *draft) topic() *scenario.Topic       { return &d.Topics[0] }
func (d *draft) producer() *scenario.Producer { return &d.Topics[0].Producer }

func (d *draft) wrongClock() {
	d.producer().ClockError = pick[time.Duration](d, -1, 1) * d.span(2*time.Second, time.Hour)
}

func (d *draft) setPollInterval(interval time.Duration) {
	d.Group.PollInterval = interval.Round(time.Second)
	if d.Group.Protocol != scenario.KIP848 { // librdkafka demands it, and Java's users follow
		d.Group.SessionTimeout = min(d.Group.SessionTimeout, d.Group.PollInterval)
	}
}

// size draws the partitions, of which many are rare, and members that are no more than they.
func (d *draft) size(fewest, most int) {
	const usual, wide, mostMembers = 24, 128, 48
	partitions := d.count(fewest, min(most, usual))
	if odds := d.Float64(); odds < 0.02 && most > wide {
		partitions = d.count(wide, most)
	} else if odds < 0.15 && most > usual {
		partitions = d.count(usual, min(most, wide))
	}
	d.topic().Partitions, d.Group.Members = partitions, d.count(1, min(partitions, mostMembers))
}

// dynamic is for stories in which members leave, which static ones do not.
func (d *draft) dynamic() {
	if d.Group.Protocol == scenario.Static {
		d.Group.Protocol = scenario.Eager
	}
}

// java is for stories that take batches.
func (d *draft) java() { d.Client.Library = scenario.Java }

// busiestShare is the part of the input that the member with the most partitions gets.
func (d *draft) busiestShare() float64 {
	partitions := float64(d.topic().Partitions)
	return math.Ceil(partitions/float64(d.Group.Members)) / partitions
}

// load sets the time per record so that a share of the input keeps a member busy for a part of its time. The
// rate gives way where that time would be absurd. Batches are kept well within the poll interval.
func (d *draft) load(load, share float64) {
	slowest := min(d.Group.PollInterval/12, 20*time.Second)
	seconds := load / (d.producer().Rate * share)
	d.Work.PerRecord = min(max(time.Duration(seconds*float64(time.Second)), quickestRecord), slowest)
	if d.Work.PerRecord != slowest || d.Truth.Cause != scenario.Healthy {
		d.producer().Rate = load / (d.Work.PerRecord.Seconds() * share)
	}
	d.limitBatch(1)
	d.Client.CommitInterval = max(d.Client.CommitInterval, min(defaultCommit, time.Duration(d.Partitions())*time.Hour/mostCommitsAnHour))
}

// keepUp gives every member time to spare.
func (d *draft) keepUp() { d.load(d.between(0.1, 0.7), d.busiestShare()) }

// limitBatch keeps a full batch within a third of the poll interval, once records are so many times as slow.
func (d *draft) limitBatch(slowdown float64) {
	d.Client.MaxPollRecords = max(1, min(d.Client.MaxPollRecords, int(d.Group.PollInterval/3/times(d.Work.PerRecord, slowdown))))
}

// setBatch makes a full batch take about so long.
func (d *draft) setBatch(takes time.Duration) {
	d.java()
	d.Client.MaxPollRecords = pick(d, 500, d.count(20, 2000))
	slowdown := float64(takes) / float64(d.Client.MaxPollRecords) / float64(d.Work.PerRecord)
	d.Work.PerRecord = times(d.Work.PerRecord, slowdown)
	d.producer().Rate /= slowdown
}

// commitGap is the longest that a busy member goes without a commit.
func (d *draft) commitGap() time.Duration {
	batch := time.Duration(d.Client.MaxPollRecords) * d.Work.PerRecord
	if d.Work.Latency != nil {
		batch = times(batch, d.Work.Latency.Factor)
	}
	gap := d.Client.CommitInterval + batch
	if txn := d.producer().Transactions; txn != nil {
		gap += txn.Every
	}
	return gap
}

// recordGap is the mean time between the records of one partition.
func (d *draft) recordGap() time.Duration {
	return time.Duration(float64(d.topic().Partitions) / d.producer().Rate * float64(time.Second))
}

// showsIn is how long a lasting fault takes to show: several commits, several records and three cycles.
func (d *draft) showsIn() time.Duration {
	return max(2*time.Minute, 5*d.commitGap(), 10*d.recordGap(), times(d.producer().Cycle(), 3.2))
}

// since sets the Age so that something happened between two times ago, after a calm past. It gives the time of that.
func (d *draft) since(least, most time.Duration) time.Duration {
	ago := d.span(least, most)
	at := d.span(max(5*time.Minute, d.showsIn()), oldest-ago)
	d.Age = at + ago
	return at
}

func (d *draft) atLeast(age time.Duration) { d.Age = max(d.Age, times(age, d.between(1, 1.5))) }

func (d *draft) onset(at time.Duration, change scenario.Change) {
	d.Truth.Onset = &scenario.Onset{At: at, Change: change}
}

// cycle makes the input come in bursts or in waves.
func (d *draft) cycle(bursts bool) { d.cycleEvery(d.span(30*time.Second, 15*time.Minute), bursts) }

// slowCycle shows at most a few times in the hour that a diagnosis looks back.
func (d *draft) slowCycle() {
	d.cycleEvery(pick(d, time.Hour, d.span(15*time.Minute, time.Hour)), d.chance(0.6))
}

func (d *draft) cycleEvery(period time.Duration, bursts bool) {
	if bursts {
		d.producer().Bursts = &scenario.Bursts{Period: period, Length: times(period, d.factor(0.01, 0.3))}
	} else {
		d.producer().Wave = &scenario.Wave{Period: period, Depth: d.between(0.5, 1)}
	}
}

// restart draws how a dead process comes back.
func (d *draft) restart(backsOff bool) {
	d.Operators.Restart = scenario.Restart{Delay: d.span(time.Second, 20*time.Second)}
	if backsOff { // Kubernetes' CrashLoopBackOff
		d.Operators.Restart = scenario.Restart{Delay: 10 * time.Second, MaxDelay: 5 * time.Minute}
	}
}
