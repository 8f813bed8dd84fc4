package diagnose

import (
	"slices"
	"time"
)

const (
	// rateCycles and minRateSpan set how far back a rate looks: far enough to
	// span several commits, and not so far that an old burst is taken for today's input.
	rateCycles  = 3
	minRateSpan = time.Minute
	// shortestRateSpan is the least over which a rate is stated at all: below it, one batch more or less decides.
	shortestRateSpan = 3 * time.Second
	// minOverdue keeps a pause for garbage collection or a slow query from counting as a missed commit.
	minOverdue = 10 * time.Second
	// appendSlack is how long after its timestamp a record may reach the log: a producer lingers and retries.
	appendSlack = 5 * time.Second
	// curveStep is the least time between two points of an input curve: over less, one batch looks like a burst.
	curveStep = 2 * time.Second
	// minLull is how long input must have been low again before a burst counts as over.
	minLull = 10 * time.Second
)

// A flow is how records move through a set of partitions, in records a second. A rate is nil where unknown.
type flow struct {
	in, out *float64
	// cadence is the usual time between commits, or zero.
	cadence time.Duration
	// saturated is true where a backlog waited through the last batch.
	saturated bool
	// from and lastMove are the commits between which out was measured. lastMove is zero if none moved.
	from, lastMove time.Time
}

// measureFlow takes the output rate from one commit to another, never to the
// present, so that the sawtooth of periodic commits is not taken for a trend.
func (f *facts) measureFlow(parts []*Partition, since time.Time) flow {
	moves := moveTimes(parts, since)
	batch := f.lastBatchTime(parts, moves, since)
	fl := flow{cadence: max(cadenceOf(f.History, parts), batch), saturated: batch > 0}
	span := max(minRateSpan, rateCycles*fl.cadence)
	fl.from = f.At.Add(-span)
	if len(moves) > 0 {
		fl.lastMove = moves[len(moves)-1]
		to := fl.lastMove
		if fl.overdue(f.At) {
			to = f.At
		}
		i, _ := slices.BinarySearchFunc(moves, to.Add(-span), time.Time.Compare)
		from := moves[max(0, i-1)]
		// Commits that come in bursts would otherwise be measured within one burst, without the wait before it.
		if began := later(since, f.History.From); i == 0 && from.Before(fl.lastMove) && from.Sub(began) > rateCycles*fl.cadence &&
			slices.ContainsFunc(parts, func(p *Partition) bool { return p.Unread() > 0 && f.waitedAtLeast(p) > f.At.Sub(began) }) {
			from = began
		}
		// A partition's first commit says nothing of how much was read.
		if records := advance(parts, from); records > 0 && to.Sub(from) >= shortestRateSpan {
			fl.from = from
			fl.out = new(float64(records) / to.Sub(from).Seconds())
		}
	}
	fl.in = inputRate(parts, fl.from, f.At, fl.out)
	return fl
}

// lastBatchTime is how long the last batch took if a backlog waited through most of it, else zero. Batches grow
// with a backlog, so a slow member's next commit comes as late as its last, not as its usual one. A client that
// fetches ahead takes long and short batches by turns, so the one before counts too if the backlog is as old.
func (f *facts) lastBatchTime(parts []*Partition, moves []time.Time, since time.Time) time.Duration {
	if len(moves) == 0 {
		return 0
	}
	last := moves[len(moves)-1]
	batchBefore := func(end time.Time) time.Duration {
		began := later(since, f.History.From)
		for _, t := range moves {
			if end.Sub(t) >= time.Second { // one batch may be committed partition by partition
				began = t
			}
		}
		return end.Sub(began)
	}
	batch := batchBefore(last)
	var waited time.Duration
	for _, p := range parts {
		if p.Unread() > lagThatNeverClears && lastMove([]*Partition{p}).Equal(last) {
			waited = max(waited, f.waitedAtLeast(p)-f.At.Sub(last))
		}
	}
	if waited < batch/2 {
		return 0
	}
	if waited >= batch {
		batch = max(batch, batchBefore(last.Add(-batch)))
	}
	if batch < shortestRateSpan {
		return 0
	}
	return batch
}

// overdue reports whether several commits in a row have failed to come.
func (fl flow) overdue(now time.Time) bool {
	return now.Sub(fl.lastMove) > max(minOverdue, rateCycles*fl.cadence)
}

// gain is how fast lag falls. It is negative where lag grows.
func (fl flow) gain() (float64, bool) {
	if fl.in == nil || fl.out == nil {
		return 0, false
	}
	return *fl.out - *fl.in, true
}

// inputRate is the rate of writes since from. It leaves out a single burst that
// is over, where input was below out both before and after it.
func inputRate(parts []*Partition, from, now time.Time, out *float64) *float64 {
	curve := inputCurve(parts, now)
	first, _ := slices.BinarySearchFunc(curve, from, func(m Mark, t time.Time) int { return m.At.Compare(t) })
	last := len(curve) - 1
	for first > 0 && (first >= last || now.Sub(curve[first].At) < shortestRateSpan) {
		first--
	}
	if first >= last || now.Sub(curve[first].At) < shortestRateSpan {
		return nil
	}
	rate := func(i, j int) float64 {
		if i == j {
			return 0
		}
		return float64(curve[j].Offset-curve[i].Offset) / curve[j].At.Sub(curve[i].At).Seconds()
	}
	mean := rate(first, last)
	if out == nil || mean <= *out {
		return &mean
	}
	peak := first
	for i := first; i < last; i++ {
		if rate(i, i+1) > rate(peak, peak+1) {
			peak = i
		}
	}
	begin, end := peak, peak+1
	for begin > 0 && rate(begin-1, begin) > *out {
		begin--
	}
	for end < last && rate(end, end+1) > *out {
		end++
	}
	// A burst that recurs would show in a lull before it that is longer than the one since.
	lull := now.Sub(curve[end].At)
	if usual := max(rate(0, begin), rate(end, last)); lull >= minLull && curve[begin].At.Sub(curve[0].At) > lull && usual < *out {
		return &usual
	}
	return &mean
}

// inputCurve sums the ends of the partitions' logs at each time for which all of them are known.
func inputCurve(parts []*Partition, now time.Time) []Mark {
	type total struct {
		at     time.Time
		offset int64
		count  int
	}
	totals := map[int64]total{}
	for _, p := range parts {
		for _, m := range p.ends(now) {
			t := totals[m.At.UnixNano()]
			totals[m.At.UnixNano()] = total{m.At, t.offset + m.Offset, t.count + 1}
		}
	}
	var curve []Mark
	for _, t := range totals {
		if t.count == len(parts) {
			curve = append(curve, Mark{t.at, t.offset})
		}
	}
	slices.SortFunc(curve, byTime)
	var spaced []Mark
	for _, m := range slices.Backward(curve) {
		if len(spaced) == 0 || spaced[len(spaced)-1].At.Sub(m.At) >= curveStep {
			spaced = append(spaced, m)
		}
	}
	slices.Reverse(spaced)
	return spaced
}

// ends lists the past ends of the log, up to the present one. Those found by
// timestamp are left out where an end that was seen shows that records are backdated.
func (p *Partition) ends(now time.Time) []Mark {
	if p.Log == nil {
		return nil
	}
	marks := append(append(make([]Mark, 0, len(p.SeenEnds)+1+len(p.DatedEnds)), p.SeenEnds...), Mark{now, p.Log.End})
	backdated := slices.ContainsFunc(p.DatedEnds, func(dated Mark) bool {
		return slices.ContainsFunc(marks, func(seen Mark) bool {
			return seen.At.Sub(dated.At) >= appendSlack && seen.Offset < dated.Offset
		})
	})
	if !backdated {
		marks = append(marks, p.DatedEnds...)
	}
	slices.SortStableFunc(marks, byTime)
	return slices.CompactFunc(marks, func(a, b Mark) bool { return a.At.Equal(b.At) })
}

func byTime(a, b Mark) int { return a.At.Compare(b.At) }
