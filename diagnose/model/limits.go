package model

// Every other limit in the analysis is a multiple of the group's own times and rates. These few are
// absolute, because Kafka or the world makes them so. Times are in seconds.
const (
	// DefaultPollInterval and DefaultSessionTimeout stand in where the members' own are not known.
	DefaultPollInterval   = 300.0
	DefaultSessionTimeout = 45.0
	// DefaultBatch is max.poll.records: so many records may be in hand and not yet committed.
	DefaultBatch = 500
	// ShortestTimeout is the broker's group.min.session.timeout.ms, and below most poll intervals in use.
	ShortestTimeout = 6.0
	// UsualTransaction is half as long again as transaction.timeout.ms. LongestTransaction is transaction.max.timeout.ms.
	UsualTransaction   = 90.0
	LongestTransaction = 900.0
	// UsualCommitInterval is a little over the minute of Kafka Connect and of most checkpoints, and LongestCommitInterval twice that.
	UsualCommitInterval   = 75.0
	LongestCommitInterval = 150.0

	// ClockSlack covers producers' linger, a fetch's wait, and clocks that differ a little.
	ClockSlack = 2.0
	// appendSlack is how long after its timestamp a record may reach the log, with retries.
	appendSlack = 5.0
	// heartbeatSlack is how late a departure may show: a KIP-848 member leaves with its next heartbeat, which comes every 5 s.
	heartbeatSlack = 5.5
	// Hiccup is a pause for garbage collection or a slow query. Nothing shorter is judged.
	Hiccup = 10.0
	// ShortestFault is how long a silence or a rise of the lag must last to be a fault, however fast the group is.
	ShortestFault = 30.0
	// Restart is how long a process may take to be replaced in a deploy, and Deploy how long a whole rolling deploy.
	Restart = 60.0
	Deploy  = 600.0
	// LongestBackOff is Kubernetes' longest delay before it restarts a pod that keeps failing.
	LongestBackOff = 300.0
	// LongestOverrun is how long a member that was removed for polling late may go on with its batch: 500 records of a few seconds each.
	LongestOverrun = 1800.0

	// Marker is the lag that never clears: a transaction marker, or a commit of the last offset instead of the next.
	Marker = 1
	// markersBeforeStable is how far short of the last stable offset a commit may rest: one marker for each producer.
	markersBeforeStable = 8
)

// These turn a group's own times and rates into limits.
const (
	// Several is how many times its longest earlier length something must last to be out of the ordinary.
	Several = 3
	// PlannedLoad is how busy consumers are planned to be. The rest drains the backlog that a deploy or a burst leaves.
	PlannedLoad = 0.8
	// sigmas is how many standard deviations a difference of counts must exceed, and rateError the share by
	// which any measured rate may be off besides.
	sigmas, rateError = 2.5, 0.02
	// ClearlyMore is the factor from which one rate counts as a change from another.
	ClearlyMore = 1.2
)
