package model

import (
	"math"
	"slices"

	"kafkalag/internal/observation"
)

// clockError is by how much the timestamps of a topic's partitions run ahead. They share their producers, so what one
// shows holds for all. It is false where the timestamps are wrong by no steady amount, as in a backfill, or nothing shows by how much.
func (t *Timeline) clockError(parts []*Partition) (ahead float64, known bool) {
	if !slices.ContainsFunc(parts, misdated) {
		return 0, true
	}
	most := Most(parts, 0, func(p *Partition) float64 { return float64(len(p.DatedEnds)) })
	sample := Filter(parts, func(p *Partition) bool { return p.Log != nil && len(p.DatedEnds) == int(most) && len(p.SeenEnds) > 0 })
	if len(sample) == 0 {
		return 0, false
	}
	var dated curve
	for i, mark := range sample[0].DatedEnds {
		if since := Sum(sample, func(p *Partition) float64 { return float64(p.Log.End - p.DatedEnds[i].Offset) }); since > 0 {
			dated = append(dated, point{t.ago(mark.At), -since})
		}
	}
	watched, seen := -t.ago(sample[0].SeenEnds[0].At), Sum(sample, func(p *Partition) float64 { return float64(p.Log.End - p.SeenEnds[0].Offset) })
	if len(dated) < 2 || seen == 0 {
		return 0, false
	}
	// Where timestamps advance at the rate that was seen, the records after the last look-up took as long as that rate says.
	last := dated[len(dated)-1]
	rate := dated.rate(max(dated.flatUntil(), last.at-max(watched, Deploy)), last.at)
	if rate == 0 || math.Abs(seen-rate*watched) > chance(seen, 1)+rate*ClockSlack {
		return 0, false
	}
	return last.at - last.records/rate, true
}

// misdated reports whether records have timestamps in the future, or an end of the log that was seen shows them to be newer than their timestamps.
func misdated(p *Partition) bool {
	return p.Postdated || slices.ContainsFunc(p.DatedEnds, func(dated observation.Mark) bool {
		i := slices.IndexFunc(p.SeenEnds, func(seen observation.Mark) bool { return seen.At.Sub(dated.At).Seconds() >= appendSlack })
		return i >= 0 && p.SeenEnds[i].Offset < dated.Offset
	})
}

// addEnds puts the log ends of one topic on the timeline, with those that were looked up by timestamp if those can be trusted.
func (t *Timeline) addEnds(parts []*Partition) {
	ahead, trusted := t.clockError(parts)
	for _, p := range parts {
		if p.firstUnread = Never; p.Log == nil {
			continue
		}
		ends := append(Map(p.SeenEnds, func(m observation.Mark) point { return point{t.ago(m.At), float64(m.Offset)} }), point{0, float64(p.Log.End)})
		for _, m := range p.DatedEnds {
			if at := t.ago(m.At) - ahead; trusted && (ahead == 0 || at < ends[0].at) { // a corrected time gives way to what was seen
				ends, p.dated = append(ends, point{at, float64(m.Offset)}), true
			}
		}
		p.setEnds(ends)
		// A record that is postdated has waited at least as long as it seems. A look-up for one stops at the present.
		if first := p.FirstUnread; first != nil && (trusted || p.Postdated) && t.ago(first.At)-ahead <= ClockSlack && (ahead <= 0 || first.Precision == observation.Exact) {
			p.firstUnread = min(0, t.ago(first.At)-ahead)
		}
	}
}
