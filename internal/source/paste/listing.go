package paste

import (
	"time"

	"kafkalag/internal/observation"
)

// A Listing is one snapshot of a group that came in another form than a table.
type Listing struct {
	// Cluster is blank where the source knows only one.
	Cluster, Group string
	// State is blank and Members nil where they are not shown.
	State   string
	Members *int
	Rows    []Row
	// ShowsOwners is true where a row with no owner has none. Partial is true where rows are left out.
	ShowsOwners, Partial bool

	earlier map[observation.PartitionID]offsetRow
	at      [2]time.Time
}

// A Row is one partition of a Listing. What it does not show is zero.
type Row struct {
	observation.PartitionID
	Committed, Start, End *int64
	Owner                 observation.Member
}

// Add takes a listing for a run of kafka-consumer-groups at this place in the input.
func (r *Reader) Add(l Listing) error {
	r.table = table{id: r.table.id + 1}
	r.run++
	defer func(servers string) { r.servers = servers }(r.servers)
	r.servers = l.Cluster
	if l.Members != nil && *l.Members == 0 {
		l.State = observation.Empty
	}
	if l.State != "" || l.Members != nil {
		stated := r.add(l.Group, state)
		stated.state, stated.count = l.State, l.Members
	}
	p := r.add(l.Group, offsets)
	for _, row := range l.Rows {
		if row.Index < 0 || !topicName().MatchString(row.Topic) {
			l.Partial = true
			continue
		}
		p.offsets[row.PartitionID] = offsetRow{
			id: row.PartitionID, committed: row.Committed, start: row.Start, end: row.End,
			owner: row.Owner, cut: !l.ShowsOwners && l.State != observation.Empty,
		}
	}
	if len(l.earlier) > 0 {
		p.earlier, p.at = &piece{mode: offsets, offsets: l.earlier}, l.at
	}
	if l.Partial {
		r.markIncomplete()
	}
	if r.rows += 1 + len(l.Rows); r.rows > maxRows {
		return ErrTooLarge
	}
	return nil
}

// IsOffset is false for the -1 and the NaN that stand for none, and for a number too large to add up.
func IsOffset(n float64) bool { return n >= 0 && n < 1<<(offsetBits-1) }
