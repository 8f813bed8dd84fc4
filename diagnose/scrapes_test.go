package diagnose_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/text/ref"
)

// A scraped is a group of two members on four partitions, of which a first call has only an hour of scrapes. Ages are in seconds.
type scraped struct {
	// pace is the records a second that a partition can be read at, and members their number. Input is 100 a second on each.
	pace    func(age int) int64
	members func(age int) int
	// read is the age of the reading that a scrape gives. It is the scrape's own by default.
	read func(age int) int
}

func changesAt[T any](since int, before, after T) func(int) T {
	return func(age int) T { return map[bool]T{true: before, false: after}[age >= since] }
}

// dipsAt is two members, and one for half a minute from each age on.
func dipsAt(ages ...int) func(int) int {
	return func(age int) int {
		return 2 - list.Count(ages, func(dip int) bool { return age <= dip && age > dip-30 })
	}
}

func (s scraped) observation() *observation.Observation {
	const hour, input, first = 3600, 100, 1_000_000
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	end := func(age int) int64 { return first - input*int64(age) }
	commits := map[int]int64{hour + 1: end(hour + 1)}
	for age := hour; age >= 0; age-- {
		commits[age] = min(end(age), commits[age+1]+s.pace(age))
	}
	o := &observation.Observation{
		At: now, Group: observation.Group{ID: "g", Type: observation.Classic, State: observation.Stable, ProtocolType: "consumer"},
		History: observation.History{Source: observation.FromWatching, From: now, Unbroken: now},
		Scrapes: &observation.Scrapes{Exporter: "alloy"},
	}
	for i := range int32(4) {
		id := observation.PartitionID{Topic: "t", Index: i}
		o.Scrapes.Partitions, o.Partitions = append(o.Scrapes.Partitions, id), append(o.Partitions, observation.Partition{
			PartitionID: id, Committed: new(commits[0]), Log: &observation.Log{End: first, LastStable: first},
			Commits: []observation.Commit{{Mark: observation.Mark{At: now, Offset: commits[0]}, Standing: true}},
		})
		if i%2 == 0 {
			m := observation.Member{ID: string('a' + i), Topics: []string{"t"}}
			m.Assigned = []observation.Assignment{{Topic: "t", Partitions: []int32{i, i + 1}}}
			o.Group.Members, o.History.Stays = append(o.Group.Members, m), append(o.History.Stays, observation.Lifetime{Member: m})
		}
	}
	for age := hour - 60; age > 0; age -= 15 {
		sample, read := observation.Scrape{At: now.Add(-time.Duration(age) * time.Second)}, age
		if s.read != nil {
			read = s.read(age)
		}
		if s.members != nil {
			sample.Members = new(s.members(read))
		}
		for range o.Partitions {
			sample.Committed, sample.Ends = append(sample.Committed, commits[read]), append(sample.Ends, end(read))
		}
		o.Scrapes.Samples = append(o.Scrapes.Samples, sample)
	}
	return o
}

func TestWhatScrapesShow(t *testing.T) {
	fast, slow, stopped := changesAt[int64](0, 200, 200), changesAt[int64](900, 200, 50), changesAt[int64](900, 200, 0)
	everyMinute := func(age int) int { return (age + 59) / 60 * 60 }
	frozen := func(age int) int { return map[bool]int{true: 600, false: age}[age <= 600 && age > 345] }
	for name, c := range map[string]struct {
		scraped
		cause, says string
	}{
		"a steady count proves no stable membership": {scraped{fast, dipsAt(), nil}, "", "replaced between two scrapes would not show"},
		"a shortage, with its onset":                 {scraped{slow, dipsAt(), nil}, "too-few-consumers", "handle 100 records/s each"},
		"the same, from a cache":                     {scraped{slow, dipsAt(), everyMinute}, "too-few-consumers", "11:45:00 UTC"},
		"an exporter that froze shows no skip":       {scraped{slow, dipsAt(), frozen}, "too-few-consumers", "11:45:00 UTC"},
		"a dip when it slowed is a likely deploy":    {scraped{slow, dipsAt(900), nil}, "deploy-regression", "likely"},
		"a dip long before it slowed is none":        {scraped{slow, dipsAt(2400), nil}, "too-few-consumers", ""},
		"a dip for each member is no storm":          {scraped{fast, dipsAt(900, 810), nil}, "", "keeps up"},
		"dips that go on are one":                    {scraped{fast, dipsAt(760, 640, 520, 400, 280, 160, 60), nil}, "rebalance-storm", ""},
		"a stall":                                    {scraped{stopped, dipsAt(), nil}, "group-stalled", "climb at 11:45:"},
		"a stall with no count may be a storm":       {scraped{stopped, nil, nil}, "", "STOP"},
	} {
		v, cause := diagnose.Diagnose(c.observation()), ""
		if faults := v.Faults(); len(faults) > 0 {
			cause = faults[0].Code
		}
		if cause != c.cause || !strings.Contains(v.Summary, c.says) || v.Status == rule.StatusOK || v.Verify().Passed {
			t.Errorf("%s: %s", name, v.Summary)
		}
	}
}

func TestOwnersThatStayProveAStableMembership(t *testing.T) {
	o := scraped{changesAt[int64](0, 200, 200), dipsAt(), nil}.observation()
	o.Scrapes.Owners = o.Group.Members
	for i := range o.Scrapes.Samples {
		o.Scrapes.Samples[i].Owners = []int64{0, 0, 1, 1}
	}
	if v := diagnose.Diagnose(o); v.Status != rule.StatusOK {
		t.Error(v.Summary)
	}
}

func TestScrapesThatDoNotFitTogetherBreakNothing(t *testing.T) {
	o := scraped{changesAt[int64](900, 200, 50), dipsAt(), nil}.observation()
	o.Scrapes.Owners = o.Group.Members[:1]
	for i := range o.Scrapes.Samples {
		s := &o.Scrapes.Samples[i]
		s.Committed, s.Owners, s.Members = s.Committed[:i%5], []int64{7, -3, 0, 0, 0}, new(1<<30-i%2<<31)
	}
	for range 2 {
		if v := diagnose.Diagnose(o); v.Status == rule.StatusOK {
			t.Error(v.Summary)
		}
		o.Scrapes.Owners = nil
	}
}

// A fixed is a reader whose group never changes.
type fixed struct{ o observation.Observation }

func (f fixed) Observe(context.Context) (*observation.Observation, error) { return &f.o, nil }
func (fixed) AddPastEnds(context.Context, []observation.Lookup) bool      { return false }
func (fixed) Watch(context.Context, time.Duration) error                  { return nil }
func (fixed) Lost() bool                                                  { return false }

func (fixed) AddDetails(context.Context, *observation.Observation, observation.Needs) bool {
	return false
}

func TestPrometheusIsAskedOnceAndOnlyWhereTheHistoryIsShort(t *testing.T) {
	for name, want := range map[string]int{"too-few-consumers.full": 0, "commits-once-a-minute.full": 0, "too-few-consumers.describe": 1} {
		asked := 0
		plan := diagnose.Plan{Window: new(time.Hour)}
		plan.Scrapes = func(context.Context, *observation.Observation) (*observation.Scrapes, []observation.Gap) {
			asked++
			return nil, []observation.Gap{{Part: observation.PartArchive}}
		}
		v, err := plan.Read(t.Context(), fixed{*recorded(name)}, ref.Agent)
		if err != nil || asked != want || v.Observation.Lacks(observation.PartArchive) != (want > 0) {
			t.Errorf("%s: asked %d times: %v", name, asked, err)
		}
	}
}

// The slow suite in e2e/scraped captured these on real Kafka, with Describe alone and OpenTelemetry's receiver behind Prometheus.
func TestFirstCallsWithARealPrometheus(t *testing.T) {
	for group, want := range map[string]struct {
		cause string
		// capacity is what one consumer was set to handle, in records a second.
		capacity float64
	}{
		"shortage": {"too-few-consumers", 25}, "stall": {"group-stalled", 0}, "slow-deploy": {"deploy-regression", 6.67}, "harmless-deploy": {},
	} {
		o := captured(t, "testdata/scraped/"+group+".json.gz")
		v := diagnose.Diagnose(o)
		codes := list.Map(v.Findings, func(f rule.Finding) string { return f.Code })
		if strings.Join(list.First(codes, 1), "") != want.cause || (v.Onset != nil) != (want.cause != "") {
			t.Errorf("%s: %v: %s", group, codes, v.Summary)
		}
		for _, s := range v.Group.Shortfalls {
			if math.Abs(s.Capacity.Value/want.capacity-1) > 0.1 {
				t.Errorf("%s: a consumer handles %.3g records/s", group, s.Capacity.Value)
			}
		}
		if o.Scrapes = nil; diagnose.Diagnose(o).Onset != nil {
			t.Errorf("%s: the watch alone shows the onset, so this proves nothing of the scrapes", group)
		}
	}
}

func captured(t *testing.T, path string) *observation.Observation {
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	file, _ := io.ReadAll(zip) // the checksum shows what is missing
	o, err := capture.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// asOfItsLastScrape is what `at` gives: no watch, no ids of members, and the ends of the logs that the scrape has.
func asOfItsLastScrape(o *observation.Observation) *observation.Observation {
	samples := o.Scrapes.Samples
	for len(samples) > 1 && samples[len(samples)-1].Repeats(samples[len(samples)-2]) {
		samples = samples[:len(samples)-1]
	}
	last := samples[len(samples)-1]
	o.At, o.Past, o.Watched, o.Scrapes.Samples = last.At, true, 0, samples
	o.History = observation.History{Source: observation.FromWatching, From: o.At, Unbroken: o.At, Stays: o.History.Stays}
	for i, id := range o.Scrapes.Partitions {
		o.Partitions[i] = observation.Partition{
			PartitionID: id, Committed: &last.Committed[i], Log: &observation.Log{End: last.Ends[i], LastStable: last.Ends[i]},
			Commits: []observation.Commit{{Mark: observation.Mark{At: o.At, Offset: last.Committed[i]}, Standing: true}},
		}
	}
	return o
}

func TestRealScrapesAloneShowAPastMoment(t *testing.T) {
	for group, cause := range map[string]string{
		"shortage": "too-few-consumers", "stall": "group-stalled", "slow-deploy": "deploy-regression",
	} {
		v := diagnose.Diagnose(asOfItsLastScrape(captured(t, "testdata/scraped/"+group+".json.gz")))
		if t.Log(v.Summary); v.Finding(cause) == nil || len(v.Faults()) != 1 {
			t.Errorf("%s: %s", group, v.Summary)
		}
	}
}
