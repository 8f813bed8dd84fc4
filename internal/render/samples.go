package render

import (
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// sampleSpacing is below the second between a watch's samples. A log end offset that was read and one that was
	// looked up by timestamp differ by the records in flight, which closer together would draw a spike.
	sampleSpacing = 500 * time.Millisecond
	// A rate is the mean over at least commitsInRate commits, or it would show their beat, and over a mostRates'th of the axis.
	commitsInRate, mostRates = 4, 24
)

// A sample is the sums over a group's partitions at one time.
type sample struct {
	at time.Time
	// written is the sum of the log end offsets. The lag was from lag to atMost, if that is higher.
	written, lag, atMost int64
	// vague is true where the commits of that time are too uncertain to give the lag, and apart where nothing was watched since the sample before.
	vague, apart bool
}

// markVague finds the lags whose bounds are too wide to be drawn as one point: over a quarter of their own size, and over a twentieth of the highest.
func markVague(samples []sample) {
	highest := int64(list.Max(samples, 0, func(s sample) float64 { return float64(s.lag) }))
	for i, s := range samples {
		samples[i].vague = s.atMost-s.lag > max(s.atMost/4, highest/20)
	}
}

// samples sums the same partitions as the diagnosis does, and ends on its total, which also allows for transaction markers.
func (d Diagnosis) samples() (samples []sample) {
	if len(d.Observation.Pastes) > 0 {
		return d.pastedSamples()
	}
	o := *d.Observation
	o.Partitions = slices.DeleteFunc(slices.Clone(o.Partitions), func(p observation.Partition) bool {
		return p.Log == nil || p.Committed == nil || *p.Committed > p.Log.End
	})
	g := d.Verdict.Group
	if len(o.Partitions) < len(d.Observation.Partitions) {
		g = diagnose.Measure(&o)
	}
	for _, past := range slices.Backward(g.PastLag(endTimes(&o))) {
		s := sample{at: past.At, written: past.Written, lag: past.AtLeast, atMost: past.AtMost}
		s.apart = !g.Known.Scraped && followsPause(o.History, s.at)
		switch {
		case len(samples) == 0 && s.at.Equal(o.At) && d.TotalLag != nil:
			s.lag, s.atMost = *d.TotalLag+d.deleted(), 0
		case len(samples) > 0 && samples[len(samples)-1].at.Sub(s.at) < sampleSpacing:
			samples[len(samples)-1].apart = samples[len(samples)-1].apart || s.apart
			continue
		}
		samples = append(samples, s)
	}
	slices.Reverse(samples)
	markVague(samples)
	return samples
}

func followsPause(h observation.History, at time.Time) bool {
	if len(h.Pauses) == 0 { // a capture of an earlier release has only the end of the last
		return h.Source == observation.FromWatching && at.Before(h.Unbroken.Add(sampleSpacing))
	}
	return list.Any(h.Pauses, func(p observation.Pause) bool { return at.After(p.From) && at.Before(p.To.Add(sampleSpacing)) })
}

// endTimes lists the times at which a log end offset is known, and so the lag may be.
func endTimes(o *observation.Observation) []time.Time {
	known := map[int64]time.Time{o.At.UnixNano(): o.At}
	for _, p := range o.Partitions {
		for _, mark := range slices.Concat(p.SeenEnds, p.DatedEnds) {
			known[mark.At.UnixNano()] = mark.At
		}
	}
	for _, s := range observation.ValueOf(o.Scrapes).Samples {
		known[s.At.UnixNano()] = s.At
	}
	return slices.SortedFunc(maps.Values(known), time.Time.Compare)
}

// pastedSamples has one for each paste that has a time, and shows every partition that the diagnosis sums.
func (d Diagnosis) pastedSamples() (samples []sample) {
	summed := map[observation.PartitionID]bool{}
	for _, row := range d.lag().Partitions {
		if row.Lag != nil {
			summed[row.PartitionID] = true
		}
	}
	for _, paste := range d.Observation.Pastes {
		s, shown := sample{at: paste.At, apart: true}, 0
		for _, row := range paste.Offsets {
			if summed[row.PartitionID] && row.Committed != nil && row.End != nil {
				s.written, s.lag = s.written+*row.End, s.lag+max(0, *row.End-*row.Committed)
				shown++
			}
		}
		if !paste.At.IsZero() && shown > 0 && shown == len(summed) {
			samples = append(samples, s)
		}
	}
	return samples
}

func pointsOf(samples []sample) (points []Point) {
	for i, s := range samples {
		if !s.vague {
			points = append(points, Point{s.at, s.lag, i > 0 && (s.apart || samples[i-1].vague)})
		}
	}
	return points
}

func (d Diagnosis) shortestRate(c *Chart) time.Duration {
	shortest := c.To.Sub(c.From) / mostRates
	if !d.Verdict.Group.Known.EachCommit {
		return shortest // their commit interval is only the time between them
	}
	return max(shortest, measure.Duration(commitsInRate*d.Verdict.Group.Commits.Interval))
}

// ratesOf cuts the samples into spans of at least shortest, from the newest back. Output is left out where the lag at
// either end is vague, and each is where its offsets went back, as after a reset.
func ratesOf(samples []sample, shortest time.Duration) (input, output []Rate) {
	for last, i := len(samples)-1, len(samples)-2; i >= 0; i-- {
		from, to := samples[i], samples[last]
		span := to.at.Sub(from.at)
		if span <= 0 || i > 0 && (span < shortest || from.at.Sub(samples[0].at) < shortest) {
			continue
		}
		written := to.written - from.written
		if written >= 0 {
			input = append(input, Rate{from.at, to.at, float64(written) / span.Seconds()})
		}
		if committed := written - (to.lag - from.lag); committed >= 0 && !from.vague && !to.vague {
			output = append(output, Rate{from.at, to.at, float64(committed) / span.Seconds()})
		}
		last = i
	}
	slices.Reverse(input)
	slices.Reverse(output)
	return input, output
}
