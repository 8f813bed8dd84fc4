package model

import (
	"slices"

	"kafkalag/internal/observation"
)

// trickle is a rate in records a second that adds up to no whole record in the longest history.
// What it lends to a span with no input stays under noRecord.
const trickle, noRecord = 1e-6, 0.05

// findShape sums the partitions with the most past ends. In a wide group they are a sample, which lends its shape to the rest.
func (t *Timeline) findShape() {
	finest := &Partition{}
	for _, p := range t.Read {
		if len(p.ends) > len(finest.ends) {
			finest = p
		}
	}
	t.shape = Map(finest.ends, func(e point) point { return point{at: e.at} })
	for _, p := range t.Read {
		if len(p.ends) == len(finest.ends) {
			for i := range t.shape {
				t.shape[i].records += p.ends.at(t.shape[i].at) - p.ends.at(0)
			}
		}
	}
	for i := range t.shape { // so that it rises throughout, and time decides where the sample had no input
		t.shape[i].records += t.shape[i].at * trickle
	}
}

// lendShares gives each partition that a very wide group had no look-up for the usual input of its topic's others.
func (t *Timeline) lendShares() {
	if len(t.Partitions) <= widePartitions {
		return
	}
	for parts := range byTopic(t.Read) {
		dated := Filter(parts, func(p *Partition) bool { return p.dated })
		from := Most(dated, Never, func(p *Partition) float64 { return p.ends.start() })
		usual := Median(Map(dated, func(p *Partition) float64 { return p.ends.at(0) - p.ends.at(from) }))
		for _, p := range parts {
			if !p.dated && len(p.ends) > 0 && len(dated) > 0 && from < p.ends.start() {
				p.setEnds(append(p.ends, point{from, max(0, p.ends.at(0)-usual)}))
				p.dated, p.lent = true, true
			}
		}
	}
}

// input is the records written to the partitions, counted back from zero at the present. It reaches as far as all are known.
// With readable, it leaves out those behind an open transaction that the group has come up to.
func (t *Timeline) input(parts []*Partition, readable bool) curve {
	from := t.shape.start()
	for _, p := range parts {
		if !p.dated && p.Log != nil {
			from = max(from, p.ends.start())
		}
	}
	shape := t.shape[max(0, slices.IndexFunc(t.shape, func(s point) bool { return s.at >= from })):]
	in := Map(shape, func(s point) point { return point{at: s.at} })
	for _, p := range parts {
		if len(p.ends) < 2 {
			continue
		}
		// Between a partition's own ends, and before them, its input is taken to follow the shape.
		byShape := curve(Map(p.ends, func(e point) point { return point{t.shape.at(e.at), e.records} }))
		oldest, present := byShape[0], byShape[len(byShape)-1]
		last := present.records
		if readable && p.AtOpenTransaction() {
			last = float64(p.Position())
		}
		for i, s := range shape {
			end := byShape.at(s.records)
			if s.records < oldest.at {
				end = max(0, end-(oldest.at-s.records)*byShape.rate(oldest.at, present.at))
			}
			in[i].records += min(0, end-last)
		}
	}
	return in
}

// InputRate is the mean over a span, or over as much of it as is known.
func (t *Timeline) InputRate(parts []*Partition, from, to float64) Rate {
	return t.inputRate(t.input(parts, false), from, to)
}

func (t *Timeline) inputRate(in curve, from, to float64) Rate {
	if from = max(from, in.start()); to-from < ClockSlack {
		return Rate{}
	}
	records := in.at(to) - in.at(from)
	if records < noRecord {
		records = 0
	}
	return rateOf(records, chance(records, t.scatter(in)), to-from)
}

// scatter is how many times its count the variance of an input is: more than once where a smaller sample lent it its shape.
func (t *Timeline) scatter(in curve) float64 {
	return max(1, (in.at(0)-in.at(in.start()))/max(1, t.shape.at(0)-t.shape.at(in.start())))
}

// DeadLetterRates gives the input of each dead-letter topic over a span.
func (t *Timeline) DeadLetterRates(span float64) map[string]float64 {
	rates := map[string]float64{}
	for i := range t.DeadLetters {
		p := &Partition{Partition: &t.DeadLetters[i]}
		t.addEnds([]*Partition{p})
		if rate := p.ends.rate(-span, 0); rate > 0 {
			rates[p.Topic] += rate
		}
	}
	return rates
}

// A Stop is steady input that has ceased.
type Stop struct {
	Topic string
	// Since is how long no record is known to have come. Before it, input had run at Rate for Ran.
	Since, Ran, Rate float64
}

// missedRecords is how many records steady input would have brought for a silence not to be chance: 1 in 20,000 at random arrivals.
const missedRecords = 10

// Stops finds the topics whose input ran without a lull and then ceased. One that has had such a lull before is periodic.
func (t *Timeline) Stops() (stops []Stop) {
	for parts := range byTopic(t.Read) {
		in := t.input(parts, false)
		quiet := slices.IndexFunc(in, func(p point) bool { return p.records > -1.0/2 })
		if quiet < 2 || !parts[0].dated {
			continue
		}
		// The run begins once the topic has its first record, or before all that was looked up.
		first := 0
		older := slices.ContainsFunc(parts, func(p *Partition) bool {
			return p.Log != nil && p.ends.start() <= in.start() && p.ends[0].records > float64(p.Log.Start)
		})
		for !older && first < quiet-1 && in[first].records-in[0].records < 1.0/2 {
			first++
		}
		run := in[first:quiet]
		s := Stop{Topic: parts[0].Topic, Since: -in[quiet].at, Ran: run[len(run)-1].at - run[0].at, Rate: run.rate(run[0].at, run[len(run)-1].at)}
		lull := 0.0
		for i, began := 1, run[0].at; i < len(run); i++ {
			if run.rate(run[i-1].at, run[i].at) > rateError*s.Rate {
				began = run[i].at
			}
			lull = max(lull, run[i].at-began)
		}
		// A topic that was filled before the group read it had no input that could stop.
		live := t.From > in[quiet-1].at-LongestCommitInterval && !t.History.Whole && s.Ran > Several*Restart || Advance(parts, t.From, in[quiet].at) > 0
		// Commits that went on long after it show records that only seem old, or a backlog.
		read := -Most(parts, Never, (*Partition).LastMove) >= min(s.Since/2, Deploy/2)
		if live && read && s.Ran >= Restart && s.Since >= max(Restart, Several*lull) && s.Rate*s.Since >= missedRecords {
			stops = append(stops, s)
		}
	}
	return stops
}

// InputMayHaveStopped reports whether snapshots leave that open: no record came between the last two, or none waits
// at the last, where those since a commit did at the one before.
func (t *Timeline) InputMayHaveStopped() bool {
	if !t.Snapshots || len(t.Total().in) < 2 || len(t.Behind()) > 0 {
		return false
	}
	f := t.Total()
	before := f.in[len(f.in)-2]
	lag := before.records - f.committedAt(before.at)
	return before.records == 0 || Backlog(t.Read) == 0 && lag >= missedRecords && lag <= -before.records/Several
}

// byTopic cuts sorted partitions into their topics.
func byTopic(parts []*Partition) func(yield func([]*Partition) bool) {
	return func(yield func([]*Partition) bool) {
		for len(parts) > 0 {
			n := 1
			for n < len(parts) && parts[n].Topic == parts[0].Topic {
				n++
			}
			if !yield(parts[:n]) {
				return
			}
			parts = parts[n:]
		}
	}
}

// InputInDoubt is how long to watch, where the group has a backlog and its input is unknown or seems to have ended, or zero. Records
// that keep old timestamps, as a mirror writes them, look like an end until the end of the log is seen to move.
func (t *Timeline) InputInDoubt() float64 {
	in := t.input(t.Read, true)
	ended := in.reaches(0)
	switch {
	case len(t.Behind()) == 0:
		return 0
	case !slices.ContainsFunc(t.Read, func(p *Partition) bool { return p.dated }):
		return observation.ShortWatch.Seconds()
	case ended > -Hiccup:
		return 0
	}
	return max(1, min(observation.ShortWatch.Seconds(), Several/max(sameMoment, in.rate(in.flatUntil(), ended))))
}

// IDs names the partitions.
func IDs(parts []*Partition) []observation.PartitionID {
	return Map(parts, func(p *Partition) observation.PartitionID { return p.PartitionID })
}
