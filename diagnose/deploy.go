package diagnose

import (
	"slices"
	"time"

	"kafkalag/internal/words"
)

const (
	// deploySpan is how long a rolling deploy may take to replace every member.
	deploySpan = 10 * time.Minute
	// deployMargin is how long before a deploy the log's end is taken, so that records in hand do not count as a backlog.
	deployMargin = 10 * time.Second
)

// lastDeploy is when the present members began to replace earlier ones. It is zero unless all of them are new.
func (f *facts) lastDeploy() time.Time {
	present := only(f.History.Stays, func(s Stay) bool { return s.Left.IsZero() })
	if len(present) == 0 || slices.ContainsFunc(present, func(s Stay) bool { return s.Joined.IsZero() || s.Rough }) {
		return time.Time{}
	}
	first := slices.MinFunc(present, func(a, b Stay) int { return a.Joined.Compare(b.Joined) }).Joined
	began, replaced := first, false
	for _, s := range f.History.Stays {
		if !s.Left.IsZero() && first.Sub(s.Left) < longerThanARestart {
			if replaced = true; s.Left.Before(began) {
				began = s.Left
			}
		}
	}
	if !replaced || f.changed.Sub(first) > deploySpan {
		return time.Time{}
	}
	return began
}

// blameDeploy says so where the partitions had no backlog until the members were replaced.
func (f *facts) blameDeploy(finding *Finding, parts []*Partition) {
	deployed := f.lastDeploy()
	if deployed.IsZero() || slices.ContainsFunc(parts, func(p *Partition) bool {
		end, dated := f.endBy(p, deployed.Add(-deployMargin))
		committed, known := p.committedAt(deployed)
		return !dated || !known || committed == 0 || !end.At.Equal(deployed.Add(-deployMargin)) || committed+lagThatNeverClears < end.Offset
	}) {
		return
	}
	finding.note("The lag began when the members were replaced, %s ago.", words.Duration(f.At.Sub(deployed)))
	finding.Remedies = append(finding.Remedies, Remedy{Action: "Roll that deploy back: the members before it kept up."})
}
