package sim

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

var healthyKinds = []kind{
	{"steady", 6, steady, keepsUp},
	{"bursts", 5, func(d *draft) { d.cycle(true); clears(d) }, keepsUp},
	{"waves", 4, func(d *draft) { d.cycle(false); clears(d) }, keepsUp},
	{"slow-cycles", 1, func(d *draft) { d.slowCycle(); clears(d) }, keepsUp},
	{"rare-slow-record", 3, rareSlowRecord, keepsUp},
	{"long-batches", 2, longBatches, keepsUp},
	{"scheduled-job", 3, scheduledJob(2, 3, 5, 5, 10, 15), all(keepsUp, emptiesBetweenJobs)},
	{"hourly-job", 1, scheduledJob(20, 30, 60), all(keepsUp, emptiesBetweenJobs)},
	{"retry-topic", 3, retryTopic, keepsUp},
	{"catching-up", 4, catchingUp, all(hasSpareCapacity, hasBacklog)},
	{"rolling-deploy", 3, rollingDeploy, keepsUp},
	{"autoscaler", 3, autoscaler, keepsUp},
	{"member-replaced", 1, memberReplaced, keepsUp},
	{"broker-was-down", 2, brokerWasDown, hasSpareCapacity},
	{"two-subscriptions", 1, func(d *draft) { steady(d); secondSubscription(d) }, keepsUp},
}

func steady(d *draft) {
	if d.chance(0.1) {
		d.Group.Members += d.count(1, 3)
	}
	d.keepUp()
	if d.chance(0.25) {
		d.producer().Shares = make([]float64, d.topic().Partitions)
		for i := range d.producer().Shares {
			d.producer().Shares[i] = d.factor(0.3, 1)
		}
	}
	d.atLeast(3 * d.commitGap())
	if d.chance(0.2) {
		d.producer().Steps = []scenario.Step{{At: d.since(time.Minute, time.Hour), Factor: d.factor(0.4, 3)}}
	}
}

// clears lets the group work off each cycle of its input.
func clears(d *draft) {
	d.load(d.between(0.3, 0.8), d.busiestShare())
	d.atLeast(2*d.producer().Cycle() + 3*d.commitGap())
}

func rareSlowRecord(d *draft) {
	d.load(d.between(0.15, 0.45), d.busiestShare())
	takes := d.span(d.Group.PollInterval/20, d.Group.PollInterval/3)
	apart := times(takes, d.between(5, 20))
	d.Work.SlowRecords = &scenario.SlowRecords{Takes: takes, OneIn: max(50, apart.Seconds()*d.producer().Rate*d.busiestShare())}
	d.atLeast(2*apart + 3*d.commitGap())
}

// batchesInBursts fills batches, which steady input that is kept up with never does.
func batchesInBursts(d *draft, batch time.Duration, batches int) {
	load := d.between(0.5, 0.75)
	d.Work.Noise, d.Client.CommitInterval = 0.02, min(d.Client.CommitInterval, defaultCommit, batch/4)
	d.load(load, d.busiestShare())
	d.setBatch(batch)
	d.producer().Rate = load / (d.Work.PerRecord.Seconds() * d.busiestShare())
	period := times(batch, (float64(batches)+d.Float64())/load)
	d.producer().Bursts = &scenario.Bursts{Period: period, Length: period / 100}
	d.atLeast(times(period, 3.2))
}

func longBatches(d *draft) {
	d.setPollInterval(d.span(5*time.Minute, longestPoll))
	batchesInBursts(d, d.span(time.Minute, 3*time.Minute), d.count(1, 2))
}

// scheduledJob runs every so many minutes.
func scheduledJob(minutes ...int) func(*draft) {
	return func(d *draft) {
		d.Truth.Info = "scheduled-consumer"
		d.dynamic()
		d.size(1, 64)
		d.Group.Members = min(d.Group.Members, 4)
		d.load(d.between(0.05, 0.4), d.busiestShare())
		every := time.Duration(pick(d, minutes...)) * time.Minute
		d.Operators.Cron = &scenario.Cron{Every: every, Linger: d.span(2*time.Second, 20*time.Second)}
		d.atLeast(times(every, 3.2))
	}
}

func retryTopic(d *draft) {
	d.Truth.Info = "delayed-consumption"
	d.topic().Name = pick(d, "orders", "orders-retry")
	d.keepUp()
	d.Work.Delay = d.span(max(30*time.Second, 3*d.commitGap()), 30*time.Minute).Round(time.Second)
	d.atLeast(2*d.Work.Delay + d.showsIn())
}

// catchingUp follows a late start or a time without consumers.
func catchingUp(d *draft) {
	d.Truth.Info = "catching-up"
	load := d.between(0.1, 0.75)
	d.load(load, d.busiestShare())
	draining := d.span(d.showsIn(), time.Hour)
	down := times(draining+longestWatch, d.factor(1.5, 6)*(1-load)/load)
	if d.Age = draining; d.chance(0.5) || down > oldest/2 {
		d.topic().Backlog = min(down, oldest)
		return
	}
	stop := d.since(down+draining, 0)
	d.Operators.Scales = []scenario.Scale{{At: stop}, {At: stop + down, Members: d.Group.Members}}
}

func rollingDeploy(d *draft) {
	d.size(2, 128)
	d.Group.Members = min(max(d.Group.Members, 2), 16)
	d.load(d.between(0.1, 0.4), d.busiestShare())
	step := d.span(10*time.Second, 2*time.Minute)
	at := d.since(step, time.Duration(d.Group.Members)*step+5*time.Minute)
	d.Operators.Deploy = &scenario.Deploy{At: at, Step: step, Down: d.span(time.Second, step*3/4)}
}

func autoscaler(d *draft) {
	d.dynamic()
	d.size(8, 128)
	most := min(d.topic().Partitions, 16)
	d.Group.Members = most / 2
	load := d.between(0.4, 0.55)
	d.load(load, 1/float64(d.Group.Members))
	period := d.span(10*time.Minute, time.Hour)
	d.producer().Wave = &scenario.Wave{Period: period, Depth: d.between(0.4, 0.8)}
	d.Operators.Autoscaler = &scenario.Autoscaler{Every: d.span(30*time.Second, period/10), Min: 1, Max: most, Load: load}
	d.atLeast(times(period, 1.2))
}

// replaceNowAndThen lets members live several times as long as in any storm of restarts.
func (d *draft) replaceNowAndThen() {
	const shortestMeanLifetime = 20 * time.Minute
	often := max(4*time.Minute, 4*d.commitGap(), shortestMeanLifetime/time.Duration(d.Group.Members))
	d.Operators.Replace = &scenario.Replace{Every: d.span(often, 25*time.Minute), Down: d.span(2*time.Second, 20*time.Second)}
}

func memberReplaced(d *draft) {
	d.size(3, 128)
	d.Group.Members = max(d.Group.Members, 3)
	d.load(d.between(0.1, 0.5), d.busiestShare())
	d.replaceNowAndThen()
	d.atLeast(2 * d.Operators.Replace.Every)
}

func brokerWasDown(d *draft) {
	d.keepUp()
	length := d.span(time.Minute, 10*time.Minute)
	d.Operators.Outage = &scenario.Outage{At: d.since(length+time.Second, length+time.Minute), Length: length}
}

// secondSubscription adds members that keep up with a topic of their own.
func secondSubscription(d *draft) {
	first, more := d.Group.Members, d.count(1, 4)
	second := scenario.Topic{Name: "payments", Partitions: more * d.count(1, 4), Producer: scenario.Producer{Poisson: true}}
	second.Producer.Rate = d.between(0.05, 0.6) * float64(more) / d.Work.PerRecord.Seconds()
	if d.Work.Latency != nil {
		second.Producer.Rate /= d.Work.Latency.Factor
	}
	for slot := range first + more {
		if slot < first {
			d.topic().Readers = append(d.topic().Readers, slot)
		} else {
			second.Readers = append(second.Readers, slot)
		}
	}
	d.Topics, d.Group.Members = append(d.Topics, second), first+more
}
