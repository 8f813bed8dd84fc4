package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/analysis/model"

	"kafkalag/diagnose"
	"kafkalag/internal/service/clients"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// speed is the time for one record. Zero is unknown.
type speed struct {
	ms float64
	// betweenPolls is what a storm shows of the work between two polls, for a client with no batch setting.
	betweenPolls float64
	// measured is true for a figure from the live group, which varies a little from call to call.
	measured bool
	// upperBound is true for a figure from a storm. It is good enough to size batches, never consumers.
	upperBound bool
}

func (t *tuner) measureSpeed() {
	stormShows := t.overrunsLimit() && t.pace.Storm.BatchAtMost > 0
	switch batch := t.current[clients.MaxPollRecords]; {
	case t.MsPerRecord > 0:
		t.speed, t.plan.Basis = speed{ms: t.MsPerRecord}, "Given."
		if takes := t.MsPerRecord * float64(batch); batch > 0 && t.overrunsLimit() && t.assignorIsDeployed() && takes < float64(t.current[t.client.Limits[0]]) {
			t.warn("At that speed a batch takes %s ms, yet the live members outlast the poll interval. Either these settings are not deployed yet, or records take longer.", words.Number(takes))
		}
	case t.pace.RecordTime > 0:
		t.speed = speed{ms: milliseconds(t.pace.RecordTime), measured: true}
		t.plan.Basis = "Measured: the commit rate of the slowest member that has a backlog. The broker sees commits, not work queued inside the service."
	case stormShows && batch > 0:
		t.boundFromStorm(t.pace.Storm)
	}
	if stormShows && t.current[clients.MaxPollRecords] <= 0 {
		t.speed.betweenPolls, t.speed.upperBound = milliseconds(t.pace.Storm.BatchAtMost), t.speed.ms == 0
		t.plan.Basis = strings.TrimSpace(t.plan.Basis + fmt.Sprintf(" The storm bounds the work between two polls: an evicted member is back %s after it began.", words.Duration(t.pace.Storm.BatchAtMost)))
	} else if t.speed.ms == 0 {
		t.warn("The time that one record takes is unknown, so neither batches nor capacity are sized from it. "+
			"Pass %s, or a group that is working through a backlog.", ref.MsPerRecord)
	}
	t.plan.MsPerRecord = words.Round(t.speed.ms)
}

// stormHasOtherCause allows for the clients whose sessions expire when their work is slow.
func (t *tuner) stormHasOtherCause() bool {
	storm := t.pace.Storm
	return storm != nil && storm.OtherCause && (!storm.SessionExpired || !slices.Contains(t.client.Limits, clients.SessionTimeout))
}

// overrunsLimit reports whether a storm rages whose members last as long as their work may take.
func (t *tuner) overrunsLimit() bool {
	if t.pace.Storm == nil || t.stormHasOtherCause() {
		return false
	}
	return model.MatchesTimeout(t.pace.Storm.Lasted.Seconds(), float64(t.liveLimit())/1000)
}

// liveLimit is the timeout that evicts a slow member, as the members report it, or else as the file has it.
func (t *tuner) liveLimit() int {
	key := t.client.Limits[0]
	limit := cmp.Or(t.liveNumbers()[key], t.current[key])
	if key == t.client.Reports {
		limit *= t.client.ReportFactor
	}
	return limit
}

func (t *tuner) boundFromStorm(storm *diagnose.StormPace) {
	batch, name := t.current[clients.MaxPollRecords], t.client.Name(clients.MaxPollRecords)
	switch {
	case t.StormBatch > batch:
		batch = t.StormBatch
		t.warn("The storm is taken to be that of the earlier %s=%d. If the present value is deployed already, pass %s.", name, batch, ref.MsPerRecord)
	case !t.assignorIsDeployed():
		t.warn("The live group does not use this file's assignor, so its storm says nothing of this file's batch size.")
		return
	}
	t.plan.StormBatch = batch
	t.speed = speed{ms: milliseconds(storm.BatchAtMost) / float64(batch), measured: true, upperBound: true}
	t.plan.Basis = fmt.Sprintf("An upper bound from the storm: an evicted member is back %s after it began a batch, taken to be the %s records of %s. "+
		"It outlasted the poll interval, so a record takes at least %s ms.",
		words.Duration(storm.BatchAtMost), words.Number(batch), name, words.Number(float64(t.liveLimit())/float64(batch)))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
