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
	// keptLooks is over half an hour of a look every ten seconds. Older ones say little of the present.
	keptLooks = 200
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
		p.holed = r.holed[place{p.table, p.run}]
	}
	looks := looksOf(pieces)
	s := r.seriesOf(looks[max(0, len(looks)-keptLooks):])
	looks = s.looks
	o := &observation.Observation{At: looks[len(looks)-1].at}
	for _, l := range looks {
		o.Pastes = append(o.Pastes, l.paste())
	}
	if o.Pastes[0].Apart = s.apart; s.apart != "" {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartHistory, Reason: s.apart, Remedy: "Give runs against one cluster, each with its time."})
	}
	if s.turned {
		o.Gaps = append(o.Gaps, observation.Gap{
			Part:   observation.PartHistory,
			Reason: "The pastes have no times, and were put in the order of their end offsets. That is wrong if a topic was made anew between them.",
			Remedy: "Give each with its time.",
		})
	}
	o.Group = groupOf(group, looks)
	if looks[len(looks)-1].state == "" {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartMembers, Reason: "The rows end before they name their owners.", Remedy: "Paste whole lines, or add the output of --members."})
	}
	addPartitions(o, looks)
	return o
}

func groupOf(id string, looks []*look) observation.Group {
	last := looks[len(looks)-1]
	g := observation.Group{ID: id, State: last.state, ProtocolType: "consumer"}
	// A paste shows what members own, not what they subscribe to. A topic is read if one of them was ever seen to own a part.
	read := map[string]bool{}
	for _, l := range looks {
		if told := l.tables[state]; told != nil {
			g.Assignor, g.Coordinator = cmp.Or(told.assignor, g.Assignor), told.coordinator
		}
		for id, row := range l.rows() {
			if before := looks[0].rows()[id].committed; row.owner.ID != "" || before != nil && row.committed != nil && *before != *row.committed {
				read[id.Topic] = true
			}
		}
	}
	topics, settled := slices.Sorted(maps.Keys(read)), last.state == observation.Stable && last.rows() != nil && last.ownersKnown()
	for _, m := range last.members() {
		if g.Type = observation.Consumer; shapes().classicID.MatchString(m.ID) {
			g.Type = observation.Classic
		}
		if settled {
			m.Topics = topics
		}
		g.Members = append(g.Members, m.Member)
	}
	return g
}

func addPartitions(o *observation.Observation, looks []*look) {
	gap := func(part observation.Part, remedy, format string, args ...any) {
		o.Gaps = append(o.Gaps, observation.Gap{Part: part, Reason: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	var rows map[observation.PartitionID]offsetRow
	var absent, unknown, doubtful []observation.PartitionID
	for _, l := range looks {
		if l.rows() == nil {
			continue
		}
		absent = absent[:0]
		for id := range rows {
			if _, still := l.rows()[id]; !still {
				absent = append(absent, id)
			}
		}
		rows = l.rows()
	}
	if len(rows) == 0 {
		gap(observation.PartCommits, "Add the output of --describe without --members or --state. It prints no table for a group that has neither commits nor owners.", "No offsets were pasted.")
		return
	}
	for _, id := range slices.SortedFunc(maps.Keys(rows), observation.PartitionID.Compare) {
		row := rows[id]
		p := observation.Partition{PartitionID: id, Committed: row.committed}
		switch {
		case row.end == nil:
			p.Problem = "the paste shows no end offset"
		case row.committed == nil && *row.end > 0:
			p.Problem = "there is no commit, and a paste does not show where the log starts"
		default:
			p.Log = &observation.Log{LastStable: *row.end, End: *row.end}
		}
		if p.Log == nil {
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
		gap(observation.PartLag, "", "There is no commit or no end offset for %s.", names(unknown))
	}
	if len(doubtful) > 0 {
		gap(observation.PartLag, "Paste the rows as they were printed.", "LAG is not LOG-END-OFFSET less CURRENT-OFFSET on %s; the offsets were used.", names(doubtful))
	}
	if latestRows(looks).holed(offsets) {
		gap(observation.PartLag, "Paste the whole table, with its numbers as they were printed. To hide a topic's name, give it another of letters and digits.", "Rows of the table were left out, or edited so that they cannot be read.")
	}
	if len(absent) > 0 {
		gap(observation.PartLag, "Paste the whole table. The tool itself leaves out a partition with no owner and no commit.", "Rows are missing, such as that of %s.", names(absent))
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
