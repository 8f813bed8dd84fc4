package monitoring

import (
	"math"
	"time"

	"kafkalag/internal/text/words"
)

const (
	// defaultCadence is the longest common commit interval, Kafka Connect's, so that no usual sawtooth alerts.
	defaultCadence = time.Minute
	// longestCadence keeps the pauses of a nearly idle topic from making every alert hours late.
	longestCadence = 10 * time.Minute
	// intervalCommits is how many commits an interval spans, so that it holds a low point of the sawtooth.
	intervalCommits = 3
	// shortestWindow holds several samples at Prometheus's default scrape interval of a minute.
	shortestWindow = 5 * time.Minute
	// growthShare of the input, or fewGrown records, is the least that lag must gain in an interval to be growing.
	growthShare, fewGrown = 0.01, 10
	// defaultPollInterval and defaultSession are those of Java and librdkafka.
	defaultPollInterval, defaultSession = 5 * time.Minute, 45 * time.Second
	// deploySpan is how long a rolling deploy may take to replace every member.
	deploySpan = 10 * time.Minute
)

// timing is the spans of time that fit a group's commits.
type timing struct {
	// cadence is the time between two commits, as the exporter shows them.
	cadence time.Duration
	// interval is the step of a trend, and window the span of a rate and the longest that a record should wait.
	interval, window time.Duration
}

func timingOf(cadence time.Duration) timing {
	interval := (intervalCommits*cadence + time.Minute/2).Truncate(time.Minute) // a cadence is measured a little over its setting
	interval = max(time.Minute, interval)
	return timing{cadence, interval, max(shortestWindow, 2*interval)}
}

// cadence is measured, or else assumed.
func (p *planner) cadence() time.Duration {
	if p.habits.Cadence == 0 {
		p.assume("The group commits at least every %s.", words.Duration(defaultCadence))
		return defaultCadence
	}
	return min(longestCadence, max(time.Second, p.habits.Cadence.Round(time.Second)))
}

func (p *planner) timing() timing { return timingOf(max(p.cadence(), p.exporter.Refresh)) }

// growth is the records that lag must gain in an interval, and why.
func (p *planner) growth(interval time.Duration) (float64, string) {
	if records := math.Round(growthShare * p.habits.InputRate * interval.Seconds()); records > fewGrown {
		return records, "1% of the input of " + words.Rate(p.habits.InputRate)
	}
	return fewGrown, "the least that counts"
}

// timeouts gives the longest poll interval and the shortest session among the members, or else the defaults.
func (p *planner) timeouts() (poll, session time.Duration, measured bool) {
	for _, m := range p.live.LatestMembers() {
		poll = max(poll, m.RebalanceTimeout)
		if m.SessionTimeout > 0 && (session == 0 || m.SessionTimeout < session) {
			session = m.SessionTimeout
		}
	}
	if session == 0 {
		session = defaultSession
	}
	if poll == 0 {
		return defaultPollInterval, session, false
	}
	return poll, session, true
}

// stormTurn is a span in which a storm loses a member. One of slow batches turns once in each poll interval.
func stormTurn(poll time.Duration) time.Duration {
	const longestPoll = time.Hour // some services set it to days, to be rid of it
	return min(longestPoll, max(poll, defaultPollInterval)).Round(time.Minute) + time.Minute
}
