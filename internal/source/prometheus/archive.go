// Package prometheus reads a group's past from whichever lag exporter Prometheus has scraped: the last hour scrape by scrape,
// and days of its total lag.
package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/list"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// patience is for all of one call's queries. It fits into what the longest watch leaves of a tool's deadline.
	patience = 5 * time.Second
	// points is the most samples that one query asks for. Prometheus sums the partitions, so their number does not matter.
	points = 240
	// finestStep is as often as any exporter is scraped.
	finestStep = time.Second
	// recent is how long Prometheus stands by a sample. Two series that end within it are both current.
	recent = 5 * time.Minute
	// A log's end is another cluster's if it is off by this factor and by this many records. A scrape is never so old.
	otherFactor, otherRecords = 2, 10_000
)

// A Query says what to read of a group.
type Query struct {
	// LookBacks are tried in turn while the start of the backlog is not in sight, since a week of a large group is costly.
	LookBacks []time.Duration
	// Stale lists the topics that the group no longer reads, whose lag is left out.
	Stale []string
	// BacklogStart brackets the start of the backlog by the samples so far. after is zero where all of them show one.
	BacklogStart func() (after, by time.Time, found bool)
	// Transport, if set, carries the requests.
	Transport http.RoundTripper
}

// A reader is one call's questions about one group.
type reader struct {
	Query
	api v1.API
	o   *observation.Observation
	// partial is set once an answer has come with a warning, as one does when a store behind it is down.
	partial atomic.Bool
}

// A source is one exporter's view of the group on one cluster.
type source struct {
	exporters.Queries
	cluster model.LabelValue
	lag     []model.SamplePair
	// fit and off compare the end of one log with the live one.
	fit fit
	off float64
}

type fit int

const misfit, untested, fitting fit = -1, 0, 1

// AddArchive sets the observation's Archive. What goes wrong becomes a gap.
func (s Settings) AddArchive(ctx context.Context, o *observation.Observation, query Query) {
	if !o.Group.ReadsTopics() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	api, err := s.connect(query.Transport)
	r := &reader{Query: query, api: api, o: o}
	for _, lookBack := range r.LookBacks {
		if after, _, found := r.BacklogStart(); err == nil && (o.Archive == nil || found && after.IsZero()) {
			err = r.read(ctx, lookBack)
		}
	}
	switch {
	case err != nil && o.Archive != nil:
		r.gap("The history from Prometheus is incomplete", explain(err))
	case err != nil:
		r.gap("Prometheus gave no history", explain(err))
	case o.Archive == nil:
		r.gap("Prometheus gave no history", noSeries(slices.Max(r.LookBacks)))
	case r.partial.Load():
		r.gap("The history from Prometheus is incomplete", &failure{"it warned that its answer may be partial", ""})
	}
	if o.Archive != nil {
		r.noteDoubts()
	}
}

func noSeries(lookBack time.Duration) *failure {
	return &failure{
		"no known exporter has series of this group in the last " + words.Duration(lookBack),
		"Have it scrape " + words.Either(exporters.IDs()) + ", with lag by partition and no filter on this group.",
	}
}

func (r *reader) noteDoubts() {
	a := r.o.Archive
	if a.Doubtful {
		r.gap("The series in Prometheus may be another cluster's",
			&failure{"their offsets could not be matched to this cluster's", pointAtThisCluster})
	}
	if age := r.o.At.Sub(a.Samples[len(a.Samples)-1].At); age > recent {
		r.gap("The history from Prometheus is out of date", &failure{"its last sample of " + a.Exporter + " is " + words.Duration(age) + " old", "See whether the exporter is up."})
	}
}

func (r *reader) gap(what string, why *failure) {
	if g := gapOf(what, why); !slices.Contains(r.o.Gaps, g) {
		r.o.Gaps = append(r.o.Gaps, g)
	}
}

func gapOf(what string, why *failure) observation.Gap {
	return observation.Gap{Part: observation.PartArchive, Reason: what + ": " + why.reason + ".", Remedy: why.remedy}
}

// read fills the Archive step by step, so that what a slow server gave in time is kept.
func (r *reader) read(ctx context.Context, lookBack time.Duration) error {
	whole := span(r.o.At.Add(-lookBack), r.o.At)
	sources, err := r.findSources(ctx, whole)
	if len(sources) == 0 {
		return err
	}
	src, err := r.choose(ctx, sources)
	if err == nil {
		src, err = r.narrow(ctx, src, whole)
	}
	if err != nil || len(src.lag) == 0 {
		return err
	}
	r.o.Archive = &observation.Archive{Exporter: src.ID, Doubtful: src.fit == misfit}
	r.add(src.lag)
	if src.last().Before(whole.End) { // a query frontend such as Thanos's rounds the end down to the step, which can be hours
		if err := r.zoom(ctx, src, span(r.o.At, r.o.At)); err != nil {
			return err
		}
	}
	if first := src.lag[0].Timestamp.Time(); first.Sub(whole.Start) > lookBack/2 { // a young series deserves all the points
		whole = span(first.Add(-whole.Step), r.o.At)
		if err := r.zoom(ctx, src, whole); err != nil {
			return err
		}
	}
	return cmp.Or(r.addMembers(ctx, src, whole), r.findOnset(ctx, src))
}

func (s source) last() time.Time { return s.lag[len(s.lag)-1].Timestamp.Time() }

// span ends at to, since a range is counted from its start and the latest sample matters most.
func span(from, to time.Time) v1.Range {
	step := max(finestStep, (to.Sub(from)/points + time.Second - 1).Truncate(time.Second))
	to = to.Truncate(time.Millisecond)
	return v1.Range{Start: to.Add(-to.Sub(from).Truncate(step)), End: to, Step: step}
}

// findSources asks in every exporter's names at once. Those that are not there cost the server nothing.
func (r *reader) findSources(ctx context.Context, whole v1.Range) ([]source, error) {
	found := make([][]source, len(exporters.Readable))
	var asking errgroup.Group
	for i, e := range exporters.Readable {
		asking.Go(func() error {
			q := exporters.Queries{Exporter: e, GroupID: exporters.Escape(r.o.Group.ID), Stale: r.Stale}
			byCluster, err := r.series(ctx, q, q.TotalLag(), whole)
			for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
				found[i] = append(found[i], source{Queries: q, cluster: cluster, lag: byCluster[cluster]})
			}
			return err
		})
	}
	err := asking.Wait()
	return slices.Concat(found...), err
}

// choose takes the source that is on this cluster, since others may have a group of the same id. It tells
// by the end of one log. Of several exporters there, it takes one that is current, then the one that reaches back furthest.
func (r *reader) choose(ctx context.Context, sources []source) (source, error) {
	if probe := r.longestLog(); probe != nil {
		ends := map[string]map[model.LabelValue][]model.SamplePair{}
		for i, src := range sources {
			if src.End == "" {
				continue
			}
			if ends[src.End] == nil {
				query := src.Ends(fmt.Sprintf(`%s="%s",%s="%d"`, src.Topic, exporters.Escape(probe.Topic), src.Partition, probe.Index))
				var err error
				if ends[src.End], err = r.series(ctx, src.Queries, query, span(r.o.At, r.o.At)); err != nil {
					return source{}, err
				}
			}
			for _, end := range ends[src.End][src.cluster] {
				sources[i].fit, sources[i].off = fitOf(float64(end.Value), float64(probe.Log.End))
			}
		}
	}
	for i, src := range sources {
		if live := r.o.Lag().Total; src.End == "" && live != nil && r.o.At.Sub(src.last()) < recent { // its lag is all that it has
			sources[i].fit, sources[i].off = fitOf(float64(src.lag[len(src.lag)-1].Value), float64(*live))
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), cmp.Compare(r.o.At.Sub(a.last())/recent, r.o.At.Sub(b.last())/recent), cmp.Compare(len(b.lag), len(a.lag)))
	})
	rivals := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.ID != sources[0].ID || s.fit != sources[0].fit })
	best := slices.MinFunc(rivals, func(a, b source) int { return cmp.Compare(a.off, b.off) })
	if len(rivals) > 1 && best.fit == untested {
		best.fit = misfit
	}
	return best, nil
}

// narrow keeps out the other targets that have the group now. They may watch another cluster, with no label to say so.
func (r *reader) narrow(ctx context.Context, src source, whole v1.Range) (source, error) {
	targets, err := r.probe(ctx, src.Queries)
	if src.fit == fitting {
		targets = list.Filter(targets, func(t *target) bool { return t.cluster() == src.cluster })
	}
	if err != nil || len(targets) == 0 || len(targets) == 1 && !src.ByBrokers {
		return src, err
	}
	own, found := r.ownAmong(targets)
	if !found {
		src.fit = misfit
		return src, nil
	}
	// The sum over all targets is what did or did not fit.
	src.Queries, src.cluster, src.fit = own.apartFrom(targets), own.cluster(), fitting
	byCluster, err := r.series(ctx, src.Queries, src.TotalLag(), whole)
	src.lag = byCluster[src.cluster]
	return src, err
}

func fitOf(exported, live float64) (_ fit, off float64) {
	if off = math.Abs(exported - live); max(exported, live) > otherFactor*min(exported, live)+otherRecords {
		return misfit, off
	}
	return fitting, off
}

// longestLog is the partition that best tells one cluster from another, or nil.
func (r *reader) longestLog() (longest *observation.Partition) {
	committed := list.Any(r.o.Partitions, func(p observation.Partition) bool { return p.Committed != nil })
	for i, p := range r.o.Partitions {
		if p.Log != nil && (p.Committed != nil || !committed) && (longest == nil || p.Log.End > longest.Log.End) {
			longest = &r.o.Partitions[i]
		}
	}
	return longest
}

// findOnset looks closer twice: at all since the last calm sample, which may hide a later calm, and then at the step that follows it.
func (r *reader) findOnset(ctx context.Context, src source) error {
	for _, toNow := range []bool{true, false} {
		after, by, found := r.BacklogStart()
		if !found || after.IsZero() {
			return nil
		}
		if toNow {
			by = r.o.At
		}
		if err := r.zoom(ctx, src, span(after, by)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) zoom(ctx context.Context, src source, during v1.Range) error {
	byCluster, err := r.series(ctx, src.Queries, src.TotalLag(), during)
	r.add(byCluster[src.cluster])
	return err
}

// add keeps the samples in order, and the earlier of two for one time.
func (r *reader) add(lag []model.SamplePair) {
	a := r.o.Archive
	for _, s := range lag {
		a.Samples = append(a.Samples, observation.Sample{At: s.Timestamp.Time().UTC(), Lag: int64(s.Value)})
	}
	slices.SortStableFunc(a.Samples, func(a, b observation.Sample) int { return a.At.Compare(b.At) })
	a.Samples = slices.CompactFunc(a.Samples, func(a, b observation.Sample) bool { return a.At.Equal(b.At) })
}

// addMembers takes no count of a group that is not classic, which exporters take for an empty one.
func (r *reader) addMembers(ctx context.Context, src source, during v1.Range) error {
	if !src.CountsMembers() || r.o.Group.Type != observation.Classic {
		return nil
	}
	byCluster, err := r.series(ctx, src.Queries, src.MemberCountOrZero(), during)
	samples := r.o.Archive.Samples
	for _, count := range byCluster[src.cluster] {
		if i, found := slices.BinarySearchFunc(samples, count.Timestamp.Time(), func(s observation.Sample, t time.Time) int { return s.At.Compare(t) }); found {
			samples[i].Members = new(int(count.Value))
		}
	}
	return err
}

// series runs a query that gives one series for each cluster. It keeps only the values that can be counts, and no empty series.
func (r *reader) series(ctx context.Context, q exporters.Queries, query string, during v1.Range) (map[model.LabelValue][]model.SamplePair, error) {
	value, warnings, _, err := r.api.QueryRange(ctx, query, during)
	if err != nil {
		return nil, err
	}
	if len(warnings) > 0 {
		r.partial.Store(true)
	}
	matrix, _ := value.(model.Matrix)
	byCluster := map[model.LabelValue][]model.SamplePair{}
	for _, s := range matrix {
		values := slices.DeleteFunc(s.Values, func(p model.SamplePair) bool { return !(p.Value >= 0 && p.Value < math.MaxInt64) })
		if len(values) > 0 {
			byCluster[s.Metric[model.LabelName(q.Cluster)]] = values[max(0, len(values)-points-1):]
		}
	}
	return byCluster, nil
}
