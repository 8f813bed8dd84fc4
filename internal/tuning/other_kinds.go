package tuning

import (
	"cmp"
	"time"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// tuneJob changes no setting: a job that assigns partitions itself has no poll interval, session or assignor.
func (t *tuner) tuneJob() {
	t.warn("This group belongs to a job that assigns partitions itself, as Flink and Spark do. " +
		"No setting of Kafka's consumer sizes it: its parallelism does.")
	if f := t.found(tooFewConsumers); f != nil {
		t.plan.Capacity = f.Remedies[0].Action
		t.plan.lead = append(t.plan.lead, t.plan.Capacity)
	}
	t.judge()
}

// fitRecordLock sizes a share consumer's batch. A record that is not acknowledged within its lock is delivered again.
func (t *tuner) fitRecordLock() {
	const key, defaultLock = clients.MaxPollRecords, 30 * time.Second
	if t.speed.ms == 0 {
		return
	}
	lock := defaultLock
	if t.Live != nil {
		lock = cmp.Or(observation.ValueOf(t.Live.Group.Share).RecordLock, lock)
	}
	fits, takes := int(batchShare*milliseconds(lock)/t.speed.ms), t.speed.ms*float64(t.current[key])
	if !exceeds(takes, batchShare*milliseconds(lock), t.speed.measured) {
		t.keep(key, "A full batch takes %s ms, which is within half of the record lock of %s.", words.Number(takes), words.Millis(lock))
		return
	}
	t.cure(PollIntervalRisk, key, max(1, fits), "A full batch takes %s ms, over half of the record lock of %s. "+
		"Records whose lock runs out are delivered again.", words.Number(takes), words.Millis(lock))
	t.warn("Set share.acquire.mode=record_limit too, from Kafka 4.2. Without it, a share consumer gets whole producer batches, whatever %s is.", key)
	if fits == 0 {
		t.warn("One record takes over half of the lock. Raise the group's share.record.lock.duration.ms with kafka-configs.sh, "+
			"or acknowledge it with RENEW while it is processed. Then run %s.", ref.VerifyFix)
	}
}
