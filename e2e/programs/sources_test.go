//go:build kafka && slow

package programs

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/testkit/kafkatest"
)

// checkSources compares what was decoded from the brokers' logs with what they describe, and with what was staged.
func (r *run) checkSources(o *observation.Observation) {
	if o.History.Source != observation.FromOffsetsLog || list.Any(o.Partitions, func(p observation.Partition) bool { return p.Leader == nil }) {
		r.t.Errorf("the history is from %s, or a leader is missing", o.History.Source)
	}
	if o.Group.State == observation.Stable {
		present := list.Filter(o.History.Stays, func(l observation.Lifetime) bool { return l.Left.IsZero() })
		logged := list.Map(present, func(l observation.Lifetime) observation.Member { return l.Member })
		if diff := cmp.Diff(o.Group.Members, logged,
			cmpopts.IgnoreFields(observation.StreamThread{}, "Restoring"), cmpopts.EquateEmpty(),
			cmpopts.SortSlices(func(a, b observation.Member) bool { return a.ID < b.ID }),
			cmpopts.SortSlices(func(a, b observation.Assignment) bool { return a.Topic < b.Topic }),
			cmpopts.SortSlices(strings.Compare), cmpopts.SortSlices(func(a, b int32) bool { return a < b })); diff != "" {
			r.t.Errorf("the members as described and as logged:\n%s", diff)
		}
	}
	state := list.Sum(o.Details.Changelogs, func(c observation.Changelog) int64 { return c.End })
	if r.Input.State > 0 && (len(o.Details.Changelogs) != r.Input.Partitions || state < int64(r.Input.State)) {
		r.t.Errorf("the changelogs: %+v", o.Details.Changelogs)
	}
	if r.Program == "share" {
		r.checkShareState(o)
	}
}

func (r *run) checkShareState(o *observation.Observation) {
	if s := o.Group.Share; s == nil || s.RecordLock != 30*time.Second {
		r.t.Errorf("the settings: %+v", s)
	}
	for _, p := range o.Partitions {
		rising := slices.IsSortedFunc(p.Commits, func(a, b observation.Commit) int { return int(a.Offset - b.Offset) })
		if len(p.Commits) == 0 || p.Commits[0].Standing || !rising || p.Commits[len(p.Commits)-1].Offset != *p.Committed {
			r.t.Errorf("the start offsets of partition %d do not lead to %d: %v", p.Index, *p.Committed, p.Commits)
		}
	}

	// With Read on the offsets log alone, the members' past is known and the start offsets' is not.
	deny := kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral).Deny("User:" + kafkatest.Reader).Topics(offsetslog.ShareTopic)
	_, err := r.cluster.Admin.CreateACLs(r.t.Context(), deny.Operations(kadm.OpAll))
	must(r.t, err)
	namesTopic := func(g observation.Gap) bool { return strings.Contains(g.Remedy, offsetslog.ShareTopic) }
	kafkatest.Eventually(r.t, func() error {
		v := r.observe(r.signedIn(kafkatest.Reader), 0)
		if v == nil || !list.Any(v.Observation.Gaps, namesTopic) {
			return errors.New("no gap names the share state")
		}
		if h := v.Observation.History; !h.Whole || h.Source != observation.FromWatching || v.Observation.At.Sub(h.CommitsFrom) > time.Minute {
			r.t.Errorf("without the share state: %+v", h)
		}
		return nil
	})
}
