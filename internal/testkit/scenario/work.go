package scenario

import "time"

// Work is what the application does with its records.
type Work struct {
	// PerRecord is the mean time for one record.
	PerRecord time.Duration
	// Noise is the standard deviation of a batch's time, as a fraction of its mean.
	Noise       float64      `json:",omitzero"`
	SlowRecords *SlowRecords `json:",omitzero"`
	Latency     *Latency     `json:",omitzero"`
	// SinkRate is the most records a second that a sink takes from all members together.
	SinkRate float64 `json:",omitzero"`
	// Delay holds each record back until it is this old, as on a retry topic. The member keeps polling.
	Delay  time.Duration `json:",omitzero"`
	Poison *Poison       `json:",omitzero"`
	Hang   *Hang         `json:",omitzero"`
	Seek   *Seek         `json:",omitzero"`
	Host   Host          `json:",omitzero"`
}

// A Host runs one member, or Everyone. Its Pauses hold up processing, polls and commits, and let no session expire.
type Host struct {
	Member int
	Pauses Pauses
}

// Everyone stands for all members, where a field names one.
const Everyone = -1

// SlowRecords are one in OneIn, at random, and take so much longer. A second attempt is as likely to be fast as any record.
type SlowRecords struct {
	OneIn float64
	Takes time.Duration
}

// Latency multiplies the time per record from a time on, for Everyone or for one slow member.
type Latency struct {
	At     time.Duration
	Member int
	Factor float64
	// OnlyNewMembers spares the processes that started before At, as a slow release does.
	OnlyNewMembers bool `json:",omitzero"`
}

// Poison is a record that can never be processed.
type Poison struct {
	Record
	// Crashes ends the process, which Operators.Restart brings back. Otherwise the member
	// pauses that partition, retries for ever, and carries on with its others.
	Crashes bool `json:",omitzero"`
	// Leaves sends a LeaveGroup on the way down, as an uncaught exception does. It commits nothing.
	Leaves bool `json:",omitzero"`
}

// A Hang stops one member, or Everyone, from processing.
type Hang struct {
	At     time.Duration
	Member int
	// Polls is true where the member pauses its partitions and keeps polling, so it stays in the group.
	// Otherwise it leaves after the poll interval, and never returns.
	Polls bool `json:",omitzero"`
}

// A Seek makes the owner of a partition of the first topic skip records, or as many as wait.
type Seek struct {
	At        time.Duration
	Partition int
	Records   int64
}
