package render

import (
	"time"

	"kafkalag/internal/observation"
)

// A Clock writes times in UTC, except those of pastes. They are in their author's zone, which the text need not name.
type Clock struct {
	// Zone is "UTC" or blank.
	Zone string
}

func clockOf(o *observation.Observation) Clock {
	if len(o.Pastes) > 0 {
		return Clock{}
	}
	return Clock{"UTC"}
}

// Format is time.Time.Format in that zone.
func (c Clock) Format(t time.Time, layout string) string {
	if c.Zone != "" {
		t = t.UTC()
	}
	return t.Format(layout)
}
