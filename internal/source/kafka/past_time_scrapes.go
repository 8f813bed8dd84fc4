package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/words"
)

// longestCache is how long an exporter may repeat one reading, by default.
const longestCache = time.Minute

// fillFromScrapes is fillFromLog for a time that only Prometheus shows. It moves the observation's time back to that of a scrape.
// unknown says why the other sources do not show it.
func (s *Session) fillFromScrapes(ctx context.Context, o *observation.Observation, unknown error) error {
	today := newObservation(s.latest)
	if err := s.reader.Measure(ctx, []*observation.Observation{today}); err != nil || len(today.Partitions) == 0 {
		return unknown
	}
	scrapes, gaps := s.scope.ScrapesAt(ctx, today, o.At)
	switch {
	case len(gaps) > 0:
		return fmt.Errorf("%w. %s", unknown, gaps[0].Reason)
	case scrapes == nil:
		return unknown
	}
	last := lastReading(scrapes)
	o.At, o.Scrapes = last.At, scrapes
	o.History = observation.History{Source: observation.FromWatching, From: o.At, Unbroken: o.At}
	setScrapedMembers(o, last, today.Group)
	gap.Add(o, s.logGap(observation.PartHistory, "The past is known only from Prometheus, as of its last scrape before that moment"))
	commits := client.Commits{Offsets: map[partitionID]client.OffsetAnswer{}}
	for i, id := range scrapes.Partitions {
		if offset, found := observation.Scraped(last.Committed, i); found {
			commits.Offsets[id] = client.OffsetAnswer{Offset: offset}
		} else if committedEarlier(scrapes, i) {
			commits.Offsets[id] = client.OffsetAnswer{Err: errNotScraped}
		}
	}
	if err := s.reader.FillPartitionsAt(ctx, o, commits); err != nil {
		return err
	}
	for i := range o.Partitions {
		if p := &o.Partitions[i]; p.Committed != nil {
			p.Commits = []observation.Commit{{Mark: observation.Mark{At: o.At, Offset: *p.Committed}, Standing: true}}
		}
	}
	return nil
}

var errNotScraped = errors.New("that scrape lacks its commit")

func committedEarlier(s *observation.Scrapes, i int) bool {
	return list.Any(s.Samples, func(sample observation.Scrape) bool {
		_, found := observation.Scraped(sample.Committed, i)
		return found
	})
}

// lastReading drops the scrapes that may only repeat the one before from a cache, and gives the last that is left.
func lastReading(s *observation.Scrapes) observation.Scrape {
	n, last := len(s.Samples), s.Samples[len(s.Samples)-1]
	for n > 1 && last.At.Sub(s.Samples[n-2].At) < longestCache && s.Samples[n-2].Repeats(last) {
		n--
	}
	s.Samples = s.Samples[:n]
	return s.Samples[n-1]
}

// setScrapedMembers leaves the state blank where a scrape does not show who owned what.
func setScrapedMembers(o *observation.Observation, last observation.Scrape, today observation.Group) {
	members := o.Scrapes.MembersOf(last)
	counted := last.Members != nil && (today.Type == observation.Classic || *last.Members > 0)
	if counted && len(members) == 0 {
		members = assign(o.Scrapes.Partitions, *last.Members, today)
	}
	switch {
	case len(members) > 0:
		o.Group.State, o.Group.Members = observation.Stable, members
		o.History.Stays = list.Map(members, func(m observation.Member) observation.Lifetime { return observation.Lifetime{Member: m} })
	case counted && *last.Members == 0:
		o.Group.State = observation.Empty
	case counted:
		gap.Note(o, observation.PartMembers,
			"The group had "+words.Count(*last.Members, "member")+" at that time. Their assignment is unknown.")
	default:
		gap.Note(o, observation.PartMembers, "The members at that time are unknown: "+o.Scrapes.Exporter+" did not publish them.")
	}
}

// assign works out which partitions went together, where their number and today's assignor settle that. Otherwise it gives nil.
func assign(all []observation.PartitionID, count int, today observation.Group) []observation.Member {
	reads := today.Reads()
	parts := list.Filter(all, func(id observation.PartitionID) bool { return reads(id.Topic) })
	slices.SortFunc(parts, observation.PartitionID.Compare)
	topics := list.Distinct(list.Map(parts, func(id observation.PartitionID) string { return id.Topic }))
	alike := !list.Any(today.Members, func(m observation.Member) bool { return len(m.Topics) != len(topics) })
	if count == 0 || count > mostAssigned || !alike || count > 1 && today.Assignor != "range" && today.Assignor != "roundrobin" {
		return nil
	}
	members, dealt := make([]observation.Member, count), 0
	for i := range members {
		members[i] = observation.Member{ID: fmt.Sprint("unnamed-", i+1), Topics: topics}
	}
	for topic := range list.Runs(parts, func(id observation.PartitionID) string { return id.Topic }) {
		shares := make([][]int32, count)
		for i, id := range topic {
			owner := rangeOwner(i, len(topic), count)
			if today.Assignor == "roundrobin" {
				owner = dealt % count
			}
			shares[owner], dealt = append(shares[owner], id.Index), dealt+1
		}
		for i, share := range shares {
			if len(share) > 0 {
				members[i].Assigned = append(members[i].Assigned, observation.Assignment{Topic: topic[0].Topic, Partitions: share})
			}
		}
	}
	return members
}

// mostAssigned is far more members than any group has.
const mostAssigned = 10_000

// rangeOwner gives each member a run of a topic's partitions, and the first few one more than the rest.
func rangeOwner(partition, partitions, members int) int {
	each, longer := partitions/members, partitions%members
	if partition < longer*(each+1) {
		return partition / (each + 1)
	}
	return (partition - longer) / each
}

// useScrapedEnds prefers the ends that were read with the commits to those that timestamps give. They also outlast the records.
func useScrapedEnds(o *observation.Observation) {
	ends, last := map[partitionID]int64{}, o.Scrapes.Samples[len(o.Scrapes.Samples)-1]
	for i, id := range o.Scrapes.Partitions {
		if end, found := observation.Scraped(last.Ends, i); found {
			ends[id] = end
		}
	}
	for i := range o.Partitions {
		p := &o.Partitions[i]
		if end, found := ends[p.PartitionID]; found {
			p.Log, p.Problem = &observation.Log{LastStable: end, End: end}, ""
		}
	}
	if len(o.Partitions) > 0 && !list.Any(o.Partitions, func(p observation.Partition) bool { return p.Log == nil }) {
		o.Gaps = slices.DeleteFunc(o.Gaps, func(g observation.Gap) bool { return g.Part == observation.PartLag && g.Remedy == "" })
	}
}
