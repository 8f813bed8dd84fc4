package monitoring

import (
	"math"
	"time"

	"kafkalag/internal/text/words"
)

const (
	// defaultCommitInterval is the longest common commit interval, Kafka Connect's, so that no usual sawtooth alerts.
	defaultCommitInterval = time.Minute
	// longestCommitInterval keeps the pauses of a nearly idle topic from making every alert hours late.
	longestCommitInterval = 10 * time.Minute
	// intervalCommits is how many commits an interval spans, so that it holds a low point of the sawtooth.
	intervalCommits = 3
	// shortestWindow holds several samples at Prometheus's default scrape interval of a minute.
	shortestWindow = 5 * time.Minute
	// growthShare of the input, or leastGrowth records, is the least that lag must gain in an interval to be growing.
	growthShare, leastGrowth = 0.01, 10
	// defaultPollInterval and defaultSession are those of Java and librdkafka.
	defaultPollInterval, defaultSession = 5 * time.Minute, 45 * time.Second
	// deploySpan is how long a rolling deploy may take to replace every member.
	deploySpan = 10 * time.Minute
)

// timing is the spans of time that fit a group's commits.
type timing struct {
	// commitInterval is the time between two commits, as the exporter shows them.
	commitInterval time.Duration
	// interval is the step of a trend, and window the span of a rate and the longest that a record should wait.
	interval, window time.Duration
}

func timingOf(commitInterval time.Duration) timing {
	interval := (intervalCommits*commitInterval + time.Minute/2).Truncate(time.Minute) // a commit interval is measured a little over its setting
	interval = max(time.Minute, interval)
	return timing{commitInterval, interval, max(shortestWindow, 2*interval)}
}

// commitInterval is measured, or else assumed.
func (p *planner) commitInterval() time.Duration {
	if p.profile.Cadence == 0 {
		p.assume("The group commits at least every %s.", words.Duration(defaultCommitInterval))
		return defaultCommitInterval
	}
	return min(longestCommitInterval, max(time.Second, p.profile.Cadence.Round(time.Second)))
}

func (p *planner) timing() timing { return timingOf(max(p.commitInterval(), p.exporter.Refresh)) }

// growth is the records that lag must gain in an interval, and why.
func (p *planner) growth(interval time.Duration) (float64, string) {
	if records := math.Round(growthShare * p.profile.InputRate * interval.Seconds()); records > leastGrowth {
		return records, "1% of input at " + words.Rate(p.profile.InputRate)
	}
	return leastGrowth, "a fixed minimum"
}

// timeouts gives the longest poll interval and the shortest session among the members, or else the defaults.
func (p *planner) timeouts() (poll, session time.Duration, measured bool) {
	for _, m := range p.live.LatestMembers {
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

// stormCycle is a span in which a storm loses a member. With slow batches that happens once in each poll interval.
func stormCycle(poll time.Duration) time.Duration {
	const longestPoll = time.Hour // some services set it to days, to be rid of it
	return min(longestPoll, max(poll, defaultPollInterval)).Round(time.Minute) + time.Minute
}
