package diagnose

import (
	"cmp"
	"slices"
	"time"
)

const (
	// briefStay is the longest stay that can be a round of a storm, unless it ends at a longer
	// timeout. It is twice both the default poll interval and Kubernetes' longest back-off.
	briefStay = 10 * time.Minute
	// sureRounds is one more than a deploy, a rollback and a second deploy can cause.
	// Two rounds are enough where they end at a timeout, or fall into one short watch.
	sureRounds  = 3
	leastRounds = 2
	// workingStay is longer than a process that fails at start-up lasts, and deployRounds more than deploys follow each other so closely.
	workingStay, deployRounds = 2 * time.Minute, 5
	// cycleJump is how much longer than the cycles before it a cycle must be to begin a new
	// episode. A back-off doubles, so it stays within one.
	cycleJump = 3
	// recentCycles is how many cycles give the median, so that it follows a storm that slows down.
	recentCycles = 5
	// calmCycles is how many cycles must pass without a departure before a storm is over.
	calmCycles = 2
	// minCalm covers a few heartbeats, for storms that turn within a second or two.
	minCalm = 10 * time.Second
	// rejoinRounds is how many rebalances in a row with nobody coming or going make a storm. A
	// cooperative rebalance takes two, and adding partitions to a few topics takes a few more.
	rejoinRounds = 6
	// rejoinCycle is well under the ten minutes at which Kafka Streams rebalances on purpose.
	rejoinCycle = 3 * time.Minute
	// provenCure is how long commits must have flowed, after a storm in which none did, for it to be over early.
	provenCure = 30 * time.Second
)

// A storm is an episode in which members that had joined left again, round after round.
// A deploy or a scaling step touches each member once, so it makes one round at most.
type storm struct {
	// rounds are stays that followed one another. stays are all that began and ended during
	// the episode: there are none where members only rejoin, or were seen too briefly.
	rounds, stays []Stay
	start, last   time.Time
	// cycle is the median time from one round's end to the next.
	cycle time.Duration
	sure  bool
	// rejoins is true where the same members rebalance again and again.
	rejoins bool
	// blind is how long it may go on unseen: a watch misses a rejoin that ends between two looks.
	blind time.Duration
}

// calm is how long a group must stay unchanged for the storm to be over.
func (s *storm) calm() time.Duration {
	return max(minCalm, calmCycles*s.cycle, s.blind)
}

// ragingStorm is the storm if it has not stopped, else nil.
func (f *facts) ragingStorm() *storm {
	s := f.storm
	if s == nil || f.At.Sub(s.last) >= s.calm() {
		return nil
	}
	// A slow storm would otherwise be reported for many minutes after a cure that the commits already prove.
	_, drains := f.drainSeconds()
	committedDuring := advance(f.read, s.start) > advance(f.read, s.last)
	if f.quiet >= provenCure && !committedDuring && advance(f.read, s.last) > 0 && (drains || len(f.lagging()) == 0) {
		return nil
	}
	return s
}

func (f *facts) latestStorm() *storm {
	brief := slices.DeleteFunc(slices.Clone(f.History.Stays), func(s Stay) bool { return !f.isBrief(s) })
	var latest *storm
	for _, rounds := range slices.Backward(episodes(chain(brief))) {
		if latest = f.stormOf(rounds, brief); latest != nil {
			break
		}
	}
	if rejoins := f.rejoinStorm(); rejoins != nil && (latest == nil || rejoins.last.After(latest.last)) {
		return rejoins
	}
	if latest == nil {
		return f.evictionStorm()
	}
	return latest
}

// rejoinStorm finds rebalances that follow one another with nobody coming or going.
func (f *facts) rejoinStorm() *storm {
	var turnover time.Time
	for _, s := range f.History.Stays {
		turnover = later(turnover, later(s.Joined, s.Left))
	}
	var last time.Time
	var gaps []time.Duration
	for _, r := range f.History.Rebalances {
		if r.At.Sub(last) > rejoinCycle || !last.After(turnover) {
			gaps = nil
		} else {
			gaps = append(gaps, r.At.Sub(last))
		}
		last = r.At
	}
	s := &storm{start: last, last: last, cycle: median(lastOf(gaps, recentCycles)), sure: true, rejoins: true}
	if f.History.Source == FromWatching {
		s.blind = calmCycles * ShortWatch
	}
	for _, gap := range gaps {
		s.start = s.start.Add(-gap)
	}
	if len(gaps) < rejoinRounds-1 || s.last.Sub(s.start) < minCalm {
		return nil
	}
	return s
}

// evictionStorm catches a storm in its first rounds: members were thrown out, came back without
// having been restarted, and no commit has moved since. No deploy looks like that.
func (f *facts) evictionStorm() *storm {
	s := &storm{start: f.At}
	for _, gone := range f.History.Stays {
		back := f.returnOf(gone)
		// Only under KIP-848 does a member keep its id, and only if its process lives on.
		if back.IsZero() || f.Group.Type != Consumer && f.exitOf(gone).cause != pollExpired {
			continue
		}
		began := later(gone.Joined, f.History.From)
		if began.Before(s.start) {
			s.start = began
		}
		s.rounds, s.last, s.cycle = append(s.rounds, gone), later(s.last, gone.Left), max(s.cycle, back.Sub(began))
		if f.isBrief(gone) {
			s.stays = append(s.stays, gone)
		}
	}
	if len(s.rounds) < min(leastRounds, max(1, len(f.Group.Members))) || advance(f.read, s.start) > 0 || len(f.lagging()) == 0 {
		return nil
	}
	return s
}

func (f *facts) isBrief(s Stay) bool {
	if s.Joined.IsZero() || s.Left.IsZero() {
		return false
	}
	return s.Left.Sub(s.Joined) <= briefStay || f.exitOf(s).cause.timedOut()
}

// chain picks the longest run of stays of which each began after the one before it ended, oldest first.
func chain(stays []Stay) []Stay {
	latestFirst := slices.SortedFunc(slices.Values(stays), func(a, b Stay) int {
		return cmp.Or(b.Joined.Compare(a.Joined), b.Left.Compare(a.Left), b.FirstAssigned.Compare(a.FirstAssigned))
	})
	var rounds []Stay
	for _, s := range latestFirst {
		if len(rounds) == 0 || !s.Left.After(rounds[len(rounds)-1].Joined) {
			rounds = append(rounds, s)
		}
	}
	slices.Reverse(rounds)
	return rounds
}

// episodes splits rounds wherever the group had a rest.
func episodes(rounds []Stay) [][]Stay {
	var all [][]Stay
	begin := 0
	for i := 1; i <= len(rounds); i++ {
		if i == len(rounds) || rested(rounds[begin:i], rounds[i]) {
			all = append(all, rounds[begin:i])
			begin = i
		}
	}
	return all
}

func rested(before []Stay, next Stay) bool {
	last := before[len(before)-1]
	if next.Joined.Sub(last.Left) > max(briefStay, last.Left.Sub(last.Joined)) {
		return true
	}
	recent := cycles(lastOf(before, recentCycles))
	return len(recent) > 0 && next.Left.Sub(last.Left) > max(minCalm, cycleJump*slices.Max(recent))
}

func cycles(rounds []Stay) []time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(rounds); i++ {
		gaps = append(gaps, rounds[i].Left.Sub(rounds[i-1].Left))
	}
	return gaps
}

// stormOf is nil where the rounds are too few to rule out deploys.
func (f *facts) stormOf(rounds, brief []Stay) *storm {
	s := &storm{rounds: rounds, start: rounds[0].Joined}
	for _, stay := range brief {
		if stay.Left.After(s.start) && !stay.Joined.After(rounds[len(rounds)-1].Joined) {
			s.stays = append(s.stays, stay)
			s.last = later(s.last, stay.Left)
		}
	}
	timedOut, rough := 0, false
	for _, round := range rounds {
		if f.exitOf(round).cause.timedOut() {
			timedOut++
		}
		rough = rough || round.Rough
	}
	// Members that work for minutes and leave nothing behind may be a busy day's deploys.
	if last := rounds[len(rounds)-1]; timedOut == 0 && last.Left.Sub(last.Joined) > workingStay && len(rounds) < deployRounds && len(f.lagging()) == 0 {
		return nil
	}
	s.sure = !rough && (len(rounds) >= sureRounds || timedOut >= leastRounds)
	likely := len(rounds) >= sureRounds
	if f.glimpsed() {
		// A watch is too short for two deploys, so the round that it began in counts too.
		if before, found := f.departureBefore(rounds[0]); found {
			s.rounds, s.start = append([]Stay{before}, rounds...), before.Left
		}
		span := s.last.Sub(s.rounds[0].Left)
		likely = len(s.rounds) >= sureRounds || len(s.rounds) >= leastRounds && span <= LongWatch
	}
	if !s.sure && !likely {
		return nil
	}
	s.cycle = median(lastOf(cycles(s.rounds), recentCycles))
	return s
}

// departureBefore finds the last member to leave before s joined, of those that were there from the start.
func (f *facts) departureBefore(s Stay) (Stay, bool) {
	var before Stay
	for _, other := range f.History.Stays {
		if other.Joined.IsZero() && other.Left.After(before.Left) && !other.Left.After(s.Joined) {
			before = other
		}
	}
	return before, !before.Left.IsZero() && s.Joined.Sub(before.Left) <= briefStay
}
