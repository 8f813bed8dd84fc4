package measure

import (
	"slices"

	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
)

const (
	// UsualTransaction is half as long again as transaction.timeout.ms.
	UsualTransaction = 90.0
	// LongestTransaction is transaction.max.timeout.ms.
	LongestTransaction = 900.0
)

// A Transaction is a producer's open one, which the group has read up to on a partition.
type Transaction struct {
	Partition *Partition
	// OpenFor is its least age. Limit is several times as long as earlier ones took, where those show.
	OpenFor, Limit float64
}

// transactionsOf leaves out those that are too young to be a fault.
func transactionsOf(g *Group) (open []Transaction) {
	const longerFactor = 3
	for _, p := range list.Filter(PartitionsIn(g.Working), func(p *Partition) bool { return p.AtOpenTransaction }) {
		t := Transaction{Partition: p, OpenFor: openFor(p)}
		if t.OpenFor < ShortestFault {
			continue
		}
		earlier := &Flow{Lag: float64(p.Unread), g: g, in: g.input.written([]*Partition{p})}
		earlier.addCommits([]*Partition{p})
		if t.Limit = min(LongestTransaction, max(ShortestFault, longerFactor*earlier.LongestBatch)); earlier.LongestBatch == 0 ||
			g.Known.WatchOnly {
			t.Limit = max(UsualTransaction, longerFactor*earlier.LongestBatch)
		}
		open = append(open, t)
	}
	return open
}

// openFor may be less than the wait of the oldest record, which a busy member may have left from before the transaction.
func openFor(p *Partition) float64 {
	ends := p.line.Ends
	i := slices.IndexFunc(ends, func(end timeline.Point) bool { return end.Records > float64(p.Log.LastStable) })
	// The oldest record is not the transaction's if it lies well before it, or was there when the log had not reached it.
	if i >= 0 && p.Log.LastStable > p.Position+Marker || i > 0 && -ends[i-1].At < p.Waited.Low {
		return min(p.Waited.Low, -ends[i].At)
	}
	return p.Waited.Low
}
