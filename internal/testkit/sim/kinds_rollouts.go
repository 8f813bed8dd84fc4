package sim

import (
	"time"

	"kafkalag/internal/testkit/scenario"
)

const (
	deployRegression = "deploy-regression"
	sinkSaturated    = "sink-saturated"
	// latestRollout keeps most within the look-back.
	latestRollout = 70 * time.Minute
)

var rolloutKinds = []kind{
	{"slow-deploy", 3, slowDeploy, fallsBehind},
	{"slow-deploy-scaled-up", 1, slowDeployScaledUp, fallsBehind},
	{"harmless-deploy-input-rose", 2, harmlessDeploy, isTooFew},
	{"harmless-deploy-while-behind", 1, deployWhileBehind, isTooFew},
	{"too-few-after-a-step", 2, func(d *draft) { afterAStep(d, tooFewConsumers) }, isTooFew},
	{"saturated-after-a-step", 1, func(d *draft) { afterAStep(d, sinkSaturated) }, fallsBehind},
	{"saturated-stepped-back", 1, steppedBack, fallsBehind},
}

// deployAt replaces all members, together or one after another. It gives the time by which it is over.
func (d *draft) deployAt(at time.Duration) time.Duration {
	deploy := &scenario.Deploy{At: at, Down: d.span(time.Second, 30*time.Second)}
	if d.chance(0.7) {
		deploy.Step = d.span(10*time.Second, min(2*time.Minute, 8*time.Minute/time.Duration(d.Group.Members)))
		deploy.Down = d.span(time.Second, deploy.Step*3/4)
	}
	d.Operators.Deploy = deploy
	return at + time.Duration(d.Group.Members-1)*deploy.Step + deploy.Down
}

func slowDeploy(d *draft) {
	d.Truth.Cause = deployRegression
	d.size(1, 128)
	d.Group.Members = min(d.Group.Members, 16)
	load := d.between(0.1, 0.7)
	if d.load(load, d.busiestShare()); d.chance(0.15) {
		d.cycle(d.chance(0.5))
	}
	factor := d.factor(1.3, 4) / load
	d.limitBatch(factor)
	d.Work.Latency = &scenario.Latency{Member: scenario.Everyone, Factor: factor, OnlyNewMembers: true}
	d.Work.Latency.At = d.span(max(5*time.Minute, d.showsIn()), 6*time.Hour)
	d.Age = d.deployAt(d.Work.Latency.At) + d.span(d.showsIn(), latestRollout)
	d.onset(d.Work.Latency.At, scenario.MembersChanged)
}

// slowDeployScaledUp was given more members, which are not enough.
func slowDeployScaledUp(d *draft) {
	slowDeploy(d)
	d.Operators.Scales = []scenario.Scale{{At: d.Age, Members: min(d.topic().Partitions, d.Group.Members+1)}}
	d.Age += d.span(d.showsIn(), 15*time.Minute)
}

func harmlessDeploy(d *draft) {
	overload(d, tooFew(d), scenario.InputChanged)
	d.Age = max(d.Age, d.deployAt(d.Truth.Onset.At-d.span(time.Second, time.Minute))+d.showsIn())
}

func deployWhileBehind(d *draft) {
	overload(d, tooFew(d), pick(d, scenario.InputChanged, scenario.NothingChanged))
	d.Age = d.deployAt(d.Age) + d.span(d.showsIn(), 30*time.Minute)
}

// afterAStep has taken the small step up that a diagnosis advises, by scaling or with a deploy.
func afterAStep(d *draft, cause string) {
	d.Truth.Cause = cause
	d.size(12, 128)
	before, load := d.count(1, d.topic().Partitions/5), d.factor(2.4, 4)
	after := before + (before+2)/3
	d.Group.Members = before
	d.load(load, 1/float64(before))
	if d.limitBatch(float64(after) / float64(before)); cause == sinkSaturated {
		d.Work.SinkRate = float64(before) / d.Work.PerRecord.Seconds()
	}
	overload(d, load, scenario.InputChanged)
	d.Operators.Scales = []scenario.Scale{{At: d.Age, Members: after}}
	if d.chance(0.3) {
		d.Operators.Deploy = &scenario.Deploy{At: d.Age, Down: d.span(time.Second, 20*time.Second)}
	}
	d.Age += d.span(2*d.showsIn(), 30*time.Minute)
}

func steppedBack(d *draft) {
	saturatedSink(d)
	d.Operators.Scales = append(d.Operators.Scales, scenario.Scale{At: d.Age, Members: d.Group.Members})
	d.Age += d.span(d.showsIn(), 30*time.Minute)
}
