package tools

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var listGroups = tool[listArgs, listResult]{
	name:  "list_groups",
	title: "List Kafka consumer groups",
	description: "List Kafka consumer groups with their state and lag, ranked by need of attention, not by the size of the lag. " +
		"Use it when the group's id is unknown. It never waits to watch, so call diagnose_group on a group before acting.",
	run: (*toolbox).listGroups,
}

// defaultRows fills about the usual size.
const defaultRows = 50

type listArgs struct {
	Filter string `json:"filter,omitempty" jsonschema_description:"Only groups whose id contains this text, in any case."`
	Limit  int    `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100000" jsonschema_description:"Most groups to list. Default 50; about 150 fit in an answer."`
}

func (a listArgs) wantsMore() bool { return a.Limit > 0 }

type listResult struct {
	Summary    string            `json:"summary"`
	GroupCount int               `json:"group_count"`
	Groups     []groupRow        `json:"groups"`
	LeftOut    *leftOut          `json:"left_out,omitempty"`
	Skipped    []observation.Gap `json:"skipped"`
}

type groupRow struct {
	Group             string `json:"group"`
	Type              string `json:"type"`
	State             string `json:"state,omitempty"`
	MemberCount       *int   `json:"member_count,omitempty"`
	TotalLag          *int64 `json:"total_lag,omitempty"`
	LagIsPartial      bool   `json:"total_lag_is_partial,omitempty"`
	UnknownPartitions int    `json:"unknown_partitions,omitempty"`
	Status            string `json:"status,omitempty"`
	Finding           string `json:"finding,omitempty"`
	Attention         string `json:"attention,omitempty"`
}

func (box *toolbox) listGroups(c call, args listArgs) (*listResult, error) {
	survey, err := box.cluster.Survey(c, args.Filter, everything)
	if err != nil {
		return nil, err
	}
	r := &listResult{GroupCount: len(survey.Groups), Groups: []groupRow{}, Skipped: skipped(survey.Gaps)}
	for _, g := range survey.Groups {
		r.Groups = append(r.Groups, newGroupRow(g))
		if g.Lacks(observation.PartTopicSettings) && !slices.Contains(r.Skipped, retentionUnknown) {
			r.Skipped = append(r.Skipped, retentionUnknown)
		}
	}
	r.summarise(args.Filter)
	r.keep(cmp.Or(args.Limit, defaultRows))
	return r, c.Err()
}

var retentionUnknown = observation.Gap{
	Part: observation.PartTopicSettings, Reason: "Some topics' retention is unknown, so records about to expire there do not raise a group's rank.",
	Remedy: "Grant this user DescribeConfigs on the topics.",
}

func newGroupRow(g kafka.Surveyed) groupRow {
	return groupRow{
		Group: quote.Text(g.Group.ID), Type: quote.Text(string(g.Group.Type)), State: quote.Text(g.Group.State), MemberCount: memberCount(g.Observation),
		TotalLag: g.TotalLag, LagIsPartial: g.Partial, UnknownPartitions: g.Unknown,
		Status: string(g.Status), Finding: g.Code, Attention: g.Concern,
	}
}

func (r *listResult) summarise(filter string) {
	flagged, undiagnosed := 0, 0
	for _, row := range r.Groups {
		if row.Attention != "" {
			flagged++
		}
		if row.Status == "" || row.Status == string(rule.StatusUnknown) {
			undiagnosed++
		}
	}
	switch {
	case r.GroupCount == 0 && filter != "":
		r.Summary = fmt.Sprintf("No listed group's id contains %s. Kafka lists none that this user may not describe, or whose coordinator is down.", quote.Name(filter))
	case r.GroupCount == 0:
		r.Summary = "This user sees no consumer groups. Kafka hides those on which it lacks the Describe right."
	case flagged == 0 && undiagnosed == 0:
		r.Summary = fmt.Sprintf("%s, all OK.", words.Count(r.GroupCount, "group"))
	case flagged == 0:
		r.Summary = fmt.Sprintf("%s. No fault shows without watching, which does not prove health: begin with diagnose_group on %s.",
			words.Count(r.GroupCount, "group"), quote.Name(r.Groups[0].Group))
	default:
		r.Summary = fmt.Sprintf("%s, %s in need of attention. First is %s: %s",
			words.Count(r.GroupCount, "group"), words.Number(flagged), quote.Name(r.Groups[0].Group), r.Groups[0].Attention)
	}
	if undiagnosed > 0 {
		r.Skipped = append(r.Skipped, observation.Gap{
			Part:   observation.PartHistory,
			Reason: fmt.Sprintf("%s could not be judged without watching: one look cannot tell a draining lag from a stuck one.", words.Count(undiagnosed, "group")),
			Remedy: fmt.Sprintf("Call diagnose_group on them. A listing diagnoses its first %d, given Read on the topic %s.", kafka.StudiedGroups, offsetslog.Topic),
		})
	}
}

func (r *listResult) keep(rows int) {
	r.Groups = r.Groups[:min(rows, len(r.Groups))]
	r.LeftOut = leaveOut(r.GroupCount-len(r.Groups), "Narrow the list with filter, or raise limit.")
}

// shrink gives up the sentences of all but the first few rows before any row.
func (r *listResult) shrink() bool {
	const explainedRows = 5
	for i := len(r.Groups) - 1; i >= explainedRows; i-- {
		if row := &r.Groups[i]; row.Attention != "" && row.Finding != "" {
			row.Attention = ""
			return true
		}
	}
	rows := len(r.Groups)
	r.keep(fewer(rows))
	return rows > 0
}

// memberCount is nil where the members could not be seen.
func memberCount(o *observation.Observation) *int {
	if o.Lacks(observation.PartMembers) {
		return nil
	}
	return new(len(o.Group.Members))
}
