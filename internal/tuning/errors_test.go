package tuning

import (
	"strings"
	"testing"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
)

func TestRecordsAreToleratedOnlyWithADeadLetterTopicThatConnectAccepts(t *testing.T) {
	for name, v := range map[string]struct {
		config    config
		tolerates bool
	}{
		"other topics":            {config{clients.Topics: "t"}, true},
		"a topic of that name":    {config{clients.Topics: "t, archive-dlq"}, false},
		"a pattern that matches":  {config{clients.TopicsRegex: "t|archive.*"}, false},
		"a match of a part":       {config{clients.TopicsRegex: "t|archive"}, true},
		"a pattern set elsewhere": {config{clients.TopicsRegex: clients.Unknown}, false},
		"a pattern for Java only": {config{clients.TopicsRegex: "(?!t).*"}, false},
		"the user's own topic":    {config{clients.TopicsRegex: "t|archive.*", clients.DeadLetterTopic: "dead"}, true},
	} {
		live := liveGroup(observation.Classic, "range", 3, new(int64(5)))
		live.Observation.Group.ID = "connect-archive"
		failed := observation.Task{State: observation.Failed, Failure: observation.Failure{Converting: true}}
		live.Observation.Connector = &observation.Connector{Name: "archive", Tasks: []observation.Task{failed}}
		plan, err := tune(Input{Client: observation.Connect, Config: v.config, Live: live})
		if err != nil {
			t.Fatal(err)
		}
		says := []string{"topics.regex may match archive-dlq"}
		if v.tolerates {
			says = []string{"producer.* credentials", "Write ACL", "max.message.bytes", "deadletterqueue-produce-failures"}
		}
		if changes := changesOf(plan); (changes[clients.Tolerance] == "all") != v.tolerates {
			t.Errorf("%s: %v", name, changes)
		}
		for _, phrase := range says {
			if !strings.Contains(strings.Join(plan.Warnings, " "), phrase) {
				t.Errorf("%s: no warning says %q: %q", name, phrase, plan.Warnings)
			}
		}
	}
}
