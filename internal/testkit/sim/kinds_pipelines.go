package sim

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

// The names of the other groups.
const upstreamGroup, unrelatedGroup = "earlier-stage", "unrelated"

var pipelineKinds = []kind{
	{"upstream-stalled", 1, upstreamStalled, keepsUp},
	{"upstream-recovered", 1, upstreamRecovered, isTooFew},
	{"input-stopped-beside-a-stall", 1, stoppedBesideAStall, keepsUp},
}

// addNeighbour gives another group of one member, which keeps up with steady input at a load. A run has no records that
// pass between groups, so a kind makes the input of the one follow the work of the other.
func (d *draft) addNeighbour(name string, rate, load float64) *scenario.Scenario {
	other := newDraft(d.Rand)
	other.Kind, other.Age, other.Group.Members = name, d.Age, 1
	other.Topics = []scenario.Topic{{Name: name, Partitions: d.count(1, 12), Producer: scenario.Producer{Rate: rate}}}
	other.Work.PerRecord = time.Duration(load / rate * float64(time.Second))
	other.setPollInterval(max(other.Group.PollInterval, 12*other.Work.PerRecord))
	other.limitBatch(1)
	other.Client.CommitInterval = d.span(time.Second, 30*time.Second)
	d.Neighbours = append(d.Neighbours, other.Scenario)
	return &d.Neighbours[len(d.Neighbours)-1]
}

func (d *draft) addStalledNeighbour(name string, rate float64, at time.Duration) {
	other := d.addNeighbour(name, rate, d.between(0.1, 0.7))
	if d.chance(0.5) {
		other.Work.Hang = &scenario.Hang{At: at, Member: scenario.Everyone, Polls: true}
	} else {
		other.Operators.Scales = []scenario.Scale{{At: at}}
	}
}

func upstreamStalled(d *draft) {
	d.producer().Poisson, d.producer().Transactions = false, nil
	inputStopped(d)
	d.Truth.Upstream = upstreamGroup
	if d.addStalledNeighbour(upstreamGroup, d.producer().Rate, d.Truth.Onset.At); d.chance(0.5) {
		d.addUnrelatedStall()
	}
}

func stoppedBesideAStall(d *draft) {
	inputStopped(d)
	d.addUnrelatedStall()
}

// addUnrelatedStall has the same rate or the same moment, and not both.
func (d *draft) addUnrelatedStall() {
	rate, at := d.producer().Rate, d.Truth.Onset.At
	if d.chance(0.5) {
		rate *= pick(d, d.factor(0.1, 0.7), d.factor(1.4, 10))
	} else {
		at -= d.span(3*time.Minute, at/2)
	}
	d.addStalledNeighbour(unrelatedGroup, rate, at)
}

// upstreamRecovered gets the backlog of a stage that was down, faster than it can take it.
func upstreamRecovered(d *draft) {
	d.producer().Poisson, d.producer().Transactions, d.producer().ClockError = false, nil, 0
	surge := tooFew(d) * d.busiestShare() * float64(d.Group.Members) / d.between(0.4, 0.8)
	d.producer().Rate /= surge
	since := d.span(d.showsIn(), 20*time.Minute)
	down := times(since+2*longestWatch, surge*d.between(1.2, 2))
	stop := d.span(10*time.Minute, 6*time.Hour)
	d.Age, d.Truth.Upstream = stop+down+since, upstreamGroup
	d.producer().Steps = []scenario.Step{{At: stop}, {At: stop + down, Factor: surge}}
	d.onset(stop+down, scenario.InputChanged)
	d.addNeighbour(upstreamGroup, d.producer().Rate, 1/surge).Operators.Scales = []scenario.Scale{{At: stop}, {At: stop + down, Members: 1}}
}
