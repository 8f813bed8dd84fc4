package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// CheckpointTimeout is Flink's default, within which a checkpoint under back pressure may yet complete.
const CheckpointTimeout = 600.0

// Checkpoints are regular commits of a group that has no members.
type Checkpoints struct {
	// Interval is the usual time between two, and Silence that since the last. From Limit on, they have ceased.
	Interval, Silence, Limit float64
}

// checkpointsOf tells a job from an operator's reset, which is a single commit, or one for each topic. The series is nil
// unless it is long enough to judge a silence by, and goesOn is true where the job still commits.
func checkpointsOf(t *timeline.Timeline, parts []*Partition) (_ *Checkpoints, goesOn bool) {
	const missedCommits, regularCommits = 3, 4
	var times []float64
	since := t.Changed
	if t.Scraped && t.ProtocolType != "" { // members may have come and gone between two scrapes
		since = max(since, t.Unbroken+clockSlack)
	}
	for _, p := range parts {
		for i := p.line.IndexAfter(since); i < len(p.line.Commits); i++ {
			if p.line.Made(i) {
				times = append(times, p.line.Commits[i].At)
			}
		}
	}
	if times = distinct(times, clockSlack); len(times) < 2 {
		// It is no chance that one commit came just while the group was looked at.
		return nil, len(times) == 1 && t.ProtocolType == "" && !t.Sparse() && -times[0] < min(t.Looked, 2*observation.LongWatch.Seconds())
	}
	var gaps []float64
	for i := max(1, len(times)-recentSteps); i < len(times); i++ {
		gaps = append(gaps, times[i]-times[i-1])
	}
	last, longest := times[len(times)-1], slices.Max(list.Last(gaps, fewestSteps))
	c := &Checkpoints{Interval: list.Median(gaps, list.Itself), Silence: -last, Limit: max(ShortestFault, missedCommits*longest)}
	if len(times) < regularCommits {
		return nil, c.Silence <= c.Limit
	}
	// A checkpoint waits behind the records in the job's buffers, so under a backlog it may take far longer than the one before.
	lag := list.Sum(parts, func(p *Partition) float64 { return p.line.LagAt(last) })
	if lag > list.Sum(parts, func(p *Partition) float64 { return p.line.Ends.At(last) - p.line.Ends.At(last-ShortPause) + Marker }) {
		c.Limit = max(c.Limit, CheckpointTimeout)
	}
	return c, c.Silence <= c.Limit
}
