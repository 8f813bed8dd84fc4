package tuning

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/text/ref"
)

// Only the batch size and the poll interval are patched, so that no change of assignor shows that the file is not deployed.
func TestASecondRunBeforeTheDeployCutsNothingMore(t *testing.T) {
	paths, _ := filepath.Glob("../../diagnose/testdata/quick/storm-*.json.gz")
	cured := 0
	for _, path := range paths {
		r, err := recording.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		live := diagnose.Diagnose(r.Observation)
		if live.Group.Storm == nil {
			continue
		}
		tune := func(config map[string]string, ms float64) (cures []Setting, warnings string) {
			plan, err := Tune(Input{Config: config, Live: live, MsPerRecord: ms}, ref.Agent)
			if err != nil {
				t.Fatal(err)
			}
			return slices.DeleteFunc(plan.Settings, func(s Setting) bool { return s.fault != PollIntervalRisk }), strings.Join(append(plan.Lead(), plan.Warnings...), " ")
		}
		for batch := 5; batch <= 2000; batch += 35 {
			config := map[string]string{clients.MaxPollRecords: strconv.Itoa(batch)}
			first, _ := tune(config, 0)
			if len(first) == 0 {
				continue
			}
			if cured++; batch%2 == 0 { // the first run may also have been given the time per record
				first, _ = tune(config, 1000*live.Group.Storm.BatchAtMost()/float64(batch))
			}
			for _, s := range first {
				config[s.PlainKey] = s.PlainValue
			}
			second, warnings := tune(config, 0)
			if len(second) > 0 || !strings.HasPrefix(warnings, "This file may already hold the fix") ||
				!strings.Contains(warnings, "It is not known whether the live members run") {
				t.Fatalf("%s: %d became %v, and then %+v. %s", path, batch, config, second, warnings)
			}
		}
	}
	if cured == 0 {
		t.Error("no recorded storm was sized")
	}
}
