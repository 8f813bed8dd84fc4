package sim

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

const (
	fewestPastes, mostPastes = 2, 4
	shortestPause            = time.Minute
	longestPause             = 6 * time.Minute
)

// pasteTimes are oldest first, and end at the question. A young group's are closer together.
func (r *Run) pasteTimes() []time.Duration {
	random := newRandom(r.Scenario.Seed, pasteStream)
	at := make([]time.Duration, fewestPastes+random.IntN(mostPastes-fewestPastes+1))
	t := r.Scenario.Age
	for i := len(at) - 1; i >= 0; i-- {
		if outage := r.Scenario.Operators.Outage; outage != nil && t >= outage.At && t < outage.At+outage.Length {
			t = outage.At - time.Second
		}
		at[i] = t
		t -= min(shortestPause+times(longestPause-shortestPause, random.Float64()), t/time.Duration(i+1))
	}
	return at
}

// Pasted is what a user would paste: the time and the table of kafka-consumer-groups, several times over.
func (r *Run) Pasted() string {
	var text strings.Builder
	commits := r.playback()
	for _, t := range r.pasteTimes() {
		fmt.Fprintf(&text, "%s\n\n", clock(t).Format(time.RFC3339))
		r.printTable(&text, t, commits.commitsAt(t))
	}
	return text.String()
}

// printTable has a row for each partition that has an owner or a commit.
func (r *Run) printTable(text *strings.Builder, t time.Duration, commits []int64) {
	roster := r.rosterAt(t)
	switch roster.state {
	case observation.Empty:
		fmt.Fprintf(text, "Consumer group '%s' has no active members.\n\n", groupID)
	case preparingRebalance, reconciling:
		fmt.Fprintf(text, "Warning: Consumer group '%s' is rebalancing.\n\n", groupID)
	}
	owners := make([]*identity, len(r.partitions))
	if roster.state == observation.Stable || r.Scenario.Group.Protocol == scenario.KIP848 {
		for _, s := range roster.seats {
			for _, p := range s.assigned {
				owners[p.number] = s.identity
			}
		}
	}
	const row = "%-15s %-15s %-10s %-15s %-15s %-15s %-70s %-15s %s\n"
	header := fmt.Sprintf(row, "GROUP", "TOPIC", "PARTITION", "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG", "CONSUMER-ID", "HOST", "CLIENT-ID")
	for i, p := range r.partitions {
		owner, end, committed, lag := owners[i], p.end(t), "-", "-"
		if commits[i] != noCommit {
			committed, lag = strconv.FormatInt(commits[i], 10), strconv.FormatInt(end-commits[i], 10)
		} else if owner == nil {
			continue
		}
		if owner == nil {
			owner = &identity{id: "-", host: "-", clientID: "-"}
		}
		text.WriteString(header)
		header = ""
		fmt.Fprintf(text, row, groupID, p.Topic, strconv.Itoa(int(p.Index)), committed, strconv.FormatInt(end, 10), lag, owner.id, owner.host, owner.clientID)
	}
	text.WriteString("\n")
}

func (r *Run) readPastes() (*diagnose.Verdict, error) {
	evidence, err := offline.Read(context.Background(), groupID, offline.Input{Name: "paste", Reader: strings.NewReader(r.Pasted())})
	if err != nil {
		return nil, err
	}
	observations, err := evidence.Observations(context.Background())
	if err != nil {
		return nil, err
	}
	return diagnose.Diagnose(observations[0]), nil
}
