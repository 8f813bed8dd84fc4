package tuning

import (
	"math"

	"kafkalag/internal/words"
)

const (
	// batchShare is how much of the poll interval a full batch may take. The rest is for the day when the sink is slow.
	batchShare = 0.5
	// measuredSlack keeps the noise in a measured speed from trimming a batch that was sized before.
	measuredSlack = 1.2
	// smallBatchMs is the batch time below which the round trip of each commit, some 5 to 20 ms, caps throughput.
	smallBatchMs = 100
	// smallFetch is the size below which a fetch holds only a few producer batches, so that round trips cap throughput.
	smallFetch = 64 << 10
	// hungIntervalMs is the poll interval above which a hung member is worth a warning: half an hour.
	hungIntervalMs = 30 * 60 * 1000
)

// sizeBatch lowers the batch before it raises the interval, which also lengthens every blocked rebalance.
func (t *tuner) sizeBatch() {
	ms, records, interval := t.speed.ms, t.current[maxPollRecords], t.current[maxPollInterval]
	if ms == 0 {
		return
	}
	budget, takes := batchShare*float64(interval), ms*float64(records)
	fits := int(min(budget/ms, math.MaxInt32))
	tooLong := takes > budget && (!t.speed.measured || takes > budget*measuredSlack)
	each := words.Number(ms)

	if tooLong && fits == 0 {
		raised := int(math.Ceil(ms / batchShare))
		if records > 1 {
			t.set(maxPollRecords, 1, records, "Even one record of %s ms takes over half of the %d ms poll interval.", each, interval)
		}
		t.set(maxPollInterval, raised, interval, "One record must take at most half the interval: 2 × %s ms = %d ms.", each, raised)
		if raised > hungIntervalMs {
			t.warn("A hung member will block each rebalance for %d ms. Work that long is better done off the polling thread, with the partition paused.", raised)
		}
		return
	}
	switch larger := min(fits, defaults[maxPollRecords]); {
	case tooLong:
		t.set(maxPollRecords, fits, records, "%d records × %s ms = %s ms, over half of the %d ms poll interval. %s ms ÷ %s ms = %d records.",
			records, each, words.Number(takes), interval, words.Number(budget), each, fits)
	case takes < smallBatchMs && larger > records && !t.speed.upperBound:
		t.set(maxPollRecords, larger, records, "A batch of %d takes only %s ms, so polls and commits cap throughput. %d × %s ms = %s ms, within half of the %d ms poll interval.",
			records, words.Number(takes), larger, each, words.Number(ms*float64(larger)), interval)
	default:
		t.keep(maxPollRecords, records, "%d records × %s ms = %s ms, against %s ms for half of the poll interval.", records, each, words.Number(takes), words.Number(budget))
	}
	t.keep(maxPollInterval, interval, "A batch fits into half of it. A longer one would also lengthen every blocked rebalance.")
}

func (t *tuner) sizeFetches() {
	for _, key := range []string{partitionBytes, fetchBytes} {
		if t.current[key] < smallFetch {
			t.set(key, defaults[key], t.current[key], "Fetches of %d bytes make round trips cap throughput. This is the default; it takes more memory.", t.current[key])
		}
	}
}
