package diagnose

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var retentionRisk = rule{
	code:   "retention-risk",
	signal: "At today's rates, deletion overtakes the consumer within an hour, or within a day with a quarter of the retention used up.",
	unlike: "A replay from the start of the log that is gaining.",
	check:  checkRetentionRisk,
}

const (
	// A loss ranks above its cause if it is due before the next working day, and a real share of the retention is used up.
	retentionHorizon, retentionShare = 24 * time.Hour, 0.25
	// retentionAlarm is too soon for anything but raising the retention.
	retentionAlarm = time.Hour
)

// A race is a partition whose first unread record grows older, and will be deleted when left has passed.
type race struct {
	part            *Partition
	age, kept, left time.Duration
}

// retentionRaces lists them, the most urgent first.
func (f *facts) retentionRaces() []race {
	var races []race
	for _, l := range f.lagging() {
		out, known := f.outputOf(l)
		if !known {
			continue
		}
		readIn, drains := float64(backlog(l.behind))/out, f.draining(l) // infinite where nothing is read
		for _, p := range l.behind {
			r := race{part: p, age: f.waitedAtLeast(p), kept: f.keptFor(p)}
			if r.kept == 0 || r.age == 0 || p.Committed == nil {
				continue
			}
			// The backlog was written over r.age. Read in the same time, its head would stay as old as it is.
			if ageing := 1 - r.age.Seconds()/readIn; ageing > minGain {
				r.left = duration(max(0, r.kept-r.age).Seconds() / ageing)
				if !drains || r.left.Seconds() < readIn {
					races = append(races, r)
				}
			}
		}
	}
	slices.SortStableFunc(races, func(a, b race) int { return cmp.Compare(a.left, b.left) })
	return races
}

// outputOf is a load's measured rate, or zero where its commits have long stood still or nobody is there to move them.
func (f *facts) outputOf(l load) (float64, bool) {
	still := f.stillFor(l.parts)
	if f.Group.State == Empty && !f.manual && still >= ShortWatch || still >= min(frozenAfter(l.cadence), max(LongWatch, f.At.Sub(f.History.From))) {
		return 0, true
	}
	return valueOf(l.flow.out), l.flow.out != nil
}

// keptFor is how long the partition keeps a record, or zero. Once a size limit has begun to delete, that is the age of the oldest.
func (f *facts) keptFor(p *Partition) time.Duration {
	topic, _ := f.topic(p.Topic)
	kept := topic.Retention
	if bySize := f.At.Sub(p.Oldest); !p.Oldest.IsZero() && (kept == 0 || bySize < kept) {
		return max(0, bySize)
	}
	return kept
}

func checkRetentionRisk(f *facts, _ *Needs) *Finding {
	races := only(f.retentionRaces(), func(r race) bool {
		return r.left < retentionAlarm || r.left < retentionHorizon && float64(r.age) >= retentionShare*float64(r.kept)
	})
	if len(races) == 0 {
		return nil
	}
	first, status := races[0], StatusWarn
	if first.left < retentionAlarm {
		status = StatusError
	}
	finding := newFinding(status, false, "At these rates, unread records on %s can be deleted in %s.",
		series(races, func(r race) string { return r.part.name() }), words.Duration(first.left))
	finding.note("The first unread record on %s is %s old, and records are kept for %s. Whole segments are deleted, so it may last somewhat longer.",
		first.part.name(), words.Duration(first.age), words.Duration(first.kept))
	finding.number("seconds_left", first.left.Seconds())
	finding.Remedies = []Remedy{extendRetention(first.part.Topic), {Action: "Then cure the lag itself: see the findings that follow."}}
	finding.Avoid = []string{neverReset}
	return finding
}

func extendRetention(topic string) Remedy {
	return Remedy{
		Action:  "Keep the topic's records until the group has caught up. Note the present settings, to restore them then.",
		Command: "kafka-configs.sh " + broker + " --alter --entity-type topics --entity-name " + quote.Shell(topic) + " --add-config retention.ms=-1,retention.bytes=-1",
		Cost:    "The topic grows without limit: watch the brokers' disks.",
	}
}
