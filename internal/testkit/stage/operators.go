//go:build kafka

package stage

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/scenario"
)

// operate sets the scenario's operators going. Restarts and kills belong to each member's supervisor.
func (r *Run) operate() {
	o := r.Operators
	for _, scale := range o.Scales {
		r.At(scale.At, func() { r.scale(scale.Members) })
	}
	if o.Deploy != nil {
		for number := range r.Group.Members {
			r.At(o.Deploy.At+time.Duration(number)*o.Deploy.Step, func() { r.replace(number, o.Deploy.Down) })
		}
	}
	if o.Replace != nil {
		random := rand.New(rand.NewPCG(r.Seed, math.MaxUint64))
		r.every(o.Replace.Every, func() { r.replace(random.IntN(r.Group.Members), o.Replace.Down) })
	}
	if o.Cron != nil {
		r.every(o.Cron.Every, func() { r.scale(r.Group.Members) })
	}
	if o.Autoscaler != nil {
		r.every(o.Autoscaler.Every, func() { r.autoscale(*o.Autoscaler) })
	}
	if o.Reset != nil {
		r.At(o.Reset.At, func() { r.reset(*o.Reset) })
	}
	if o.Outage != nil {
		r.At(o.Outage.At, func() { r.crashBroker(o.Outage.Length) })
	}
}

// At does something in the background, once the scenario has reached an age.
func (r *Run) At(age time.Duration, do func()) {
	r.running.Go(func() {
		if r.Await(age) {
			do()
		}
	})
}

func (r *Run) every(interval time.Duration, do func()) {
	r.running.Go(func() {
		for age := interval; r.Await(age); age += interval {
			do()
		}
	})
}

func (r *Run) replace(number int, down time.Duration) {
	r.closeMembers(func(n int) bool { return n == number })
	if sleep(r.ctx, down) {
		r.startMember(number)
	}
}

func (r *Run) autoscale(a scenario.Autoscaler) {
	written := 0.0
	for _, topic := range r.Topics {
		written += topic.Producer.Written(r.age()-a.Every, r.age())
	}
	needed := int(math.Ceil(written * r.Work.PerRecord.Seconds() / a.Every.Seconds() / a.Load))
	r.scale(min(max(needed, a.Min), a.Max))
}

func (r *Run) reset(reset scenario.Reset) {
	numbers := r.closeMembers(func(int) bool { return true })
	for i := range r.Topics {
		to := time.Now()
		if reset.Back > 0 {
			to = r.Zero.Add(reset.At - reset.Back)
		}
		ends, err := r.broker.Admin.ListOffsetsAfterMilli(r.ctx, to.UnixMilli(), r.TopicName(i))
		if r.check(errors.Join(err, ends.Error())) {
			// It is refused until the group is empty, which static members make it only after their session timeout.
			r.check(kafkatest.Await(func() error { return r.broker.Admin.CommitAllOffsets(r.ctx, r.Kind, ends.Offsets()) }))
		}
	}
	if r.Await(reset.At + reset.Down) {
		for _, number := range numbers {
			r.startMember(number)
		}
	}
}

// crashBroker returns once the broker leads its partitions again.
func (r *Run) crashBroker(length time.Duration) {
	r.outage.Lock()
	defer r.outage.Unlock()
	revive := r.broker.Crash(r.t, 0)
	sleep(r.ctx, length)
	revive()
	r.check(kafkatest.Await(func() error {
		ends, err := r.broker.Admin.ListEndOffsets(context.WithoutCancel(r.ctx), r.TopicName(0))
		return errors.Join(err, ends.Error())
	}))
}
