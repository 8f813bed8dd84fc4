package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var openTransaction = Rule{
	Code: "open-transaction",
	Signal: "A commit rests at a last stable offset that has stood below the high watermark " +
		"for several times as long as earlier transactions took.",
	Unlike: "A poison record; the transactions of a job that ends them at each checkpoint.",
	Cure:   "The producer must commit or abort.",
	Rivals: []Rival{{
		Cause: "The producer keeps each transaction open for a long checkpoint, as Flink does.",
		Check: "Compare its checkpoint interval with the transaction's age, or check again after one.", Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			held, oldest := heldPartitions(g)
			return !g.Known.WatchOnly && (measure.Advance(held, g.Known.From, 0) > 0 || oldest > measure.LongestTransaction)
		},
	}},
	Check: checkOpenTransaction,
}

// heldPartitions gives those whose transaction has passed its limit, and the age of the oldest.
func heldPartitions(g Group) (held []*measure.Partition, oldest float64) {
	for _, t := range g.Transactions {
		if t.OpenFor >= t.Limit && t.Partition.LastMove <= max(g.Known.From, -measure.ShortestFault) {
			held, oldest = append(held, t.Partition), max(oldest, t.OpenFor)
		}
	}
	return held, oldest
}

func checkOpenTransaction(g Group) Answer {
	held, oldest := heldPartitions(g)
	if len(held) == 0 {
		i := slices.IndexFunc(g.Transactions, func(t measure.Transaction) bool { return t.OpenFor > t.Limit/2 })
		if i < 0 {
			return ruledOut
		}
		rest := g.Transactions[i].Limit - g.Transactions[i].OpenFor // by then it will have ended, or be overdue
		return undecided("A transaction has been open for longer than earlier ones. See whether it ends.",
			measure.UsualTransaction).watching(rest + 1)
	}
	f := newFinding(StatusError, "A producer's transaction has been open for %s on %s, and read_committed consumers cannot read past it.",
		Span(oldest), Partitions(held))
	for _, p := range firstFew(held) {
		producer := ""
		for _, t := range list.Filter(g.Details.Transactions,
			func(t observation.OpenTransaction) bool { return t.PartitionID == p.PartitionID }) {
			producer = " The transaction belongs to " + transactionName(t.TransactionalID, t.ProducerID) + "."
		}
		f.note("On %s the group rests at the last stable offset, %d, with %s held back.%s",
			nameOf(p), p.Log.LastStable, records(p.Log.End-p.Log.LastStable), producer)
	}
	f.number("open_seconds", oldest)
	f.Remedies = []Remedy{{
		Action: "Find that producer and let it finish, or restart it with the same transactional.id, which aborts the open transaction.",
		Command: fmt.Sprintf("kafka-transactions.sh %s describe-producers --topic %s --partition %d",
			broker, quote.Shell(held[0].Topic), held[0].Index),
		ReadOnly: true,
		Cost:     "An abort discards the transaction's records; the producer must send them again.",
	}}
	f.avoid("Do not switch to read_uncommitted, which delivers aborted records, and do not restart or scale the consumers.", neverReset)
	return holds(f).needing(observation.Needs{Producers: measure.IDs(firstFew(held))})
}

func transactionName(id string, producer int64) string {
	if id == "" {
		return fmt.Sprintf("producer id %d", producer)
	}
	return fmt.Sprintf("transactional id %s, producer id %d", quote.Name(id), producer)
}
