package offline_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
)

// printedAt gives what the tool would have printed at a past time of a recording. It is blank if that is not known.
func printedAt(o *observation.Observation, at time.Time) string {
	for _, s := range o.History.Stays {
		if s.Joined.After(at) || s.Left.After(at) || s.LastAssigned.After(at) {
			return ""
		}
	}
	owners := map[observation.PartitionID]string{}
	for _, m := range o.Group.Members {
		for _, a := range m.Assigned {
			for _, index := range a.Partitions {
				owners[observation.PartitionID{Topic: a.Topic, Index: index}] = m.ID + " " + m.Host + " " + m.ClientID
			}
		}
	}
	text := "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"
	for _, p := range o.Partitions {
		if p.Log == nil {
			return ""
		}
		ends := slices.Concat(p.SeenEnds, p.DatedEnds, []observation.Mark{{At: o.At, Offset: p.Log.End}})
		i := slices.IndexFunc(ends, func(m observation.Mark) bool { return m.At.Equal(at) })
		if i < 0 {
			return ""
		}
		committed, lag := "-", "-"
		for _, c := range p.Commits {
			if !c.At.After(at) {
				committed, lag = fmt.Sprint(c.Offset), fmt.Sprint(ends[i].Offset-c.Offset)
			}
		}
		owner, owned := owners[p.PartitionID]
		if !owned {
			owner = "- - -"
		}
		if owned || committed != "-" {
			text += fmt.Sprintln("g", p.Topic, p.Index, committed, ends[i].Offset, lag, owner)
		}
	}
	return text
}

// shown are the causes that leave a backlog in a paste.
var shown = []string{"group-stalled", "member-stalled", "partition-stalled", "never-committed", "hot-partition", "uneven-assignment", "slow-member", "too-few-consumers", "slow-processing"}

// The recorded incidents hold every commit, so they tell what two pastes of each would have shown, and what was true.
func TestPastesOfRecordedIncidentsNameNoWrongCause(t *testing.T) {
	paths, _ := filepath.Glob("../../../diagnose/testdata/quick/*.full.json.gz")
	var pairs, right, open int
	for _, path := range paths {
		r, err := recording.Load(path)
		ok(t, err)
		o, name := r.Observation, strings.TrimSuffix(filepath.Base(path), ".full.json.gz")
		now := printedAt(o, o.At)
		// Backdated records do not say where the log ended at a past time.
		if o.Group.State != observation.Stable || o.Group.Type == observation.Share || strings.Count(now, "\n") < 2 || strings.Contains(name, "backdated") {
			continue
		}
		for _, end := range o.Partitions[0].DatedEnds {
			before := printedAt(o, end.At)
			if before == "" {
				continue
			}
			for _, text := range []string{before + now, end.At.Format(time.RFC3339Nano) + "\n" + before + o.At.Format(time.RFC3339Nano) + "\n" + now} {
				d := diagnose.Diagnose(observe(t, "g", text))
				verdict := recording.Verdict{Status: d.Status, Summary: d.Summary, Findings: d.Findings}
				if pairs++; r.Truth.Right(verdict) == nil {
					right++
				} else if d.Status == rule.StatusUnknown {
					open++
				}
				if (d.Status == rule.StatusOK || d.KeepsUp) && slices.Contains(shown, r.Truth.Cause) {
					t.Errorf("%s is called OK:\n%s", name, text)
				}
				for _, f := range d.Findings {
					// No paste tells some causes from others. The finding must then have the true one as its alternative.
					excused := slices.Contains(f.AlternativeCodes, cmp.Or(r.Truth.Cause, "healthy"))
					if f.Severity != "info" && f.Code != r.Truth.Cause && !slices.Contains(r.Truth.Also, f.Code) && !excused {
						t.Errorf("%s is called %s:\n%s", name, f.Code, text)
					}
				}
			}
		}
	}
	if t.Logf("%d pairs of pastes: %d right, %d UNKNOWN", pairs, right, open); pairs < 100 || right < pairs/4 {
		t.Error("UNKNOWN is safe, but not for everything")
	}
}
