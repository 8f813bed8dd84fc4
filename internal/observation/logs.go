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
	// Shapes are the warnings, errors and exceptions, understood or not.
	Shapes []LogShape `json:"shapes,omitempty"`
	// Client is the library that wrote them, as the client argument spells it, or blank.
	Client string `json:"client,omitempty"`
}

// A LogShape is the entries that differ only in their names and numbers. File and Line are those of the first.
type LogShape struct {
	Count int `json:"count"`
	// First and Last are zero where the lines have no times. Zoned is true where their zone is known.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	Zoned bool      `json:"zoned,omitempty"`
	// Severe is true for an error or an exception, and false for a warning.
	Severe    bool   `json:"severe,omitempty"`
	Logger    string `json:"logger,omitempty"`
	Exception string `json:"exception,omitempty"`
	// Kinds are the events that they were taken for.
	Kinds []LogKind `json:"kinds,omitempty"`
	LogPlace
}

// A LogPlace is a line of an input. File is blank for the text of a call, and Line counts from 1.
type LogPlace struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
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
	// Broker is the host and port that a client could not reach.
	Broker string `json:"broker,omitempty"`
	// Pool is the library of a pool that was exhausted, or blank.
	Pool string `json:"pool,omitempty"`
	// Unrestored counts the records of its changelogs that a Streams thread has yet to restore.
	Unrestored int64 `json:"unrestored,omitempty"`
	LogPlace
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
	// LogAssigned is a sign that a consumer has partitions, which names no member.
	LogAssigned LogKind = "assigned"
	// LogSlowHandler is sarama's pause of a partition whose handler takes no records.
	LogSlowHandler LogKind = "slow-handler"
	// LogRestoring is the progress of a Streams thread's restore, and LogRestored its end.
	LogRestoring LogKind = "restoring"
	LogRestored  LogKind = "restored"

	// These are the brokers' refusals, and the records that a client cannot take.
	LogBadCredentials LogKind = "bad-credentials"
	LogBadTLS         LogKind = "bad-tls"
	LogGroupDenied    LogKind = "group-denied"
	LogTopicDenied    LogKind = "topic-denied"
	LogOtherProtocol  LogKind = "other-protocol"
	LogBadTimeout     LogKind = "bad-timeout"
	LogGroupFull      LogKind = "group-full"
	LogNoCodec        LogKind = "no-codec"
	LogTooLarge       LogKind = "too-large"

	// LogUnresolved and LogUnreachable are of a broker. LogSinkFailed is any failure of what the records are written to.
	LogUnresolved  LogKind = "unresolved"
	LogUnreachable LogKind = "unreachable"
	LogSinkFailed  LogKind = "sink-failed"
	// LogPoolExhausted is a wait for a pooled connection that timed out.
	LogPoolExhausted LogKind = "pool-exhausted"
	// LogStopped is a listener container or a Streams client that has stopped for good.
	LogStopped     LogKind = "stopped"
	LogOutOfMemory LogKind = "out-of-memory"
)
