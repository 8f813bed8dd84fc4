package tuning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// batchShare is how much of the poll interval a full batch may take. The rest is for the day when the sink is slow.
	batchShare = 0.5
	// revokingShare is that share under KIP-848. The poll interval is also the time that a member has to give up a
	// partition, which can take Java's client two batches. One that is late is fenced, and its return starts the next rebalance.
	revokingShare = 1.0 / 3
	// measuredSlack keeps the noise in a measured speed from trimming a batch that was sized before.
	measuredSlack = 1.2
	// smallBatchMs is the batch time below which the round trip of each commit, some 5 to 20 ms, caps throughput.
	smallBatchMs = 100
	// usualBatch is Java's default, which suits a client that has none.
	usualBatch = 500
	// smallFetch is the size below which a fetch holds only a few producer batches, so that round trips cap throughput.
	smallFetch = 64 << 10
	// joinSlackMs is what Java's client adds to the rebalance timeout when it waits to join.
	joinSlackMs = 5000
	// hungIntervalMs is the poll interval above which a hung member is worth a warning: half an hour.
	hungIntervalMs = 30 * 60 * 1000
)

// sizeBatch lowers the batch before it raises a timeout, which also lengthens every blocked rebalance.
func (t *tuner) sizeBatch() error {
	if t.speed.ms == 0 && t.speed.betweenPolls == 0 {
		return nil
	}
	if t.client == clients.Share {
		t.fitRecordLock()
		return nil
	}
	if t.client.SlowWork != "" {
		t.warn("%s", t.client.SlowWork)
	}
	if t.client.PollsAside {
		return nil
	}
	work, what, measured := t.speed.ms, "One record", t.speed.measured
	if batch := t.client.FixedBatch; batch > 0 {
		work, what = work*float64(batch), "A batch of "+words.Count(batch, "record")
	}
	if t.speed.betweenPolls > work && (t.speed.ms == 0 || !t.client.Has(clients.MaxPollRecords)) {
		work, what, measured = t.speed.betweenPolls, "The work between two polls", true
	}
	records := 1
	if t.speed.ms > 0 && t.client.Has(clients.MaxPollRecords) && !t.client.PollsWithinBatch {
		t.fitRecords()
		records = max(1, t.planned[clients.MaxPollRecords])
	}
	for _, key := range t.client.Limits {
		if times, part := t.fits(key); !exceeds(work, float64(t.current[key])/float64(times), measured) {
			t.keep(key, "The work between two polls takes %s ms, which is within %s of this timeout. "+
				"Raising it would delay recovery from a hung member.",
				words.Number(work*float64(records)), part)
		} else if err := t.raiseLimit(key, work, what); err != nil {
			return err
		}
	}
	if longest := t.planned[t.client.Limits[0]]; longest > max(hungIntervalMs, t.current[t.client.Limits[0]]) {
		t.warn("A hung member will block each rebalance for %d ms. Move such long work off the polling thread, and pause the partition meanwhile.", longest)
	}
	return nil
}

func (t *tuner) revokesInPoll() bool {
	return t.Config[clients.GroupProtocol] == string(observation.Consumer) || t.Live != nil && t.Live.Group.Type == observation.Consumer
}

// fits is how many times the work between two polls must fit in a timeout, and the part of it that this leaves.
func (t *tuner) fits(key string) (times int, part string) {
	if key == clients.MaxPollInterval && t.revokesInPoll() {
		return 1 / revokingShare, "a third"
	}
	return 1 / batchShare, "half"
}

func exceeds(ms, budget float64, measured bool) bool {
	return ms > budget && (!measured || ms > budget*measuredSlack)
}

func (t *tuner) raiseLimit(key string, work float64, what string) error {
	times, part := t.fits(key)
	raised, most := int(math.Ceil(work*float64(times))), cmp.Or(t.client.Settings[key].Most, math.MaxInt32)
	if key == clients.SessionTimeout {
		most = longestSession
	}
	if raised > most {
		return fmt.Errorf("work of %s ms needs %s=%d, but the maximum is %d; check that the time is in milliseconds, "+
			"or do the work off the polling thread with the partition paused", words.Number(work), t.client.Name(key), raised, most)
	}
	t.cure(PollIntervalRisk, key, raised, "%s must take at most %s of this timeout: %d × %s ms = %d ms.", what, part, times,
		words.Number(work), raised)
	if key == t.client.Reports {
		t.outlast(key)
	}
	return nil
}

// outlast keeps the client's network timeouts above the time for which a rebalance may now hold its request to join.
func (t *tuner) outlast(key string) {
	for _, next := range t.client.Outlast {
		if least := t.planned[key] + joinSlackMs; t.planned[next] < least {
			t.cure(PollIntervalRisk, next, least, "It must stay above %s, or members fail to join during a long rebalance. A dead connection is then noticed later.", t.client.Name(key))
		}
		key = next
	}
}

// fitRecords sizes the batch for the shortest limit.
func (t *tuner) fitRecords() {
	const key = clients.MaxPollRecords
	shortest := slices.MinFunc(t.client.Limits, func(a, b string) int { return cmp.Compare(t.current[a], t.current[b]) })
	limit := fmt.Sprintf("%s=%d", t.client.Name(shortest), t.current[shortest])
	ms, records, each := t.speed.ms, t.current[key], words.Number(t.speed.ms)
	share, part, allows := batchShare, "half", "Half allows"
	if t.revokesInPoll() {
		share, part, allows = revokingShare, "a third", "With group.protocol=consumer, two batches must fit to give up a partition in time. A third allows"
	}
	budget, takes := share*float64(t.current[shortest]), ms*float64(records)
	fits, usual := int(min(budget/ms, math.MaxInt32)), t.defaults()[key]
	if usual == clients.Unlimited {
		usual = usualBatch
	}
	tooLong := exceeds(takes, budget, t.speed.measured)
	batch := func(size int) string {
		return fmt.Sprintf("%s × %s ms = %s ms", words.Count(size, "record"), each, words.Number(ms*float64(size)))
	}

	switch larger := min(fits, usual); {
	case fits == 0 && records == 1:
	case fits == 0 && (tooLong || records == clients.Unlimited):
		t.cure(PollIntervalRisk, key, 1, "A single record takes %s ms, which is over %s of %s.", each, part, limit)
	case records == clients.Unlimited:
		larger = t.marked(larger)
		t.cure(PollIntervalRisk, key, larger, "Batches have no size limit, so a backlog can make one outlast the poll interval. %s, within %s of %s.", batch(larger), part, limit)
	case tooLong && t.marked(fits) != fits:
		t.cure(PollIntervalRisk, key, t.marked(fits), "A full batch takes %s, over %s of %s. %s %s ms ÷ %s ms = %d records. "+
			"It is one less, so that a second run does not take it for the size that caused the storm.",
			batch(records), part, limit, allows, words.Number(budget), each, fits)
	case tooLong:
		t.cure(PollIntervalRisk, key, fits, "A full batch takes %s, over %s of %s. %s %s ms ÷ %s ms = %s.", batch(records), part, limit, allows, words.Number(budget), each, words.Count(fits, "record"))
	case takes < smallBatchMs && larger > records && !t.speed.upperBound:
		t.set(key, larger, "A batch of %s takes only %s ms, so polls and commits limit throughput. %s, within %s of %s.",
			words.Count(records, "record"), words.Number(takes), batch(larger), part, limit)
	default:
		t.keep(key, "A full batch takes %s. The target is %s ms, %s of %s.", batch(records), words.Number(budget), part, limit)
	}
}

func (t *tuner) sizeFetches() {
	for _, key := range []string{clients.PartitionBytes, clients.FetchBytes} {
		if t.client.Has(key) && t.current[key] < smallFetch {
			t.set(key, t.defaults()[key], "With fetches of only %s, round trips limit throughput. The new value is the default, and uses more memory.", words.Count(t.current[key], "byte"))
		}
	}
}
