package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var openTransaction = rule{
	code:   "open-transaction",
	signal: "A commit rests at a last stable offset that has stood below the high watermark for much longer than earlier transactions took.",
	unlike: "A poison record; the transactions of a job that ends them at each checkpoint.",
	check:  checkOpenTransaction,
}

const (
	// usualTransaction is half as long again as the default transaction.timeout.ms. It decides where earlier ones were not seen.
	usualTransaction = 90 * time.Second
	// longestTransaction is the broker's default transaction.max.timeout.ms.
	longestTransaction = 15 * time.Minute
)

func checkOpenTransaction(f *facts, needs *Needs) *Finding {
	var held []*Partition
	var oldest time.Duration
	for _, l := range f.working() {
		for _, p := range only(l.parts, (*Partition).restsAtTransaction) {
			age, limit := f.waitedAtLeast(p), f.transactionLimit(p, l)
			if age >= limit && f.stillFor([]*Partition{p}) >= min(minFrozen, f.At.Sub(f.History.From)) {
				held, oldest = append(held, p), max(oldest, age)
			} else if rest := limit - age + f.Watched; age >= minFrozen && rest < LongWatch {
				needs.watch(f, min(LongWatch, rest+time.Second)) // it will have ended, or be overdue
			}
		}
	}
	if len(held) == 0 {
		return nil
	}
	needs.Producers = idsOf(firstFew(held))
	finding := newFinding(StatusError, !f.glimpsed() || oldest > longestTransaction,
		"A producer's transaction has been open for %s on %s, and read_committed consumers cannot read past it.", words.Duration(oldest), nameAll(held))
	for _, p := range firstFew(held) {
		producer := ""
		if txn, found := detailOf(f.Details.Transactions, p); found {
			if producer = fmt.Sprintf(" It belongs to producer id %d.", txn.ProducerID); txn.TransactionalID != "" {
				producer = fmt.Sprintf(" It belongs to transactional id %s, producer id %d.", quote.Name(txn.TransactionalID), txn.ProducerID)
			}
		}
		finding.note("On %s the group rests at the last stable offset, %d, with %s held back.%s", p.name(), p.Log.LastStable, words.Count(p.Log.End-p.Log.LastStable, "record"), producer)
	}
	finding.number("open_seconds", oldest.Seconds())
	if finding.Confidence == likely {
		finding.Alternative = &Alternative{"The producer keeps each transaction open for a long checkpoint, as Flink does.", "Compare its checkpoint interval, or call again after one."}
	}
	finding.Remedies = []Remedy{{
		Action:  "Find that producer and let it finish, or restart it: the same transactional id aborts what was open.",
		Command: fmt.Sprintf("kafka-transactions.sh %s describe-producers --topic %s --partition %d", broker, quote.Shell(held[0].Topic), held[0].Index),
		Cost:    "An abort discards the transaction's records; the producer must send them again.",
	}}
	finding.Avoid = []string{"Do not switch to read_uncommitted, which delivers aborted records, and do not restart or scale the consumers.", neverReset}
	return finding
}

// transactionLimit is how long a transaction may stay open: three of the earlier ones, where those show.
func (f *facts) transactionLimit(p *Partition, l load) time.Duration {
	limit := min(usualTransaction, frozenAfter(l.cadence))
	if f.glimpsed() {
		limit = usualTransaction
	}
	return min(longestTransaction, max(limit, rateCycles*f.earlierTransaction(p)))
}

// earlierTransaction is the longest recent pause between commits through which records waited. A lull in the input is none.
func (f *facts) earlierTransaction(p *Partition) time.Duration {
	var longest time.Duration
	for _, pause := range f.pauses(p) {
		length := pause.to.Sub(pause.from)
		end, dated := f.endBy(p, pause.to.Add(-length/4))
		if committed, _ := p.committedAt(pause.from); dated && end.Offset > committed+markersBeforeStable {
			longest = max(longest, length)
		}
	}
	return longest
}

// pauses lists the recent spans between two commits that moved, the longest first.
func (f *facts) pauses(p *Partition) []span {
	moves := moveTimes([]*Partition{p}, later(f.changed, f.At.Add(-2*longestTransaction)))
	var pauses []span
	for i := 1; i < len(moves); i++ {
		pauses = append(pauses, span{moves[i-1], moves[i]})
	}
	slices.SortStableFunc(pauses, func(a, b span) int { return cmp.Compare(b.to.Sub(b.from), a.to.Sub(a.from)) })
	return pauses[:min(len(pauses), cadenceGaps)]
}
