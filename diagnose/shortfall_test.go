package diagnose_test

import (
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/testkit/story"
)

func TestMembersWithOnePartitionEachAreEvenlyAssigned(t *testing.T) {
	d := diagnose.Diagnose(story.Tell(`
		input orders-0 20
		input orders-1 5 -300=40
		member a .. orders-0
		member b .. orders-1
		commits orders-0,orders-1 .. every=5 rate=8`))
	if d.Finding("uneven-assignment") != nil || d.Finding("slow-processing") == nil {
		t.Errorf("%+v", d.Findings)
	}
}
