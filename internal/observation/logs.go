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
	// Unrecognised counts the warnings and errors, of any group, that were not understood.
	Unrecognised int `json:"unrecognised,omitempty"`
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
	// Client is the Java client's id, and Task that of a Connect task, such as archive-0.
	Client string `json:"client,omitempty"`
	Task   string `json:"task,omitempty"`
	// Framework is the one that logged a failure, and Failure the stack trace below the line.
	Framework string   `json:"framework,omitempty"`
	Failure   *Failure `json:"failure,omitempty"`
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

	// LogRebalancing is a heartbeat that was told to rejoin, and LogPolled a sign that the polling thread is back.
	LogRebalancing LogKind = "rebalancing"
	LogPolled      LogKind = "polled"
	// LogNoCoordinator is a request that a broker refused as not its own. LogUnstored is an assignment that could not be written.
	LogNoCoordinator LogKind = "no-coordinator"
	LogUnstored      LogKind = "unstored"
	// LogBatchRetried is where a batch begins that will be delivered again. Any record of it may be the one that fails.
	LogBatchRetried LogKind = "batch-retried"
	// LogRetried is a record that will be delivered again, and LogSkipped one that was given up.
	LogRetried        LogKind = "retried"
	LogSkipped        LogKind = "skipped"
	LogUnacknowledged LogKind = "unacknowledged"
	// LogUnconverted is a record that Connect could not convert or transform. It may have been tolerated.
	LogUnconverted LogKind = "unconverted"
	LogTaskStarted LogKind = "task-started"
	LogTaskKilled  LogKind = "task-killed"
)
