package tuning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/text/words"
)

const (
	// batchShare is how much of the poll interval a full batch may take. The rest is for the day when the sink is slow.
	batchShare = 0.5
	// measuredSlack keeps the noise in a measured speed from trimming a batch that was sized before.
	measuredSlack = 1.2
	// smallBatchMs is the batch time below which the round trip of each commit, some 5 to 20 ms, caps throughput.
	smallBatchMs = 100
	// usualBatch is Java's default, which suits a client that has none.
	usualBatch = 500
	// smallFetch is the size below which a fetch holds only a few producer batches, so that round trips cap throughput.
	smallFetch = 64 << 10
	// hungIntervalMs is the poll interval above which a hung member is worth a warning: half an hour.
	hungIntervalMs = 30 * 60 * 1000
)

// sizeBatch lowers the batch before it raises a timeout, which also lengthens every blocked rebalance.
func (t *tuner) sizeBatch() error {
	if t.speed.ms == 0 && t.speed.betweenPolls == 0 {
		return nil
	}
	if t.client.Pacing != "" {
		t.warn("%s", t.client.Pacing)
	}
	work, what, measured := t.speed.ms, "One record", t.speed.measured
	if t.speed.betweenPolls > work && (t.speed.ms == 0 || !t.client.Has(clients.MaxPollRecords)) {
		work, what, measured = t.speed.betweenPolls, "The work between two polls", true
	}
	if t.speed.ms > 0 && t.client.Has(clients.MaxPollRecords) {
		t.fitRecords()
	}
	for _, key := range t.client.Limits {
		if !exceeds(work, batchShare*float64(t.current[key]), measured) {
			t.keep(key, "The work between two polls, %s ms, fits into half of it. A longer one would also delay recovery from a hung member.",
				words.Number(work*float64(max(1, t.planned[clients.MaxPollRecords]))))
		} else if err := t.raiseLimit(key, work, what); err != nil {
			return err
		}
	}
	if longest := t.planned[t.client.Limits[0]]; longest > max(hungIntervalMs, t.current[t.client.Limits[0]]) {
		t.warn("A hung member will block each rebalance for %d ms. Work that long is better done off the polling thread, with the partition paused.", longest)
	}
	return nil
}

func exceeds(ms, budget float64, measured bool) bool {
	return ms > budget && (!measured || ms > budget*measuredSlack)
}

func (t *tuner) raiseLimit(key string, work float64, what string) error {
	raised, most := int(math.Ceil(work/batchShare)), cmp.Or(t.client.Settings[key].Most, math.MaxInt32)
	if key == clients.SessionTimeout {
		most = longestSession
	}
	if raised > most {
		return fmt.Errorf("work of %s ms needs a %s of %d, and the most that can be set is %d; check that the time is in milliseconds, "+
			"or do the work off the polling thread with the partition paused", words.Number(work), t.client.Name(key), raised, most)
	}
	t.set(key, raised, "%s must take at most half of it: 2 × %s ms = %d ms.", what, words.Number(work), raised)
	return nil
}

// fitRecords sizes the batch for the shortest limit.
func (t *tuner) fitRecords() {
	const key = clients.MaxPollRecords
	shortest := slices.MinFunc(t.client.Limits, func(a, b string) int { return cmp.Compare(t.current[a], t.current[b]) })
	limit := fmt.Sprintf("%s=%d", t.client.Name(shortest), t.current[shortest])
	ms, records, each := t.speed.ms, t.current[key], words.Number(t.speed.ms)
	budget, takes := batchShare*float64(t.current[shortest]), ms*float64(records)
	fits, usual := int(min(budget/ms, math.MaxInt32)), t.defaults()[key]
	if usual == clients.Unlimited {
		usual = usualBatch
	}
	tooLong := exceeds(takes, budget, t.speed.measured)

	switch larger := min(fits, usual); {
	case fits == 0 && records == 1:
	case fits == 0 && (tooLong || records == clients.Unlimited):
		t.set(key, 1, "Even one record of %s ms takes over half of %s.", each, limit)
	case records == clients.Unlimited:
		t.set(key, larger, "A batch has no limit, so a backlog decides how long it takes. %d × %s ms = %s ms, within half of %s.", larger, each, words.Number(ms*float64(larger)), limit)
	case tooLong:
		t.set(key, fits, "%d records × %s ms = %s ms, over half of %s. %s ms ÷ %s ms = %d records.", records, each, words.Number(takes), limit, words.Number(budget), each, fits)
	case takes < smallBatchMs && larger > records && !t.speed.upperBound:
		t.set(key, larger, "A batch of %d takes only %s ms, so polls and commits cap throughput. %d × %s ms = %s ms, within half of %s.",
			records, words.Number(takes), larger, each, words.Number(ms*float64(larger)), limit)
	default:
		t.keep(key, "%d records × %s ms = %s ms, against %s ms for half of %s.", records, each, words.Number(takes), words.Number(budget), limit)
	}
}

func (t *tuner) sizeFetches() {
	for _, key := range []string{clients.PartitionBytes, clients.FetchBytes} {
		if t.client.Has(key) && t.current[key] < smallFetch {
			t.set(key, t.defaults()[key], "Fetches of %d bytes make round trips cap throughput. This is the default; it takes more memory.", t.current[key])
		}
	}
}
