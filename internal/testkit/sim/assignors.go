package sim

import (
	"cmp"
	"slices"

	"kafkalag/internal/testkit/scenario"
)

func reads(topic *scenario.Topic, slot int) bool {
	return topic.Readers == nil || slices.Contains(topic.Readers, slot)
}

// readers are sorted by member id, as the range assignor takes them.
func (g *group) readers(topic *scenario.Topic) []*member {
	readers := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return !reads(topic, m.slot) })
	slices.SortFunc(readers, func(a, b *member) int { return cmp.Compare(a.id, b.id) })
	return readers
}

// assignRanges splits each topic by itself, so the first members get what is left over of every topic.
func (g *group) assignRanges() {
	rest := g.partitions
	for i := range g.Scenario.Topics {
		topic := &g.Scenario.Topics[i]
		partitions, readers := rest[:topic.Partitions], g.readers(topic)
		rest = rest[topic.Partitions:]
		for n, m := range readers {
			left := len(readers) - n
			count := (len(partitions) + left - 1) / left
			for _, p := range partitions[:count] {
				p.target = m
			}
			partitions = partitions[count:]
		}
	}
}

// assignSticky evens out the numbers of partitions, and moves as few as it can.
func (g *group) assignSticky() {
	counts := make([]int, len(g.members))
	place := make(map[*member]int, len(g.members))
	for i, m := range g.members {
		place[m] = i
	}
	var orphans, kept []*partition
	for _, p := range g.partitions {
		if i, present := place[p.target]; present {
			counts[i]++
			kept = append(kept, p)
		} else {
			orphans = append(orphans, p)
		}
	}
	for _, p := range slices.Concat(orphans, kept) {
		least := -1
		for i, m := range g.members {
			if (least < 0 || counts[i] < counts[least]) && reads(p.topic, m.slot) {
				least = i
			}
		}
		owner, present := place[p.target]
		if least < 0 || present && counts[owner] <= counts[least]+1 {
			continue
		}
		if present {
			counts[owner]--
		}
		counts[least]++
		p.target = g.members[least]
	}
}
