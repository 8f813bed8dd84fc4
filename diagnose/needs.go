package diagnose

import "time"

// The lengths of a watch. The short one spans three commits at the default interval. The long
// one leaves time to answer within the 60 s after which some MCP clients give up.
const (
	ShortWatch = 15 * time.Second
	LongWatch  = 40 * time.Second
)

// Needs is the costly evidence that would settle an open question. The caller may fetch it and ask again.
type Needs struct {
	// Watch is how long the group should have been watched in all.
	Watch time.Duration
	// The rest ask for Details.
	Keys, Records, Producers []PartitionID
	Quotas                   bool
	// Pending asks whether a transaction holds commits of the group.
	Pending bool
}

// A Lookup asks where logs ended at past times, oldest first. The answers go into DatedEnds.
type Lookup struct {
	// Partitions is nil for all of them, the dead-letter topics' too.
	Partitions []PartitionID
	Times      []time.Time
}

// Lookups gives what to look up in a round, from 0 on, given the answers to the rounds before. It is empty once nothing more is wanted.
func (o *Observation) Lookups(round int) []Lookup {
	if round > 0 {
		return nil
	}
	return []Lookup{{Times: o.InputTimes()}}
}

// watch asks for a watch of the given length, unless there has been one.
func (n *Needs) watch(f *facts, length time.Duration) {
	if !f.watchedFor(length) {
		n.Watch = max(n.Watch, length)
	}
}

// watchLonger asks for the short watch, and after that for the long one.
func (n *Needs) watchLonger(f *facts) {
	n.watch(f, ShortWatch)
	if f.watchedFor(ShortWatch) {
		n.watch(f, LongWatch)
	}
}

// glimpsed reports whether the past is known only from watching, or from an offsets log that was compacted moments ago.
func (f *facts) glimpsed() bool {
	h := f.History
	return h.Source == FromWatching || h.Source == FromOffsetsLog && !h.Whole && f.At.Sub(h.From) < 2*LongWatch
}

// history asks for the watch that stands in for the offsets log: the short one, or the long one if anything changed during it.
func (n *Needs) history(f *facts) {
	if !f.glimpsed() {
		return
	}
	n.watch(f, ShortWatch)
	if f.watchedFor(ShortWatch) && f.quiet < f.Watched {
		n.watch(f, LongWatch)
	}
}

// secondLook asks for a moment's watch where a backlog seems to have no input. Backdated records, as
// a mirror writes them, look just the same until the end of the log is read a second time.
func (n *Needs) secondLook(f *facts) {
	for _, l := range f.lagging() {
		if valueOf(l.flow.in) == 0 && len(l.behind[0].SeenEnds) == 0 {
			n.watch(f, time.Second)
		}
	}
}

// HistoryNeeds is what it takes to tell the group's story.
func (o *Observation) HistoryNeeds() Needs {
	var needs Needs
	needs.history(newFacts(o))
	return needs
}

func (f *facts) watchedFor(length time.Duration) bool { return f.Watched >= length }
