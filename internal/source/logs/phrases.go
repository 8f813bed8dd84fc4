package logs

import (
	"sync"

	"kafkalag/internal/observation"
)

// These kinds never become events. mention names a group, reset completes the last position that was out of range,
// seek gives the position of the retry that follows, and echo is the error by which librdkafka repeats a poll timeout.
const (
	mention observation.LogKind = ""
	reset   observation.LogKind = "reset"
	seek    observation.LogKind = "seek"
	echo    observation.LogKind = "echo"
)

// phrases lists what is looked for. The first that fits a line decides, so brokers come first: they quote their clients.
//
// In a template %g is a group, %m a member id, %i an instance id, %p a partition as topic-0, %t a topic, %n a
// partition's number, %o an offset, %k a Connect task, and %_ anything. %j stands for KafkaJS's JSON fields, wherever in the line.
// Nothing else of a line is kept.
var phrases = sync.OnceValue(func() *phrasebook {
	var all []phrase
	add := func(byBroker bool, kind observation.LogKind, templates ...string) {
		for _, template := range templates {
			all = append(all, newPhrase(template, kind, byBroker))
		}
	}
	const broker, client = true, false
	const rebalance = "preparing to rebalance group %g in state "

	add(broker, observation.LogLeft,
		"[group %g] member %m has left group through",
		"membermetadata(memberid=%m, groupinstanceid%_ has left group %g through",
		"member.id %m] in group %g has left, removing it from the group",
		"member %m in group %g has left, removing it from the group",
		rebalance+"%_removing member %m on leavegroup",
		"[groupid %g] member %m left the consumer group")
	add(broker, observation.LogSessionTimeout,
		"member %m in group %g has failed, removing it from the group",
		rebalance+"%_removing member %m on heartbeat expiration",
		"[groupid %g] member %m fenced from the group because the member session expired")
	add(broker, observation.LogMissedRebalance,
		"group %g remove%_dynamic members who haven't joined",
		rebalance+"%_on pending sync request expiration",
		"[groupid %g] member %m fenced%_failed to transition from epoch")
	add(broker, observation.LogJoined,
		"unknown member id joins group %g in %_created a new member id %m for this member",
		"unknown member id joins group %g in %_created a new member id %m and ",
		rebalance+"%_adding new member %m with group instance",
		"[groupid %g] member %m joins the consumer group")
	add(broker, observation.LogFenced,
		"request memberid=%m for static member with groupinstanceid=%i is fenced by",
		"[groupid %g] static member %m with instance id %i cannot join the group because the instance id is owned")
	add(broker, observation.LogUnstored, rebalance+"%_when storing group assignment")
	add(broker, mention, rebalance+"%_need to revoke partitions") // the second half of a cooperative rebalance
	add(broker, observation.LogRejoined,
		rebalance+"%_updating metadata for member", rebalance+"%_re-joining group during",
		rebalance+"%_cached metadata has changed", rebalance+"%_subscription has changed", rebalance+"%_rebalance enforced by user")
	add(broker, mention,
		"unknown member id joins group %g in %_replacing previously mapped member %m with",
		rebalance, "stabilized group %g generation", "[groupid %g] bumped group epoch")

	add(client, observation.LogLeft, "member %m sending leavegroup request")
	add(client, observation.LogPollTimeout, "poll timeout has expired", "application maximum poll interval%_leaving group", "heartbeat poll expired")
	add(client, echo, "application maximum poll interval", "maximum application poll interval")
	// librdkafka gives up its place by itself. With no error from the broker, the process was what stood still.
	add(client, observation.LogSessionTimeout, "consumer group session timed out%_last error was success")
	add(client, observation.LogNoAnswer, "session timed out without receiving a heartbeat", "consumer group session timed out", "heartbeat session expired")
	add(client, observation.LogFenced,
		"has been fenced by another instance", "caught fenced group.instance.id", "fencedinstanceidexception", "fenced_instance_id", "due to unreleased instance id",
		"static consumer fenced by other consumer", "group instance id %i has been fenced", "due to fenced id error")
	add(client, observation.LogOtherProtocol, "supported protocols are incompatible", "inconsistentgroupprotocol", "inconsistent group protocol", "group protocol type is incompatible")
	add(client, observation.LogBadTimeout, "session timeout is not within", "broker: invalid session timeout")
	// The text of CommitFailedException always blames the poll interval, so it proves only that the member was gone.
	add(client, observation.LogEvicted,
		"commit cannot be completed since the group has already", "consumer is not part of an active group%_kicked out of the group", "unknown_member_id", "failed with unknown member id",
		"coordinator is not aware of this member", "member is not known in the current generation", "member id is not in the current generation", "broker: unknown member",
		"member_id was not recognized", "group partition assignment lost", "because epoch %_ is fenced", "because member %_ is unknown")
	add(client, observation.LogBadRecord,
		"error deserializing key/value for partition %p at offset %o",
		"error deserializing key for partition %p at offset %o", "error deserializing value for partition %p at offset %o",
		"record for partition %p at offset %o is invalid",
		"error when calling eachmessage%j",
		"exception caught during deserialization, taskid: %_, topic: %t, partition: %n, offset: %o",
		"exception caught in process. taskid=%_, topic=%t, partition=%n, offset=%o",
		"exception caught during message processing%_source topic: %t, source partition: %n, source offset: %o",
		"cannot process 'serializationexception's directly", "local: value deserialization error", "local: key deserialization error", "valuedeserializationerror")
	add(client, seek, "seeking to offset %o for partition %p")
	add(client, observation.LogRetried, "record in retry and not yet recovered")
	// Spring's handlers of records and of batches both say this. Only the stack trace below it can show the former.
	add(client, observation.LogBatchRetried, "seek to current after exception")
	add(client, observation.LogSkipped,
		"skipping record due to deserialization error. topic=[%t] partition=[%n] offset=[%o]",
		" exhausted for consumerrecord(topic = %t, partition = %n,%_ offset = %o,", "} exhausted for %p@%o", "] exhausted for %p@%o", "none exhausted for %p@%o")
	add(client, observation.LogUnacknowledged, "the record %o from topic-partition '%p' has waited for", "the message %o from topic-partition '%p' has waited for")
	add(client, observation.LogTaskKilled, "workersinktask{id=%k} task threw an uncaught and unrecoverable exception")
	add(client, observation.LogTaskStarted, "workersinktask{id=%k} sink task finished initialization and start")
	add(client, observation.LogUnconverted,
		"workersinktask{id=%k} error converting message %_ in topic '%t' partition %n at offset %o",
		"error encountered in task %k. executing stage %_where consumed record is {topic='%t', partition=%n, offset=%o")
	add(client, observation.LogOutOfRange,
		"position fetchposition{offset=%o,%_ is out of range for partition %p,",
		"fetch offset %o is out of range for partition %p,",
		": %t [%n]: offset reset (at offset %o %_offset out of range", ": %t [%n]: offset reset (at offset %o)%_offset out of range", ": %t [%n]: offset reset (at offset %o,%_offset out of range",
		"broker: offset out of range", "offset out of range, resetting to default", "requested offset is outside the range", "is out of range for topic-partition")
	add(client, reset, "resetting offset for partition %p to position fetchposition{offset=%o", "resetting offset for partition %p to offset %o")
	add(client, observation.LogRejoined,
		"request joining group due to: cached metadata has changed", "request joining group due to: %_subscription has changed", "request joining group due to: rebalance enforced by user")
	add(client, observation.LogJoined,
		"successfully joined group with generation %_memberid='%m'",
		"successfully joined group %g <generation %_member_id: %m,",
		"joined group '%g' (generation %_ with member_id %m",
		"consumer has joined the group%j",
		"joined group %g as member %m in generation",
		"joined, balancing group; group: %g, member_id: %m,", "joined; group: %g, member_id: %m,")
	add(client, observation.LogStarted, "] subscribed to topic(s): ", "] subscribed to pattern: ", "[consumer] starting%j")
	add(client, observation.LogRebalancing, "request joining group due to: group is already rebalancing", "heartbeat failed since group is rebalancing")
	add(client, observation.LogPolled, "(re-)joining group")
	add(client, observation.LogNoCoordinator,
		"failed to join group %g: [14]", "failed to join group %g: [15]", "failed to join group %g: [16]",
		"this is not the correct coordinator", "coordinator is not available", "group that is not coordinated by this broker",
		"broker: not coordinator", "broker: coordinator not available", "notcoordinatorforgrouperror", "coordinatornotavailableerror")
	add(client, mention,
		"failing offsetcommit request since the consumer is not part of an active group", // also said in any cooperative rebalance
		"successfully joined group %g with generation", "consumergroup/%g loop check partition",
		"the group is rebalancing", "a rebalance for the group is in progress", "is undergoing a rebalance")
	return newPhrasebook(all)
})

// reasons turn one kind into a more specific one.
var reasons = []struct {
	of   observation.LogKind
	text string
	kind observation.LogKind
}{
	{observation.LogLeft, "poll timeout has expired", observation.LogPollTimeout},
	{observation.LogLeft, "the consumer is being closed", observation.LogClosed},
	{observation.LogLeft, "the consumer unsubscribed from all topics", observation.LogClosed},
	{observation.LogBadRecord, "logandcontinue", observation.LogSkipped},
}
