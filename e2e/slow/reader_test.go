//go:build kafka && slow

package slow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/testkit/replay"
)

// detailsAtOnce is how many partitions one observation samples.
const detailsAtOnce = 8

// A reader observes a group as a server does, but with no analysis to say what is worth fetching.
type reader struct {
	cluster  *kafka.Cluster
	settings connection.Settings
	group    string
}

func newReader(t *testing.T, settings connection.Settings, group string) *reader {
	sampling := kafka.New(settings, kafka.Sampling{BetweenCalls: true})
	t.Cleanup(sampling.Close)
	return &reader{sampling, settings, group}
}

func (r *reader) startSampling(ctx context.Context) error {
	_, err := r.cluster.Snapshot(ctx, r.group, app.ForDiagnosis().Scope)
	return err
}

// snapshots watches for each of replay.Watches in turn.
func (r *reader) snapshots(ctx context.Context) ([]replay.Snapshot, error) {
	snapshots, taken := make([]replay.Snapshot, len(replay.Watches)), 0
	var details errgroup.Group // beside the watch, which would otherwise have a hole
	q := app.ForDiagnosis()
	q.Needs = func(o *diagnose.Verdict) observation.Needs {
		snapshot := &snapshots[taken]
		snapshot.Observation = withoutLookups(*o.Observation)
		details.Go(func() error { return r.addDetails(ctx, snapshot) })
		if taken++; taken == len(snapshots) {
			return observation.Needs{}
		}
		// A slow observation can outlast the next watch, which must still be asked for.
		return observation.Needs{Watch: max(replay.Watches[taken], o.Observation.Watched+time.Second)}
	}
	_, err := app.Observe(app.Call{Context: ctx}, r.cluster, r.group, q)
	if err == nil && taken < len(snapshots) {
		err = fmt.Errorf("only %d snapshots were taken", taken)
	}
	return snapshots, errors.Join(err, details.Wait())
}

func withoutLookups(o observation.Observation) *observation.Observation {
	o.Partitions = slices.Clone(o.Partitions)
	for i := range o.Partitions {
		o.Partitions[i].DatedEnds = nil
	}
	o.Gaps = slices.DeleteFunc(slices.Clone(o.Gaps), func(g observation.Gap) bool { return g.Part == observation.PartInput })
	return &o
}

// addDetails reads them on a connection of its own, since an observation ends once it has fetched details.
func (r *reader) addDetails(ctx context.Context, s *replay.Snapshot) error {
	var all []observation.PartitionID
	for _, p := range s.Observation.Partitions {
		all = append(all, p.PartitionID)
	}
	for ids := range slices.Chunk(all, detailsAtOnce) {
		var earlierGaps int
		q := app.Inquiry{Scope: kafka.Scope{Lag: true}}
		q.Needs = func(o *diagnose.Verdict) observation.Needs {
			earlierGaps = len(o.Observation.Gaps)
			return observation.Needs{Keys: ids, Records: lagging(o.Observation, ids), Producers: ids, Quotas: true, Pending: true}
		}
		o, err := app.Observe(app.Call{Context: ctx}, kafka.New(r.settings, kafka.Sampling{}), r.group, q)
		if err != nil {
			return err
		}
		d := o.Observation.Details
		d.Keys, d.Records = append(s.Details.Keys, d.Keys...), append(s.Details.Records, d.Records...)
		d.Transactions = append(s.Details.Transactions, d.Transactions...)
		s.Details = d
		for _, gap := range o.Observation.Gaps[earlierGaps:] {
			if !slices.Contains(s.DetailGaps, gap) {
				s.DetailGaps = append(s.DetailGaps, gap)
			}
		}
	}
	return nil
}

func lagging(o *observation.Observation, among []observation.PartitionID) (ids []observation.PartitionID) {
	for _, p := range o.Partitions {
		if p.Log != nil && p.Committed != nil && *p.Committed < p.Log.End && slices.Contains(among, p.PartitionID) {
			ids = append(ids, p.PartitionID)
		}
	}
	return ids
}
