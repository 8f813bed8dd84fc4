package tools

import (
	"fmt"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var describeGroup = tool[groupArg, describeResult]{
	name:  "describe_group",
	title: "Describe a Kafka consumer group",
	description: "Show a Kafka consumer group as it is now: type, state, coordinator, assignor, members with their partitions and timeouts, " +
		"and the likely client library. The rebalance timeout is the member's max.poll.interval.ms. One look cannot show a storm: use diagnose_group.",
	run: (*toolbox).describeGroup,
}

type describeResult struct {
	Summary      string              `json:"summary"`
	Group        string              `json:"group"`
	Type         string              `json:"type,omitempty"`
	State        string              `json:"state,omitempty"`
	ProtocolType string              `json:"protocol_type,omitempty"`
	Assignor     string              `json:"assignor,omitempty"`
	Epoch        *int32              `json:"epoch,omitempty"`
	Coordinator  *observation.Broker `json:"coordinator,omitempty"`
	LikelyClient string              `json:"likely_client,omitempty"`
	MemberCount  *int                `json:"member_count,omitempty"`
	Members      []memberRow         `json:"members"`
	LeftOut      *leftOut            `json:"left_out,omitempty"`
	Skipped      []observation.Gap   `json:"skipped"`
}

type memberRow struct {
	MemberID           string                   `json:"member_id,omitempty"`
	InstanceID         string                   `json:"instance_id,omitempty"`
	ClientID           string                   `json:"client_id"`
	Host               string                   `json:"host"`
	SessionTimeoutMs   int64                    `json:"session_timeout_ms,omitempty"`
	RebalanceTimeoutMs int64                    `json:"rebalance_timeout_ms,omitempty"`
	PartitionCount     *int                     `json:"partition_count,omitempty"`
	Topics             []string                 `json:"topics,omitempty"`
	Assignments        []observation.Assignment `json:"assignments,omitempty"`
}

func (box *toolbox) describeGroup(c call, args groupArg) (*describeResult, error) {
	o, err := box.observe(c, args.Group, kafka.Scope{Timeouts: true}, windowArg{}, nil)
	if err != nil {
		return nil, err
	}
	g := o.Group
	r := &describeResult{
		Group: quote.Text(g.ID), Type: quote.Text(string(g.Type)), State: quote.Text(g.State), ProtocolType: quote.Text(g.ProtocolType),
		Assignor: quote.Text(g.Assignor), Epoch: g.Epoch, Coordinator: g.Coordinator, LikelyClient: o.LikelyClient(),
		MemberCount: memberCount(o), Members: []memberRow{}, Skipped: skipped(o.Gaps),
	}
	hidden := g.Type == observation.Classic && g.State != observation.Stable
	for _, m := range g.Members {
		r.Members = append(r.Members, newMemberRow(m, hidden || !g.ReadsTopics()))
	}
	r.Summary = fmt.Sprintf("Group %s (%s) is %s, with %s.", quote.Name(g.ID), r.Type, r.State, words.Count(len(g.Members), "member"))
	if r.MemberCount == nil {
		r.Summary = fmt.Sprintf("Group %s could not be described; skipped says why.", quote.Name(g.ID))
	}
	if !g.ReadsTopics() {
		r.Summary += " It is no consumer group: its members share out other work, and have neither partitions nor lag."
	}
	if hidden && len(g.Members) > 0 {
		r.Summary += " A classic group shows no assignments while it rebalances."
	}
	return r, nil
}

func newMemberRow(m observation.Member, assignmentHidden bool) memberRow {
	row := memberRow{
		MemberID: quote.Text(m.ID), InstanceID: quote.Text(m.InstanceID), ClientID: quote.Text(m.ClientID), Host: quote.Text(m.Host),
		SessionTimeoutMs: m.SessionTimeout.Milliseconds(), RebalanceTimeoutMs: m.RebalanceTimeout.Milliseconds(),
	}
	if !assignmentHidden {
		row.PartitionCount = new(m.PartitionCount())
	}
	for _, topic := range m.Topics {
		row.Topics = append(row.Topics, quote.Text(topic))
	}
	for _, a := range m.Assigned {
		row.Assignments = append(row.Assignments, observation.Assignment{Topic: quote.Text(a.Topic), Partitions: a.Partitions})
	}
	return row
}

// shrink gives up the members' details before any member.
func (r *describeResult) shrink() bool {
	if slices.ContainsFunc(r.Members, func(m memberRow) bool { return m.MemberID != "" }) {
		for i := range r.Members {
			r.Members[i].MemberID, r.Members[i].Topics, r.Members[i].Assignments = "", nil, nil
		}
		r.Summary += " For size, members are shown without their ids, topics and partitions; partition_lag gives each partition's owner."
		return true
	}
	rows := len(r.Members)
	if rows == 0 {
		return false
	}
	r.Members = r.Members[:fewer(rows)]
	r.LeftOut = leaveOut(*r.MemberCount-len(r.Members), "kafka-consumer-groups --describe --members lists them all.")
	return true
}
