//go:build kafka

package stage

import (
	"context"
	"math/rand/v2"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/scenario"
)

const (
	// eventInterval is how soon a member's crash or close is noticed.
	eventInterval = 100 * time.Millisecond
	// killSpread is how far a life may differ from Kills.After, as a share of it.
	killSpread = 0.3
)

// A member is one of the group's numbers, through all its restarts.
type member struct {
	close context.CancelFunc
	gone  chan struct{}
}

// An ending is how one life of a member ended.
type ending int

const (
	closed ending = iota
	died
)

// mortal is true where members end with no LeaveGroup. Only the end of a real process does that, so each gets its own.
func (r *Run) mortal() bool {
	kills, poison := r.Operators.Kills, r.Work.Poison
	return kills != nil && !kills.Leaves || poison != nil && poison.Crashes && !poison.Leaves
}

// startMember does nothing if the member is running.
func (r *Run) startMember(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[number] != nil {
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	m := &member{cancel, make(chan struct{})}
	r.members[number] = m
	r.running.Go(func() {
		r.supervise(ctx, number)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.members, number)
		close(m.gone)
	})
}

// closeMembers returns once those that match have finished their batches and closed. It gives their numbers.
func (r *Run) closeMembers(match func(number int) bool) (numbers []int) {
	var closing []*member
	r.mu.Lock()
	for number, m := range r.members {
		if match(number) {
			m.close()
			numbers, closing = append(numbers, number), append(closing, m)
		}
	}
	r.mu.Unlock()
	for _, m := range closing {
		<-m.gone
	}
	return numbers
}

func (r *Run) scale(members int) {
	for number := range members {
		r.startMember(number)
	}
	r.closeMembers(func(number int) bool { return number >= members })
}

// supervise starts a member again whenever the scenario says so, until ctx ends.
func (r *Run) supervise(ctx context.Context, number int) {
	// The age keeps a successor from repeating the noise of the member that it replaces.
	random := rand.New(rand.NewPCG(r.Seed+uint64(r.age()/time.Minute), uint64(len(r.Topics)+number)))
	restart := r.Operators.Restart
	for pause := time.Duration(0); sleep(ctx, pause); {
		switch {
		case r.live(ctx, number, random) == died:
			pause = restart.Delay
			restart.Delay = max(restart.Delay, min(2*restart.Delay, restart.MaxDelay))
		case r.Operators.PerRequest != nil:
			pause = r.Operators.PerRequest.Pause
		default:
			return
		}
	}
}

// live runs one consumer to its end.
func (r *Run) live(ctx context.Context, number int, random *rand.Rand) ending {
	host := r.broker.hosts[r.Client.Library]
	if r.mortal() {
		var err error
		if host, err = r.broker.newHost(r.Client.Library); !r.check(err) {
			return closed
		}
		defer host.Stop()
	}
	consumer, err := host.Launch(r.properties(number, random.Int64())...)
	if !r.check(err) {
		return closed
	}
	defer context.AfterFunc(ctx, consumer.Finish)()
	return r.awaitEnd(consumer, r.killAge(number, random))
}

// killAge is when a member that starts now is killed, and zero for never.
func (r *Run) killAge(number int, random *rand.Rand) time.Duration {
	kills := r.Operators.Kills
	if kills == nil || !names(kills.Member, number) {
		return 0
	}
	return max(r.age(), kills.From) + time.Duration(float64(kills.After)*(1+killSpread*(2*random.Float64()-1)))
}

func (r *Run) awaitEnd(consumer *kafkatest.Consumer, killAge time.Duration) ending {
	end := closed
	for consumer.Count("stopped") == 0 && sleep(r.ctx, eventInterval) {
		crashed, killed := consumer.Count("crashed") > 0, killAge > 0 && r.age() >= killAge
		if crashed && !r.Work.Poison.Leaves || killed && !r.Operators.Kills.Leaves {
			return died
		}
		if crashed || killed {
			consumer.Abort()
			end = died
		}
	}
	consumer.Finish() // where the test ended first
	r.check(consumer.Failure())
	return end
}

// names reports whether a scenario's field, which holds a number or Everyone, means this member.
func names(field, number int) bool { return field == scenario.Everyone || field == number }
