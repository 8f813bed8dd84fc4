package paste

import (
	"encoding/json"

	"kafkalag/internal/observation"
)

// Burrow reads the answer of Burrow's /lag or /status, of which the latter leaves out the partitions that are well.
func Burrow(document []byte) (Listing, bool) {
	var answer struct {
		Status struct {
			Group      string
			Count      *int `json:"partition_count"`
			Partitions []struct {
				Topic     string
				Partition int32
				Owner     *string
				ClientID  string `json:"client_id"`
				// End is the last commit, and Lag is counted from it.
				End *struct{ Offset int64 }
				Lag int64 `json:"current_lag"`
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
	for _, p := range status.Partitions {
		row := Row{PartitionID: observation.PartitionID{Topic: p.Topic, Index: p.Partition}}
		if p.End != nil && IsOffset(float64(p.End.Offset)) && IsOffset(float64(p.Lag)) {
			row.Committed, row.End = &p.End.Offset, new(p.End.Offset+p.Lag)
		}
		if p.Owner == nil {
			l.ShowsOwners = false
		} else if *p.Owner != "" {
			row.Owner = observation.Member{ID: p.ClientID + *p.Owner, ClientID: p.ClientID, Host: *p.Owner}
		}
		l.Rows = append(l.Rows, row)
	}
	return l, true
}
