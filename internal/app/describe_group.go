package app

import (
	"fmt"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var describeGroup = Job{
	Tool:  ref.DescribeGroup,
	Title: "Show a group's state, members, partitions and timeouts",
	Description: "Show a Kafka consumer group as it is now: type, state, coordinator, assignor, members with their partitions and timeouts, " +
		"and the likely client library. A member's rebalance timeout is its max.poll.interval.ms.",
	AgentAdvice: "One snapshot cannot show a rebalance storm: use diagnose_group for that.",
	Operands:    "GROUP",
	Examples:    []string{"orders --bootstrap-server localhost:9092", "--group orders --json"},
	function:    calls((*App).Describe),
}

// A Description is one snapshot of a group.
type Description struct {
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
	Members      []MemberRow         `json:"members"`
	LeftOut      *LeftOut            `json:"left_out,omitempty"`
	Skipped      []observation.Gap   `json:"skipped"`
	Subject
}

// A MemberRow has no PartitionCount while the assignment is hidden.
type MemberRow struct {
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

// Describe reads a group once.
func (a *App) Describe(c Call, args GroupArg) (*Description, error) {
	o, err := a.cluster.Snapshot(c, args.Group, kafka.Scope{Timeouts: true})
	if err != nil {
		return nil, err
	}
	g := o.Group
	r := &Description{
		Group: quote.Text(g.ID), Type: quote.Text(string(g.Type)), State: quote.Text(g.State), ProtocolType: quote.Text(g.ProtocolType),
		Assignor: quote.Text(g.Assignor), Epoch: g.Epoch, Coordinator: g.Coordinator, LikelyClient: o.LikelyClient(),
		MemberCount: memberCount(o), Members: []MemberRow{}, Skipped: skipped(o.Gaps), Subject: Subject{Observation: o},
	}
	hidden := g.Type == observation.Classic && g.State != observation.Stable
	for _, m := range g.Members {
		r.Members = append(r.Members, newMemberRow(m, hidden || !g.ReadsTopics()))
	}
	r.Summary = fmt.Sprintf("Group %s (%s) is %s, with %s.", quote.Name(g.ID), r.Type, r.State, words.Count(len(g.Members), "member"))
	if r.MemberCount == nil {
		r.Summary = fmt.Sprintf("Group %s could not be described. The skipped checks say why.", quote.Name(g.ID))
	}
	if !g.ReadsTopics() {
		r.Summary += " It is not a consumer group: its members read no topics, so it has no lag."
	}
	if hidden && len(g.Members) > 0 {
		r.Summary += " A classic group shows no assignments while it rebalances."
	}
	return r, nil
}

func newMemberRow(m observation.Member, assignmentHidden bool) MemberRow {
	row := MemberRow{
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
