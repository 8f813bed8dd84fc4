package timeline

import (
	"math"
	"time"

	"kafkalag/internal/text/words"
)

// A Clock turns points and spans of the timeline into what an answer may say of them.
type Clock struct {
	// Now is the moment of the observation.
	Now time.Time
	// Pauses are those in sampling, oldest first, except the shortest.
	Pauses []Pause
	// foreign is true where times are in their author's zone. nominal is true where samples have an order and no times:
	// they are then put a fixed time apart, which comes to nominalSpan and which no answer may show.
	foreign, nominal bool
	nominalSpan      float64
}

// Duration caps a forecast, which a rate near zero would take past what a Duration holds.
func Duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(max(-century, min(seconds, century)) * float64(time.Second))
}

// Point is where a time of day lies on the timeline, and Never for the zero time.
func (c Clock) Point(at time.Time) float64 {
	if at.IsZero() {
		return Never
	}
	return at.Sub(c.Now).Seconds()
}

// Time is the time of day of a point.
func (c Clock) Time(at float64) time.Time { return c.Now.Add(Duration(at)).Truncate(time.Millisecond) }

// AtLeast is the real time that a span is known to have lasted.
func (c Clock) AtLeast(seconds float64) float64 {
	if c.nominal {
		return 0
	}
	return seconds
}

// Figure is a time or a rate as it may be reported, or NaN where samples have no times.
func (c Clock) Figure(value float64) float64 {
	if c.nominal {
		return math.NaN()
	}
	return value
}

// When gives the time of day of a point beside its age.
func (c Clock) When(at float64) string {
	if c.foreign {
		return "between the pastes"
	}
	if p, paused := c.PauseAt(at); paused && at >= p.To {
		return words.Between(c.Time(p.From), c.Time(at), c.Now)
	}
	return words.When(c.Time(at), c.Now)
}

// Lasting says for how long something has been so.
func (c Clock) Lasting(seconds float64) string {
	if c.nominal {
		return "between the pastes, which have no times"
	}
	return "for " + words.Duration(Duration(seconds))
}

// Forecast says how long something will take.
func (c Clock) Forecast(seconds float64) string {
	if c.nominal {
		return words.Number(seconds/c.nominalSpan) + " times the time between the pastes"
	}
	return words.Duration(Duration(seconds))
}

// Rate is a count where samples have no times.
func (c Clock) Rate(perSecond float64) string {
	if c.nominal {
		return words.Count(int64(math.Round(perSecond*c.nominalSpan)), "record") + " between the pastes"
	}
	return words.Rate(perSecond)
}

// LookAgain asks for evidence from so much later.
func (c Clock) LookAgain(seconds float64) string {
	if c.foreign {
		return "Paste again in " + words.Duration(Duration(seconds)) + ", with the time of each run."
	}
	return "Check again in " + words.Duration(Duration(seconds)) + "."
}
