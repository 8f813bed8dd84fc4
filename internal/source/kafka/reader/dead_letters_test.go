package reader

import (
	"slices"
	"testing"

	"kafkalag/internal/observation"
)

func TestDeadLetterNames(t *testing.T) {
	names := deadLetterNames(&observation.Observation{
		Group:      observation.Group{ID: "billing"},
		Partitions: []observation.Partition{{PartitionID: observation.PartitionID{Topic: "orders"}}},
	})
	for _, name := range []string{"orders.DLT", "billing-dlq", "error.orders.billing"} {
		if !slices.Contains(names, name) {
			t.Errorf("%s is not among %v", name, names)
		}
	}
}

func TestAShareGroupNamesItsDeadLetterTopicOnce(t *testing.T) {
	for _, topic := range []string{"failures", "billing.dlq"} {
		names := deadLetterNames(&observation.Observation{
			Group: observation.Group{ID: "billing", Share: &observation.ShareSettings{DeadLetterTopic: topic}},
		})
		if i := slices.Index(names, topic); i < 0 || slices.Contains(names[i+1:], topic) {
			t.Errorf("%s in %v", topic, names)
		}
	}
}
