//go:build kafka

package monitoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/prometheus"
)

// A past is a group on one partition, as one target published it every 30 s. Its lag has grown by 10 records/s for 20 minutes.
type past struct {
	exporter, group, labels string
	// It was scraped from oldest ago until newest ago.
	oldest, newest time.Duration
	// end is where its log ends now, and members how many it has.
	end     int64
	members int
}

const (
	inputRate, shortBy, behindFor = 100, 10, 20 * time.Minute
	ownEnd, otherEnd              = 5_000_000, 7_000_000
)

func (p past) at(age time.Duration) partition {
	end := p.end - inputRate*int64(age.Seconds())
	return partition{topic: "t", read: true, owner: "a", end: end, committed: end - shortBy*int64(max(0, behindFor-age).Seconds())}
}

func openMetrics(now time.Time, all []past) string {
	var b strings.Builder
	for age := 2 * time.Hour; age > 0; age -= scrapeInterval {
		for _, p := range all {
			for series, value := range (snapshot{p.group, p.members, []partition{p.at(age)}}).published(p.exporter) {
				if series = strings.ReplaceAll(series, `"t"`, `"`+p.group+`"`); age <= p.oldest && age >= p.newest {
					fmt.Fprintln(&b, strings.Replace(series, "{", "{"+p.labels+",", 1), value, now.Add(-age).Unix())
				}
			}
		}
	}
	return b.String()
}

// today is a group as its own cluster shows it. It reads the topic of its name.
func today(group string, now time.Time) *observation.Observation {
	p := past{end: ownEnd}.at(0)
	member := observation.Member{ID: "a", Topics: []string{group}, Assigned: []observation.Assignment{{Topic: group, Partitions: []int32{0}}}}
	return &observation.Observation{
		At: now, Group: observation.Group{ID: group, Type: observation.Classic, State: observation.Stable, Members: []observation.Member{member}},
		History: observation.History{Source: observation.FromWatching, From: now, Unbroken: now, Stays: []observation.Lifetime{{Member: member}}},
		Partitions: []observation.Partition{{
			PartitionID: observation.PartitionID{Topic: group}, Committed: &p.committed, Log: &observation.Log{End: p.end, LastStable: p.end},
			Commits: []observation.Commit{{Mark: observation.Mark{At: now, Offset: p.committed}, Standing: true}},
		}},
	}
}

func TestScrapesAndTheLongPastAreThoseOfThisCluster(t *testing.T) {
	t.Parallel()
	const always, lately, one, two = 2 * time.Hour, 10 * time.Minute, `job="j",instance="1"`, `job="j",instance="2"`
	all := []past{
		{"kafka-exporter", "unlabelled", one, always, 0, otherEnd, 1}, {"kafka-exporter", "unlabelled", two, always, 0, ownEnd, 1},
		{"kafka-exporter", "mirrored", one, always, 0, ownEnd, 0}, {"kafka-exporter", "mirrored", two, always, 0, ownEnd, 1},
		{"kafka-exporter", "restarted", one, always, lately + time.Minute, ownEnd, 1}, {"kafka-exporter", "restarted", two, lately, 0, ownEnd, 1},
		{"kafka-exporter", "moved", one, always, lately + time.Minute, otherEnd, 1}, {"kafka-exporter", "moved", two, lately, 0, ownEnd, 1},
		{"kafka-exporter", "elsewhere", one, always, 0, otherEnd, 1},
		{"msk", "msk", one, always, 0, ownEnd, 1}, {"confluent-cloud", "confluent-cloud", one, always, 0, ownEnd, 1},
	}
	scraped := map[string]time.Duration{"unlabelled": time.Hour, "mirrored": time.Hour, "restarted": time.Hour, "moved": lately}
	for _, exporter := range allExporters {
		all, scraped[exporter] = append(all, past{exporter, exporter, one, always, 0, ownEnd, 1}), time.Hour
	}
	now := time.Now().Add(-time.Hour).Truncate(time.Second)
	idle := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer idle.Close()
	settings := prometheus.Settings{URL: startPrometheus(t, openMetrics(now, all), nil, idle.Listener.Addr().String()).url}

	for group, span := range scraped {
		o := today(group, now)
		s, gaps := settings.ReadScrapes(t.Context(), o, now, nil)
		if s == nil || (now.Sub(s.Samples[0].At)-span).Abs() > scrapeInterval {
			t.Errorf("%s: want %s of scrapes: %v %v", group, span, gaps, s)
			continue
		}
		for _, sample := range s.Samples {
			want, counted := past{end: ownEnd}.at(now.Sub(sample.At)), observation.ValueOf(sample.Members) == 1
			if sample.Committed[0] != want.committed || group != "redpanda" && sample.Ends[0] != want.end || counted == (group == "burrow") {
				t.Fatalf("%s: want %+v, got %+v", group, want, sample)
			}
		}
		// Redpanda's ends come from timestamps, which this test does not look up.
		if o.Scrapes = s; group != "redpanda" && span == time.Hour && diagnose.Diagnose(o).Finding("slow-processing") == nil {
			t.Errorf("%s: %s", group, diagnose.Diagnose(o).Summary)
		}
	}
	for group, why := range map[string]string{"elsewhere": "could not be matched", "msk": "only the lag", "unknown": "no known exporter"} {
		if s, gaps := settings.ReadScrapes(t.Context(), today(group, now), now, nil); s != nil || !strings.Contains(fmt.Sprint(gaps), why) {
			t.Errorf("%s: %v", group, gaps)
		}
	}
	earlier := now.Add(-40 * time.Minute)
	for group, found := range map[string]bool{"unlabelled": true, "restarted": true, "moved": false} {
		s, gaps := settings.ReadScrapes(t.Context(), today(group, now), earlier, nil)
		if (s != nil) != found || found && s.Samples[len(s.Samples)-1].Ends[0] != (past{end: ownEnd}).at(now.Sub(earlier)).end {
			t.Errorf("%s, at a past time: %v %v", group, gaps, s)
		}
	}
	for _, group := range []string{"msk", "confluent-cloud", "redpanda", "unlabelled"} {
		o := today(group, now)
		g := diagnose.Measure(o)
		settings.AddArchive(t.Context(), o, prometheus.Query{
			LookBacks: []time.Duration{always}, BacklogStart: func() (after, by time.Time, found bool) { return g.BacklogStart(o.Archive) },
		})
		if text := diagnose.DescribeArchive(diagnose.Measure(o)); len(o.Gaps) > 0 || !strings.Contains(text, "shows that the lag began 20 min ago") {
			t.Errorf("%s:%s %v", group, text, o.Gaps)
		}
	}
}
