package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/diagnose"
	"kafkalag/internal/cluster"
	"kafkalag/internal/offsetslog"
	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var listGroups = tool[listArgs, listResult]{
	name:  "list_groups",
	title: "List Kafka consumer groups",
	description: "List Kafka consumer groups with their state and lag, ranked by need of attention, not by the size of the lag. " +
		"Use it when the group's id is unknown. It never waits to watch, so call diagnose_group on a group before acting.",
	run: (*toolbox).listGroups,
}

const (
	// defaultRows fills about the usual size.
	defaultRows = 50
	// A listing diagnoses a fixed number of groups, so that its cost does not grow with the cluster.
	diagnosedGroups, diagnosesAtOnce = 64, 4
	// diagnosisTime is for all of them, and diagnosisBytes of the offsets log for each.
	diagnosisTime, diagnosisBytes = 3 * time.Second, 4 << 20
)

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
	Status            string `json:"status,omitempty"`
	Finding           string `json:"finding,omitempty"`
	Attention         string `json:"attention,omitempty"`

	id     string
	glance diagnose.Glance
}

func (box *toolbox) listGroups(c call, args listArgs) (*listResult, error) {
	survey, err := box.cluster.Survey(c, args.Filter)
	if err != nil {
		return nil, err
	}
	r := &listResult{GroupCount: len(survey.Groups), Groups: []groupRow{}, Skipped: skipped(survey.Gaps)}
	for _, o := range survey.Groups {
		r.Groups = append(r.Groups, newGroupRow(o))
		if o.Lacks(diagnose.PartTopicSettings) && !slices.Contains(r.Skipped, retentionUnknown) {
			r.Skipped = append(r.Skipped, retentionUnknown)
		}
	}
	r.rank()
	if survey.LogReadable {
		box.diagnoseFirst(c, r.Groups)
		r.rank()
	}
	r.summarise(args.Filter)
	r.keep(cmp.Or(args.Limit, defaultRows))
	return r, c.Err()
}

var retentionUnknown = diagnose.Gap{
	Part: diagnose.PartTopicSettings, Reason: "Some topics' retention is unknown, so records about to expire there do not raise a group's rank.",
	Remedy: "Grant this user DescribeConfigs on the topics.",
}

func newGroupRow(o *diagnose.Observation) groupRow {
	glance := o.Glance()
	return groupRow{
		Group: quote.Text(o.Group.ID), Type: quote.Text(string(o.Group.Type)), State: quote.Text(o.Group.State), MemberCount: memberCount(o),
		TotalLag: glance.TotalLag, UnknownPartitions: glance.Unknown,
		Status: string(glance.Status), Finding: glance.Code, Attention: glance.Concern, id: o.Group.ID, glance: glance,
	}
}

func (r *listResult) rank() {
	slices.SortStableFunc(r.Groups, func(a, b groupRow) int { return a.glance.Compare(b.glance) })
}

// diagnoseFirst puts a diagnosis from the offsets log in place of the one look at the first rows, for as long as the time lasts.
func (box *toolbox) diagnoseFirst(c call, rows []groupRow) {
	ctx, cancel := context.WithTimeout(c, diagnosisTime)
	defer cancel()
	scope := everything
	scope.LogBudget = offsetslog.Budget{Bytes: diagnosisBytes, Time: diagnosisTime}
	var calls errgroup.Group
	calls.SetLimit(diagnosesAtOnce)
	for i := range rows[:min(len(rows), diagnosedGroups)] {
		calls.Go(func() (err error) {
			defer survive("list_groups", &err)
			o, err := box.cluster.Observe(ctx, rows[i].id, scope, cluster.Inquiry{Passing: true})
			if err == nil && o.History.Source == diagnose.FromOffsetsLog {
				rows[i] = newGroupRow(o)
			}
			return err
		})
	}
	_ = calls.Wait() // a group that fails keeps its first look
}

func (r *listResult) summarise(filter string) {
	flagged, undiagnosed := 0, 0
	for _, row := range r.Groups {
		if row.Attention != "" {
			flagged++
		}
		if row.Status == "" || row.Status == string(diagnose.StatusUnknown) {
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
		r.Skipped = append(r.Skipped, diagnose.Gap{
			Part:   diagnose.PartHistory,
			Reason: fmt.Sprintf("%s could not be judged without watching: one look cannot tell a draining lag from a stuck one.", words.Count(undiagnosed, "group")),
			Remedy: fmt.Sprintf("Call diagnose_group on them. A listing diagnoses its first %d, given Read on the topic %s.", diagnosedGroups, offsetslog.Topic),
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
func memberCount(o *diagnose.Observation) *int {
	if o.Lacks(diagnose.PartMembers) {
		return nil
	}
	return new(len(o.Group.Members))
}
