package measure

import (
	"math"
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// Input is what is worth knowing of the producers.
type Input struct {
	// Stops are the topics whose steady input has ceased.
	Stops []Stop
	// MayHaveStopped is true where sparse samples leave that open.
	MayHaveStopped bool
	// Unconfirmed is how much longer the ends of the logs should be read, where the group has a backlog and its input is unknown
	// or seems to have ended. Records that keep old timestamps, as a mirror writes them, look like an end until the log is seen to grow.
	Unconfirmed float64
	// DeadLetters has the input of each dead-letter topic over the DeadLetterSpan.
	DeadLetters map[string]float64
	// Uncommitted are the working partitions that have had input since the last rebalance, and have no commit.
	Uncommitted []*Partition
	// SilentReplicas are the partitions that have lost an in-sync replica and take no input, where min.insync.replicas is hidden.
	SilentReplicas []*Partition
}

// A Stop is steady input that has ceased.
type Stop struct {
	Topic string
	// Since is how long no record is known to have come. Before it, input had run at Rate for Ran.
	Since, Ran, Rate float64
	// Unconfirmed is how much longer the end of the log should be read, to rule out records that keep old timestamps.
	Unconfirmed float64
}

const (
	// DeadLetterSpan is the time over which dead letters are counted.
	DeadLetterSpan = 60.0
	// trickle is a rate that adds up to no whole record in the longest history. Input of under noRecord counts as none.
	trickle, noRecord = 1e-6, 0.05
	// missedRecords is how many records steady input would have brought for a silence not to be chance: 1 in 20,000 at random arrivals.
	missedRecords = 10
	// confirmingRecords is how many records a look at the end of the log must have had time to see.
	confirmingRecords = 3
)

// An inputShape is the summed input of the partitions whose past ends were looked up most finely. In a wide group they are a
// sample, and the other partitions are taken to follow it.
type inputShape timeline.Curve

func shapeOf(parts []*Partition) inputShape {
	var finest timeline.Curve
	for _, p := range parts {
		if len(p.line.Ends) > len(finest) {
			finest = p.line.Ends
		}
	}
	// The trickle makes it rise throughout, so that time decides where the sample had no input.
	shape := list.Map(finest, func(e timeline.Point) timeline.Point { return timeline.Point{At: e.At, Records: e.At * trickle} })
	for _, p := range parts {
		if ends := p.line.Ends; len(ends) == len(finest) {
			for i := range shape {
				shape[i].Records += ends.At(shape[i].At) - ends.At(0)
			}
		}
	}
	return shape
}

// written is the records written to the partitions, counted back from zero at the present. It reaches as far as all are known.
func (s inputShape) written(parts []*Partition) timeline.Curve {
	return s.upTo(s.knownOf(parts), parts, presentEnd)
}

func presentEnd(p *Partition) float64 { return p.line.Ends.At(0) }

// readable leaves out those behind an open transaction that the group has come up to.
func (s inputShape) readable(parts []*Partition) timeline.Curve {
	return s.upTo(s.knownOf(parts), parts, func(p *Partition) float64 {
		if p.AtOpenTransaction {
			return float64(p.Position)
		}
		return presentEnd(p)
	})
}

// knownOf gives the points of the shape at which the input of all the partitions is known.
func (s inputShape) knownOf(parts []*Partition) timeline.Curve {
	from := timeline.Curve(s).Start()
	for _, p := range parts {
		if !p.line.Dated && p.Log != nil {
			from = max(from, p.line.Ends.Start())
		}
	}
	return timeline.Curve(s[max(0, slices.IndexFunc(s, func(s timeline.Point) bool { return s.At >= from })):])
}

// upTo gives the input at some points of the shape, counted back from each partition's last offset.
func (s inputShape) upTo(points timeline.Curve, parts []*Partition, lastOf func(*Partition) float64) timeline.Curve {
	in := list.Map(points, func(s timeline.Point) timeline.Point { return timeline.Point{At: s.At} })
	var byShape timeline.Curve
	for _, p := range parts {
		if len(p.line.Ends) < 2 {
			continue
		}
		// Between a partition's own ends, and before them, its input is taken to follow the shape.
		byShape = byShape[:0]
		for _, end := range p.line.Ends {
			byShape = append(byShape, timeline.Point{At: timeline.Curve(s).At(end.At), Records: end.Records})
		}
		oldest, last := byShape[0], lastOf(p)
		share := byShape.Rate(oldest.At, byShape[len(byShape)-1].At)
		for i, point := range points {
			if point.Records < oldest.At {
				in[i].Records += min(0, max(0, oldest.Records-(oldest.At-point.Records)*share)-last)
			} else {
				in[i].Records += min(0, byShape.At(point.Records)-last)
			}
		}
	}
	return in
}

// rate is the mean of an input over a span, or over as much of it as is known.
func (s inputShape) rate(in timeline.Curve, from, to float64) Rate {
	if from = max(from, in.Start()); to-from < clockSlack {
		return Rate{}
	}
	records := in.At(to) - in.At(from)
	if records < noRecord {
		records = 0
	}
	return rateOf(records, timeline.Chance(records, s.scatter(in)), to-from)
}

// rateOn is that of some partitions, from a time until now.
func (s inputShape) rateOn(since float64, parts ...*Partition) Rate {
	return s.rateBetween(since, 0, parts...)
}

// rateBetween works out only the points that the rate turns on, since a wide group asks for that of each partition.
func (s inputShape) rateBetween(from, to float64, parts ...*Partition) Rate {
	return s.rate(s.upTo(s.knownOf(parts).Around(Never, from, to, 0), parts, presentEnd), from, to)
}

// scatter is how many times its count the variance of an input is: more than once where its shape comes from a smaller sample.
func (s inputShape) scatter(in timeline.Curve) float64 {
	shape := timeline.Curve(s)
	return max(1, (in.At(0)-in.At(in.Start()))/max(1, shape.At(0)-shape.At(in.Start())))
}

func inputOf(g *Group) Input {
	in := Input{MayHaveStopped: inputMayHaveStopped(g), Unconfirmed: unconfirmedInput(g), DeadLetters: map[string]float64{}}
	topics := len(TopicsOf(g.Read))
	for parts := range byTopic(g.Read) {
		if stop, found := stopOf(g, parts, topics); found {
			in.Stops = append(in.Stops, stop)
		}
	}
	for _, p := range g.line.DeadLetters {
		if rate := p.Ends.Rate(-DeadLetterSpan, 0); rate > 0 {
			in.DeadLetters[p.Topic] += rate
		}
	}
	in.Uncommitted = list.Filter(PartitionsIn(g.Working), func(p *Partition) bool {
		return p.Committed == nil && g.input.rateOn(-g.StableFor, p).Value > 0
	})
	in.SilentReplicas = list.Filter(g.Read, func(p *Partition) bool {
		return p.Replication != nil && p.Replication.MinInSync == 0 && g.input.rateOn(-ShortPause, p).Value == 0
	})
	return in
}

// stopOf is false for a topic whose input has had such a pause before, since that is periodic.
func stopOf(g *Group, parts []*Partition, topics int) (Stop, bool) {
	const (
		// Input must have run for shortestRun, and then have ceased for as long and for longerPause times any pause of the run.
		shortestRun, longerPause = 60.0, 3
		// Where the commits of then are not known, it takes a run of provenRun to show that the group was reading live input.
		provenRun = 180.0
		// The last commit must be older than oldCommit, or than half of the silence.
		oldCommit = 300.0
	)
	in := g.input.written(parts)
	quiet := slices.IndexFunc(in, func(p timeline.Point) bool { return p.Records > -0.5 })
	if quiet < 2 || !parts[0].line.Dated {
		return Stop{}, false
	}
	run := sinceFirstRecord(parts, in[:quiet])
	first, last := run[0].At, run[len(run)-1].At
	s := Stop{Topic: parts[0].Topic, Since: -in[quiet].At, Ran: last - first, Rate: run.Rate(first, last)}
	s.Unconfirmed = timeToSee(s.Rate) - g.Known.Looked
	// A topic that was filled before the group read it had no input that could stop.
	unseenRun := g.Known.From > last-LongestCommitInterval && !g.line.Whole && s.Ran > provenRun
	wasLive := unseenRun || Advance(parts, g.Known.From, -s.Since) > 0
	// Commits that went on long after it show records that only seem old, or a backlog.
	allRead := -LastMove(parts) >= min(s.Since/2, oldCommit)
	// The chance that random arrivals all fell before the silence. Among many topics, some quiet one always has a gap.
	surprise := s.Rate*s.Ran*math.Log1p(s.Since/s.Ran) - math.Log(float64(topics))
	ceased := s.Since >= max(shortestRun, longerPause*longestPause(run, s.Rate)) && surprise >= missedRecords
	return s, wasLive && allRead && s.Ran >= shortestRun && ceased
}

// sinceFirstRecord leaves out the time before the topic had any.
func sinceFirstRecord(parts []*Partition, in timeline.Curve) timeline.Curve {
	hadRecords := list.Any(parts, func(p *Partition) bool {
		return p.Log != nil && p.line.Ends.Start() <= in.Start() && p.line.Ends[0].Records > float64(p.Log.Start)
	})
	first := 0
	for !hadRecords && first < len(in)-1 && in[first].Records-in[0].Records < 0.5 {
		first++
	}
	return in[first:]
}

func longestPause(in timeline.Curve, usualRate float64) (pause float64) {
	for i, began := 1, in[0].At; i < len(in); i++ {
		if in.Rate(in[i-1].At, in[i].At) > timeline.RateError*usualRate {
			began = in[i].At
		}
		pause = max(pause, in[i].At-began)
	}
	return pause
}

// timeToSee is how long the end of a log must be read for input at a rate to show.
func timeToSee(rate float64) float64 {
	return max(1, min(observation.ShortWatch.Seconds(), confirmingRecords/max(trickle, rate)))
}

// inputMayHaveStopped reports whether no record came between the last two samples, or none waits at the last,
// where those since a commit did at the one before.
func inputMayHaveStopped(g *Group) bool {
	const shareOfInput = 1.0 / 3
	f := g.Total.Flow
	if g.Known.EachCommit || len(f.in) < 2 || len(g.Behind) > 0 {
		return false
	}
	before := f.in[len(f.in)-2]
	lag := before.Records - f.committedAt(before.At)
	return before.Records == 0 || Backlog(g.Read) == 0 && lag >= missedRecords && lag <= -before.Records*shareOfInput
}

func unconfirmedInput(g *Group) float64 {
	in := g.Total.in
	ended := in.Reaches(0)
	switch {
	case len(g.Behind) == 0:
		return 0
	case !list.Any(g.Read, func(p *Partition) bool { return p.line.Dated }):
		return timeToSee(0) - g.Known.Looked
	case ended > -ShortPause:
		return 0
	}
	return timeToSee(in.Rate(in.FlatUntil(), ended)) - g.Known.Looked
}
