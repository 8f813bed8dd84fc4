package app

import (
	"slices"
	"strings"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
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

// essential are the parts without which the lag is not known, so that each keeps a line of its own.
var essential = []observation.Part{observation.PartMembers, observation.PartCommits, observation.PartLag, observation.PartTopics}

// skipped gives one line to the other checks that ACLs refuse.
func skipped(gaps []observation.Gap) []observation.Gap {
	isDenied := func(g observation.Gap) bool {
		return strings.HasPrefix(g.Remedy, observation.Grant) && !slices.Contains(essential, g.Part)
	}
	var parts, grants, notes []string
	for _, g := range list.Filter(gaps, isDenied) {
		parts, grants = append(parts, string(g.Part)), append(grants, strings.TrimSuffix(strings.TrimPrefix(g.Remedy, observation.Grant), "."))
		if _, note, found := strings.Cut(g.Reason, "_FAILED. "); found {
			notes = append(notes, " "+note)
		}
	}
	if parts, grants = list.Distinct(parts), list.Distinct(grants); len(parts) < 2 {
		return append([]observation.Gap{}, gaps...)
	}
	denied := observation.Gap{
		Part: observation.Part(parts[0]), Others: strings.Join(parts[1:], ","),
		Reason: "ACLs refuse the checks of " + words.Series(parts, len(parts)) + "." + strings.Join(notes, ""),
		Remedy: observation.Grant + strings.Join(grants, "; ") + ".",
	}
	return append([]observation.Gap{denied}, slices.DeleteFunc(slices.Clone(gaps), isDenied)...)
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
