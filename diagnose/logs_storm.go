package diagnose

import (
	"slices"
	"strings"
	"time"

	"kafkalag/internal/words"
)

const (
	// sameRound is how close together lines are that tell of one round: several members go at once, and each says so in several ways.
	sameRound = 5 * time.Second
	// longestRound is the longest pause within one episode of timeouts: four default poll intervals.
	longestRound = 2 * briefStay
	// uuidLength is that of the suffix, with its hyphen, which makes a classic member id of a client id or an instance id.
	uuidLength = 37
)

// A sign is one kind of trouble that recurs in the logs of one side, the clients' or the brokers'.
type sign struct {
	kind  LogKind
	cause exitCause
	// what names one round.
	what string
	// events has one for each round of the latest episode.
	events []LogEvent
	// storm is true where the rounds are too many for a deploy or a single hiccup.
	storm, sure bool
}

// signs lists what recurs, the most telling first. A timeout is logged with its reason, so each one counts.
// A member that merely goes counts only if it had just come, since a deploy removes every member once.
func (f *facts) signs() []sign {
	if f.Logs == nil {
		return nil
	}
	var signs []sign
	counted := func(kind LogKind, byBroker bool, cause exitCause, what string, least int) {
		if rounds := f.roundsOf(kind, byBroker); len(rounds) > 0 {
			timed := !rounds[0].At.IsZero()
			signs = append(signs, sign{kind, cause, what, rounds, len(rounds) >= least && (timed || cause != unknownExit), timed && cause != unknownExit && len(rounds) > least})
		}
	}
	for _, byBroker := range []bool{false, true} {
		counted(LogPollTimeout, byBroker, pollExpired, "poll timeout", leastRounds)
	}
	counted(LogSessionTimeout, false, sessionExpired, "session timeout", leastRounds)
	counted(LogMissedRebalance, true, pollExpired, "missed rebalance", leastRounds)
	turnover := slices.Concat(f.turnover(true), f.turnover(false))
	signs = append(signs, only(turnover, func(s sign) bool { return s.cause != unknownExit })...)
	for _, byBroker := range []bool{false, true} {
		counted(LogRejoined, byBroker, unknownExit, "request for a rebalance", rejoinRounds)
	}
	signs = append(signs, only(turnover, func(s sign) bool { return s.cause == unknownExit })...)
	counted(LogEvicted, false, unknownExit, "member found evicted", sureRounds)
	return signs
}

// roundsOf gives the first event of each round in the latest episode. Without times, each event is a round.
func (f *facts) roundsOf(kind LogKind, byBroker bool) []LogEvent {
	pause := longestRound
	if kind == LogRejoined {
		pause = rejoinCycle
	}
	var rounds []LogEvent
	for _, e := range only(f.logged(kind), func(e LogEvent) bool { return e.ByBroker == byBroker }) {
		switch n := len(rounds); {
		case n > 0 && e.At.Sub(rounds[n-1].At) > pause:
			rounds = []LogEvent{e}
		case n == 0 || e.At.IsZero() || e.At.Sub(rounds[n-1].At) >= sameRound:
			rounds = append(rounds, e)
		}
	}
	return rounds
}

// turnover finds members that came and went one after another, as latestStorm does in a History. It gives one sign or none.
func (f *facts) turnover(byBroker bool) []sign {
	stays, ends := f.loggedStays(byBroker)
	all := episodes(chain(only(stays, func(s Stay) bool { return !s.Left.IsZero() && s.Left.Sub(s.Joined) <= briefStay })))
	if len(all) == 0 {
		return nil
	}
	rounds := all[len(all)-1]
	s := sign{kind: LogLeft, what: "new member gone again"}
	count := map[LogKind]int{}
	for _, round := range rounds {
		s.events = append(s.events, LogEvent{At: round.Left, ByBroker: byBroker})
		count[ends[departure{round.Member.ID, round.Left.UnixNano()}]]++
	}
	started := only(f.logged(LogStarted), func(e LogEvent) bool { return !byBroker && e.At.After(rounds[0].Joined) })
	least := sureRounds
	switch half := (len(rounds) + 1) / 2; {
	case count[LogPollTimeout] >= half:
		return nil // they have a sign of their own
	case count[LogSessionTimeout] >= half:
		s.cause, s.what, least = sessionExpired, "session timeout", leastRounds
	case count[LogClosed] >= half || len(started) >= len(rounds):
		s.cause, s.what = restarted, "restart"
	}
	if last := rounds[len(rounds)-1]; last.Left.Sub(last.Joined) > workingStay {
		least = deployRounds
	}
	s.storm, s.sure = len(rounds) >= least, len(rounds) >= max(least, sureRounds)
	return []sign{s}
}

// loggedStays follows each member from its first line to its last, and says by what kind of line each stay ended.
func (f *facts) loggedStays(byBroker bool) ([]Stay, map[departure]LogKind) {
	var stays []Stay
	open, ends := map[string]int{}, map[departure]LogKind{}
	for _, e := range f.logged(LogJoined, LogClosed, LogLeft, LogPollTimeout, LogSessionTimeout) {
		i, known := open[e.Member]
		switch {
		case e.ByBroker != byBroker || e.At.IsZero() || e.Member == "":
		case e.Kind == LogJoined && known:
			stays[i].LastAssigned = e.At
		case e.Kind == LogJoined:
			open[e.Member] = len(stays)
			stays = append(stays, Stay{Member: Member{ID: e.Member}, Joined: e.At, LastAssigned: e.At})
		case known:
			stays[i].Left, ends[departure{e.Member, e.At.UnixNano()}] = e.At, e.Kind
			delete(open, e.Member)
		}
	}
	if byBroker {
		return stays, ends
	}
	// A process that is killed logs nothing. Its member is missing from the generation that its successor joins.
	for _, i := range open {
		s := &stays[i]
		client := s.Member.ID[:max(0, len(s.Member.ID)-uuidLength)]
		if next := slices.IndexFunc(stays, func(other Stay) bool {
			return other.Joined.Sub(s.LastAssigned) >= sameRound && len(other.Member.ID) == len(s.Member.ID) && strings.HasPrefix(other.Member.ID, client)
		}); next >= 0 {
			s.Left = stays[next].Joined
		}
	}
	return stays, ends
}

func (s sign) last() LogEvent { return s.events[len(s.events)-1] }

// goesOn reports whether the next round is not yet long overdue: at the end of the log and at the latest paste, or now if the group is seen live.
func (f *facts) goesOn(s sign) bool {
	if s.last().At.IsZero() {
		return !f.live()
	}
	calm := longerThanARestart
	for i, recent := 1, lastOf(s.events, recentCycles+1); i < len(recent); i++ {
		calm = max(calm, calmCycles*recent[i].At.Sub(recent[i-1].At))
	}
	now := f.logEnd(s.last().ByBroker)
	if f.live() {
		now = f.At
	}
	// A time zone can make a paste seem hours later than a log, so it then has to show a group that is well.
	if since, exact := f.pastedAfter(s.last().At); since >= calm && (exact || f.pastedWell()) {
		return false
	}
	return now.Sub(s.last().At) < calm
}

func (f *facts) pastedWell() bool {
	if !f.pasted() {
		return false
	}
	status, _ := f.pastedWithoutFault()
	return status == StatusOK
}

// loggedStorm is the storm that the logs show to go on, or nil.
func (f *facts) loggedStorm() *sign {
	return commonest(only(f.signs(), func(s sign) bool { return s.storm && f.goesOn(s) }))
}

// loggedCause is what the logs blame for a storm that the history shows, or nil. They state a timeout,
// which outweighs what lifetimes suggest. A restart they only suggest too.
func (f *facts) loggedCause(s *storm) *sign {
	return commonest(only(f.signs(), func(logged sign) bool {
		at, seen := logged.last().At, f.exitsOf(s).cause
		if at.IsZero() || logged.cause == restarted {
			return logged.cause != unknownExit && (seen == unknownExit || seen == eitherTimeout)
		}
		// A watch sees only the end of a storm.
		return logged.cause != unknownExit && (f.glimpsed() || !at.Before(s.start))
	}))
}

// commonest picks the most telling sign, unless another that names a cause has over twice its rounds.
func commonest(signs []sign) *sign {
	for i, s := range signs {
		if !slices.ContainsFunc(signs, func(other sign) bool { return other.cause != unknownExit && len(other.events) > 2*len(s.events) }) {
			return &signs[i]
		}
	}
	return nil
}

// loggedFencing is nil unless members are fenced again and again. Once is a deploy that overlaps.
func (f *facts) loggedFencing() *sign {
	for _, byBroker := range []bool{false, true} {
		s := sign{kind: LogFenced, what: "fenced member", events: f.roundsOf(LogFenced, byBroker)}
		if len(s.events) == 0 {
			continue
		}
		// A rolling deploy fences each id once.
		id := s.last().InstanceID
		s.events = only(s.events, func(e LogEvent) bool { return e.InstanceID == id })
		s.sure = len(s.events) >= sureRounds && id != "" && s.last().At.Sub(s.events[0].At) > longerThanARestart
		if storm := f.ragingStorm(); storm != nil && (s.last().At.IsZero() || f.glimpsed() || s.last().At.After(storm.start)) || len(s.events) >= leastRounds && f.goesOn(s) {
			return &s
		}
	}
	return nil
}

func (s sign) noteIn(finding *Finding) {
	whose, rounds := "consumers'", len(s.events)
	if s.last().ByBroker {
		whose = "coordinator's"
	}
	span := s.last().At.Sub(s.events[0].At)
	switch {
	case rounds == 1:
		finding.note("The %s log shows one %s.", whose, s.what)
	case span == 0:
		finding.note("The %s log shows %s, each with a %s. It has no times.", whose, words.Count(rounds, "round"), s.what)
	default:
		finding.note("The %s log shows %s in %s, each with a %s.", whose, words.Count(rounds, "round"), words.Duration(span), s.what)
	}
	finding.number("logged_rounds", float64(rounds))
}
