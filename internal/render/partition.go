package render

import (
	"fmt"

	"kafkalag/internal/app"
	"kafkalag/internal/list"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// A Partition is one row of lag.
type Partition app.LagRow

// Partitions converts the rows of a result.
func Partitions(rows []app.LagRow) []Partition {
	return list.Map(rows, func(row app.LagRow) Partition { return Partition(row) })
}

// Name is as Kafka's logs have it: "orders-3".
func (p Partition) Name() string { return fmt.Sprintf("%s-%d", quote.Text(p.Topic), p.Index) }

// Records is the lag, marked where it is only a bound.
func (p Partition) Records() string {
	if p.UpperBound {
		return "≤" + Number(p.Lag)
	}
	return Number(p.Lag)
}

// Waited is the age of the first unread record, marked where it is an estimate or a bound.
func (p Partition) Waited() string {
	switch {
	case p.LagSecondsAtLeast != nil:
		return "≥" + age(*p.LagSecondsAtLeast)
	case p.LagSeconds == nil:
		return Unknown
	case p.AgeEstimated:
		return "~" + age(*p.LagSeconds)
	}
	return age(*p.LagSeconds)
}

// age turns to minutes sooner than a sentence does, since a column is read by comparing.
func age(seconds int64) string {
	if seconds >= 120 && seconds < 600 {
		return words.Number((seconds+30)/60) + " min"
	}
	return Seconds(seconds)
}

// Notes say what the lag alone would hide.
func (p Partition) Notes() []string {
	var notes []string
	if p.Problem != "" {
		notes = append(notes, p.Problem)
	}
	if p.Retained != nil {
		notes = append(notes, "no commit; "+words.Count(*p.Retained, "record")+" retained")
	}
	if p.PastEnd > 0 {
		notes = append(notes, "the commit is "+words.Number(p.PastEnd)+" past the end of the log")
	}
	if p.Expired > 0 {
		notes = append(notes, words.Count(p.Expired, "record")+" deleted unread")
	}
	if p.HeldBack > 0 {
		notes = append(notes, words.Number(p.HeldBack)+" held back by an open transaction")
	}
	return notes
}

// Shares gives each partition's lag as a share of the largest, for bars. An unknown lag has none.
func Shares(partitions []Partition) []float64 {
	shares, largest := make([]float64, len(partitions)), 1.0
	for i, p := range partitions {
		if p.Lag != nil {
			shares[i] = float64(max(0, *p.Lag))
			largest = max(largest, shares[i])
		}
	}
	for i := range shares {
		shares[i] /= largest
	}
	return shares
}
