package monitoring

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/diagnose"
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
	text := fmt.Sprint(planFor(t, "connect-quiet-topic", "keda"))
	if !strings.Contains(text, "maxReplicaCount: 30") || !strings.Contains(text, "tasks.max") || !strings.Contains(text, "range assignor") {
		t.Error(text)
	}
}
