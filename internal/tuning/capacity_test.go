package tuning

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/testkit/story"
)

const six = "orders-0,orders-1,orders-2,orders-3,orders-4,orders-5"

// fed has 60 records a second from 20 minutes ago. Its commits on each partition are limited from then on, and again after 10 minutes.
func fed(members, first, then string) *diagnose.Verdict {
	return diagnose.Diagnose(story.Tell(fmt.Sprintf(`input %[1]s 2 -1200=10
		%[2]s
		commits %[1]s ..-1200 every=5
		commits %[1]s -1200..-600 every=5 %[3]s
		commits %[1]s -600.. every=5 %[4]s`, six, members, first, then)))
}

const (
	alone   = "member a .. " + six
	doubled = "member a ..-600 " + six + "\nmember b -600.. orders-0,orders-1,orders-2\nmember c -600.. orders-3,orders-4,orders-5"
)

func TestHolds(t *testing.T) {
	for name, c := range map[string]struct {
		in          Input
		holds, lead string
	}{
		"it keeps up with more":           {Input{Live: fed(alone, "", ""), TargetRate: 50}, "yes", "Yes"},
		"it has never had a backlog":      {Input{Live: fed(alone, "", ""), TargetRate: 200}, "unknown", "It is unknown"},
		"a given time is no backlog":      {Input{Live: fed(alone, "", ""), TargetRate: 200, MsPerRecord: 10}, "unknown", "It is unknown"},
		"it drains faster than that":      {Input{Live: fed(alone, "rate=4", "rate=14"), TargetRate: 70}, "yes", "Yes"},
		"it drains more slowly than that": {Input{Live: fed(alone, "rate=4", "rate=14"), TargetRate: 120}, "no", "No"},
		"no rate was asked about":         {Input{Live: fed(alone, "", "")}, "", ""},
	} {
		plan, err := tune(c.in)
		if err != nil || plan.Holds != c.holds || !strings.HasPrefix(strings.Join(plan.Lead(), " "), c.lead) {
			t.Errorf("%s: %q %q %v", name, plan.Holds, plan.Lead(), err)
		}
	}
}

func TestTheDiffFollowsTheFirstAction(t *testing.T) {
	for name, c := range map[string]struct {
		live     *diagnose.Verdict
		replicas string
		want     string
	}{
		"a small step while the sink may be the limit": {fed(alone, "rate=3", "rate=3"), "1", "2"},
		"the full count once a step has helped":        {fed(doubled, "rate=3", "rate=6"), "2", "6"},
		"back from a step that bought nothing":         {fed(doubled, "rate=3", "rate=3"), "2", "1"},
	} {
		plan, err := tune(Input{Live: c.live, Config: config{clients.Replicas: c.replicas}})
		if got := changesOf(plan)[clients.Replicas]; err != nil || got != c.want {
			t.Errorf("%s: %q replicas: %v %v", name, got, plan.Warnings, err)
		}
	}
}

func TestDrainWithin(t *testing.T) {
	// One consumer does 48 a second, and 14,400 records wait.
	live := fed(alone, "rate=8", "rate=8")
	for within, want := range map[time.Duration]int{time.Hour: 2, 4 * time.Minute: 3, 100 * time.Second: 6, 10 * time.Second: 6} {
		plan, err := tune(Input{Live: live, DrainWithin: within})
		late := strings.Contains(strings.Join(plan.Warnings, " "), "cannot be cleared")
		if err != nil || plan.ConsumersNeeded != want || plan.AddPartitions != nil || late != (plan.DrainSeconds > int64(within.Seconds())) {
			t.Errorf("%s: %d consumers for %d s: %s %v", within, plan.ConsumersNeeded, plan.DrainSeconds, plan.Capacity, err)
		}
	}
}
