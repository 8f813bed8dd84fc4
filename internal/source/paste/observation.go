package paste

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// keptSnapshots is over half an hour of a snapshot every ten seconds. Older ones say little of the present.
	keptSnapshots = 200
	// fewNames is how many partitions a sentence names.
	fewNames = 4
)

// Observation gives what was pasted of a group, or nil. With unnamed, the tables that name no group are taken for its.
func (r *Reader) Observation(group string, unnamed bool) *observation.Observation {
	pieces := r.pieces[group]
	if unnamed && group != "" {
		pieces = slices.Concat(pieces, r.pieces[""])
		slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.table, b.table)) })
	}
	if len(pieces) == 0 {
		return nil
	}
	for _, p := range pieces {
		p.incomplete = r.incomplete[place{p.table, p.run}]
	}
	snapshots := snapshotsOf(pieces)
	if p := snapshots[0].tables[offsets]; len(snapshots) == 1 && p != nil && p.earlier != nil {
		snapshots = []*snapshot{snapshotOf(p.earlier), snapshots[0]}
		for i, at := range p.at {
			snapshots[i].timestamp = timestamp{at, true, true}
		}
	}
	series := r.seriesOf(snapshots[max(0, len(snapshots)-keptSnapshots):])
	snapshots = series.snapshots
	o := &observation.Observation{At: snapshots[len(snapshots)-1].at}
	for _, s := range snapshots {
		o.Pastes = append(o.Pastes, s.paste())
	}
	if o.Pastes[0].Apart = series.apart; series.apart != "" {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartHistory, Reason: series.apart, Remedy: "Paste runs from one cluster, each with the output of date."})
	}
	if series.reordered {
		o.Gaps = append(o.Gaps, observation.Gap{
			Part:   observation.PartHistory,
			Reason: "The pastes have no timestamps, so they were ordered by log end offset. That order is wrong if a topic was recreated between them.",
			Remedy: "Add the output of date before each.",
		})
	}
	o.Group = groupOf(group, snapshots)
	if o.Group.State == "" {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartMembers, Reason: "The rows name no consumer, or are cut off before CONSUMER-ID.", Remedy: "Paste whole lines of kafka-consumer-groups --describe, or add the output of --members."})
	}
	addPartitions(o, snapshots)
	return o
}

func groupOf(id string, snapshots []*snapshot) observation.Group {
	last := snapshots[len(snapshots)-1]
	g := observation.Group{ID: id, State: last.state, ProtocolType: "consumer"}
	// A paste shows what members own, not what they subscribe to. A topic is read if one of them was ever seen to own a part.
	read := map[string]bool{}
	for _, s := range snapshots {
		if stated := s.tables[state]; stated != nil {
			g.Assignor, g.Coordinator = cmp.Or(stated.assignor, g.Assignor), stated.coordinator
		}
		for id, row := range s.rows() {
			if before := snapshots[0].rows()[id].committed; row.owner.ID != "" || before != nil && row.committed != nil && *before != *row.committed {
				read[id.Topic] = true
			}
		}
	}
	topics, settled := slices.Sorted(maps.Keys(read)), last.state == observation.Stable && last.rows() != nil && last.ownersKnown()
	for _, m := range last.members() {
		if g.Type = observation.Consumer; classicMemberID().MatchString(m.ID) {
			g.Type = observation.Classic
		}
		if settled {
			m.Topics = topics
		}
		g.Members = append(g.Members, m.Member)
	}
	if p := latestRows(snapshots).tables[offsets]; p != nil {
		g.Type = cmp.Or(p.groupType, g.Type)
	}
	if g.State == observation.Stable && len(g.Members) == 0 && !last.ownersKnown() {
		g.State = "" // Stable with no members would say that nobody owns the partitions
	}
	return g
}

func addPartitions(o *observation.Observation, snapshots []*snapshot) {
	gap := func(part observation.Part, remedy, format string, args ...any) {
		o.Gaps = append(o.Gaps, observation.Gap{Part: part, Reason: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	var rows map[observation.PartitionID]offsetRow
	var absent, unknown, doubtful, bare []observation.PartitionID
	for _, s := range snapshots {
		if s.rows() == nil {
			continue
		}
		absent = absent[:0]
		for id := range rows {
			if _, still := s.rows()[id]; !still {
				absent = append(absent, id)
			}
		}
		rows = s.rows()
	}
	if len(rows) == 0 {
		gap(observation.PartCommits, "Add the output of --describe without --members or --state. It prints no table for a group that has neither committed offsets nor members.", "No offsets were pasted.")
		return
	}
	for _, id := range slices.SortedFunc(maps.Keys(rows), observation.PartitionID.Compare) {
		row := rows[id]
		p := observation.Partition{PartitionID: id, Committed: row.committed}
		switch {
		case row.end == nil:
			p.Problem = "the paste shows no log end offset"
		case row.start != nil && *row.start >= 0 && *row.start <= *row.end:
			p.Log = &observation.Log{Start: *row.start, LastStable: *row.end, End: *row.end}
		case row.committed == nil && *row.end > 0:
			p.Problem = "there is no committed offset, and a paste does not show the log start offset"
		default:
			p.Log = &observation.Log{LastStable: *row.end, End: *row.end}
		}
		if row.lag != nil {
			bare = append(bare, id)
		} else if p.Log == nil {
			unknown = append(unknown, id)
		}
		if row.doubtful {
			doubtful = append(doubtful, id)
		}
		before := observation.PartitionID{Topic: id.Topic, Index: id.Index - 1}
		if _, listed := rows[before]; !listed && id.Index > 0 {
			absent = append(absent, before)
		}
		o.Partitions = append(o.Partitions, p)
	}
	if len(unknown) > 0 {
		gap(observation.PartLag, "", "CURRENT-OFFSET or LOG-END-OFFSET is missing for %s.", names(unknown))
	}
	if len(bare) > 0 {
		gap(observation.PartHistory, "Add --verbose, or the columns of offsets.", "The table has the lag and no offsets, so it shows no rates.")
	}
	if len(doubtful) > 0 {
		gap(observation.PartLag, "Paste the rows as they were printed.", "LAG is not LOG-END-OFFSET minus CURRENT-OFFSET on %s; the offsets were used.", names(doubtful))
	}
	if latestRows(snapshots).incomplete(offsets) {
		gap(observation.PartLag, "Paste the whole table, with its numbers as they were printed. To hide a topic's name, replace it with letters and digits.", "Rows of the table were left out, or edited so that they cannot be read.")
	}
	if len(absent) > 0 {
		gap(observation.PartLag, "Paste the whole table. kafka-consumer-groups itself omits a partition with no consumer and no committed offset.", "Rows are missing, for example for %s.", names(absent))
	}
}

func names(ids []observation.PartitionID) string {
	slices.SortFunc(ids, observation.PartitionID.Compare)
	ids = slices.Compact(ids)
	all := make([]string, len(ids))
	for i, id := range ids {
		all[i] = fmt.Sprintf("%s-%d", quote.Text(id.Topic), id.Index)
	}
	return words.Series(all, fewNames)
}
