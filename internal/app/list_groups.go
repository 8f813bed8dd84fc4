package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

var listGroups = Job{
	Tool:  ref.ListGroups,
	Title: "List consumer groups, the most urgent first",
	Description: "List Kafka consumer groups with their state and lag, live trouble first and abandoned groups last. It reports trouble that groups share as one incident. " +
		"It answers at once and never watches a group.",
	AgentAdvice: "Use it when the group's id is unknown, or to see who reads a topic. Call diagnose_group on a group before acting.",
	Operands:    "[FILTER]",
	Examples:    []string{"--bootstrap-server localhost:9092", "orders --limit 200", "--topic payments"},
	function:    calls((*App).ListGroups),
}

const (
	// defaultRows fills about the usual size of an answer over MCP.
	defaultRows = 50
	// topicsInRow and listedCauses leave that room to the rows.
	topicsInRow, listedCauses = 3, 3
)

// ListArgs are the arguments of ListGroups.
type ListArgs struct {
	Filter string `arg:"filter" value:"TEXT" help:"Only groups whose id contains this text, ignoring case."`
	Topic  string `arg:"topic" value:"TOPIC" help:"Only groups that read this topic, with their lag on it."`
	Limit  int    `arg:"limit" min:"1" max:"100000" value:"N" help:"Most groups to list. Default: 50."`
}

// Groups lists the most urgent first.
type Groups struct {
	Summary        string               `json:"summary"`
	GroupCount     int                  `json:"group_count"`
	AbandonedCount int                  `json:"abandoned_count,omitempty"`
	SharedCauses   []triage.SharedCause `json:"shared_causes,omitempty"`
	Groups         []GroupRow           `json:"groups"`
	LeftOut        *LeftOut             `json:"left_out,omitempty"`
	Skipped        []observation.Gap    `json:"skipped"`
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
	Abandoned         bool        `json:"abandoned,omitempty"`
	// Topics names the first few, and TopicCount is given where those are not all. TopicLag is on the one that was asked for.
	Topics     []string `json:"topics,omitempty"`
	TopicCount int      `json:"topic_count,omitempty"`
	TopicLag   *int64   `json:"topic_lag,omitempty"`
}

// ListGroups ranks every group by one snapshot, and then diagnoses the live ones from the offsets log.
func (a *App) ListGroups(c Call, args ListArgs) (*Groups, error) {
	t, err := a.rankGroups(c, args.Filter, args.Topic)
	if err != nil {
		return nil, err
	}
	if args.Filter+args.Topic == "" {
		a.listing.Store(&listing{at: time.Now(), causes: t.causes})
	}
	listed := list.Filter(t.groups, func(g rankedGroup) bool { return g.reads(args.Topic) })
	r := &Groups{GroupCount: len(listed), Groups: []GroupRow{}, AbandonedCount: list.Count(listed, rankedGroup.abandoned)}
	r.SharedCauses = list.Filter(t.causes, func(s triage.SharedCause) bool {
		return slices.ContainsFunc(listed, func(g rankedGroup) bool { return g.NeedsAttention() && s.Includes(g.Group.ID) })
	})
	if len(listed) == 0 {
		r.Summary = t.describeNone(args)
	} else {
		r.Summary = summariseGroups(c.Audience, listed, r.SharedCauses, args.Topic)
	}
	r.SharedCauses, r.Skipped = r.SharedCauses[:min(len(r.SharedCauses), listedCauses)], t.skipped(c.Audience, listed, args.Topic)
	for _, g := range listed[:min(len(listed), cmp.Or(args.Limit, defaultRows))] {
		r.Groups = append(r.Groups, g.row(args.Topic))
	}
	r.Keep(c.Audience, len(r.Groups))
	return r, nil
}

// GroupIDs lists the groups, and reads nothing else.
func (a *App) GroupIDs(ctx context.Context) ([]string, error) {
	listed, err := a.cluster.List(ctx)
	return list.Map(listed, func(g observation.Group) string { return g.ID }), err
}

func (g rankedGroup) row(topic string) GroupRow {
	row := GroupRow{
		Group: quote.Text(g.Group.ID), Type: quote.Text(string(g.Group.Type)), State: quote.Text(g.Group.State), MemberCount: memberCount(g.Observation),
		TotalLag: g.TotalLag, LagIsPartial: g.Partial, UnknownPartitions: g.Unknown, Status: g.Status, Finding: g.Code, Attention: g.Concern, Abandoned: g.abandoned(),
	}
	topics := g.Case.Topics
	if topic != "" {
		topics = append([]string{topic}, list.Filter(topics, func(name string) bool { return name != topic })...)
		row.TopicLag = lagOn(g.Observation, topic)
	}
	if row.Topics = list.Map(topics[:min(len(topics), topicsInRow)], quote.Text); len(topics) > topicsInRow {
		row.TopicCount = len(topics)
	}
	return row
}

// lagOn sums the partitions of one topic whose lag is known.
func lagOn(o *observation.Observation, topic string) *int64 {
	narrowed := *o
	narrowed.Partitions = list.Filter(o.Partitions, func(p observation.Partition) bool { return p.Topic == topic })
	return narrowed.Lag().Total
}

// Keep leaves out all but so many rows.
func (r *Groups) Keep(to ref.Audience, rows int) {
	r.Groups = r.Groups[:min(rows, len(r.Groups))]
	r.LeftOut = new(LeftOut).And(r.GroupCount-len(r.Groups), to.Sprintf("Narrow the list with %s or %s, or raise %s.", ref.Filter, ref.Topic, ref.Limit))
}
