package diagnose_test

import (
	"fmt"
	"strings"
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

func TestAGapOnOneQuietTopicOfManyIsOrdinary(t *testing.T) {
	for topics, stopped := range map[int]bool{1: true, 30: false} {
		text, all := "input t0-0 0.03 -440=0\n", []string{"t0"}
		for i := 1; i < topics; i++ {
			text, all = text+fmt.Sprintf("input t%d-0 1\n", i), append(all, fmt.Sprint("t", i))
		}
		partitions := strings.Join(all, "-0,") + "-0"
		text += "member a .. " + partitions + " topics=" + strings.Join(all, ",") + "\ncommits " + partitions + " .. every=5"
		v := diagnose.Diagnose(story.Tell(text))
		if (v.Finding("input-stopped") != nil) != stopped {
			t.Errorf("%d topics: %s", topics, v.Summary)
		}
	}
}
