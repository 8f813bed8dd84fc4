package tuning

import (
	"path/filepath"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/testkit/recording"
)

// TestTheCureFitsTheFinding tunes every incident that was recorded on real Kafka with one of these findings.
func TestTheCureFitsTheFinding(t *testing.T) {
	cures := map[string]string{"too-few-consumers": clients.Threads, "uneven-assignment": clients.Strategy, "duplicate-instance-id": clients.InstanceID}
	paths, _ := filepath.Glob("../../diagnose/testdata/quick/*.full.json.gz")
	cured := map[string]bool{}
	for _, path := range paths {
		r, err := recording.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		plan, _ := tune(Input{Client: "spring", Config: config{clients.Threads: "1", clients.InstanceID: "one"}, Live: diagnose.Diagnose(r.Observation)})
		for _, s := range append(plan.Settings, plan.Remove...) {
			if want := cures[plan.Finding]; want != "" && s.Purpose == "cure" {
				if cured[plan.Finding] = true; s.PlainKey != want || s.PlainKey == clients.Strategy && s.PlainValue != "roundrobin,range" {
					t.Errorf("%s: %s=%s is no cure for %s", path, s.Key, s.Value, plan.Finding)
				}
			}
		}
	}
	if len(cured) != len(cures) {
		t.Errorf("only %v were cured", cured)
	}
}
