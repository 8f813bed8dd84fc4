package observation

import (
	"slices"
	"time"
)

// Scrapes are a group's recent past, as Prometheus scraped it from one lag exporter of this cluster.
type Scrapes struct {
	Exporter   string        `json:"exporter"`
	Partitions []PartitionID `json:"partitions"`
	// Owners are the members that the exporter has named. Most exporters name none.
	Owners []Member `json:"owners,omitempty"`
	// Samples are oldest first.
	Samples []Scrape `json:"samples"`
}

// A Scrape is what the exporter had last read by the time At. One that caches gives the same again.
type Scrape struct {
	At time.Time `json:"at"`
	// Members is nil where they were not counted. An exporter that names owners counts only those.
	Members *int `json:"members,omitempty"`
	// Committed and Ends have an offset for each of the Partitions, and Owners an index into the Owners, or else Absent.
	// A list is empty where the exporter has no such series.
	Committed []int64 `json:"committed"`
	Ends      []int64 `json:"ends,omitempty"`
	Owners    []int64 `json:"owners,omitempty"`
}

// Repeats reports whether two scrapes differ only in their time.
func (s Scrape) Repeats(other Scrape) bool {
	return slices.Equal(s.Ends, other.Ends) && slices.Equal(s.Committed, other.Committed) && slices.Equal(s.Owners, other.Owners) &&
		ValueOf(s.Members) == ValueOf(other.Members)
}

// Absent stands in a Scrape for a value that the exporter did not give.
const Absent = -1

// Scraped is the value of the i-th partition in one of a Scrape's lists.
func Scraped(values []int64, i int) (value int64, found bool) {
	if i >= len(values) || values[i] < 0 {
		return Absent, false
	}
	return values[i], true
}

// MembersOf gives the owners that a sample names, with their partitions.
func (s *Scrapes) MembersOf(sample Scrape) (members []Member) {
	places := map[int64]int{}
	for i, id := range s.Partitions {
		owner, found := Scraped(sample.Owners, i)
		if !found || owner >= int64(len(s.Owners)) {
			continue
		}
		if _, listed := places[owner]; !listed {
			named := s.Owners[owner]
			places[owner], members = len(members), append(members, Member{ID: named.ID, ClientID: named.ClientID, Host: named.Host})
		}
		m := &members[places[owner]]
		if n := len(m.Assigned); n == 0 || m.Assigned[n-1].Topic != id.Topic {
			m.Topics, m.Assigned = append(m.Topics, id.Topic), append(m.Assigned, Assignment{Topic: id.Topic})
		}
		last := &m.Assigned[len(m.Assigned)-1]
		last.Partitions = append(last.Partitions, id.Index)
	}
	return members
}
