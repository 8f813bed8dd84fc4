package diagnose_test

import (
	"fmt"
	"slices"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/testkit/story"
)

func TestWhatIsNoSlowBroker(t *testing.T) {
	const members = "member a .. orders-0,orders-1\nmember b .. orders-2,orders-3\n"
	const all, odd, even = "orders-0,orders-1,orders-2,orders-3", "orders-1,orders-3", "orders-0,orders-2"
	for why, text := range map[string]string{
		"hot partitions": "input " + even + " 10\ninput " + odd + " 60\n" + members +
			"commits " + even + " .. every=5\ncommits " + odd + " .. every=5 rate=40",
		"a slow member": "input " + all + " 10\nmember a .. " + even + "\nmember b .. " + odd +
			"\ncommits " + even + " .. every=5\ncommits " + odd + " .. every=5 rate=3",
		"a backlog that drains": "input " + all + " 10\n" + members + "commits " + even + " .. every=5\n" +
			"commits " + odd + " ..-3000 every=5\ncommits " + odd + " -2700.. every=5 rate=11",
		"a paused topic": "input " + even + ",audit-1,audit-3 10\nmember a .. orders-0,audit-1 topics=orders,audit\n" +
			"member b .. orders-2,audit-3 topics=orders,audit\ncommits " + even + " .. every=5\ncommits audit-1,audit-3 ..-600 every=5",
	} {
		o := story.Tell(text)
		for i := range o.Partitions {
			o.Partitions[i].Leader = new(o.Partitions[i].Index % 2)
		}
		if d := diagnose.Diagnose(o); d.Finding("slow-broker") != nil {
			t.Errorf("%s: %s", why, d.Summary)
		}
	}
}

// deployed is a Streams application whose one thread was replaced 390 s ago.
func deployed(more string, thread observation.StreamThread) *observation.Observation {
	o := story.Tell(`input orders-0 10
		member old-StreamThread-1-consumer ..-400 orders-0
		member new-StreamThread-1-consumer -390.. orders-0
		commits orders-0 ..-400 every=30
		json {"group": {"topology": [{"id": "0", "topics": ["orders"]}]}}
		` + more)
	o.Group.Members[0].Streams = &thread
	return o
}

func TestWhatShowsARestore(t *testing.T) {
	const large = `json {"details": {"changelogs": [{"partition": 0, "end": 9000000}]}}` + "\n"
	const committed = "commits orders-0 -300..-270 every=30"
	task := func(offset, end int64) []observation.TaskOffset {
		return []observation.TaskOffset{{Subtopology: "0", Offset: offset, End: end}}
	}
	for why, c := range map[string]struct {
		o    *observation.Observation
		want string
	}{
		"its own report":          {deployed("", observation.StreamThread{Restoring: task(1e6, 3e6)}), "sure 780"},
		"a commit after a report": {deployed("commit orders-0 -50 70000", observation.StreamThread{Restoring: task(1e6, 3e6)}), ""},
		"a report after a commit": {deployed(committed, observation.StreamThread{Restoring: task(1e6, 3e6)}), "sure 0"},
		"an empty disk":           {deployed(large, observation.StreamThread{}), "likely 0"},
		"a commit since":          {deployed(large+committed, observation.StreamThread{}), ""},
		"state on its disk":       {deployed(large, observation.StreamThread{LocalState: task(8_999_000, 0)}), ""},
		"no changelog":            {deployed("", observation.StreamThread{}), ""},
	} {
		d, got := diagnose.Diagnose(c.o), ""
		if f := d.Finding("state-restoring"); f != nil {
			got = fmt.Sprint(f.Confidence, " ", f.Numbers["restore_seconds_left"])
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q: %s", why, got, c.want, d.Summary)
		}
	}
}

func TestASilentStreamsThreadHasItsChangelogsRead(t *testing.T) {
	d := diagnose.Diagnose(deployed("", observation.StreamThread{}))
	if !d.Needs.Changelogs || !slices.Contains(d.Findings[0].AlternativeCodes, "state-restoring") {
		t.Errorf("%+v: %s", d.Needs, d.Summary)
	}
}

func TestNoTimeLeftIsGivenOnceSomeTasksAreRestored(t *testing.T) {
	d := diagnose.Diagnose(recording.LoadCapture(t, "../e2e/programs/testdata/recordings/streams-1071-restoring.full.json.gz"))
	if f := d.Finding("state-restoring"); f == nil || f.Numbers["restore_seconds_left"] != 0 {
		t.Errorf("one of its two tasks has finished, and the other did within three minutes: %+v", f)
	}
}
