package observation

import "time"

// An Archive is a group's past as a lag exporter reported it. Its samples are minutes apart and of the whole group, so they date an onset and give no rate.
type Archive struct {
	Exporter string `json:"exporter"`
	// Samples are oldest first, and closer together where the lag began.
	Samples []Sample `json:"samples"`
	// Doubtful is true where the exporter's offsets do not fit this cluster's.
	Doubtful bool `json:"doubtful,omitempty"`
}

// A Sample is the group at one time. Members is nil where unknown.
type Sample struct {
	At      time.Time `json:"at"`
	Lag     int64     `json:"lag"`
	Members *int      `json:"members,omitempty"`
}

// Peaks cuts the time from the first sample until end into equal parts, and gives the sample with the most lag in each.
func (a *Archive) Peaks(end time.Time, parts int) []Sample {
	var peaks []Sample
	last := time.Duration(-1)
	for _, s := range a.Samples {
		if !s.At.Before(end) {
			break
		}
		first := a.Samples[0].At
		if part := s.At.Sub(first) * time.Duration(parts) / end.Sub(first); part != last {
			peaks, last = append(peaks, s), part
		} else if s.Lag > peaks[len(peaks)-1].Lag {
			peaks[len(peaks)-1] = s
		}
	}
	return peaks
}
