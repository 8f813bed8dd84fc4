package paste

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/lazy"
)

const offsetsTopic = "__consumer_offsets"

var (
	topicLine     = lazy.Regexp(`Topic: ?([\w.-]{1,249})\s.*PartitionCount: ?(\d{1,6})(?:.*min\.insync\.replicas=(\d{1,3}))?`)
	partitionLine = lazy.Regexp(`Topic: ([\w.-]{1,249})\s+Partition: (\d{1,6})\s+Leader: (\S+)\s+Replicas: ([\d,]+)\s+Isr: ?([\d,]*)`)
)

// topics is what kafka-topics --describe has shown. The latest line on a partition holds.
type topics struct {
	replicas              map[observation.PartitionID]observation.Replication
	partitions, minInSync map[string]int
}

func (r *Reader) topicsLine(line string) bool {
	if !strings.Contains(line, "Topic:") {
		return false
	}
	if r.topics.replicas == nil {
		r.topics = topics{map[observation.PartitionID]observation.Replication{}, map[string]int{}, map[string]int{}}
	}
	atoi := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	count := func(ids string) int { return len(strings.Fields(strings.ReplaceAll(ids, ",", " "))) }
	if m := topicLine().FindStringSubmatch(line); m != nil {
		r.topics.partitions[strings.Clone(m[1])], r.topics.minInSync[strings.Clone(m[1])] = atoi(m[2]), atoi(m[3])
	} else if m := partitionLine().FindStringSubmatch(line); m != nil {
		r.topics.replicas[observation.PartitionID{Topic: strings.Clone(m[1]), Index: int32(atoi(m[2]))}] = observation.Replication{
			HasLeader: m[3] != "none" && m[3] != "-1", Replicas: count(m[4]), InSync: count(m[5]), MinInSync: r.topics.minInSync[m[1]],
		}
	} else {
		return false
	}
	r.rows++
	return true
}

// AddReplicas gives a group the state of its partitions and of its coordinator's. With no table, the only topic is taken for the group's.
func (r *Reader) AddReplicas(o *observation.Observation) {
	replicas := func(id observation.PartitionID) *observation.Replication {
		if found, shown := r.topics.replicas[id]; shown {
			return &found
		}
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(r.topics.replicas), observation.PartitionID.Compare)
	ids = slices.DeleteFunc(ids, func(id observation.PartitionID) bool { return id.Topic == offsetsTopic })
	if len(o.Partitions) == 0 && len(ids) > 0 && ids[0].Topic == ids[len(ids)-1].Topic {
		for _, id := range ids {
			o.Partitions = append(o.Partitions, observation.Partition{PartitionID: id, Problem: "the paste shows no offsets"})
		}
	}
	for i := range o.Partitions {
		o.Partitions[i].Replication = replicas(o.Partitions[i].PartitionID)
	}
	if count := r.topics.partitions[offsetsTopic]; count > 0 && o.Group.ID != "" {
		o.OffsetsPartition = replicas(observation.PartitionID{Topic: offsetsTopic, Index: offsetslog.PartitionFor(o.Group.ID, count)})
	}
}
