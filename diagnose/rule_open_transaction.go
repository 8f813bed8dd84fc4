package diagnose

import (
	"fmt"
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
			age := f.waitedAtLeast(p)
			if age >= f.transactionLimit(p, l) && f.stillFor([]*Partition{p}) >= min(minFrozen, f.At.Sub(f.History.From)) {
				held, oldest = append(held, p), max(oldest, age)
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

// transactionLimit is three of the longest recent pause between commits on the partition, which earlier transactions set.
func (f *facts) transactionLimit(p *Partition, l load) time.Duration {
	limit := frozenAfter(l.cadence)
	if f.glimpsed() || l.cadence == 0 {
		limit = usualTransaction
	}
	moves := moveTimes([]*Partition{p}, later(f.changed, f.At.Add(-2*longestTransaction)))
	for i := 1; i < len(moves); i++ {
		limit = max(limit, rateCycles*moves[i].Sub(moves[i-1]))
	}
	return min(limit, max(longestTransaction, frozenAfter(l.cadence)))
}
