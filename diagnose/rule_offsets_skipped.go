package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var offsetsSkipped = rule{
	code: "offsets-skipped",
	signal: "Within the look-back a commit leapt over a backlog: while the group had no members, after it had fallen out of the log, " +
		"or many times faster than the same members had just been reading that backlog.",
	unlike: "A fast drain; a sink that commits rarely.",
	check:  checkOffsetsSkipped,
}

const (
	// leapFactor is how many times faster than just before a commit must move to be a leap. A sink that recovers gains less.
	leapFactor = 50
	// leapRunUp is how long before a leap the speed to compare with is taken over: enough to even out bursts.
	leapRunUp = 20 * time.Second
	// noticeDelay is how late a watch may notice a member's last commit, after it has seen the member go.
	noticeDelay = 2 * time.Second
)

const leapt = "Commits leapt over %s that nobody read: the lag went, and so did that work."

// A leap is a commit that went forward as no reading could.
type leap struct {
	part     *Partition
	from, to Commit
	// memberless is true where nobody was there to read, and expired where the commit had fallen out
	// of the log. Otherwise runUp is where the commits before it began.
	memberless, expired bool
	runUp               time.Time
}

func (l leap) records() int64 { return l.to.Offset - max(l.from.Offset, l.part.Log.Start) }

// undoneBy reports whether a later commit went back to about where the leap began.
func (l leap) undoneBy(later []Commit) bool {
	return slices.ContainsFunc(later, func(c Commit) bool { return c.Offset <= l.to.Offset-l.records()*9/10 })
}

// resumedAfterExpiry reports whether new members found their commit deleted, upon which most clients go to the
// end. On a topic that is trimmed soon after it is read, the start of the log passes every old commit.
func (f *facts) resumedAfterExpiry(l leap) bool {
	p := l.part
	if p.Log.Start-l.from.Offset <= oneBatch || l.records() <= oneBatch || !f.History.rebalancedBetween(l.from.At, l.to.At) {
		return false
	}
	kept := f.keptFor(p)
	trimmedSince := kept > 0 && kept < 2*f.At.Sub(f.History.From) && kept > l.to.At.Sub(l.from.At)
	topic, known := f.topic(p.Topic)
	return known && !topic.SizeLimited && !trimmedSince && !strings.HasSuffix(p.Topic, "-repartition")
}

// leaps lists them, the largest first.
func (f *facts) leaps() []leap {
	var leaps []leap
	if f.manual || f.Group.ProtocolType == "" || !f.Group.consumes() {
		return nil
	}
	for _, p := range f.read {
		for i := 1; p.Log != nil && i < len(p.Commits); i++ {
			l := leap{part: p, from: p.Commits[i-1], to: p.Commits[i]}
			if l.to.Standing || l.to.At.Before(f.History.From) || l.records() <= lagThatNeverClears || l.to.Offset > p.Log.End {
				continue
			}
			l.memberless, l.expired = f.byOperator(p, i), f.resumedAfterExpiry(l)
			if (l.memberless || l.expired || f.outrunsItself(&l, p.Commits[:i-1])) && !l.undoneBy(p.Commits[i+1:]) {
				leaps = append(leaps, l)
			}
		}
	}
	slices.SortStableFunc(leaps, func(a, b leap) int { return cmp.Compare(b.records(), a.records()) })
	return leaps
}

// byOperator reports whether commit i came while the group was empty, and was not one of a series.
func (f *facts) byOperator(p *Partition, i int) bool {
	memberless := func(j int) bool {
		if j < 0 || j >= len(p.Commits) || p.Commits[j].Standing || !f.emptyAt(p.Commits[j].At) {
			return false
		}
		return f.History.Source == FromOffsetsLog || f.emptyAt(p.Commits[j].At.Add(-noticeDelay))
	}
	inSeries := func(a, b int) bool { return memberless(a) && memberless(b) }
	return memberless(i) && !inSeries(i-2, i-1) && !inSeries(i-1, i+1) && !inSeries(i+1, i+2) && !f.byEvictedMember(p.Commits[i].At)
}

// byEvictedMember reports whether a commit was the last act of a member that had been thrown out and then
// came back. An empty group accepts a commit from anybody, and a KIP-848 client does send that one.
func (f *facts) byEvictedMember(at time.Time) bool {
	return slices.ContainsFunc(f.History.Stays, func(gone Stay) bool {
		if gone.Left.IsZero() || gone.Left.After(at) || f.Group.Type != Consumer && !f.exitOf(gone).cause.timedOut() {
			return false
		}
		back := f.returnOf(gone)
		if back.IsZero() {
			return f.At.Sub(at) < minOverdue // it may be about to
		}
		return !back.Before(at.Add(-noticeDelay)) && back.Sub(at) < minOverdue
	})
}

// outrunsItself compares a leap with the commits before it, and notes where those began.
func (f *facts) outrunsItself(l *leap, earlier []Commit) bool {
	if l.records() < 2*oneBatch {
		return false
	}
	for _, before := range slices.Backward(earlier) {
		if span := l.from.At.Sub(before.At); span >= leapRunUp {
			read := float64(l.from.Offset - before.Offset)
			l.runUp = before.At
			return read > 0 && !f.History.rebalancedBetween(before.At, l.to.At) &&
				float64(l.records())/l.to.At.Sub(l.from.At).Seconds() >= leapFactor*read/span.Seconds()
		}
	}
	return false
}

func checkOffsetsSkipped(f *facts, _ *Needs) *Finding {
	if f.pasted() {
		return f.pastedSkip()
	}
	leaps := only(f.leaps(), func(l leap) bool {
		// Members that had nothing to read say nothing of their speed: the backlog must have been there before, and be gone after.
		end, dated := f.endBy(l.part, l.runUp)
		return l.memberless || l.to.Offset >= f.endAround(l.part, l.to.At.Add(-minOverdue)) && (l.expired || dated && end.Offset-l.from.Offset >= l.records()/2)
	})
	if len(leaps) == 0 {
		return nil
	}
	var skipped int64
	for _, l := range leaps {
		skipped += l.records()
	}
	first := leaps[0]
	finding := newFinding(StatusError, first.memberless, leapt, words.Count(skipped, "record"))
	for _, l := range firstFew(leaps) {
		finding.note("On %s the commit went from %d to %d, %s ago.", l.part.name(), l.from.Offset, l.to.Offset, words.Duration(f.At.Sub(l.to.At)))
	}
	finding.number("skipped_records", float64(skipped))
	switch {
	case first.memberless:
		finding.note("The group had no members then, which is when offsets can be reset.")
	case first.expired:
		finding.note("The old commit lies before the start of the log, %d. Most clients then go on from the end.", first.part.Log.Start)
		finding.Alternative = &Alternative{"The service went on from the start of the log, and lost only the deleted records.", "See what auto.offset.reset is."}
	default:
		finding.Alternative = &Alternative{"The service suddenly read far faster.", "Look in its sink for a record from that range."}
	}
	return f.adviseMovingBack(finding, first.part, first.to.Offset-first.records())
}

func (f *facts) adviseMovingBack(finding *Finding, p *Partition, offset int64) *Finding {
	finding.Remedies = []Remedy{{
		Action: "Unless the data's owners agreed to lose them, stop the consumers and move each commit back while the records are retained. The command only shows what it would do.",
		Command: fmt.Sprintf("kafka-consumer-groups.sh %s --group %s --topic %s --reset-offsets --to-offset %d --dry-run",
			broker, quote.Shell(f.Group.ID), quote.Shell(fmt.Sprintf("%s:%d", p.Topic, p.Index)), offset),
		Cost: "What was read since the leap is processed again.",
	}}
	finding.Avoid = []string{"Do not take the low lag for a cure."}
	return finding
}
