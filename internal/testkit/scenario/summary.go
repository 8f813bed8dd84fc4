package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Summary gives the main figures in one line.
func (s Scenario) Summary() string {
	p, commits := s.Topics[0].Producer, "manual"
	if s.Client.AutoCommit {
		commits = "auto"
	}
	parts := []string{
		fmt.Sprintf("age %s", short(s.Age)),
		fmt.Sprintf("%.3g/s on %d partitions", p.MeanRateAt(s.Age), s.Partitions()),
		fmt.Sprintf("%d %s %s", s.Group.Members, s.Group.Protocol, s.Client.Library),
		fmt.Sprintf("batch %d x %s", s.Client.MaxPollRecords, short(s.Work.PerRecord)),
		fmt.Sprintf("%s commit %s", commits, short(s.Client.CommitInterval)),
		fmt.Sprintf("poll %s", short(s.Group.PollInterval)),
	}
	if p.Cycle() > 0 {
		parts = append(parts, "cycle "+short(p.Cycle()))
	}
	if p.Transactions != nil {
		parts = append(parts, "transactions "+short(p.Transactions.Every))
	}
	if p.ClockError != 0 {
		parts = append(parts, "clock "+short(p.ClockError))
	}
	parts = slices.Concat(parts,
		s.lastPause("consumers", s.Work.Host.Pauses), s.lastPause("producers", p.Pauses), s.lastPause("observer", s.ObserverPauses))
	if at := s.Operators.CompactAt; at > 0 {
		parts = append(parts, "compacted "+short(s.Age-at)+" ago")
	}
	if onset := s.Truth.Onset; onset != nil {
		parts = append(parts, fmt.Sprintf("onset %s ago (%s)", short(s.Age-onset.At), onset.Change))
	}
	return strings.Join(parts, ", ")
}

func (s Scenario) lastPause(who string, pauses Pauses) []string {
	if len(pauses) == 0 {
		return nil
	}
	last := pauses[len(pauses)-1]
	return []string{fmt.Sprintf("%s at %.0f%% for %s until %s ago", who, 100*last.Speed, short(last.Length), short(s.Age-last.End()))}
}

// short keeps about three digits.
func short(d time.Duration) string {
	unit := time.Nanosecond
	for unit < time.Second && d.Abs() >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
