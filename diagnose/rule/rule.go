// Package rule names the cause of a group's lag from the measures of its timeline. It reads no clock and no network.
package rule

import (
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// A Rule looks for one finding.
type Rule struct {
	Code string
	// Signal and Unlike document it: what it looks for, and what it must not be confused with.
	Signal, Unlike string
	// Measures names those that it rests on.
	Measures []Measure
	// Explains lists the symptoms that are hidden once this cause is found.
	Explains []string
	// Cure says what cures it, where neither settings nor more consumers do.
	Cure string

	check func(*inquiry) answer
}

// A Measure is one of the things that the model works out, as the docs name it.
type Measure string

const (
	offsets        Measure = "offsets"
	metadata       Measure = "metadata"
	lagFloor       Measure = "lag floor"
	demand         Measure = "demand"
	capacity       Measure = "capacity"
	batchTime      Measure = "batch time"
	memberLifetime Measure = "member lifetime"
	commitJump     Measure = "commit jump"
	stacks         Measure = "thread dumps"
	ownMetrics     Measure = "client metrics"
	waitingTime    Measure = "waiting time"
)

// All is in diagnostic order, so that the root cause comes first.
var All = []Rule{
	// Is the cluster well?
	coordinatorUnavailable, partitionOffline,
	// Is data at risk?
	dataExpired, retentionRisk, commitPastEnd, offsetsRewound, offsetsSkipped,
	// Is the group stable?
	taskFailed, scheduledConsumer, duplicateInstanceID, poisonRecord, shortLivedConsumers, rebalanceStorm, noConsumers, rebalanceBlocked, sharedGroupID,
	// Is anything stuck?
	unownedPartitions, pendingOffsetCommit, neverCommitted, openTransaction, groupStalled, memberStalled, partitionStalled,
	// Is the load uneven, or capacity short?
	quotaThrottled, commitPerRecord, hotPartition, unevenAssignment, slowMember, tooFewConsumers, slowProcessing,
	// Is trouble ahead, or hidden?
	pollIntervalExceeded, pollIntervalRisk, inputStopped, dlqGrowing,
	// What else is worth knowing?
	catchingUp, delayedConsumption, batchedCommits, manualAssignment, idleMembers, staleOffsets, eagerRebalancing, threadInHandler, clientMetrics,
}

// symptoms are the findings that rest on how commits move, which says nothing while a group cannot commit.
var symptoms = slices.Concat([]string{"pending-offset-commit", "never-committed", "group-stalled", "member-stalled", "partition-stalled", "quota-throttled", "commit-per-record"},
	shortages, []string{"poll-interval-exceeded", "poll-interval-risk", "input-stopped", "catching-up", "delayed-consumption", "batched-commits"})

var shortages = []string{"hot-partition", "uneven-assignment", "slow-member", "too-few-consumers", "slow-processing"}

// Named is the zero Rule for an unknown code.
func Named(code string) Rule {
	if i := slices.IndexFunc(All, func(r Rule) bool { return r.Code == code }); i >= 0 {
		return All[i]
	}
	return Rule{}
}

// An answer holds, is open, or is ruled out, which is the zero one.
type answer struct {
	finding *Finding
	// check says what would settle an open one, and wait in how many seconds time alone will.
	check string
	wait  float64
}

var ruledOut answer

func holds(f *Finding) answer { return answer{finding: f} }

func open(check string, wait float64) answer { return answer{check: check, wait: wait} }

// An inquiry is one run of the rules. They add to needs the costly evidence that would settle a doubt.
type inquiry struct {
	*model.Timeline
	ref.Audience
	needs observation.Needs

	shortfalls []shortfall
	// dumpsTold is true once a finding has the frames of the dumps.
	dumpsTold bool
}

func newInquiry(o *observation.Observation) *inquiry { return &inquiry{Timeline: model.New(o)} }

// firstOf gives the finding of the first of the rules that holds, or nil.
func (q *inquiry) firstOf(some ...Rule) *Finding {
	needs := q.needs
	defer func() { q.needs = needs }()
	for _, r := range some {
		if f := r.check(q).finding; f != nil {
			f.Code = r.Code
			return f
		}
	}
	return nil
}

// watch asks for a watch of so many seconds in all, if one call has room for that.
func (q *inquiry) watch(seconds float64) {
	if length := model.Duration(seconds); length > q.Watched && length <= observation.LongWatch && q.Live() && !q.Past {
		q.needs.Watch = max(q.needs.Watch, length)
	}
}

// watchLonger asks for the short watch, and after that for the long one.
func (q *inquiry) watchLonger() {
	if q.watch(observation.ShortWatch.Seconds()); q.Watched >= observation.ShortWatch {
		q.watch(observation.LongWatch.Seconds())
	}
}

// watchMembers asks for the watch that stands in for a history: the short one, or the long one if anything changed during it.
func (q *inquiry) watchMembers() {
	if !q.Brief() {
		return
	}
	if q.watch(observation.ShortWatch.Seconds()); q.Stable() < q.Watched.Seconds() {
		q.watchLonger()
	}
}

// HistoryNeeds is what it takes to tell the group's story.
func HistoryNeeds(t *model.Timeline) observation.Needs {
	q := &inquiry{Timeline: t}
	q.watchMembers()
	return q.needs
}
