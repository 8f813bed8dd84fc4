package paste

import (
	"encoding/json"
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// sameWindow is how many times longer than their differences the partitions' windows must be to share their times.
const sameWindow = 4

type burrowCommit struct{ Offset, Timestamp, Lag int64 }

// Burrow reads the answer of Burrow's /lag or /status, of which the latter leaves out the partitions that are well.
func Burrow(document []byte) (Listing, bool) {
	var answer struct {
		Status struct {
			Group      string
			Count      *int `json:"partition_count"`
			Partitions []struct {
				Topic, Status string
				Partition     int32
				Owner         *string
				ClientID      string `json:"client_id"`
				// Start and End are the commits at the two ends of its window. Lag is counted from the last.
				Start, End *burrowCommit
				Lag        int64 `json:"current_lag"`
			}
		}
	}
	if json.Unmarshal(document, &answer) != nil || answer.Status.Group == "" || answer.Status.Count == nil {
		return Listing{}, false
	}
	status := answer.Status
	l := Listing{Group: status.Group, Partial: len(status.Partitions) < *status.Count}
	// Partitions that were left out may have owners.
	l.ShowsOwners = !l.Partial && len(status.Partitions) > 0
	l.earlier = map[observation.PartitionID]offsetRow{}
	var from, to []int64
	for _, p := range status.Partitions {
		row := Row{PartitionID: observation.PartitionID{Topic: p.Topic, Index: p.Partition}}
		if p.End != nil && IsOffset(float64(p.End.Offset)) && IsOffset(float64(p.Lag)) {
			row.Committed, row.End = &p.End.Offset, new(p.End.Offset+p.Lag)
		}
		// Where commits have stopped, the lag has grown since the window, for a time that is not known.
		if s := p.Start; s != nil && row.End != nil && p.Status != "STOP" && IsOffset(float64(s.Offset)) && IsOffset(float64(s.Lag)) {
			l.earlier[row.PartitionID] = offsetRow{id: row.PartitionID, committed: &s.Offset, end: new(s.Offset + s.Lag), cut: true}
			from, to = append(from, s.Timestamp), append(to, p.End.Timestamp)
		}
		if p.Owner == nil {
			l.ShowsOwners = false
		} else if *p.Owner != "" {
			row.Owner = observation.Member{ID: p.ClientID + *p.Owner, ClientID: p.ClientID, Host: *p.Owner}
		}
		l.Rows = append(l.Rows, row)
	}
	if len(from) == 0 || len(from) < len(l.Rows) {
		l.earlier = nil
	} else if spread := slices.Max(from) - slices.Min(from) + slices.Max(to) - slices.Min(to); sameWindow*spread < to[0]-from[0] {
		l.at = [2]time.Time{time.UnixMilli(from[0]).UTC(), time.UnixMilli(to[0]).UTC()}
	}
	return l, true
}
