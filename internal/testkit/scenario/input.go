package scenario

import (
	"math"
	"time"
)

// A Topic is read by every member, unless Readers says otherwise.
type Topic struct {
	Name       string
	Partitions int
	// Readers are the numbers of the members that subscribe to it.
	Readers []int `json:",omitzero"`
	// Backlog is how long the producer had been writing before time zero. The group starts at offset 0.
	Backlog  time.Duration `json:",omitzero"`
	Producer Producer
}

// A Producer writes one topic.
type Producer struct {
	// Rate is records a second over all partitions, averaged over whole cycles, before any step.
	Rate float64
	// Poisson makes arrivals random. Otherwise they are evenly spaced.
	Poisson bool    `json:",omitzero"`
	Bursts  *Bursts `json:",omitzero"`
	Wave    *Wave   `json:",omitzero"`
	// Steps are oldest first.
	Steps []Step `json:",omitzero"`
	// Shares are the partitions' relative shares of the input. Nil is an even spread.
	Shares       []float64     `json:",omitzero"`
	Transactions *Transactions `json:",omitzero"`
	// ClockError is added to record timestamps.
	ClockError time.Duration `json:",omitzero"`
	// Pauses hold records back. They are sent when the pause ends, with the timestamps of when they were due.
	Pauses Pauses `json:",omitzero"`
}

// Bursts send a whole period's records in its first Length.
type Bursts struct {
	Period, Length time.Duration
}

// A Wave is a sine that starts at its mean. At a Depth of 1 its troughs reach zero.
type Wave struct {
	Period time.Duration
	Depth  float64
}

// A Step sets the input to Factor times Rate. A Factor of 0 stops the producer.
type Step struct {
	At     time.Duration
	Factor float64
}

// Transactions are committed at an interval, and consumers are read_committed.
type Transactions struct {
	Every time.Duration
	// Hang begins a transaction that never ends. Other records still follow it.
	Hang *Record `json:",omitzero"`
}

// MeanRateAt is the records a second at a time, with bursts and waves averaged out.
func (p Producer) MeanRateAt(t time.Duration) float64 {
	factor := 1.0
	for _, step := range p.Steps {
		if step.At <= t {
			factor = step.Factor
		}
	}
	return p.Rate * factor
}

// Written is how many records are due between two times, either of which may be negative.
func (p Producer) Written(from, to time.Duration) float64 {
	total := 0.0
	for _, step := range p.Steps {
		if from < step.At && step.At < to {
			total += p.MeanRateAt(from) * (p.shaped(step.At) - p.shaped(from))
			from = step.At
		}
	}
	return total + p.MeanRateAt(from)*(p.shaped(to)-p.shaped(from))
}

// shaped is the records due by a time, at a mean rate of one a second.
func (p Producer) shaped(t time.Duration) float64 {
	switch {
	case p.Bursts != nil:
		period := p.Bursts.Period.Seconds()
		whole := math.Floor(t.Seconds() / period)
		return period * (whole + min(1, (t.Seconds()-whole*period)/p.Bursts.Length.Seconds()))
	case p.Wave != nil:
		radians := 2 * math.Pi / p.Wave.Period.Seconds()
		return t.Seconds() + p.Wave.Depth*(1-math.Cos(radians*t.Seconds()))/radians
	default:
		return t.Seconds()
	}
}

// Cycle is the period of the bursts or the wave, and zero without either.
func (p Producer) Cycle() time.Duration {
	switch {
	case p.Bursts != nil:
		return p.Bursts.Period
	case p.Wave != nil:
		return p.Wave.Period
	default:
		return 0
	}
}

// Fractions gives each partition's fraction of the topic's input.
func (t Topic) Fractions() []float64 {
	fractions, total := make([]float64, t.Partitions), 0.0
	for i := range fractions {
		fractions[i] = 1
		if t.Producer.Shares != nil {
			fractions[i] = t.Producer.Shares[i]
		}
		total += fractions[i]
	}
	for i := range fractions {
		fractions[i] /= total
	}
	return fractions
}
