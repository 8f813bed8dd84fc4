package model

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// singleSteps is how many commits in a row the offsets log keeps with none left out.
	singleSteps = 8
	// freshConsumers is more than a service makes as it starts, or recreates after an error or two.
	freshConsumers = 6
)

// SingleCommits gives the usual time between a partition's latest commits, where each moved it by one record
// although more were there. A consumer that gets its records one at a time commits them so too.
func (t *Timeline) SingleCommits(p *Partition) (gap float64, found bool) {
	// The last one is undated if it was made after the offsets log was read.
	var gaps []float64
	for i := len(p.commits) - 1; i > 0 && len(gaps) < singleSteps && -p.commits[i].at <= Restart; i-- {
		switch c, before := p.commits[i], p.commits[i-1]; {
		case c.within > 0 || c.undated:
			gaps = nil
		case c.offset != before.offset+1:
			return 0, false
		default:
			gaps = append(gaps, c.at-before.at)
		}
	}
	if len(gaps) < singleSteps || t.Snapshots {
		return 0, false
	}
	gap = Median(gaps)
	input := t.InputRate([]*Partition{p}, -Restart, 0)
	return gap, p.Unread() > DefaultBatch || input.Known && input.Value > 0 && Several*gap*input.Value < 1
}

// FreshConsumers gives the latest members of the host that keeps making new ones, which are brief and close by themselves.
// The Java client numbers the consumers of a process in its default id, so a number that only rises rules out restarts.
func (t *Timeline) FreshConsumers(storm Churn) (run []Lifetime) {
	gone := slices.Clone(storm.Lifetimes)
	sortBy(gone, func(l Lifetime) float64 { return -l.Joined })
	next := math.MaxInt
	for _, l := range Filter(gone, func(l Lifetime) bool { return l.Member.Host == gone[0].Member.Host }) {
		suffix, isDefault := strings.CutPrefix(l.Member.ClientID, "consumer-"+t.Group.ID+"-")
		number, err := strconv.Atoi(suffix)
		if !isDefault || err != nil || number > next || l.Evicted || l.End >= Silent {
			break
		}
		if number < next {
			run, next = append(run, l), number
		}
	}
	worked := Filter(run, func(l Lifetime) bool { return l.Progressed })
	if len(run) < freshConsumers || 2*len(worked) <= len(run) || Median(Map(run, Lifetime.Length)) > ShortestTimeout {
		return nil
	}
	return run
}
