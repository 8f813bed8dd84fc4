package observation

import "time"

// The lengths of a watch. The short one spans three commits at the default interval. The long
// one leaves time to answer within the 60 s after which some MCP clients give up.
const (
	ShortWatch = 15 * time.Second
	LongWatch  = 40 * time.Second
)

// Needs is the costly evidence that would settle an open question. The caller may fetch it and ask again.
type Needs struct {
	// Watch is how long the group should have been watched in all.
	Watch time.Duration
	// The rest ask for Details.
	Keys, Records, Producers []PartitionID
	Quotas                   bool
	// Pending asks whether a transaction holds commits of the group.
	Pending bool
	// Changelogs asks for the size of a Streams application's state. It lists every topic of the cluster.
	Changelogs bool
}

// A Lookup asks where logs ended at past times, oldest first. The answers go into DatedEnds.
type Lookup struct {
	// Partitions is nil for all of them, the dead-letter topics' too.
	Partitions []PartitionID
	Times      []time.Time
}
