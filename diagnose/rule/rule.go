// Package rule has one file for each cause of lag. A rule reads the measures of a group, and nothing of the evidence behind them.
package rule

import (
	"math"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// A Rule looks for one finding. Where logs or dumps show the same fault in another way, a second rule has the same Code.
type Rule struct {
	Code string
	// Signal and Unlike document it: what it looks for, and what it must not be confused with.
	Signal, Unlike string
	// Explains lists the symptoms that are hidden once this cause is found.
	Explains []string
	// Cure says what cures it, where neither settings nor more consumers do.
	Cure string
	// Rivals are the other explanations. The finding is sure only if each is ruled out.
	Rivals []Rival
	Check  func(Group) Answer
}

// A Rival is another explanation of what a rule has found, with the one check that decides.
type Rival struct {
	Cause, Check string
	// Codes are the findings that it would be, or Healthy.
	Codes []string
	// RuledOut is asked only once the rule holds. It is nil where nothing that can be measured rules the rival out,
	// and the finding is then never sure.
	RuledOut func(Group) bool
}

// Healthy stands among a rival's codes for no fault at all.
const Healthy = "healthy"

func codes(all ...string) []string { return all }

// A Group is the measures of one, with whom the sentences about it are for.
type Group struct {
	*measure.Group
	ref.Audience
}

// All is in diagnostic order, so that the root cause comes first.
var All = []Rule{
	// Is the cluster well?
	coordinatorUnavailable, coordinatorRefuses, partitionOffline,
	// Is data at risk?
	dataExpired, positionExpired, retentionRisk, commitPastEnd, offsetsRewound, offsetsSkipped,
	// Is the group stable?
	clientRefused, brokerUnreachable, taskFailed, topologyNotReady, sinkFailing, commitsStopped,
	scheduledConsumer, instanceFenced, duplicateInstanceID, recordFails, poisonRecord, consumerDied, shortLivedConsumers, rebalanceStorm,
	noConsumers, rebalanceBlocked, memberDoesNotRejoin, sharedGroupID,
	// Is anything stuck?
	unownedPartitions, pendingOffsetCommit, stateRestoring, restoreLogged, neverCommitted, openTransaction, slowBroker,
	recordStallsMember, groupStalled, memberStalled, memberHangs, recordUnacknowledged, partitionStalled,
	// Is the load uneven, or capacity short?
	quotaThrottled, commitPerRecord, deployRegression, hotPartition, sinkSaturated, handlersQueue,
	unevenAssignment, slowMember, tooFewConsumers, slowProcessing,
	// Is trouble ahead, or hidden?
	pollIntervalExceeded, pollIntervalRisk, inputStopped, dlqGrowing,
	// What else is worth knowing?
	catchingUp, delayedConsumption, batchedCommits, manualAssignment, idleMembers, staleOffsets, eagerRebalancing,
	threadInHandler, clientMetrics,
}

// Symptoms are the findings that rest on how commits move, which says nothing while a group cannot commit.
var Symptoms = slices.Concat(
	codes("pending-offset-commit", "state-restoring", "never-committed", "slow-broker"),
	codes("group-stalled", "member-stalled", "partition-stalled"),
	Shortfalls,
	codes("poll-interval-exceeded", "poll-interval-risk", "input-stopped", "catching-up", "delayed-consumption", "batched-commits"))

// Shortfalls are the causes of a backlog that grows while commits move.
var Shortfalls = slices.Concat(codes("quota-throttled", "commit-per-record"), capacityCodes)

var capacityCodes = codes("deploy-regression", "hot-partition", "sink-saturated", "uneven-assignment", "slow-member",
	"too-few-consumers", "slow-processing")

// Named gives the first rule of a code, or the zero Rule.
func Named(code string) Rule {
	if i := slices.IndexFunc(All, func(r Rule) bool { return r.Code == code }); i >= 0 {
		return All[i]
	}
	return Rule{}
}

// An Answer holds, is open, or is ruled out, which is the zero one.
type Answer struct {
	Finding *Finding
	// Check says what would settle an open one, and Wait in how many seconds time alone will, or is zero.
	Check string
	Wait  float64
	// Watch is how many more seconds of watching could change it, or Longer.
	Watch float64
	// Details are the costly parts of an observation that could change it.
	Details observation.Needs
}

// Longer asks for as much more watching as one call has room for, a step at a time.
var Longer = math.Inf(1)

var ruledOut Answer

func holds(f *Finding) Answer { return Answer{Finding: f} }

func undecided(check string, wait float64) Answer { return Answer{Check: check, Wait: wait} }

func (a Answer) watching(seconds float64) Answer {
	a.Watch = max(a.Watch, seconds)
	return a
}

func (a Answer) needing(details observation.Needs) Answer {
	a.Details = details
	return a
}

// shortLook is how much is missing of a short watch, which spans three commits at the default interval.
func (g Group) shortLook() float64 { return observation.ShortWatch.Seconds() - g.Known.Looked }

// MemberWatch is the watch that stands in for a history of the members: the short one, or the long one if anything changed during
// it, or since the run before.
func (g Group) MemberWatch() float64 {
	_, changedInPause := g.ChangedInPause()
	switch {
	case !g.Known.WatchOnly && !g.Known.Scraped:
		return 0
	case g.shortLook() <= 0 && (g.StableFor < g.Known.Looked || changedInPause):
		return Longer
	}
	return g.shortLook()
}
