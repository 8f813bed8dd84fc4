package tuning

import (
	"cmp"
	"fmt"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/words"
)

// speed is the time for one record, and how it is known.
type speed struct {
	ms float64
	// measured is true for a figure from commits, which varies a little from call to call.
	measured bool
	// upperBound is true for a figure from a storm. It is good enough to size batches, never consumers.
	upperBound bool
}

func (t *tuner) measureSpeed() {
	storm := t.pace.Storm
	if storm != nil && storm.OtherCause {
		t.warn("The group is in a rebalance storm that the poll interval does not cause, so these settings will not cure it. See diagnose_group.")
	}
	switch {
	case t.MsPerRecord > 0:
		t.speed, t.plan.Basis = speed{ms: t.MsPerRecord}, "Given."
		if batch := t.MsPerRecord * float64(t.current[maxPollRecords]); t.overrunsPollInterval() && t.fileIsDeployed() && batch < float64(t.current[maxPollInterval]) {
			t.warn("At that speed a batch takes %s ms, yet the live members outlast the poll interval. Either these settings are not deployed yet, or records take longer.", words.Number(batch))
		}
	case t.pace.RecordTime > 0:
		t.speed = speed{ms: milliseconds(t.pace.RecordTime), measured: true}
		t.plan.Basis = "Measured: the commit rate of the slowest member that has a backlog. The broker sees commits, not work queued inside the service."
	case t.overrunsPollInterval() && storm.BatchAtMost > 0:
		t.boundFromStorm(storm)
	}
	if t.speed.ms == 0 {
		t.warn("The time that one record takes is unknown, so neither batches nor capacity are sized. " +
			"Pass processing_ms_per_record, or a group that is working through a backlog.")
	}
	t.plan.MsPerRecord = words.Round(t.speed.ms)
}

// overrunsPollInterval reports whether a storm rages whose members last as long as the poll interval.
func (t *tuner) overrunsPollInterval() bool {
	if t.pace.Storm == nil || t.pace.Storm.OtherCause || t.current == nil {
		return false
	}
	return diagnose.MatchesTimeout(t.pace.Storm.Lasted, time.Duration(t.liveInterval())*time.Millisecond)
}

// liveInterval is the poll interval that the members report, or else the file's.
func (t *tuner) liveInterval() int {
	return cmp.Or(t.liveNumbers()[maxPollInterval], t.current[maxPollInterval])
}

func (t *tuner) boundFromStorm(storm *diagnose.StormPace) {
	batch := t.current[maxPollRecords]
	switch {
	case t.StormBatch > batch:
		batch = t.StormBatch
		t.warn("The storm is taken to be that of the earlier max.poll.records=%d. If the present value is deployed already, pass processing_ms_per_record.", batch)
	case !t.fileIsDeployed():
		t.warn("The live group does not use this file's assignor, so its storm says nothing of this file's batch size.")
		return
	}
	t.plan.StormBatch = batch
	t.speed = speed{ms: milliseconds(storm.BatchAtMost) / float64(batch), upperBound: true}
	t.plan.Basis = fmt.Sprintf("An upper bound from the storm: an evicted member is back %s after it began a batch, taken to be the %s records of max.poll.records. "+
		"It outlasted the poll interval, so a record takes at least %s ms.",
		words.Duration(storm.BatchAtMost), words.Number(batch), words.Number(float64(t.liveInterval())/float64(batch)))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
