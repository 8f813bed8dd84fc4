package measure

import "kafkalag/diagnose/timeline"

// Most limits are multiples of the group's own times and rates, and stand beside their one use. These are absolute, because
// Kafka or the world makes them so. Times are in seconds.
const (
	// DefaultPollInterval and DefaultSessionTimeout stand in where the members' own are not known.
	DefaultPollInterval   = 300.0
	DefaultSessionTimeout = 45.0
	// DefaultBatch is max.poll.records: so many records may be in hand and not yet committed.
	DefaultBatch = 500
	// ShortestTimeout is the broker's group.min.session.timeout.ms, and below most poll intervals in use.
	ShortestTimeout = 6.0
	// UsualCommitInterval is a little over the minute of Kafka Connect and of most checkpoints, and LongestCommitInterval twice that.
	UsualCommitInterval   = 75.0
	LongestCommitInterval = 150.0

	// heartbeatSlack is how late a departure may show: a KIP-848 member leaves with its next heartbeat, which comes every 5 s.
	heartbeatSlack = 5.5
	// sameMoment is how close together the commits of one batch may be, where it is committed partition by partition.
	sameMoment = 0.05
	// ShortPause is a garbage collection or a slow query. Nothing shorter is judged.
	ShortPause = 10.0
	// ShortestFault is how long a silence or a rise of the lag must last to be a fault, however fast the group is.
	ShortestFault = 30.0
	// RestartTime is how long a process may take to be replaced, and RollingDeploy how long all of a service's may.
	RestartTime   = 60.0
	RollingDeploy = 600.0
	// LongestBackOff is Kubernetes' longest delay before it restarts a pod that keeps failing, with the time that the pod takes to start.
	LongestBackOff = 360.0
	// shortHistory is four default poll intervals, which hold three rounds of a storm.
	shortHistory = 1200.0

	// PlannedLoad is how busy consumers are planned to be. The rest drains the backlog that a deploy or a burst leaves.
	PlannedLoad = 0.8
	// ClearlyMore is the factor from which one rate counts as a change from another.
	ClearlyMore = 1.2

	// Marker is the lag that never clears.
	Marker     = timeline.Marker
	clockSlack = timeline.ClockSlack
)

// Never is the time of what has not happened, or happened before all that is known.
var Never = timeline.Never

// Duration is so many seconds, capped at what a time.Duration holds.
var Duration = timeline.Duration
