package app

import (
	"cmp"
	"context"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
)

// Without a history, the waits of the first datedWaits groups are dated in waitRounds, which is to some seconds in ten minutes.
const datedWaits, waitRounds = 16, 2

// A triage is one look at many groups.
type triage struct {
	// groups has the most urgent first.
	groups []rankedGroup
	causes []rule.SharedCause
	// gaps are those of the listing itself, and historyLimit says why a live group may have no status.
	gaps         []observation.Gap
	historyLimit observation.Gap
}

type rankedGroup struct {
	*observation.Observation
	rule.Case
}

func (g rankedGroup) observed() *observation.Observation { return g.Observation }

func (g rankedGroup) dormant() bool { return g.Standing >= rule.Idle }

func (g rankedGroup) abandoned() bool { return g.Standing >= rule.Abandoned }

// reads is true of every group for a blank topic.
func (g rankedGroup) reads(topic string) bool {
	return topic == "" || slices.Contains(g.Case.Topics, topic)
}

// triage ranks the groups whose id contains filter by one snapshot, and then looks closer at the live ones among those that read topic.
func (a *App) triage(ctx context.Context, filter, topic string) (*triage, error) {
	survey, err := a.cluster.Survey(ctx, filter, model.ActivityLookups)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	t := &triage{gaps: survey.Gaps}
	t.rank(ctx, survey.Groups)
	t.addHistories(ctx, survey, topic)
	t.dateWaits(ctx, survey, topic)
	var leaders rule.Leaders
	if filter == "" {
		leaders = survey.Leader
	}
	t.causes = rule.SharedCauses(model.Map(t.groups, func(g rankedGroup) rule.Case { return g.Case }), leaders)
	return t, ctx.Err()
}

// rank analyses the observations, each in place of any earlier one of its group.
func (t *triage) rank(ctx context.Context, observations []*observation.Observation) {
	fresh := map[string]bool{}
	for _, o := range observations {
		fresh[o.Group.ID] = true
	}
	t.groups = slices.DeleteFunc(t.groups, func(g rankedGroup) bool { return fresh[g.Group.ID] })
	for _, o := range observations {
		if ctx.Err() == nil {
			t.groups = append(t.groups, rankedGroup{o, rule.Triage(ctx, o)})
		}
	}
	slices.SortFunc(t.groups, func(a, b rankedGroup) int { return cmp.Or(a.Compare(b.Priority), cmp.Compare(a.Group.ID, b.Group.ID)) })
}

// addHistories serves first the groups that have members and lag, since nothing else tells their trouble. A snapshot shows that of the stopped ones.
func (t *triage) addHistories(ctx context.Context, survey *kafka.Survey, topic string) {
	var first, next, dormant []*observation.Observation
	for _, g := range t.groups {
		switch {
		case g.Standing == rule.Leftover || !g.reads(topic) && len(g.Case.Topics) > 0: // a history may name the topics of one that shows none
		case g.dormant():
			dormant = append(dormant, g.Observation)
		case g.Standing == rule.Live && !g.Calm():
			first = append(first, g.Observation)
		default:
			next = append(next, g.Observation)
		}
	}
	// Only the first round of look-ups: for so many groups the finer ones would take too long.
	coarse := func(o *observation.Observation) []observation.Lookup { return model.Lookups(o, 0) }
	histories := survey.ReadHistories(ctx, append(first, next...), dormant, ForDiagnosis().Scope, coarse)
	t.historyLimit = histories.Limit
	t.rank(ctx, histories.Observations)
}

// dateWaits finds when trouble began, where no history tells.
func (t *triage) dateWaits(ctx context.Context, survey *kafka.Survey, topic string) {
	undated := model.Filter(t.groups, func(g rankedGroup) bool {
		return g.NeedsAttention() && g.reads(topic) && g.History.Source != observation.FromOffsetsLog
	})
	snapshots := model.Map(undated[:min(len(undated), datedWaits)], rankedGroup.observed)
	for range waitRounds {
		survey.AddPastEnds(ctx, snapshots, model.WaitLookups)
	}
	t.rank(ctx, snapshots)
}
