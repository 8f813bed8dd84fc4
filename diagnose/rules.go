package diagnose

import (
	"cmp"
	"slices"
)

// A rule looks for one finding.
type rule struct {
	code string
	// signal and unlike document the rule: what it looks for, and what it must not be confused with.
	signal, unlike string
	// explains lists the symptoms that are hidden once this cause is found.
	explains []string
	// check returns nil where the finding does not apply. It adds to needs what would settle the question.
	check func(f *facts, needs *Needs) *Finding
}

// rules are in diagnostic order, so that the root cause comes first.
var rules = []rule{
	// Is the cluster well?
	coordinatorUnavailable, partitionOffline,
	// Is data at risk?
	dataExpired, retentionRisk, commitPastEnd, offsetsRewound, offsetsSkipped,
	// Is the group stable?
	noConsumers, duplicateInstanceID, poisonRecord, rebalanceStorm, rebalanceBlocked, sharedGroupID,
	// Is anything stuck?
	unownedPartitions, neverCommitted, openTransaction, groupStalled, memberStalled, partitionStalled,
	// Is the load uneven?
	hotPartition, unevenAssignment, slowMember,
	// Is capacity short?
	tooFewConsumers, slowProcessing, dlqGrowing,
	// What else is worth knowing?
	catchingUp, batchedCommits, manualAssignment, idleMembers, staleOffsets, eagerRebalancing,
}

// symptoms are the findings that rest on how commits move, which says nothing while a group cannot commit.
var symptoms = []string{
	"never-committed", "group-stalled", "member-stalled", "partition-stalled",
	"hot-partition", "uneven-assignment", "slow-member", "too-few-consumers", "slow-processing", "catching-up", "batched-commits",
}

// firstOf gives the finding of the first of the rules that applies, or nil.
func (f *facts) firstOf(some ...rule) *Finding {
	for _, r := range some {
		if finding := r.check(f, new(Needs)); finding != nil {
			finding.Code = r.code
			return finding
		}
	}
	return nil
}

// A Diagnosis is the verdict on a group, with its reasons.
type Diagnosis struct {
	Status  Status
	Summary string
	// Findings has the root cause first.
	Findings []Finding
	Lag      Lag
	Rates    Rates
	Needs    Needs
}

// Diagnose runs every rule on o.
func Diagnose(o *Observation) Diagnosis {
	f := newFacts(o)
	d := Diagnosis{Findings: []Finding{}, Lag: f.lag, Rates: f.rates()}
	var hidden []string
	for _, r := range rules {
		if slices.Contains(hidden, r.code) {
			continue
		}
		if finding := r.check(f, &d.Needs); finding != nil {
			finding.Code, finding.Severity = r.code, finding.status.severity()
			d.Findings = append(d.Findings, *finding)
			hidden = append(hidden, r.explains...)
		}
	}
	slices.SortStableFunc(d.Findings, func(a, b Finding) int { return cmp.Compare(a.rank(), b.rank()) })
	d.Status, d.Summary = f.conclude(d.Findings, &d.Needs)
	d.Summary += o.DescribeOnset()
	return d
}
