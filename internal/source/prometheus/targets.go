package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/list"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
)

// A target is one process that publishes a group. Its series are all of one cluster, whatever their labels say.
type target struct {
	exporters.Queries
	// labels are those that all its series share.
	labels model.Metric
	series map[string]model.Matrix
}

func (t *target) cluster() model.LabelValue { return t.labels[model.LabelName(t.Cluster)] }

// rawSeries gives the samples themselves, with the times of their scrapes, sorted by target. selectors has one for each metric.
func (r *reader) rawSeries(
	ctx context.Context, q exporters.Queries, selectors map[string]string, until time.Time, span time.Duration,
) ([]*target, error) {
	metrics := slices.Sorted(maps.Keys(selectors))
	answers := make([]model.Matrix, len(metrics))
	asking, ctx := errgroup.WithContext(ctx)
	for i, metric := range metrics {
		asking.Go(func() error {
			value, warnings, _, err := r.api.Query(ctx, selectors[metric]+"["+exporters.Duration(span)+"]", until)
			if answers[i], _ = value.(model.Matrix); len(warnings) > 0 {
				r.partial.Store(true)
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	targets := map[string]*target{}
	for i, metric := range metrics {
		for _, s := range list.Filter(answers[i], func(s *model.SampleStream) bool { return s != nil && len(s.Values) > 0 }) {
			labels := targetLabels(q, s.Metric)
			name := labels.String()
			if targets[name] == nil {
				targets[name] = &target{Queries: q, labels: labels, series: map[string]model.Matrix{}}
			}
			targets[name].series[metric] = append(targets[name].series[metric], s)
		}
	}
	return list.Map(slices.Sorted(maps.Keys(targets)), func(name string) *target { return targets[name] }), nil
}

// Exporters that name a partition's owner do so with these labels too.
const clientLabel, hostLabel = "client_id", "member_host"

func targetLabels(q exporters.Queries, series model.Metric) model.Metric {
	labels := series.Clone()
	for _, own := range []string{model.MetricNameLabel, q.Group, q.Topic, q.Partition, q.Owner, clientLabel, hostLabel, "state"} {
		delete(labels, model.LabelName(own))
	}
	return labels
}

// probe gives the targets that have the group now, with their latest samples of the partition that best tells one cluster from another.
func (r *reader) probe(ctx context.Context, q exporters.Queries) ([]*target, error) {
	p := r.longestLog()
	if p == nil {
		return nil, nil
	}
	where := []string{fmt.Sprintf(`%s="%s"`, q.Topic, exporters.Escape(p.Topic))}
	if q.Partition != "" {
		where = append(where, fmt.Sprintf(`%s="%d"`, q.Partition, p.Index))
	}
	// A group with no commit has no series but its count of members.
	main, selector := q.Main(), q.Of(q.Main(), where...)
	if p.Committed == nil && q.Members != "" {
		main, selector = q.Members, q.Of(q.Members)
	}
	if found, err := r.rawSeries(ctx, q, map[string]string{main: selector}, r.o.At, recent); len(found) == 0 || q.End == "" {
		return found, err
	}
	selectors := map[string]string{main: selector}
	if q.Committed != "" {
		selectors[q.Committed] = q.Of(q.Committed, where...)
	}
	if q.Members != "" {
		selectors[q.Members] = q.Of(q.Members)
	}
	if !q.ByBrokers {
		selectors[q.End] = q.Selector(q.End, where...)
	}
	targets, err := r.rawSeries(ctx, q, selectors, r.o.At, recent)
	return list.Filter(targets, func(t *target) bool { return len(t.series[main]) > 0 }), err
}

// samplesOf joins a probed target's series of a metric, since a new owner starts a new one. It leaves out what can be no count.
func (t *target) samplesOf(metric string) (samples []model.SamplePair) {
	for _, s := range t.series[metric] {
		samples = append(samples, list.Filter(s.Values, isCount)...)
	}
	list.SortBy(samples, func(s model.SamplePair) float64 { return float64(s.Timestamp) })
	return samples
}

func isCount(s model.SamplePair) bool { return s.Value >= 0 && s.Value < math.MaxInt64 }

// ownAmong picks a probed target that watches this cluster. It is false where none does, or those of two clusters seem to.
func (r *reader) ownAmong(targets []*target) (*target, bool) {
	fit := list.Filter(targets, r.fits)
	// A mirror may have the same offsets, and then has no members.
	asMany := list.Filter(fit, func(t *target) bool {
		counts := t.samplesOf(t.Members)
		return len(counts) == 0 || (counts[len(counts)-1].Value > 0) == (len(r.o.Group.Members) > 0)
	})
	if len(asMany) > 0 {
		fit = asMany
	}
	if len(fit) == 0 || list.Any(fit, func(t *target) bool { return t.Main() == fit[0].Main() && t.cluster() != fit[0].cluster() }) {
		return nil, false
	}
	// One that is current comes first, then one that shows more of the members.
	return slices.MinFunc(fit, func(a, b *target) int {
		return cmp.Or(cmp.Compare(r.scrapesMissed(a), r.scrapesMissed(b)), cmp.Compare(b.showsOfMembers(), a.showsOfMembers()))
	}), true
}

func (r *reader) scrapesMissed(t *target) int {
	const usualDelay = 2
	_, last := t.span()
	return int(r.o.At.Sub(last) / (usualDelay * t.interval()))
}

func (t *target) showsOfMembers() int {
	switch {
	case t.Owner != "":
		return 2
	case t.Members != "":
		return 1
	}
	return 0
}

// fits compares a probed target with the cluster.
func (r *reader) fits(t *target) bool {
	p := r.longestLog()
	if t.End == "" {
		lags := t.samplesOf(t.Lag)
		lag := list.Sum(r.o.Lag().Partitions, func(row observation.PartitionLag) int64 {
			if row.Topic != p.Topic {
				return 0
			}
			return observation.ValueOf(row.Lag)
		})
		if len(lags) == 0 {
			return false
		}
		verdict, _ := fitOf(float64(lags[len(lags)-1].Value), float64(lag))
		return verdict == fitting
	}
	ends, commits := t.samplesOf(t.End), t.samplesOf(t.Committed)
	if len(ends) == 0 {
		return p.Committed != nil && len(commits) > 0 && leadsTo(commits, float64(*p.Committed), r.o.At)
	}
	// A commit may have been reset a moment ago, so only the log's end has to follow.
	return leadsTo(ends, float64(p.Log.End), r.o.At)
}

// leadsTo reports whether an offset can have gone on from its samples to a later value.
func leadsTo(samples []model.SamplePair, later float64, at time.Time) bool {
	// Offsets of two clusters are seldom within nearShare of each other. A rate may have risen by surge, and an exporter's reading be cached.
	const nearShare, surge, cached, clockError = 0.01, 4, time.Minute, 10 * time.Second
	fastest, last := 0.0, samples[len(samples)-1]
	for i, s := range samples[1:] {
		fastest = max(fastest, float64(s.Value-samples[i].Value)/max(1, s.Timestamp.Sub(samples[i].Timestamp).Seconds()))
	}
	gain, elapsed := later-float64(last.Value), at.Sub(last.Timestamp.Time())+cached
	return gain >= -fastest*clockError.Seconds() && gain <= max(nearShare*later, surge*fastest*elapsed.Seconds())
}

// span gives the times of the target's first and last samples.
func (t *target) span() (first, last time.Time) {
	from, to := model.Latest, model.Earliest
	for _, matrix := range t.series {
		for _, s := range matrix {
			from, to = min(from, s.Values[0].Timestamp), max(to, s.Values[len(s.Values)-1].Timestamp)
		}
	}
	return from.Time(), to.Time()
}

// interval is the usual time between two scrapes, or Prometheus's default.
func (t *target) interval() time.Duration {
	var gaps []float64
	for _, matrix := range t.series {
		for i, s := range matrix[0].Values[1:] {
			gaps = append(gaps, float64(s.Timestamp.Sub(matrix[0].Values[i].Timestamp)))
		}
	}
	return max(finestStep, cmp.Or(time.Duration(list.Median(gaps, list.Itself)), time.Minute))
}

// apartFrom gives queries that leave out the other targets. They let through one that this target took over from, as after a restart.
func (t *target) apartFrom(targets []*target) exporters.Queries {
	q := t.Queries
	if job := t.labels[model.JobLabel]; t.ByBrokers && job != "" {
		q.Target = append(q.Target, fmt.Sprintf(`job=~"%s"`, exporters.AnyOf(string(job), "")))
	}
	for _, other := range targets {
		if other.Main() != t.Main() || other == t || t.follows(other) {
			continue
		}
		names := slices.Concat([]model.LabelName{model.LabelName(t.Cluster), model.JobLabel},
			slices.Sorted(maps.Keys(other.labels)), slices.Sorted(maps.Keys(t.labels)))
		name := names[slices.IndexFunc(names, func(name model.LabelName) bool { return other.labels[name] != t.labels[name] })]
		if model.LegacyValidation.IsValidLabelName(string(name)) {
			q.Target = append(q.Target, fmt.Sprintf(`%s!="%s"`, name, exporters.Escape(string(other.labels[name]))))
		}
	}
	q.Target = list.Distinct(q.Target)
	return q
}

// follows reports whether the target began about when another of its job ended.
func (t *target) follows(earlier *target) bool {
	first, last := t.span()
	began, ended := earlier.span()
	return t.sameJob(earlier) && first.Sub(began) > t.interval() && last.Sub(ended) > t.interval() && first.Sub(ended) < recent
}

func (t *target) sameJob(other *target) bool {
	return other.cluster() == t.cluster() && other.labels[model.JobLabel] == t.labels[model.JobLabel]
}
