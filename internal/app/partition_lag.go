package app

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var partitionLag = Job{
	Tool:  ref.PartitionLag,
	Title: "Show consumer lag by partition, worst first",
	Description: "Show a Kafka consumer group's lag by partition, worst first: in records, and as the age of the first unread record. " +
		"A partition with no committed offset has no lag, only a count of retained records.",
	AgentAdvice: "lag_seconds is that age, not the time to catch up. For the cause of the lag, use diagnose_group.",
	Operands:    "GROUP",
	Examples:    []string{"orders --bootstrap-server localhost:9092", "orders --topic payments --limit 500", "orders --json | jq .total_lag"},
	function:    calls((*App).PartitionLag),
}

// LagArgs are the arguments of PartitionLag.
type LagArgs struct {
	GroupArg
	Topic  string `arg:"topic" value:"TOPIC" help:"Only this topic."`
	Limit  int    `arg:"limit" min:"1" max:"100000" value:"N" help:"Most partitions to list. Default: 50."`
	Offset int    `arg:"offset" min:"0" max:"10000000" value:"N" help:"Rows to skip, for paging. It is not a Kafka offset."`
}

// Lag is one page of a group's partitions, worst first.
type Lag struct {
	Summary           string            `json:"summary"`
	Group             string            `json:"group"`
	State             string            `json:"state,omitempty"`
	TotalLag          *int64            `json:"total_lag,omitempty"`
	LagIsPartial      bool              `json:"total_lag_is_partial,omitempty"`
	MaxLagSeconds     *int64            `json:"max_lag_seconds,omitempty"`
	PartitionCount    int               `json:"partition_count"`
	UnknownPartitions int               `json:"unknown_partitions,omitempty"`
	Partitions        []LagRow          `json:"partitions"`
	Unsubscribed      []staleTopic      `json:"unsubscribed,omitempty"`
	LeftOut           *LeftOut          `json:"left_out,omitempty"`
	Skipped           []observation.Gap `json:"skipped"`
	Subject

	offset int
}

// A LagRow is one partition.
type LagRow struct {
	observation.PartitionLag
	// Owner is the client id of the member that has the partition.
	Owner string `json:"owner,omitempty"`
}

// A staleTopic has commits of the group, and no live member subscribes to it.
type staleTopic struct {
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	Lag        *int64 `json:"lag,omitempty"`
}

// fewTopics is how many topics a result names where it need not name all.
const fewTopics = 10

// PartitionLag reads a group once.
func (a *App) PartitionLag(c Call, args LagArgs) (*Lag, error) {
	o, err := a.cluster.Snapshot(c, args.Group, kafka.Scope{Lag: true, Ages: true, Topic: args.Topic, Skip: args.Offset})
	if err != nil {
		return nil, err
	}
	if err := narrowTo(o, args.Topic); err != nil {
		return nil, err
	}
	lag := o.Lag()
	stale := staleTopics(lag.Unsubscribed)
	r := &Lag{
		Summary: fmt.Sprintf("Group %s. %s", quote.Name(o.Group.ID), lag.Describe()), Group: quote.Text(o.Group.ID), State: quote.Text(o.Group.State),
		TotalLag: lag.Total, LagIsPartial: lag.Partial, MaxLagSeconds: lag.MaxSeconds, PartitionCount: len(lag.Partitions), UnknownPartitions: lag.Unknown,
		Subject: Subject{Observation: o}, Unsubscribed: stale[:min(len(stale), fewTopics)], Skipped: skipped(o.Gaps), offset: min(args.Offset, len(lag.Partitions)),
	}
	if !o.Group.ReadsTopics() {
		r.Summary = fmt.Sprintf("Group %s has the protocol type %s and reads no topics, so lag does not apply.", quote.Name(o.Group.ID), quote.Name(o.Group.ProtocolType))
	}
	if len(stale) > 0 {
		r.Summary += fmt.Sprintf(" Not counted: committed offsets on %s that no member subscribes to.", words.Count(len(stale), "topic"))
	}
	r.Partitions = WithOwners(o.Group, lag.Partitions[r.offset:min(len(lag.Partitions), r.offset+cmp.Or(args.Limit, defaultRows))])
	r.Keep(c.Audience, len(r.Partitions))
	return r, nil
}

func narrowTo(o *observation.Observation, topic string) error {
	if topic == "" || len(o.Partitions) == 0 {
		return nil
	}
	var names []string
	for _, p := range o.Partitions {
		names = append(names, p.Topic)
	}
	if names = slices.Compact(names); !slices.Contains(names, topic) {
		return fmt.Errorf("the group does not read topic %s; it reads %s", quote.Name(topic), words.Series(names, fewTopics))
	}
	o.Partitions = slices.DeleteFunc(o.Partitions, func(p observation.Partition) bool { return p.Topic != topic })
	return nil
}

// WithOwners names the member of g that has each partition.
func WithOwners(g observation.Group, rows []observation.PartitionLag) []LagRow {
	owners := map[observation.PartitionID]string{}
	for _, m := range g.Members {
		name := quote.Text(m.ClientID)
		for _, a := range m.Assigned {
			for _, index := range a.Partitions {
				owners[observation.PartitionID{Topic: a.Topic, Index: index}] = name
			}
		}
	}
	return list.Map(rows, func(row observation.PartitionLag) LagRow { return LagRow{row, owners[row.PartitionID]} })
}

// staleTopics keeps the order of the rows: the topic with the worst partition comes first.
func staleTopics(rows []observation.PartitionLag) []staleTopic {
	var topics []staleTopic
	index := map[string]int{}
	for _, row := range rows {
		if _, seen := index[row.Topic]; !seen {
			index[row.Topic], topics = len(topics), append(topics, staleTopic{Topic: row.Topic, Lag: new(int64(0))})
		}
		t := &topics[index[row.Topic]]
		if t.Partitions++; t.Lag == nil || row.Lag == nil {
			t.Lag = nil
		} else {
			*t.Lag += *row.Lag
		}
	}
	return topics
}

// Keep leaves out all but so many rows.
func (r *Lag) Keep(to ref.Audience, rows int) {
	next := r.offset + rows
	r.Partitions, r.LeftOut = r.Partitions[:rows], new(LeftOut).And(r.PartitionCount-next, to.Sprintf("For the next page use %s=%d, or narrow the list with %s.", ref.Offset, next, ref.Topic))
}
