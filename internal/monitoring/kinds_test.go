package monitoring

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
)

func planFor(t *testing.T, program, kind string) Plan {
	t.Helper()
	o := recording.LoadCapture(t, "../../e2e/programs/testdata/recordings/"+program+".full.json.gz")
	return Write(Request{Kind: kind, Live: diagnose.Diagnose(o)})
}

func TestAShareGroupGetsNoAlertOnCommits(t *testing.T) {
	if plan := planFor(t, "share-healthy", "alerts"); len(plan.Files) > 0 || !strings.Contains(plan.Summary, "exit code") {
		t.Errorf("%+v", plan)
	}
}

func TestASinkOfManyTopicsCanScale(t *testing.T) {
	// With one partition in each topic, the largest topic would allow one replica.
	o := recording.LoadCapture(t, "../../e2e/programs/testdata/recordings/connect-quiet-topic.full.json.gz")
	o.Partitions = slices.DeleteFunc(o.Partitions, func(p observation.Partition) bool { return p.Index > 0 })
	text := fmt.Sprint(Write(Request{Kind: "keda", Live: diagnose.Diagnose(o)}))
	if !strings.Contains(text, "maxReplicaCount: 30") || !strings.Contains(text, "tasks.max") || !strings.Contains(text, "range assignor") {
		t.Error(text)
	}
}
