package app

import (
	"cmp"
	"context"
	"slices"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
)

// Without a history, the waits of the first datedWaits groups are dated in waitRounds, which is to some seconds in ten minutes.
const datedWaits, waitRounds = 16, 2

// A ranking is one look at many groups.
type ranking struct {
	// groups has the most urgent first.
	groups []rankedGroup
	causes []triage.SharedCause
	// gaps are those of the listing itself, and historyLimit says why a live group may have no status.
	gaps         []observation.Gap
	historyLimit observation.Gap
}

type rankedGroup struct {
	*observation.Observation
	triage.Case
}

// rank gives a group a status only where it has the history that a diagnosis has. That status is
// UNKNOWN where the diagnosis has found no fault yet, and would watch the group.
func rank(o *observation.Observation) rankedGroup {
	v, hasHistory := diagnose.Diagnose(o), o.History.Source == observation.FromOffsetsLog
	c := triage.Of(v, hasHistory && (v.Needs.Watch == 0 || len(v.Faults()) > 0))
	if hasHistory {
		c.Status = cmp.Or(c.Status, rule.StatusUnknown)
	}
	return rankedGroup{o, c}
}

func (g rankedGroup) observed() *observation.Observation { return g.Observation }

func (g rankedGroup) dormant() bool { return g.Activity >= triage.Idle }

func (g rankedGroup) abandoned() bool { return g.Activity >= triage.Abandoned }

// reads is true of every group for a blank topic.
func (g rankedGroup) reads(topic string) bool {
	return topic == "" || slices.Contains(g.Case.Topics, topic)
}

// rankGroups ranks the groups whose id contains filter by one snapshot, and then looks closer at the live ones among those that read topic.
func (a *App) rankGroups(ctx context.Context, filter, topic string) (*ranking, error) {
	survey, err := a.cluster.Survey(ctx, filter, measure.ActivityLookups)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	t := &ranking{gaps: survey.Gaps}
	t.rank(ctx, survey.Groups)
	t.addHistories(ctx, survey, topic)
	t.dateWaits(ctx, survey, topic)
	var leaders triage.Leaders
	if filter == "" {
		leaders = survey.Leader
	}
	t.causes = triage.SharedCauses(t.cases(), leaders)
	return t, ctx.Err()
}

func (t *ranking) cases() []triage.Case {
	return list.Map(t.groups, func(g rankedGroup) triage.Case { return g.Case })
}

// rank analyses the observations, each in place of any earlier one of its group.
func (t *ranking) rank(ctx context.Context, observations []*observation.Observation) {
	fresh := map[string]bool{}
	for _, o := range observations {
		fresh[o.Group.ID] = true
	}
	t.groups = slices.DeleteFunc(t.groups, func(g rankedGroup) bool { return fresh[g.Group.ID] })
	for _, o := range observations {
		if ctx.Err() == nil {
			t.groups = append(t.groups, rank(o))
		}
	}
	slices.SortFunc(t.groups, func(a, b rankedGroup) int { return cmp.Or(a.Compare(b.Priority), cmp.Compare(a.Group.ID, b.Group.ID)) })
}

// addHistories serves first the groups that have members and lag, since nothing else tells their trouble. A snapshot shows that of the stopped ones.
func (t *ranking) addHistories(ctx context.Context, survey *kafka.Survey, topic string) {
	var first, next, dormant []*observation.Observation
	for _, g := range t.groups {
		switch {
		case g.Activity == triage.Leftover || !g.reads(topic) && len(g.Case.Topics) > 0: // a history may name the topics of one that shows none
		case g.dormant():
			dormant = append(dormant, g.Observation)
		case g.Activity == triage.Live && !g.Untroubled():
			first = append(first, g.Observation)
		default:
			next = append(next, g.Observation)
		}
	}
	histories := survey.ReadHistories(ctx, append(first, next...), dormant, ForDiagnosis().Scope, kafka.More{
		Lookups: func(o *observation.Observation, round int) []observation.Lookup {
			return diagnose.Measure(o).Lookups(round)
		},
		Details: func(o *observation.Observation) observation.Needs {
			needs := diagnose.Diagnose(o).Needs // the other details only add to a finding, and take reading records
			return observation.Needs{Quotas: needs.Quotas, Pending: needs.Pending}
		},
	})
	t.historyLimit = histories.Limit
	t.rank(ctx, histories.Observations)
}

// dateWaits finds when trouble began, where no history tells.
func (t *ranking) dateWaits(ctx context.Context, survey *kafka.Survey, topic string) {
	undated := list.Filter(t.groups, func(g rankedGroup) bool {
		return g.NeedsAttention() && g.reads(topic) && g.History.Source != observation.FromOffsetsLog
	})
	snapshots := list.Map(undated[:min(len(undated), datedWaits)], rankedGroup.observed)
	for round := range waitRounds {
		survey.AddPastEnds(ctx, snapshots, func(o *observation.Observation) []observation.Lookup {
			g := diagnose.Measure(o)
			return append(g.WaitLookups(), g.Lookups(round)...) // its input shows whether it has fed another group
		})
	}
	t.rank(ctx, snapshots)
}
