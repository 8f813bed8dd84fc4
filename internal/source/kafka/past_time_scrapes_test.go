package kafka

import (
	"fmt"
	"testing"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

func TestACountOfMembersGivesTheirAssignmentOnlyWhereTheAssignorSettlesIt(t *testing.T) {
	var parts []observation.PartitionID
	for topic, count := range map[string]int32{"a": 5, "b": 2} {
		for index := range count {
			parts = append(parts, observation.PartitionID{Topic: topic, Index: index})
		}
	}
	for _, c := range []struct {
		assignor string
		members  int
		want     string
	}{
		{"range", 3, "[[{a [0 1]} {b [0]}] [{a [2 3]} {b [1]}] [{a [4]}]]"},
		{"roundrobin", 3, "[[{a [0 3]} {b [1]}] [{a [1 4]}] [{a [2]} {b [0]}]]"},
		{"cooperative-sticky", 1, "[[{a [0 1 2 3 4]} {b [0 1]}]]"},
		{"cooperative-sticky", 2, "[]"},
	} {
		members := assign(parts, c.members, observation.Group{Assignor: c.assignor})
		if got := fmt.Sprint(list.Map(members, func(m observation.Member) []observation.Assignment { return m.Assigned })); got != c.want {
			t.Errorf("%s with %d: %s", c.assignor, c.members, got)
		}
	}
}
