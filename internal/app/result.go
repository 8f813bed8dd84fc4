package app

import (
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// A Result points to what a job gave. Its JSON is public: agents and scripts read it.
type Result interface {
	// Observed is what the result was made from. It is nil unless that was one group.
	Observed() *observation.Observation
	// ClusterName is blank unless the result is from a named cluster.
	ClusterName() string
	subject() *Subject
}

// A Subject makes a struct a Result.
type Subject struct {
	Observation *observation.Observation `json:"-"`
	Cluster     string                   `json:"cluster,omitempty"`
}

// Observed implements Result.
func (s Subject) Observed() *observation.Observation { return s.Observation }

// ClusterName implements Result.
func (s Subject) ClusterName() string { return s.Cluster }

func (s *Subject) subject() *Subject { return s }

// LeftOut says how many rows a result omits, and how to get them.
type LeftOut struct {
	Rows int    `json:"rows"`
	How  string `json:"how"`
}

// And counts more rows as left out. It stays nil while there are none.
func (l *LeftOut) And(rows int, how string) *LeftOut {
	if l != nil {
		rows += l.Rows
	}
	if rows <= 0 {
		return nil
	}
	return &LeftOut{rows, how}
}

// skipped is never nil, so that a result always shows the list.
func skipped(gaps []observation.Gap) []observation.Gap {
	return append([]observation.Gap{}, gaps...)
}

// notRead is what a job skips where it can do without the live group.
func notRead(to ref.Audience, err error) []observation.Gap {
	return []observation.Gap{{Part: observation.PartMembers, Reason: to.Sprintf("The live group was not read: %v.", err)}}
}

// memberCount is nil where the members could not be seen.
func memberCount(o *observation.Observation) *int {
	if o.Lacks(observation.PartMembers) {
		return nil
	}
	return new(len(o.Group.Members))
}

func wholeSeconds(d time.Duration) int64 { return int64(max(0, d).Round(time.Second) / time.Second) }
