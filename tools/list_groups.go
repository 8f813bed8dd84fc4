package tools

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var listGroups = tool[listArgs, listResult]{
	name:  "list_groups",
	title: "List Kafka consumer groups",
	description: "List Kafka consumer groups with their state and lag, those that need attention first. " +
		"Use it when the group's id is unknown. It takes one quick look, so it names no cause: call diagnose_group for that.",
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
	Summary    string         `json:"summary"`
	GroupCount int            `json:"group_count"`
	Groups     []groupRow     `json:"groups"`
	LeftOut    *leftOut       `json:"left_out,omitempty"`
	Skipped    []diagnose.Gap `json:"skipped"`
}

type groupRow struct {
	Group             string `json:"group"`
	Type              string `json:"type"`
	State             string `json:"state,omitempty"`
	MemberCount       *int   `json:"member_count,omitempty"`
	TotalLag          *int64 `json:"total_lag,omitempty"`
	UnknownPartitions int    `json:"unknown_partitions,omitempty"`
	Attention         string `json:"attention,omitempty"`

	glance diagnose.Glance
}

func (box *toolbox) listGroups(c call, args listArgs) (*listResult, error) {
	observations, gaps, err := box.cluster.Survey(c, args.Filter)
	if err != nil {
		return nil, err
	}
	r := &listResult{GroupCount: len(observations), Groups: []groupRow{}, Skipped: skipped(gaps)}
	flagged, incomplete := 0, 0
	for _, o := range observations {
		glance := o.Glance()
		r.Groups = append(r.Groups, groupRow{
			Group: quote.Text(o.Group.ID), Type: quote.Text(string(o.Group.Type)), State: quote.Text(o.Group.State), MemberCount: memberCount(o),
			TotalLag: glance.TotalLag, UnknownPartitions: glance.Unknown, Attention: glance.Concern, glance: glance,
		})
		if glance.Concern != "" {
			flagged++
		}
		if len(o.Gaps) > 0 {
			incomplete++
		}
	}
	if incomplete > 0 {
		r.Skipped = append(r.Skipped, diagnose.Gap{
			Part: diagnose.PartLag, Reason: fmt.Sprintf("Part of %s could not be seen.", words.Count(incomplete, "group")), Remedy: "partition_lag says why for each.",
		})
	}
	slices.SortStableFunc(r.Groups, func(a, b groupRow) int { return a.glance.Compare(b.glance) })
	r.summarise(args.Filter, flagged)
	r.keep(cmp.Or(args.Limit, defaultRows))
	return r, nil
}

func (r *listResult) summarise(filter string, flagged int) {
	switch {
	case r.GroupCount == 0 && filter != "":
		r.Summary = fmt.Sprintf("No group's id contains %s. Leave filter out to list all.", quote.Name(filter))
	case r.GroupCount == 0:
		r.Summary = "This user sees no consumer groups. Kafka hides those on which it lacks the Describe right."
	case flagged == 0:
		r.Summary = fmt.Sprintf("%s, by lag. One look shows no fault; diagnose_group tells whether a lag is draining.", words.Count(r.GroupCount, "group"))
	default:
		first := r.Groups[0]
		r.Summary = fmt.Sprintf("%s, %s in need of attention. First is %s: %s. Call diagnose_group for the cause.",
			words.Count(r.GroupCount, "group"), words.Number(flagged), quote.Name(first.Group), first.Attention)
	}
}

func (r *listResult) keep(rows int) {
	r.Groups = r.Groups[:min(rows, len(r.Groups))]
	r.LeftOut = leaveOut(r.GroupCount-len(r.Groups), "Narrow the list with filter, or raise limit.")
}

func (r *listResult) shrink() bool {
	rows := len(r.Groups)
	r.keep(fewer(rows))
	return rows > 0
}

// memberCount is nil where the members could not be seen.
func memberCount(o *diagnose.Observation) *int {
	if o.Lacks(diagnose.PartMembers) {
		return nil
	}
	return new(len(o.Group.Members))
}
