package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/words"
)

// LogLookBack is how old a line may be and still speak of the present. It is the look-back of a diagnosis.
const LogLookBack = time.Hour

// Logs is what consumers and coordinators logged about one group. It holds no text of theirs but names.
type Logs struct {
	// Events are the latest of each kind, oldest first.
	Events []LogEvent `json:"events,omitempty"`
	// The ends are the times of the last lines. They are apart since the two may be written in different time zones.
	ClientsEnd time.Time `json:"clients_end,omitzero"`
	BrokersEnd time.Time `json:"brokers_end,omitzero"`
	// Zoned is true where the time of every event came with its zone.
	Zoned bool `json:"zoned,omitempty"`
	// Quoted has the kinds whose message stood in a sentence or alone. Those are no events.
	Quoted []LogKind `json:"quoted,omitempty"`
}

// A LogEvent is one line that was understood. What the line does not say is zero.
type LogEvent struct {
	At         time.Time `json:"at,omitzero"`
	Kind       LogKind   `json:"kind"`
	ByBroker   bool      `json:"by_broker,omitempty"`
	Member     string    `json:"member,omitempty"`
	InstanceID string    `json:"instance_id,omitempty"`
	// PartitionID and Offset are those of a bad record, or of a position that was out of range. ResetTo is where that went on.
	PartitionID
	Offset  int64  `json:"offset,omitempty"`
	ResetTo *int64 `json:"reset_to,omitempty"`
}

// A LogKind is what a line tells, whichever client or broker wrote it.
type LogKind string

// The kinds. LogLeft and LogEvicted give no reason.
const (
	LogStarted         LogKind = "started"
	LogJoined          LogKind = "joined"
	LogRejoined        LogKind = "rejoined"
	LogClosed          LogKind = "closed"
	LogLeft            LogKind = "left"
	LogPollTimeout     LogKind = "poll-timeout"
	LogSessionTimeout  LogKind = "session-timeout"
	LogNoAnswer        LogKind = "no-answer"
	LogMissedRebalance LogKind = "missed-rebalance"
	LogEvicted         LogKind = "evicted"
	LogFenced          LogKind = "fenced"
	LogOtherProtocol   LogKind = "other-protocol"
	LogBadTimeout      LogKind = "bad-timeout"
	LogBadRecord       LogKind = "bad-record"
	LogOutOfRange      LogKind = "out-of-range"
)

// troubles are the kinds worth telling even where they make no finding.
var troubles = []struct {
	kind LogKind
	text string
}{
	{LogPollTimeout, "a member that left because a batch outlasted max.poll.interval.ms"},
	{LogSessionTimeout, "a session that ran out for want of heartbeats"},
	{LogNoAnswer, "a coordinator that did not answer heartbeats, which points to its broker or the network"},
	{LogMissedRebalance, "a member that was too busy to rejoin within the rebalance timeout"},
	{LogEvicted, "a member that was refused, as it was no longer in the group"},
	{LogFenced, "a member that was fenced by another with its group.instance.id"},
	{LogOtherProtocol, "a consumer that could not join, having no assignor in common with the members"},
	{LogBadTimeout, "a consumer that could not join, its session.timeout.ms being outside the broker's range"},
	{LogBadRecord, "a record that could not be read or handled"},
	{LogOutOfRange, "a position that was out of range"},
}

// logged gives the events of some kinds. Beside a live look, those before the look-back are left out.
func (f *facts) logged(kinds ...LogKind) []LogEvent {
	if f.Logs == nil {
		return nil
	}
	return only(f.Logs.Events, func(e LogEvent) bool {
		return slices.Contains(kinds, e.Kind) && (!f.live() || e.At.IsZero() || f.At.Sub(e.At) <= LogLookBack)
	})
}

// logDigest is a sentence on the trouble that the logs show, with a space before it.
func (f *facts) logDigest() string {
	if f.Logs == nil {
		return ""
	}
	var told, quoted []string
	for _, trouble := range troubles {
		events := f.logged(trouble.kind)
		if len(events) == 0 {
			if slices.Contains(f.Logs.Quoted, trouble.kind) {
				quoted = append(quoted, trouble.text)
			}
			continue
		}
		last, when := events[len(events)-1], ""
		if since, exact := f.pastedAfter(last.At); since >= time.Minute {
			if when = fmt.Sprintf(" (last %s before the latest paste)", words.Duration(since)); !exact {
				when = fmt.Sprintf(" (last %s before the latest paste, if both are in one time zone)", words.Duration(since))
			}
		} else if since := f.logEnd(last.ByBroker).Sub(last.At); !last.At.IsZero() && since >= time.Minute {
			when = fmt.Sprintf(" (last %s before their end)", words.Duration(since))
		}
		told = append(told, trouble.text+when)
	}
	var digest string
	if len(told) > 0 {
		digest = " The logs show " + words.Series(told, fewNames) + "."
	}
	if len(quoted) > 0 {
		digest += " A message that is quoted tells of " + words.Series(quoted, fewNames) + "; only whole log lines show when and how often."
	}
	return cmp.Or(digest, " The logs show no timeout, eviction or bad record.")
}

// pastedAfter is how long after a logged time the latest paste was taken, as their clocks read. It
// is zero where one has no time, and exact only where both have a date and a zone.
func (f *facts) pastedAfter(logged time.Time) (since time.Duration, exact bool) {
	if !f.pasted() || f.At.IsZero() || logged.IsZero() {
		return 0, false
	}
	// The year 2000 stands for a time of day without a date, which is taken for the nearest.
	const undated, day = 2000, 24 * time.Hour
	if since = f.At.Sub(logged); f.At.Year() == undated || logged.Year() == undated {
		return since - since.Round(day), false
	}
	return since, f.Logs.Zoned && f.lastPaste().Zoned
}

func (f *facts) logEnd(ofBroker bool) time.Time {
	if ofBroker {
		return f.Logs.BrokersEnd
	}
	return f.Logs.ClientsEnd
}

// noteRefusals says why consumers could not join, where their logs tell.
func (f *facts) noteRefusals(finding *Finding) {
	if len(f.logged(LogOtherProtocol)) > 0 {
		finding.note("The log shows that a consumer was refused for its protocol.")
		finding.Remedies = append(finding.Remedies, Remedy{Action: "Give all consumers of the group an assignor in common, and the same protocol."})
	}
	if len(f.logged(LogBadTimeout)) > 0 {
		finding.note("The log shows that a consumer was refused for its session timeout.")
		finding.Remedies = append(finding.Remedies, Remedy{Action: "Set session.timeout.ms within the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms."})
	}
}
