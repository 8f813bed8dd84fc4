package tools

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var partitionLag = tool[lagArgs, lagResult]{
	name:  "partition_lag",
	title: "Kafka consumer lag by partition",
	description: "Give a Kafka consumer group's lag by partition, in records and in seconds, worst first. lag_seconds is the age of the first unread record, " +
		"not the time to drain. A partition with no commit has no lag, only retained records. For the cause of a lag, use diagnose_group.",
	run: (*toolbox).partitionLag,
}

type lagArgs struct {
	groupArg
	Topic  string `json:"topic,omitempty" jsonschema_description:"Only this topic."`
	Limit  int    `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100000" jsonschema_description:"Most partitions to list. Default 50; about 150 fit in an answer."`
	Offset int    `json:"offset,omitempty" jsonschema:"minimum=0,maximum=10000000" jsonschema_description:"Rows to skip, for paging. It is not a Kafka offset."`
}

func (a lagArgs) wantsMore() bool { return a.Limit > 0 }

type lagResult struct {
	Summary           string            `json:"summary"`
	Group             string            `json:"group"`
	State             string            `json:"state,omitempty"`
	TotalLag          *int64            `json:"total_lag,omitempty"`
	LagIsPartial      bool              `json:"total_lag_is_partial,omitempty"`
	MaxLagSeconds     *int64            `json:"max_lag_seconds,omitempty"`
	PartitionCount    int               `json:"partition_count"`
	UnknownPartitions int               `json:"unknown_partitions,omitempty"`
	Partitions        []lagRow          `json:"partitions"`
	Unsubscribed      []staleTopic      `json:"unsubscribed,omitempty"`
	LeftOut           *leftOut          `json:"left_out,omitempty"`
	Skipped           []observation.Gap `json:"skipped"`

	offset int
}

type lagRow struct {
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

func (box *toolbox) partitionLag(c call, args lagArgs) (*lagResult, error) {
	o, err := box.observe(c, args.Group, kafka.Scope{Lag: true, Ages: true, Topic: args.Topic, Skip: args.Offset}, windowArg{}, nil)
	if err != nil {
		return nil, err
	}
	if err := narrowTo(o, args.Topic); err != nil {
		return nil, err
	}
	lag := o.Lag()
	stale := staleTopics(lag.Unsubscribed)
	r := &lagResult{
		Summary: fmt.Sprintf("Group %s. %s", quote.Name(o.Group.ID), lag.Describe()), Group: quote.Text(o.Group.ID), State: quote.Text(o.Group.State),
		TotalLag: lag.Total, LagIsPartial: lag.Partial, MaxLagSeconds: lag.MaxSeconds, PartitionCount: len(lag.Partitions), UnknownPartitions: lag.Unknown,
		Partitions: []lagRow{}, Unsubscribed: stale[:min(len(stale), fewTopics)], Skipped: skipped(o.Gaps), offset: min(args.Offset, len(lag.Partitions)),
	}
	if !o.Group.ReadsTopics() {
		r.Summary = fmt.Sprintf("Group %s has the protocol type %s and reads no topics, so lag does not apply.", quote.Name(o.Group.ID), quote.Name(o.Group.ProtocolType))
	}
	if len(stale) > 0 {
		r.Summary += fmt.Sprintf(" Not counted: old commits on %s that no member reads.", words.Count(len(stale), "topic"))
	}
	owners := ownersOf(o.Group)
	for _, row := range lag.Partitions[r.offset:min(len(lag.Partitions), r.offset+cmp.Or(args.Limit, defaultRows))] {
		r.Partitions = append(r.Partitions, lagRow{row, owners[row.PartitionID]})
	}
	r.keep(len(r.Partitions))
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
		return fmt.Errorf("the group shows no topic %s; it reads %s", quote.Name(topic), words.Series(names, fewTopics))
	}
	o.Partitions = slices.DeleteFunc(o.Partitions, func(p observation.Partition) bool { return p.Topic != topic })
	return nil
}

func ownersOf(g observation.Group) map[observation.PartitionID]string {
	owners := map[observation.PartitionID]string{}
	for _, m := range g.Members {
		name := quote.Text(m.ClientID)
		for _, a := range m.Assigned {
			for _, index := range a.Partitions {
				owners[observation.PartitionID{Topic: a.Topic, Index: index}] = name
			}
		}
	}
	return owners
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

func (r *lagResult) keep(rows int) {
	r.Partitions = r.Partitions[:rows]
	next := r.offset + rows
	r.LeftOut = leaveOut(r.PartitionCount-next, fmt.Sprintf("Call again with offset=%d, or narrow the list with topic.", next))
}

func (r *lagResult) shrink() bool {
	rows := len(r.Partitions)
	r.keep(fewer(rows))
	return rows > 0
}
