package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

var partitionOffline = Rule{
	Code:     "partition-offline",
	Signal:   "A partition that the group reads has no leader, or fewer replicas in sync than min.insync.replicas.",
	Unlike:   "An idle topic; a stuck consumer; a partition that has lost a replica and still has enough.",
	Explains: codes("input-stopped"),
	Cure:     "Restore the brokers first.",
	Check:    checkPartitionOffline,
}

// replicaFault is blank for a partition that works, as far as is known.
func replicaFault(r *observation.Replication) string {
	switch {
	case r == nil:
		return ""
	case !r.HasLeader:
		return "has no leader"
	case r.InSync < min(r.MinInSync, r.Replicas):
		return fmt.Sprintf("has %d of %d replicas in sync, and needs %d", r.InSync, r.Replicas, min(r.MinInSync, r.Replicas))
	}
	return ""
}

func checkPartitionOffline(g Group) Answer {
	offline := list.Filter(g.Read, func(p *measure.Partition) bool { return replicaFault(p.Replication) != "" })
	if len(offline) == 0 {
		silent := g.Input.SilentReplicas
		if len(silent) == 0 {
			return ruledOut
		}
		return undecided(Partitions(silent)+" lost an in-sync replica, and its log end offset is not advancing. "+
			"Compare the replicas in sync with the topic's min.insync.replicas.", 0)
	}
	f := newFinding(StatusError, "The cluster cannot serve new records on %s, and producers with acks=all fail there. "+
		"The consumers are not at fault.", Partitions(offline))
	for _, p := range firstFew(offline) {
		f.note("%s %s.", nameOf(p), replicaFault(p.Replication))
	}
	f.number("partitions", float64(len(offline)))
	f.Remedies = []Remedy{{
		Action:  "Bring back the brokers that host the replicas of those partitions.",
		Command: "kafka-topics.sh " + broker + " --describe --topic " + quote.Shell(offline[0].Topic),
	}}
	f.avoid("Do not restart or tune the consumers.", "Do not force an unclean leader election unless losing records is acceptable.")
	return holds(f)
}
