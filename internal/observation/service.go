package observation

import (
	"strings"
	"time"
)

// The frameworks whose own evidence gives them away, spelled as the client argument does.
const (
	Spring       = "spring"
	KafkaStreams = "streams"
	Connect      = "connect"
)

// A Failure is what is kept of a stack trace. Messages are not: they may quote a record or a secret.
type Failure struct {
	// Exception is the class of the root cause.
	Exception string `json:"exception,omitempty"`
	// Code holds the frames outside well-known libraries, innermost first.
	Code []Location `json:"code,omitempty"`
	// Converting is true where a converter or a transform of Kafka Connect failed, and not the sink.
	Converting bool `json:"converting,omitempty"`
}

// A Connector is the status of a sink connector of Kafka Connect.
type Connector struct {
	Name  string `json:"name"`
	State string `json:"state"`
	Tasks []Task `json:"tasks,omitempty"`
	// Failure is that of the connector itself.
	Failure Failure `json:"failure,omitzero"`
}

// A Task is one task of a Connector.
type Task struct {
	ID      int     `json:"id"`
	State   string  `json:"state"`
	Worker  string  `json:"worker,omitempty"`
	Failure Failure `json:"failure,omitzero"`
}

// Failed is the state from which Connect restarts nothing by itself.
const Failed = "FAILED"

// Unless they are overridden, a sink's group id is a prefix and the connector's name, and its client id a prefix and the task's.
const (
	ConnectGroupPrefix  = "connect-"
	ConnectClientPrefix = "connector-consumer-"
)

// A Thread is a consumer's thread or goroutine, as the latest dump of it shows it.
type Thread struct {
	Name string `json:"name"`
	// Doubtful is true where it may be another group's, or no consumer at all.
	Doubtful bool `json:"doubtful,omitempty"`
	// Polling is true where it is inside the client's poll, and otherwise Code is where it is, innermost first.
	Polling bool       `json:"polling,omitempty"`
	Code    []Location `json:"code,omitempty"`
	Waits   Wait       `json:"waits,omitempty"`
	// Holder is the thread that holds the lock for which it waits, and HolderCode where that one is.
	Holder     string     `json:"holder,omitempty"`
	HolderCode []Location `json:"holder_code,omitempty"`
	// Dumps counts the latest dumps in which it stood at the same place. Moved is true where one before them differs, or it used the CPU between them.
	Dumps int  `json:"dumps"`
	Moved bool `json:"moved,omitempty"`
	// Still is how long it has not run at all, or zero where the dumps do not say.
	Still time.Duration `json:"still,omitempty"`
}

// A Wait is what a thread is blocked on. It is blank for one that runs, or where the dump does not show it.
type Wait string

// The waits. WaitOther is for a future, a queue or a channel. WaitNative is a call from Python into C, of which py-spy shows no more.
const (
	WaitSocket Wait = "socket"
	WaitLock   Wait = "lock"
	WaitPool   Wait = "pool"
	WaitSleep  Wait = "sleep"
	WaitNative Wait = "native"
	WaitOther  Wait = "other"
)

// ClientMetrics is what the consumers measured themselves, for the one that is worst off. What was not published is nil.
type ClientMetrics struct {
	// RecordMs is the mean time for a record, and IdleRatio the share of time that is spent inside poll.
	RecordMs  *float64 `json:"record_ms,omitempty"`
	IdleRatio *float64 `json:"idle_ratio,omitempty"`
	// BetweenPollsMs is the longest recent time between two polls, and SincePollMs the time since the last.
	BetweenPollsMs *float64 `json:"between_polls_ms,omitempty"`
	SincePollMs    *float64 `json:"since_poll_ms,omitempty"`
	// CommitMs and ThrottleMs are means for one request.
	CommitMs   *float64 `json:"commit_ms,omitempty"`
	ThrottleMs *float64 `json:"throttle_ms,omitempty"`
	// Prefetched counts the records that librdkafka has fetched and the service has not taken.
	Prefetched *float64 `json:"prefetched,omitempty"`
	// Failures counts the calls of a listener that threw, by the exception's class.
	Failures map[string]int64 `json:"failures,omitempty"`
}

// ConnectorName is that of the sink connector whose group this seems to be, or blank.
func (o *Observation) ConnectorName() string {
	for _, m := range o.LatestMembers() {
		if task, found := strings.CutPrefix(m.ClientID, ConnectClientPrefix); found {
			return task[:max(0, strings.LastIndexByte(task, '-'))]
		}
	}
	if name, found := strings.CutPrefix(o.Group.ID, ConnectGroupPrefix); found && o.Group.ReadsTopics() {
		return name
	}
	return ""
}
