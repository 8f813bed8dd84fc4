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
