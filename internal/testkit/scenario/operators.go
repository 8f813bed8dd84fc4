package scenario

import "time"

// Operators are the people and programs that start and stop members.
type Operators struct {
	// Restart applies after a crash or a kill.
	Restart Restart `json:",omitzero"`
	Deploy  *Deploy `json:",omitzero"`
	// Scales are oldest first.
	Scales     []Scale     `json:",omitzero"`
	Autoscaler *Autoscaler `json:",omitzero"`
	Cron       *Cron       `json:",omitzero"`
	Kills      *Kills      `json:",omitzero"`
	Replace    *Replace    `json:",omitzero"`
	PerRequest *PerRequest `json:",omitzero"`
	Reset      *Reset      `json:",omitzero"`
	Outage     *Outage     `json:",omitzero"`
	// CompactAt is when the offsets log is compacted, which leaves only the last record of each key.
	CompactAt time.Duration `json:",omitzero"`
}

// Restart is how long a dead process stays down. With a MaxDelay, the delay doubles at each death up to that.
type Restart struct {
	Delay    time.Duration
	MaxDelay time.Duration `json:",omitzero"`
}

// A Deploy closes each member in turn, one every Step, and starts its successor after Down.
type Deploy struct {
	At, Step, Down time.Duration
}

// A Scale sets the number of members, which may be zero. The highest numbers close first.
type Scale struct {
	At      time.Duration
	Members int
}

// An Autoscaler sets the members, at an interval, to what the input of that interval needs at a Load such as 0.6.
type Autoscaler struct {
	Every    time.Duration
	Min, Max int
	Load     float64
}

// Cron starts the members at an interval. Each closes Linger after it has first caught up.
type Cron struct {
	Every, Linger time.Duration
}

// Kills end one member, or Everyone, each time it has lived for about After (give or take 30%), with no commit.
type Kills struct {
	From, After time.Duration
	Member      int
	// Leaves sends a LeaveGroup, as a restart does. Otherwise the session has to expire.
	Leaves bool `json:",omitzero"`
}

// Replace closes a random member at an interval, and starts its successor after Down.
type Replace struct {
	Every, Down time.Duration
}

// PerRequest makes each member close after one batch, and start again after Pause.
type PerRequest struct {
	Pause time.Duration
}

// A Reset closes all members, moves every commit, and starts them again after Down.
type Reset struct {
	At, Down time.Duration
	// Back moves each commit to where the log ended so long before At. Zero moves it to the latest offset.
	Back time.Duration `json:",omitzero"`
}

// An Outage takes the only broker down. Producers send what they held back once it returns.
type Outage struct {
	At, Length time.Duration
}
