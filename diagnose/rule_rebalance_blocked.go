package diagnose

import (
	"slices"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var rebalanceBlocked = rule{
	code:     "rebalance-blocked",
	signal:   "One rebalance stays open among the same members.",
	unlike:   "Many short rebalances, which can look like one; the few seconds that any rebalance takes.",
	explains: slices.Concat([]string{"unowned-partitions", "idle-members"}, symptoms),
	check:    checkRebalanceBlocked,
}

// blockedAfter is twice the longest heartbeat interval that a broker allows, by when every member that polls has answered.
const blockedAfter = 30 * time.Second

func checkRebalanceBlocked(f *facts, needs *Needs) *Finding {
	if f.Group.State == Stable || f.Group.State == Empty || f.Group.State == "" || len(f.Group.Members) == 0 {
		return nil
	}
	// Only a KIP-848 group's log says when a rebalance began.
	open := f.quiet
	if f.Group.Type != Consumer || f.History.Source != FromOffsetsLog {
		open = min(open, f.Watched)
	}
	if f.pasted() {
		// Only the members' ids tell one long rebalance from many short ones.
		open = spanOf(only(f.unchanged(), Paste.listsAll))
	}
	if open < blockedAfter {
		needs.watchLonger(f)
		return nil
	}
	status := StatusError
	if f.stillFor(f.read) >= open && len(f.lagging()) > 0 {
		status = StatusStop
	}
	// A watch alone cannot rule out rebalances that end and begin again between two looks.
	proven := f.Group.Epoch != nil
	finding := newFinding(status, proven, "A rebalance cannot finish, because a member does not answer: it is inside a long batch, hung, or dead with its session still open.")
	finding.note("The group has been %s for at least %s, with the same %s.", quote.Text(f.Group.State), words.Duration(open), words.Count(len(f.Group.Members), "member"))
	finding.number("open_seconds", open.Seconds())
	if awaited := only(f.Group.Members, func(m Member) bool { return m.Revoking }); len(awaited) > 0 {
		finding.note("It waits for %s to give up partitions.", series(awaited, Member.name))
	} else if silent, found := f.longestSilent(); found && f.live() {
		finding.note("It probably waits for %s, whose commits stopped first.", silent.name())
	}
	var patience time.Duration
	for _, m := range f.Group.Members {
		patience = max(patience, m.RebalanceTimeout)
	}
	if patience > 0 {
		finding.note("The coordinator waits for up to %s, the longest rebalance timeout.", words.Duration(patience))
	}
	finding.Remedies = []Remedy{
		{Action: "Take a thread dump of the awaited member, then restart that one alone.", Cost: "Its batch in hand is processed again."},
		{Action: "Keep batches short, and the poll interval no longer than they need. tune_consumer sizes both."},
	}
	finding.Avoid = []string{"Do not restart the other members or add any: they are only waiting.", neverReset}
	return finding
}

// longestSilent finds the member of the last generation that stopped committing clearly before all others.
func (f *facts) longestSilent() (Member, bool) {
	members := only(f.LatestMembers(), func(m Member) bool { return backlog(f.partitionsOf(m)) > lagThatNeverClears })
	last := func(m Member) time.Time { return lastCommit(f.partitionsOf(m)) }
	slices.SortFunc(members, func(a, b Member) int { return last(a).Compare(last(b)) })
	if len(members) == 0 || f.glimpsed() || len(members) > 1 && last(members[1]).Sub(last(members[0])) < shortestRateSpan {
		return Member{}, false
	}
	return members[0], true
}
