package observation

import "time"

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
