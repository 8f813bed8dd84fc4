package logs

import "kafkalag/internal/observation"

// These kinds never become events. mention names a group, reset completes the last position that was out of range,
// seek gives the position of the retry that follows, and echo is the error by which librdkafka repeats a poll timeout.
const (
	mention observation.LogKind = ""
	reset   observation.LogKind = "reset"
	seek    observation.LogKind = "seek"
	echo    observation.LogKind = "echo"
)

// phrases lists what no error tells: who comes and goes, and why. The first that fits decides, so brokers come first: they quote clients.
//
// In a template %g is a group, %m a member id, %i an instance id, %p a partition as topic-0, %t a topic, %n a
// partition's number, %o an offset, %k a Connect task, and %_ anything. Nothing else of a line is kept.
func phrases() (all []phrase) {
	byBroker := true
	add := func(kind observation.LogKind, templates ...string) {
		for _, template := range templates {
			all = append(all, newPhrase(template, kind, byBroker))
		}
	}
	const rebalance, member = "preparing to rebalance group %g in state ", "[groupid %g]%_member %m "

	add(observation.LogLeft, "[group %g] member %m has left group through", rebalance+"%_removing member %m on leavegroup",
		"membermetadata(memberid=%m, groupinstanceid%_ has left group %g through", "member.id %m] in group %g has left, removing it",
		"member %m in group %g has left, removing it", member+"left the consumer group", member+"left the streams group")
	add(observation.LogSessionTimeout, "member %m in group %g has failed, removing it from the group",
		rebalance+"%_removing member %m on heartbeat expiration", member+"fenced from the group because the member session expired")
	add(observation.LogMissedRebalance, "group %g remove%_dynamic members who haven't joined",
		rebalance+"%_on pending sync request expiration", member+"fenced%_failed to transition from epoch")
	add(observation.LogJoined, "unknown member id joins group %g in %_created a new member id %m for this member",
		"unknown member id joins group %g in %_created a new member id %m and ", rebalance+"%_adding new member %m with group instance",
		member+"joins the consumer group", member+"joins the streams group")
	add(observation.LogFenced, "request memberid=%m for static member with groupinstanceid=%i is fenced by",
		member+"with instance id %i cannot join the group because the instance id is owned")
	add(observation.LogUnstored, rebalance+"%_when storing group assignment")
	add(mention, rebalance+"%_need to revoke partitions") // the second half of a cooperative rebalance
	add(observation.LogRejoined, rebalance+"%_updating metadata for member", rebalance+"%_re-joining group during",
		rebalance+"%_cached metadata has changed", rebalance+"%_subscription has changed", rebalance+"%_rebalance enforced by user")
	add(mention, "unknown member id joins group %g in %_replacing previously mapped member %m with", "unknown member id joins group %g in ",
		rebalance, "stabilized group %g generation", "[groupid %g] bumped group epoch")

	byBroker = false
	add(observation.LogLeft, "member %m sending leavegroup request")
	add(observation.LogPollTimeout, "poll timeout has expired", "application maximum poll interval%_leaving group", "heartbeat poll expired")
	add(echo, "application maximum poll interval", "maximum application poll interval")
	// librdkafka gives up its place by itself. With no error from the broker, the process was what stood still.
	add(observation.LogSessionTimeout, "consumer group session timed out%_last error was success")
	add(observation.LogNoAnswer, "session timed out without receiving a heartbeat", "group session timed out", "heartbeat session expired")
	add(observation.LogFenced, "group instance id %i has been fenced")
	add(observation.LogEvicted, "because epoch %_ is fenced", "because member %_ is unknown")
	add(observation.LogGroupFull, "failed to join group %g: [81]") // kafka-go has no name for that code
	add(seek, "seeking to offset %o for partition %p")
	add(observation.LogRetried, "record in retry and not yet recovered")
	// Spring's handlers of records and of batches both say this. Only the stack trace below it can show the former.
	add(observation.LogBatchRetried, "seek to current after exception")
	add(observation.LogSkipped, "} exhausted for %p@%o", "] exhausted for %p@%o", "none exhausted for %p@%o")
	add(observation.LogUnacknowledged, "record %o from topic%_'%p' has waited for", "message %o from topic%_'%p' has waited for")
	add(observation.LogTaskKilled, "workersinktask{id=%k} task threw an uncaught and unrecoverable exception",
		"task %k threw an uncaught and unrecoverable exception")
	add(observation.LogTaskStarted, "workersinktask{id=%k} sink task finished initialization and start")
	add(observation.LogUnconverted, "workersinktask{id=%k} error converting message", "error encountered in task %k. executing stage")
	add(observation.LogOutOfRange, ": %t [%n]: offset reset (at offset %o%_offset out of range",
		"offsets out of range with no configured reset policy for partitions: {%p=%o",
		"offsetoutofrangeerror: %_topic='%t', partition=%n): %o")
	add(reset, "resetting offset for partition %p to position fetchposition{offset=%o", "resetting offset for partition %p to offset %o")
	add(observation.LogRejoined, "request joining group due to: cached metadata has changed",
		"request joining group due to: %_subscription has changed", "request joining group due to: rebalance enforced by user")
	add(observation.LogJoined, "successfully joined group with generation %_memberid='%m'", "consumer has joined the group",
		"successfully joined group %g <generation %_member_id: %m,", "joined group '%g' (generation %_ with member_id %m",
		"joined group %g as member %m in generation", "joined, balancing group; group: %g, member_id: %m,", "joined; group: %g, member_id: %m,")
	add(observation.LogAssigned, "successfully joined group %g with generation", "newly assigned partitions", "added subscription to")
	add(observation.LogStarted, "] subscribed to topic(s): ", "] subscribed to pattern: ", "[consumer] starting")
	add(observation.LogStopped, "stopping container due to an error", "fatal consumer exception; stopping container",
		"state transition from %_ to error", "all stream threads have died")
	add(observation.LogRebalancing, "due to: group is already rebalancing", "heartbeat failed since group is rebalancing")
	add(observation.LogPolled, "(re-)joining group", "max.poll.interval.ms, exceeded approximately by")
	add(observation.LogSlowHandler, "because consuming was taking")
	add(observation.LogRestoring, "restoration in progress for")
	add(observation.LogRestored, "restoration took", "from partitions_assigned to running")
	add(mention, "failed to join group %g: [", "consumergroup/%g loop check partition", "group lifecycle; group: %g",
		"exception: not authorized to access group: %g", "[error 30] groupauthorizationfailederror: %g", "for consumer group, %g",
		"client/coordinator requesting coordinator for %g from", "not authorized to access topics: [%t]", "not authorized to access topics: [%t,",
		"not authorized to read from partition %p", "not authorized to read from topic %t.", "topic_authorization_failed{%t[",
		"subscribed topic not available: %t:", "kafka: error while consuming %t/")
	return all
}

// reasons turn a member's leaving into a more specific kind.
var reasons = map[string]observation.LogKind{
	"poll timeout has expired":                  observation.LogPollTimeout,
	"the consumer is being closed":              observation.LogClosed,
	"the consumer unsubscribed from all topics": observation.LogClosed,
}
