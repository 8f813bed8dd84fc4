package timeline

import (
	"math"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// WidePartitions is the most partitions of one group that have their past ends looked up.
	WidePartitions = 1000
	// appendSlack is how long after its timestamp a record may reach the log, with retries.
	appendSlack = 5.0
	// steadySpan is the least time over which the rate of timestamps is compared with the rate that was seen.
	steadySpan = 600.0
)

// addEnds puts the log ends of one topic on the timeline, with those that were looked up by timestamp if those can be trusted.
func (t *Timeline) addEnds(parts []*Partition) {
	ahead, trusted, wrong := 0.0, true, list.Any(parts, misdated)
	if wrong {
		ahead, trusted = t.clockError(list.Map(parts, func(p *Partition) *observation.Partition { return p.observed }))
	}
	for _, p := range parts {
		if p.Log == nil {
			continue
		}
		ends := list.Map(p.observed.SeenEnds, func(m observation.Mark) Point { return Point{t.Point(m.At), float64(m.Offset)} })
		ends = append(ends, Point{0, float64(p.Log.End)})
		for _, m := range p.observed.DatedEnds {
			if at := t.Point(m.At) - ahead; trusted && (ahead == 0 || at < ends[0].At) { // a corrected time gives way to what was seen
				ends, p.Dated = append(ends, Point{at, float64(m.Offset)}), true
			}
		}
		p.setEnds(ends)
		// A record that is postdated has waited at least as long as it seems.
		if p.Misdated = wrong; p.observed.FirstUnread != nil && (trusted || p.observed.Postdated) {
			t.dateFirstUnread(p, ahead)
		}
	}
}

func (t *Timeline) dateFirstUnread(p *Partition, ahead float64) {
	// A look-up stops at the present, so it cannot date a record whose clock runs ahead.
	first := p.observed.FirstUnread
	if at := t.Point(first.At) - ahead; at <= ClockSlack && (ahead <= 0 || first.Precision == observation.Exact) {
		p.firstUnread = min(0, at)
	}
}

// misdated reports whether records have timestamps in the future, or older ones than an end that was seen allows.
func misdated(p *Partition) bool {
	seen := p.observed.SeenEnds
	return p.observed.Postdated || list.Any(p.observed.DatedEnds, func(dated observation.Mark) bool {
		i := slices.IndexFunc(seen, func(m observation.Mark) bool { return m.At.Sub(dated.At).Seconds() >= appendSlack })
		return i >= 0 && seen[i].Offset < dated.Offset
	})
}

// clockError is by how much the timestamps of a topic's partitions run ahead. They share their producers, so what one shows holds
// for all. It is false where the timestamps are wrong by no steady amount, as in a backfill, or nothing shows by how much.
func (t *Timeline) clockError(parts []*observation.Partition) (ahead float64, known bool) {
	most := int(list.Max(parts, 0, func(p *observation.Partition) float64 { return float64(len(p.DatedEnds)) }))
	sample := list.Filter(parts, func(p *observation.Partition) bool {
		return p.Log != nil && len(p.DatedEnds) == most && len(p.SeenEnds) > 0
	})
	if len(sample) == 0 {
		return 0, false
	}
	var dated Curve
	for i, mark := range sample[0].DatedEnds {
		if since := list.Sum(sample, func(p *observation.Partition) int64 { return p.Log.End - p.DatedEnds[i].Offset }); since > 0 {
			dated = append(dated, Point{t.Point(mark.At), -float64(since)})
		}
	}
	watched := -t.Point(sample[0].SeenEnds[0].At)
	seen := float64(list.Sum(sample, func(p *observation.Partition) int64 { return p.Log.End - p.SeenEnds[0].Offset }))
	if len(dated) < 2 || seen == 0 {
		return 0, false
	}
	// Where timestamps advance at the rate that was seen, the records after the last look-up took as long as that rate says.
	last := dated[len(dated)-1]
	rate := dated.Rate(max(dated.FlatUntil(), last.At-max(watched, steadySpan)), last.At)
	if rate == 0 || math.Abs(seen-rate*watched) > Chance(seen, 1)+rate*ClockSlack {
		return 0, false
	}
	return last.At - last.Records/rate, true
}

// estimateUndated gives each partition of a topic that had no look-up the usual input of those that had.
func estimateUndated(parts []*Partition) {
	dated := list.Filter(parts, func(p *Partition) bool { return p.Dated })
	from := list.Max(dated, Never, func(p *Partition) float64 { return p.Ends.Start() })
	usual := list.Median(dated, func(p *Partition) float64 { return p.Ends.At(0) - p.Ends.At(from) })
	for _, p := range parts {
		if !p.Dated && len(p.Ends) > 0 && len(dated) > 0 && from < p.Ends.Start() {
			p.setEnds(append(p.Ends, Point{from, max(0, p.Ends.At(0)-usual)}))
			p.Dated, p.Estimated = true, true
		}
	}
}
