package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

// A Throughput is a group's input and commits over time. It is all that is needed to tell whether one group feeds another.
type Throughput struct {
	now    time.Time
	topics []string
	// in and out count back from the end of the logs, so that the lag lies between them.
	in, out timeline.Curve
	// delay is how much earlier or later than its commit the output of a record may be written.
	delay float64
	// staleness is the part of that by which a sample may be older than its time.
	staleness float64
	// firstCommit is when the last of its partitions got its first one, which does not say how many records it covers, or Never.
	firstCommit float64
	// seenFrom is when its commits begin to be known.
	seenFrom float64
}

// Throughput takes the group to have kept up, as far as its offsets allow, before its commits are known.
func (g *Group) Throughput() Throughput {
	const defaultCommitInterval = 5.0
	f := g.Total
	t := Throughput{now: g.Now, topics: TopicsOf(g.Read), in: f.in, seenFrom: g.Known.From, staleness: g.staleness()}
	t.delay = cmp.Or(g.Commits.Interval, defaultCommitInterval) + clockSlack + g.Known.Resolution + t.staleness
	t.firstCommit = list.Max(g.Read, Never, func(p *Partition) float64 {
		if commits := p.line.Commits; len(commits) > 0 && !commits[0].Found && commits[0].At < f.LastMove-recentInput {
			return commits[0].At
		}
		return Never
	})
	first := timeline.Point{At: g.Known.From, Records: f.work[0].Records - f.Lag}
	t.out = list.Filter(f.in, func(p timeline.Point) bool { return p.At < first.At && p.Records < first.Records })
	if first.At = min(first.At, f.in.Reaches(first.Records)); first.At >= f.in.Start() {
		t.out = append(t.out, first)
	}
	for i, s := range f.steps {
		// Records are not spread over a pause in the commits: they were processed just before the commit that ended it.
		if s.seconds() > 2*t.delay && f.seen(s) {
			t.out = append(t.out, timeline.Point{At: s.at - t.delay, Records: f.work[i].Records - f.Lag})
		}
		t.out = append(t.out, timeline.Point{At: s.at, Records: f.work[i+1].Records - f.Lag})
	}
	return t
}

// An InputChange is input that stopped, or rose beyond what the group handles.
type InputChange struct {
	At      float64
	Stopped bool

	of Throughput
}

// InputChange is nil where there was none.
func (g *Group) InputChange() *InputChange {
	for _, stop := range g.Input.Stops {
		in := g.input.written(list.Filter(g.Read, func(p *Partition) bool { return p.Topic == stop.Topic }))
		return &InputChange{At: -stop.Since, Stopped: true, of: Throughput{now: g.Now, topics: []string{stop.Topic}, in: in}}
	}
	for _, a := range list.First(Unhealthy(g.Behind), 1) {
		at := a.footOfRise()
		// Between scrapes, a backlog shows only some time after the input rose.
		if before := at - 2*g.staleness(); at != Never && a.Demand.Low > ClearlyMore*a.inputRate(before-recentInput, before).Value {
			return &InputChange{At: at, of: Throughput{now: g.Now, topics: TopicsOf(g.Read), in: g.input.written(g.Read)}}
		}
	}
	return nil
}

// Follows reports whether the input has moved with another group's commits, before the change and after it, and that
// group had a backlog to account for it.
func (c *InputChange) Follows(up Throughput) bool {
	shift := c.of.now.Sub(up.now).Seconds()
	from := max(c.At-comparedSpan, max(up.out.Start(), up.firstCommit)-shift)
	in := list.Filter(c.of.in, func(p timeline.Point) bool { return p.At >= from && p.At+shift <= up.delay })
	readsIt := list.Any(up.topics, func(topic string) bool { return slices.Contains(c.of.topics, topic) })
	if readsIt || len(in) < fewestSteps || in[0].At > c.At-ShortestFault || in[len(in)-1].At < c.At+ShortPause {
		return false
	}
	var out timeline.Curve = list.Map(in, func(p timeline.Point) timeline.Point {
		return timeline.Point{At: p.At, Records: up.out.At(p.At + shift)}
	})
	// So many records may have been written on and not yet committed.
	peak := list.Max(out, 0, func(p timeline.Point) float64 { return out.Rate(p.At-max(ShortestFault, 2*up.delay), p.At) })
	slack := 2*Marker + ClearlyMore*up.delay*peak
	backlogAt := c.At + shift
	if c.Stopped {
		backlogAt = 0
	}
	// A sample's staleness shifts it against the other group's, and adds nothing to its own backlog.
	notable := 2 * slack * (1 - up.staleness/up.delay)
	if up.in.At(backlogAt)-up.out.At(backlogAt) <= notable || total(out) <= max(missedRecords, notable) {
		return false
	}
	// Any two steady rates are in proportion, so a stage that filters or splits records shows only by a rate that has varied.
	before := out[:out.IndexAfter(c.At-up.delay)]
	steady := list.Map(before, func(p timeline.Point) timeline.Point { return timeline.Point{At: p.At, Records: p.At} })
	// That takes commits that were seen: without them, any group with a backlog looks as if it had stalled.
	varied := up.seenFrom < c.At+shift && len(before) >= fewestSteps &&
		!inProportion(before, steady, total(before)/total(steady), 2*slack)
	ratio := total(in) / total(out)
	return inProportion(in, out, 1, slack) || varied && inProportion(in, out, ratio, ratio*slack+timeline.Chance(total(in), 1))
}

func total(c timeline.Curve) float64 { return c[len(c)-1].Records - c[0].Records }

// inProportion compares two curves that have their points at the same times.
func inProportion(a, b timeline.Curve, ratio, slack float64) bool {
	for i := range a {
		expected := ratio * (b[i].Records - b[0].Records)
		if math.Abs(a[i].Records-a[0].Records-expected) > slack+timeline.RateError*expected {
			return false
		}
	}
	return true
}
