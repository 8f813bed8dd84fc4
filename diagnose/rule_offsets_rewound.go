package diagnose

import (
	"kafkalag/internal/words"
)

var offsetsRewound = rule{
	code:   "offsets-rewound",
	signal: "A commit moved backwards, and has not regained its place.",
	unlike: "A spike in traffic; a late commit of one batch, which is soon overtaken.",
	check:  checkOffsetsRewound,
}

const rewound = "Commits were moved backwards, so the lag is records that are being processed a second time."

func checkOffsetsRewound(f *facts, _ *Needs) *Finding {
	var finding *Finding
	var again int64
	if f.pasted() {
		finding, again = f.pastedRewind()
	}
	for _, l := range f.lagging() {
		for _, p := range l.behind {
			peak, fall := p.rewind()
			if peak.Offset <= p.Position()+lagThatNeverClears || peak.Offset > p.Log.End || fall.At.Before(f.History.From) {
				continue
			}
			// A member that lost its partition may still commit the batch that it had in hand.
			if peak.Offset-fall.Offset <= oneBatch && !f.emptyAt(fall.At) {
				continue
			}
			if finding == nil {
				finding = newFinding(StatusWarn, true, rewound)
			}
			if again += peak.Offset - p.Position(); len(finding.Evidence) < fewNames {
				finding.note("On %s the commit fell from %d to %d, %s ago.", p.name(), peak.Offset, fall.Offset, words.Duration(f.At.Sub(fall.At)))
			}
		}
	}
	if finding == nil {
		return nil
	}
	finding.number("records_to_repeat", float64(again))
	finding.Remedies = []Remedy{{Action: "Find who did it: an operator's reset, a seek in the code, or a fall back to the start of the log. " +
		"If it is a replay on purpose, let it run. If not, stop the service unless it can bear duplicates."}}
	finding.Avoid = []string{"Do not add capacity for this lag: the input has not grown.", "Do not reset to the end: that skips all that came after the old commit."}
	return finding
}

// rewind gives the highest commit, and the lowest one after it.
func (p *Partition) rewind() (peak, fall Commit) {
	for _, c := range p.Commits {
		if c.Offset >= peak.Offset {
			peak, fall = c, c
		} else if c.Offset < fall.Offset {
			fall = c
		}
	}
	return peak, fall
}

func (f *facts) pastedRewind() (finding *Finding, again int64) {
	for _, p := range only(f.read, func(p *Partition) bool { return p.Committed != nil && p.Log != nil }) {
		var peak int64
		for _, paste := range f.Pastes {
			peak = max(peak, valueOf(paste.offset(p.PartitionID).Committed))
		}
		if peak-*p.Committed <= oneBatch || peak > p.Log.End {
			continue
		}
		if finding == nil {
			finding = newFinding(StatusWarn, spanOf(f.Pastes) > 0, rewound)
		}
		if again += peak - *p.Committed; len(finding.Evidence) < fewNames {
			finding.note("On %s the commit fell from %d to %d between the pastes.", p.name(), peak, *p.Committed)
		}
	}
	if finding != nil && finding.Confidence == likely {
		finding.Alternative = &Alternative{"The newest paste was given first.", "Give the pastes oldest first, or with their times."}
	}
	return finding, again
}
