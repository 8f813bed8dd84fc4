package diagnose

import (
	"fmt"

	"kafkalag/internal/quote"
)

var partitionOffline = rule{
	code:   "partition-offline",
	signal: "A partition that the group reads has no leader, or fewer replicas in sync than min.insync.replicas.",
	unlike: "An idle topic; a stuck consumer; a partition that has lost a replica and still has enough.",
	check:  checkPartitionOffline,
}

// fault is blank for a partition that works, as far as is known.
func (r *Replication) fault() string {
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

func (f *facts) mayBeOffline(p *Partition) bool {
	return p.Replication != nil && p.Replication.MinInSync == 0 && valueOf(inputRate([]*Partition{p}, f.At.Add(-ShortWatch), f.At, nil)) == 0
}

func checkPartitionOffline(f *facts, _ *Needs) *Finding {
	offline := only(f.read, func(p *Partition) bool { return p.Replication.fault() != "" })
	if len(offline) == 0 {
		return nil
	}
	finding := newFinding(StatusError, true, "The cluster cannot serve new records on %s, whatever the consumers do.", nameAll(offline))
	for _, p := range firstFew(offline) {
		finding.note("%s %s.", p.name(), p.Replication.fault())
	}
	finding.number("partitions", float64(len(offline)))
	finding.Remedies = []Remedy{{
		Action:  "Bring back the brokers that hold their replicas.",
		Command: "kafka-topics.sh " + broker + " --describe --topic " + quote.Shell(offline[0].Topic),
	}}
	finding.Avoid = []string{"Do not restart or tune the consumers.", "Do not force an unclean leader election unless losing records is acceptable."}
	return finding
}
