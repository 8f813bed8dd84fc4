package prometheus

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/list"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// scrapedSpan is the look-back of a diagnosis.
	scrapedSpan = time.Hour
	// mostValues is what one metric may cost: an hour of 500 partitions, scraped every 15 s. A wider group gets a shorter span.
	mostValues = 120_000
	// fewestScrapes are worth reading.
	fewestScrapes = 5
)

// ReadScrapes gives the hour up to a time, or nil and why. today's offsets tell this cluster's series from another's.
func (s Settings) ReadScrapes(
	ctx context.Context, today *observation.Observation, until time.Time, transport http.RoundTripper,
) (*observation.Scrapes, []observation.Gap) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	api, err := s.connect(transport)
	r := &reader{api: api, o: today}
	var scrapes *observation.Scrapes
	if err == nil {
		scrapes, err = r.readScrapes(ctx, until)
	}
	if err == nil && r.partial.Load() { // what is missing would look like a pause
		err = &failure{"it warned that its answer may be partial", ""}
	}
	if err != nil {
		return nil, []observation.Gap{gapOf("Prometheus gave no commits", explain(err))}
	}
	return scrapes, nil
}

func (r *reader) readScrapes(ctx context.Context, until time.Time) (*observation.Scrapes, error) {
	own, q, err := r.findTarget(ctx)
	if err != nil {
		return nil, err
	}
	span := min(scrapedSpan, own.interval()*time.Duration(mostValues/len(r.o.Partitions)))
	if span < fewestScrapes*own.interval() && span < scrapedSpan {
		return nil, &failure{"the group has too many partitions", ""}
	}
	targets, err := r.rawSeries(ctx, q, r.selectors(q), until, span)
	if err != nil {
		return nil, err
	}
	t := newTable(q, r.o.Partitions)
	for latest := successorOf(own, targets, until); latest != nil && t.prepend(latest); {
		earlier := list.Filter(targets, latest.follows)
		if latest = nil; len(earlier) == 1 {
			latest = earlier[0]
		}
	}
	if t.dropUnlike(r.o.Partitions); len(t.Samples) == 0 {
		return nil, &failure{"it has no samples of this group from that time",
			"See how long Prometheus keeps samples, and whether the exporter was up."}
	}
	return &t.Scrapes, nil
}

// findTarget asks in every exporter's names at once. Those that are not there cost the server nothing.
func (r *reader) findTarget(ctx context.Context) (*target, exporters.Queries, error) {
	found := make([][]*target, len(exporters.Readable))
	var asking errgroup.Group
	for i, e := range exporters.Readable {
		asking.Go(func() (err error) {
			found[i], err = r.probe(ctx, exporters.Queries{Exporter: e, GroupID: exporters.Escape(r.o.Group.ID)})
			return err
		})
	}
	err := asking.Wait()
	all := slices.Concat(found...)
	targets := list.Filter(all, func(t *target) bool { return t.End != "" })
	switch own, isOwn := r.ownAmong(targets); {
	case isOwn:
		return own, own.apartFrom(targets), nil
	case err != nil:
	case len(all) == 0:
		err = noSeries(recent)
	case len(targets) == 0:
		err = &failure{all[0].ID + " publishes only the lag",
			"For commits and members, have it scrape " + words.Either(exporters.IDs()) + "."}
	default:
		err = &failure{"its offsets could not be matched to this cluster's", pointAtThisCluster}
	}
	return nil, exporters.Queries{}, err
}

const pointAtThisCluster = "Point --prometheus-url at the server that watches this cluster."

// selectors leaves out the ends of the logs where lag and commit give them, since those two are of one moment.
func (r *reader) selectors(q exporters.Queries) map[string]string {
	names := list.Distinct(list.Map(r.o.Partitions, func(p observation.Partition) string { return p.Topic }))
	topics, selectors := fmt.Sprintf(`%s=~"%s"`, q.Topic, exporters.AnyOf(names...)), map[string]string{}
	if q.Empty.Metric != "" {
		selectors[q.Empty.Metric] = q.Of(q.Empty.Metric, q.Empty.Matcher)
	}
	selectors[q.Members], selectors[q.Lag], selectors[q.Committed] = q.Of(q.Members), q.Of(q.Lag, topics), q.Of(q.Committed, topics)
	if q.Committed == "" || q.WithholdsCommits {
		selectors[q.End] = q.Selector(q.End, topics)
	}
	delete(selectors, "")
	return selectors
}

// successorOf gives the target that had the group at a time: today's, or else the only one of its job. It is nil where there is none.
func successorOf(today *target, targets []*target, at time.Time) *target {
	current := list.Filter(targets, func(t *target) bool {
		_, last := t.span()
		return at.Sub(last) <= recent && t.sameJob(today) && len(t.series[t.Main()])+len(t.series[t.Members]) > 0
	})
	if i := slices.IndexFunc(current, func(t *target) bool { return t.labels.Equal(today.labels) }); i >= 0 {
		return current[i]
	}
	if len(current) != 1 {
		return nil
	}
	return current[0]
}

// A table turns a target's series into scrapes.
type table struct {
	observation.Scrapes
	q      exporters.Queries
	places map[observation.PartitionID]int
	owners map[model.LabelValue]int64
}

func newTable(q exporters.Queries, parts []observation.Partition) *table {
	t := &table{q: q, places: map[observation.PartitionID]int{}, owners: map[model.LabelValue]int64{}}
	t.Exporter = q.ID
	for i, p := range parts {
		t.Partitions, t.places[p.PartitionID] = append(t.Partitions, p.PartitionID), i
	}
	return t
}

// prepend puts a target's scrapes before those in the table. It is false where its offsets do not lead up to them.
func (t *table) prepend(from *target) bool {
	earlier := t.scrapesOf(from)
	if len(t.Samples) > 0 {
		next := t.Samples[0]
		earlier = list.Filter(earlier, func(s observation.Scrape) bool { return s.At.Before(next.At) })
		totals := list.Map(earlier, func(s observation.Scrape) model.SamplePair {
			return model.SamplePair{Timestamp: model.TimeFromUnixNano(s.At.UnixNano()), Value: model.SampleValue(totalOf(s))}
		})
		if len(earlier) == 0 || !leadsTo(totals, totalOf(next), next.At) {
			return false
		}
	}
	t.Samples = append(earlier, t.Samples...)
	return len(earlier) > 0
}

func totalOf(s observation.Scrape) float64 {
	return list.Sum(s.Committed, func(offset int64) float64 { return float64(max(0, offset)) })
}

// A row is one scrape while it is filled in.
type row struct {
	lags, commits, ends, owners []int64
	members                     *int
}

func (t *table) scrapesOf(from *target) []observation.Scrape {
	rows := map[model.Time]*row{}
	rowAt := func(at model.Time) *row {
		if rows[at] == nil {
			absent := func() []int64 { return slices.Repeat([]int64{observation.Absent}, len(t.Partitions)) }
			rows[at] = &row{lags: absent(), commits: absent(), ends: absent(), owners: absent()}
		}
		return rows[at]
	}
	for metric, matrix := range from.series {
		for _, series := range matrix {
			t.fill(rowAt, metric, series)
		}
	}
	var scrapes []observation.Scrape
	for _, at := range slices.Sorted(maps.Keys(rows)) {
		if s := t.scrapeOf(rows[at]); s.Members != nil || slices.Max(s.Committed) >= 0 {
			s.At = at.Time().UTC()
			scrapes = append(scrapes, s)
		}
	}
	return scrapes
}

func (t *table) fill(rowAt func(model.Time) *row, metric string, series *model.SampleStream) {
	const mostMembers = 1 << 20
	q, label := t.q, func(name string) string { return string(series.Metric[model.LabelName(name)]) }
	index, err := strconv.ParseInt(label(q.Partition), 10, 32)
	place, isRead := t.places[observation.PartitionID{Topic: label(q.Topic), Index: int32(index)}]
	owner, saysEmpty := t.ownerOf(series.Metric), metric == q.Empty.Metric && (metric != q.Lag || label(q.Owner) == "unknown")
	for _, s := range series.Values {
		if saysEmpty {
			rowAt(s.Timestamp).members = new(0)
		}
		switch {
		case metric == q.Members && isCount(s):
			rowAt(s.Timestamp).members = new(int(min(s.Value, mostMembers)))
		case err != nil || !isRead:
		case metric == q.Lag:
			row := rowAt(s.Timestamp)
			// An exporter that reads the end before the commit gives a busy partition a lag below zero.
			if row.owners[place] = owner; isCount(s) || s.Value < 0 && q.Committed != "" && !q.WithholdsCommits {
				row.lags[place] = int64(max(0, s.Value))
			}
		case metric == q.Committed && isCount(s):
			rowAt(s.Timestamp).commits[place] = int64(s.Value)
		case metric == q.End && isCount(s):
			rowAt(s.Timestamp).ends[place] = int64(s.Value)
		}
	}
}

func (t *table) ownerOf(series model.Metric) int64 {
	id := series[model.LabelName(t.q.Owner)]
	if id == "" || id == "unknown" {
		return observation.Absent
	}
	if _, known := t.owners[id]; !known {
		t.owners[id] = int64(len(t.Owners))
		t.Owners = append(t.Owners, observation.Member{
			ID: string(id), ClientID: string(series[clientLabel]), Host: string(series[hostLabel]),
		})
	}
	return t.owners[id]
}

func (t *table) scrapeOf(r *row) observation.Scrape {
	s := observation.Scrape{Committed: r.commits, Ends: r.ends, Members: r.members}
	for i, lag := range r.lags {
		switch {
		case lag >= 0 && s.Committed[i] >= 0:
			s.Ends[i] = s.Committed[i] + lag
		case lag >= 0 && s.Ends[i] >= lag:
			s.Committed[i] = s.Ends[i] - lag
		}
	}
	if slices.Max(s.Ends) < 0 {
		s.Ends = nil
	}
	if named := list.Distinct(list.Filter(r.owners, func(owner int64) bool { return owner >= 0 })); len(named) > 0 {
		s.Owners, s.Members = r.owners, new(len(named))
	}
	return s
}

// dropUnlike drops the scrapes up to the last one with a log that was longer than later on: its topic has been created again.
func (t *table) dropUnlike(today []observation.Partition) {
	const aheadShare, aheadRecords = 1.01, 1000 // a scrape may have been read a moment after today's offsets
	for last, s := range slices.Backward(t.Samples) {
		for i, p := range today {
			end, _ := observation.Scraped(s.Ends, i)
			later := float64(observation.ValueOf(p.Log).End)*aheadShare + aheadRecords
			if last+1 < len(t.Samples) {
				if next, found := observation.Scraped(t.Samples[last+1].Ends, i); found {
					later = min(later, float64(next))
				}
			}
			if p.Log != nil && float64(end) > later {
				t.Samples = t.Samples[last+1:]
				return
			}
		}
	}
}
