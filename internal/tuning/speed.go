package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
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
	stormShows := t.overrunsLimit() && t.storm.BatchAtMost() > 0
	switch batch := t.current[clients.MaxPollRecords]; {
	case t.MsPerRecord > 0:
		t.speed, t.plan.Basis = speed{ms: t.MsPerRecord}, "Given."
		if takes := t.MsPerRecord * float64(batch); batch > 0 && t.overrunsLimit() && t.assignorIsDeployed() && takes < float64(t.current[t.client.Limits[0]]) {
			t.warn("At the given time per record a batch takes %s ms, yet the live members exceed the poll interval. Either these settings are not deployed yet, or records take longer.", words.Number(takes))
		}
	case t.profile.RecordTime > 0:
		t.speed = speed{ms: milliseconds(t.profile.RecordTime), measured: true}
		t.plan.Basis = "Measured from the commit rate of the slowest member that has a backlog. The broker sees commits, not work queued inside the service."
	case stormShows && batch > 0:
		t.boundFromStorm(t.storm)
	}
	if stormShows && t.current[clients.MaxPollRecords] <= 0 {
		t.speed.betweenPolls, t.speed.upperBound = milliseconds(measure.Duration(t.storm.BatchAtMost())), t.speed.ms == 0
		t.plan.Basis = strings.TrimSpace(t.plan.Basis + fmt.Sprintf(" The work between two polls takes at most %s: evicted members rejoin that long after starting it.", words.Duration(measure.Duration(t.storm.BatchAtMost()))))
	} else if t.speed.ms == 0 {
		t.warn("The time per record is unknown, so the batch size and the number of consumers were not checked. "+
			"Pass %s, or a group that is working through a backlog.", ref.MsPerRecord)
	}
	t.plan.MsPerRecord = words.Round(t.speed.ms)
}

// stormHasOtherCause allows for the clients whose sessions expire when their work is slow.
func (t *tuner) stormHasOtherCause() bool {
	if t.storm == nil {
		return false
	}
	if t.storm.End == measure.SessionTimeout {
		return !slices.Contains(t.client.Limits, clients.SessionTimeout)
	}
	return t.storm.End == measure.Closed || len(t.storm.Departures) == 0
}

// overrunsLimit reports whether there is a storm whose members last as long as their work may take.
func (t *tuner) overrunsLimit() bool {
	if t.storm == nil || t.stormHasOtherCause() {
		return false
	}
	return measure.MatchesTimeout(t.storm.Held(), float64(t.liveLimit())/1000)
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

// roundBatch divides the batch sizes that people choose, and none that is proposed during a storm. A storm shows the time
// of a batch but not its size, so the file itself has to show whether it may hold a fix that the members do not run yet.
const roundBatch = 5

// marked is a batch size, or one less if it is round and there is a storm.
func (t *tuner) marked(batch int) int {
	if t.storm != nil && batch%roundBatch == 0 {
		return batch - 1
	}
	return batch
}

func (t *tuner) boundFromStorm(storm *measure.Storm) {
	batch, name := t.current[clients.MaxPollRecords], t.client.Name(clients.MaxPollRecords)
	least, most := float64(t.liveLimit())/float64(batch), milliseconds(measure.Duration(storm.BatchAtMost()))/float64(batch)
	switch {
	case !t.assignorIsDeployed():
		t.warn("The live group does not use this file's assignor, so it runs another config, and its storm cannot be used to size this file's batches.")
		return
	case t.configured(clients.MaxPollRecords)%roundBatch != 0 && !t.client.PollsWithinBatch:
		t.plan.lead = append(t.plan.lead, fmt.Sprintf("This file may already hold the fix: if %s=%d is not deployed yet, deploy it.", name, batch))
		t.warn("It is not known whether the live members run this file's %s=%d: it may be an earlier fix, and the broker does not see it. "+
			"If it is not deployed yet, deploy it. If it is, a record takes from %s to %s ms: pass the higher figure as %s.",
			name, batch, words.Number(least), words.Number(most), ref.MsPerRecord)
		return
	}
	t.speed = speed{ms: most, measured: true, upperBound: true}
	t.plan.Basis = fmt.Sprintf("An upper bound: evicted members rejoin %s after starting a batch, assumed to be a full one of %s (%s). "+
		"The batch exceeded the poll interval, so a record takes at least %s ms.",
		words.Duration(measure.Duration(storm.BatchAtMost())), words.Count(batch, "record"), name, words.Number(least))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
