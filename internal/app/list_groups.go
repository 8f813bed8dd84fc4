package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var listGroups = Job{
	Tool:        ref.ListGroups,
	Title:       "List consumer groups, the most urgent first",
	Description: "List Kafka consumer groups with their state and lag, ranked by urgency and not by the size of the lag. It answers at once and never watches a group.",
	AgentAdvice: "Use it when the group's id is unknown. Call diagnose_group on a group before acting.",
	Operands:    "[FILTER]",
	Examples:    []string{"--bootstrap-server localhost:9092", "orders --limit 200"},
	function:    calls((*App).ListGroups),
}

// defaultRows fills about the usual size of an answer over MCP.
const defaultRows = 50

// ListArgs are the arguments of ListGroups.
type ListArgs struct {
	Filter string `arg:"filter" value:"TEXT" help:"Only groups whose id contains this text, ignoring case."`
	Limit  int    `arg:"limit" min:"1" max:"100000" value:"N" help:"Most groups to list. Default: 50."`
}

// Groups lists the most urgent first.
type Groups struct {
	Summary    string            `json:"summary"`
	GroupCount int               `json:"group_count"`
	Groups     []GroupRow        `json:"groups"`
	LeftOut    *LeftOut          `json:"left_out,omitempty"`
	Skipped    []observation.Gap `json:"skipped"`
	Subject
}

// A GroupRow has a Status only where the group was diagnosed.
type GroupRow struct {
	Group             string      `json:"group"`
	Type              string      `json:"type"`
	State             string      `json:"state,omitempty"`
	MemberCount       *int        `json:"member_count,omitempty"`
	TotalLag          *int64      `json:"total_lag,omitempty"`
	LagIsPartial      bool        `json:"total_lag_is_partial,omitempty"`
	UnknownPartitions int         `json:"unknown_partitions,omitempty"`
	Status            rule.Status `json:"status,omitempty"`
	Finding           string      `json:"finding,omitempty"`
	Attention         string      `json:"attention,omitempty"`
}

// ListGroups ranks every group by one snapshot, and then diagnoses the first ones from the offsets log.
func (a *App) ListGroups(c Call, args ListArgs) (*Groups, error) {
	survey, err := a.cluster.Survey(c, args.Filter)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	ranked := rank(c, survey.Groups, nil)
	// Only the first round of look-ups: for so many groups the finer ones would take too long.
	coarse := func(o *observation.Observation) []observation.Lookup { return model.New(o).Lookups(0) }
	ranked = rank(c, survey.WithHistory(c, model.Map(ranked, func(g rankedGroup) *observation.Observation { return g.Observation }), ForDiagnosis().Scope, coarse), ranked)
	r := &Groups{GroupCount: len(ranked), Groups: model.Map(ranked, rankedGroup.row), Skipped: skipped(survey.Gaps)}
	if slices.ContainsFunc(ranked, func(g rankedGroup) bool { return g.Lacks(observation.PartTopicSettings) }) {
		r.Skipped = append(r.Skipped, observation.Gap{
			Part: observation.PartTopicSettings, Reason: "The retention of some topics is unknown, so the ranking misses records that are about to expire there.",
			Remedy: "Grant this user DescribeConfigs on the topics.",
		})
	}
	r.summarise(c.Audience, args.Filter)
	r.Keep(c.Audience, cmp.Or(args.Limit, defaultRows))
	return r, c.Err()
}

// GroupIDs lists the groups, and reads nothing else.
func (a *App) GroupIDs(ctx context.Context) ([]string, error) {
	listed, err := a.cluster.List(ctx)
	return model.Map(listed, func(g observation.Group) string { return g.ID }), err
}

type rankedGroup struct {
	*observation.Observation
	rule.Priority
}

// rank analyses the observations, except those that stand at the same place in an earlier ranking.
func rank(ctx context.Context, observations []*observation.Observation, earlier []rankedGroup) (ranked []rankedGroup) {
	for i, o := range observations {
		switch {
		case ctx.Err() != nil:
			return nil
		case earlier != nil && earlier[i].Observation == o:
			ranked = append(ranked, earlier[i])
		default:
			ranked = append(ranked, rankedGroup{o, rule.PriorityOf(ctx, o)})
		}
	}
	slices.SortStableFunc(ranked, func(a, b rankedGroup) int { return a.Compare(b.Priority) })
	return ranked
}

func (g rankedGroup) row() GroupRow {
	return GroupRow{
		Group: quote.Text(g.Group.ID), Type: quote.Text(string(g.Group.Type)), State: quote.Text(g.Group.State), MemberCount: memberCount(g.Observation),
		TotalLag: g.TotalLag, LagIsPartial: g.Partial, UnknownPartitions: g.Unknown, Status: g.Status, Finding: g.Code, Attention: g.Concern,
	}
}

func (r *Groups) summarise(to ref.Audience, filter string) {
	flagged, undiagnosed := 0, 0
	for _, row := range r.Groups {
		if row.Attention != "" {
			flagged++
		}
		if row.Status == "" || row.Status == rule.StatusUnknown {
			undiagnosed++
		}
	}
	const unlisted = " Groups that this user lacks Describe on are not listed, nor are those whose coordinator is down."
	switch count := words.Count(r.GroupCount, "group"); {
	case r.GroupCount == 0 && filter != "":
		r.Summary = "No group id contains " + quote.Name(filter) + "." + unlisted
	case r.GroupCount == 0:
		r.Summary = "No consumer groups were found." + unlisted
	case flagged == 0 && undiagnosed == 0:
		r.Summary = count + ", all OK."
	case flagged == 0:
		r.Summary = to.Sprintf("%s. One snapshot shows no fault, but cannot prove health. Run %s, starting with %s.", count, ref.DiagnoseGroup, quote.Name(r.Groups[0].Group))
	default:
		r.Summary = fmt.Sprintf("%s, %s in need of attention. The most urgent is %s: %s", count, words.Number(flagged), quote.Name(r.Groups[0].Group), r.Groups[0].Attention)
	}
	if undiagnosed > 0 {
		r.Skipped = append(r.Skipped, observation.Gap{
			Part:   observation.PartHistory,
			Reason: fmt.Sprintf("No status is known for %s: one snapshot cannot show whether lag is falling or stuck.", words.Count(undiagnosed, "group")),
			Remedy: to.Sprintf("Run %s on them. With Read on the topic %s, this list diagnoses its first %d groups.", ref.DiagnoseGroup, offsetslog.Topic, kafka.GroupsWithHistory),
		})
	}
}

// Keep leaves out all but so many rows.
func (r *Groups) Keep(to ref.Audience, rows int) {
	rows = min(rows, len(r.Groups))
	r.Groups, r.LeftOut = r.Groups[:rows], r.LeftOut.And(len(r.Groups)-rows, to.Sprintf("Narrow the list with %s, or raise %s.", ref.Filter, ref.Limit))
}
