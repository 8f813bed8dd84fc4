package measure

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// An Episode is a time in which records waited far longer than a commit takes.
type Episode struct {
	// From and To are its first and last known moments. It may have lasted beyond one that is not Sharp: the history
	// begins there, or sampling paused.
	From, To           float64
	FromSharp, ToSharp bool
	Ongoing            bool
	// The lag was at least Peak at the time PeakAt.
	Peak   int64
	PeakAt float64
}

// Episodes lists them oldest first. Those of several partitions are one where they overlap.
func (g *Group) Episodes() (episodes []Episode) {
	g = g.AllSamples()
	var backlogs []Episode
	longWait := g.longWait()
	for _, p := range g.committedOn() {
		found := backlogsOn(g, p, longWait)
		// In a compacted log a look-up by time passes over the records that are gone, which looks like a backlog that has cleared.
		if g.Topic(p.Topic).Compacted {
			found = list.Filter(found, func(e Episode) bool { return e.Ongoing && p.Waited.Low >= longWait })
		}
		backlogs = append(backlogs, found...)
	}
	list.SortBy(backlogs, func(e Episode) float64 { return e.From })
	for _, b := range backlogs {
		if n := len(episodes); n == 0 || b.From > episodes[n-1].To+ShortPause {
			episodes = append(episodes, b)
		} else if last := &episodes[n-1]; b.To > last.To {
			last.To, last.ToSharp, last.Ongoing = b.To, b.ToSharp, b.Ongoing
		}
	}
	for i := range episodes {
		episodes[i].findPeak(g)
	}
	return episodes
}

// ShowsEpisodes is false where the lag of a partition that has records is not known for most of the history.
func (g *Group) ShowsEpisodes() bool {
	g = g.AllSamples()
	return !list.Any(g.Read, func(p *Partition) bool {
		return p.Log == nil || g.Topic(p.Topic).Compacted ||
			p.Log.End > p.Log.Start && (p.Committed == nil || p.line.Ends.Start() > g.Known.From/2+ShortPause)
	})
}

// LastEpisode is the only one in the history, if it has ended.
func (g *Group) LastEpisode() (e Episode, found bool) {
	if all := g.Episodes(); len(all) == 1 && g.Known.EachCommit {
		return all[0], all[0].ToSharp && all[0].Peak > 0
	}
	return e, false
}

func (g *Group) committedOn() []*Partition {
	return list.Filter(g.Read, func(p *Partition) bool { return p.Log != nil && !p.PastEnd && len(p.line.Commits) > 0 })
}

// usualInterval is that between commits. It is capped, since a group in trouble commits seldom.
func (g *Group) usualInterval() float64 {
	return min(cmp.Or(g.Commits.Interval, UsualCommitInterval), UsualCommitInterval)
}

// longWait is how long records must wait for an episode, beyond any delay by design.
func (g *Group) longWait() float64 {
	delay := list.Max(g.Assignments, 0, func(a *Assignment) float64 { return a.Delay })
	return max(ShortestFault, missedIntervals*g.usualInterval()) + ClearlyMore*delay
}

// backlogsOn proves each from a known end of the log, and then follows the commits to its start and its end.
func backlogsOn(g *Group, part *Partition, longWait float64) (backlogs []Episode) {
	p, until := part.line, Never
	for i, end := range p.Ends {
		long := max(end.At+longWait, g.Known.From)
		if end.At <= until || long > 0 || i == 0 && p.Estimated {
			continue
		}
		committed := commitAtMost(p, long)
		if end.Records-float64(committed) <= Marker || committed == p.Position && part.Unread <= Marker {
			continue
		}
		b, next := Episode{}, p.IndexAfter(long)
		b.From, b.FromSharp = backlogBegan(g, p, next-1, long)
		b.To, b.ToSharp, b.Ongoing = backlogEnded(g, p, next)
		backlogs, until = append(backlogs, b), b.To
	}
	return backlogs
}

// commitAtMost is the commit that stood at a time or, where others were left out around it, the next that is known.
func commitAtMost(p *timeline.Partition, at float64) int64 {
	next := p.IndexAfter(at)
	if next == 0 || next < len(p.Commits) && p.Commits[next].At-p.Commits[next].Within < at-sameMoment {
		return max(p.Commits[next].Offset, p.Commits[max(0, next-1)].Offset)
	}
	return p.Commits[next-1].Offset
}

// caughtUpAt reports whether a commit left no more than arrives while a batch or two are processed.
func caughtUpAt(g *Group, p *timeline.Partition, c timeline.Commit) bool {
	usual := g.usualInterval() + clockSlack + g.Known.Resolution
	return c.At >= p.Ends.Start() && float64(c.Offset+Marker) >= p.Ends.At(c.At-usual)
}

// mayHaveCaughtUp reports whether sampling paused before commit i, and all that had waited before the pause is gone after it.
func mayHaveCaughtUp(g *Group, p *timeline.Partition, i int) (Pause, bool) {
	c := p.Commits[i]
	pause, paused := g.PauseAt(c.At)
	return pause, paused && c.Found && float64(c.Offset+Marker) >= p.Ends.AtLeast(pause.From+clockSlack)
}

// backlogBegan goes back from commit i, which stood at a time when there was a backlog.
func backlogBegan(g *Group, p *timeline.Partition, i int, by float64) (at float64, sharp bool) {
	for ; i >= 0; i-- {
		c := p.Commits[i]
		arrived := p.Ends.Reaches(float64(c.Offset + Marker)) // after a pause in the input, it began with the first record
		if caughtUpAt(g, p, c) || c.At < p.Ends.Start() && arrived > p.Ends.Start() {
			at = min(by, max(c.At, arrived))
			return max(at, g.Known.From), at > g.Known.From
		}
		if _, unknown := mayHaveCaughtUp(g, p, i); unknown || i == 0 || c.At <= g.Known.From {
			return max(c.At, g.Known.From), false
		}
		if c.Offset < p.Commits[i-1].Offset && caughtUpAt(g, p, p.Commits[i-1]) {
			return c.At, !c.Found // a rewind made it
		}
	}
	return g.Known.From, false
}

// backlogEnded goes forward from commit i.
func backlogEnded(g *Group, p *timeline.Partition, i int) (at float64, sharp, ongoing bool) {
	for ; i < len(p.Commits); i++ {
		if pause, unknown := mayHaveCaughtUp(g, p, i); unknown {
			return pause.From, false, false
		}
		if caughtUpAt(g, p, p.Commits[i]) {
			return p.Commits[i].At, true, false
		}
	}
	return 0, false, true
}

func (e *Episode) findPeak(g *Group) {
	parts := g.committedOn()
	for _, point := range g.Total.in {
		if point.At < e.From || point.At > e.To {
			continue
		}
		lag := list.Sum(parts, func(p *Partition) int64 {
			return max(0, int64(p.line.Ends.AtLeast(point.At))-commitAtMost(p.line, point.At))
		})
		if lag >= e.Peak {
			e.Peak, e.PeakAt = lag, point.At
		}
	}
}

// EpisodeLookups says where log ends would show an episode, or date one more closely. It gives none for a group that kept up.
func (g *Group) EpisodeLookups() []observation.Lookup {
	// The history is cut into so many parts, and each has one look-up. The largest episodes have closerLookups more.
	const parts, largestEpisodes = 48, 4
	g = g.AllSamples()
	if len(g.Read) > timeline.WidePartitions {
		return nil
	}
	// Records have waited longest just before a commit. The input between two known ends is an estimate, which the look-up tests.
	worst, longWait := map[int]timeline.Point{}, g.longWait()
	for _, id := range sampleOf(g.committedOn(), sampledPartitions) {
		p := g.byID[id].line
		for i := max(1, p.IndexAfter(g.Known.From)); i < len(p.Commits); i++ {
			at, stood := p.Commits[i].At-p.Commits[i].Within-sameMoment, float64(p.Commits[i-1].Offset)
			lag, part := p.Ends.At(at)-stood, int(parts*at/g.Known.From)
			if at > g.Known.From && p.Ends.At(at-longWait/2) > stood+Marker && lag > worst[part].Records {
				worst[part] = timeline.Point{At: at, Records: lag}
			}
		}
	}
	var ages []float64
	if list.Any(g.committedOn(), func(p *Partition) bool { return p.line.LagAt(g.Known.From) > DefaultBatch || p.Waited.High > longWait }) {
		ages = append(ages, longWait, longWait-g.Known.From) // for one that goes on, and one that began earlier
	}
	for point := range maps.Values(worst) {
		ages = append(ages, -point.At)
	}
	episodes := g.Episodes()
	list.SortBy(episodes, func(e Episode) float64 { return -float64(e.Peak) })
	for _, e := range list.First(episodes, largestEpisodes) {
		for _, at := range []float64{e.From, e.PeakAt, e.To} {
			ages = append(ages, agesBetween(max(g.Known.From, at-longWait), min(0, at+longWait), closerLookups/2)...)
		}
	}
	for _, c := range list.Last(g.MemberChanges(), closerLookups) {
		if len(episodes) > 0 { // so that the rates on its two sides can be told apart
			ages = append(ages, 1-c.From)
		}
	}
	// A silence that has ended is proved by the records that came early in it.
	for _, s := range list.Last(list.Filter(g.Total.steps, func(s step) bool { return s.seconds()-s.blind > longWait }), parts) {
		ages = append(ages, -(s.at - s.blind - longWait - 1))
	}
	ages = slices.DeleteFunc(ages, func(age float64) bool {
		return age < 1 || list.Any(g.Total.in, func(known timeline.Point) bool { return known.At > -age-1 && known.At <= -age+sameMoment })
	})
	if len(ages) == 0 {
		return nil
	}
	return []observation.Lookup{{Times: g.timesOf(ages)}}
}

// Moments gives the times at which to diagnose an episode, best first. The zero time is the present. The lag is often highest
// while the members restart with the fix, so the moment before that stands in for the peak.
func (g *Group) Moments(e Episode) []time.Time {
	at := e.PeakAt
	for _, c := range slices.Backward(g.MemberChanges()) {
		atPeak := c.From <= e.PeakAt+clockSlack+g.Known.Resolution && c.To > e.PeakAt-RestartTime
		if atPeak && c.Kind != Restarts && c.From > e.From+ShortestFault {
			at = c.From - g.Known.Resolution - ShortPause/2
		}
	}
	if pause, paused := g.PauseAt(at); paused && at < 0 {
		at = pause.From
	}
	at = max(at, e.From+clockSlack)
	earlier := g.Time((e.From + 2*at) / 3)
	switch {
	case at > -1:
		return []time.Time{{}, earlier}
	case e.Ongoing:
		return []time.Time{g.Time(at), earlier, {}}
	}
	return []time.Time{g.Time(at), earlier}
}
