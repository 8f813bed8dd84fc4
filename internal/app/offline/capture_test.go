package offline_test

import (
	"encoding/json"
	"strings"
	"testing"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/testkit/recording"
)

func captureOf(t *testing.T, name string) string {
	r, err := recording.Load("../../../diagnose/testdata/quick/" + name + ".json.gz")
	ok(t, err)
	r.Observation.Group.ID = "g"
	data, err := capture.Encode(r.Observation, "test")
	ok(t, err)
	return string(data)
}

func TestACaptureAmongOtherEvidence(t *testing.T) {
	const untimed = -1
	const open = `{"format": "kafka-lag-capture", "version": 1, "observation": {"at": "2026-03-07T10:00:00Z", "group": {"id": "g", "state": "Stable"}}}`
	hot := captureOf(t, "hot-key.full")
	draining := table(untimed, "a 0 50000") + table(untimed, "a 9000 51000")
	for _, texts := range [][]string{{hot, draining}, {"Here:\r\n```json\r\n" + strings.ReplaceAll(hot, "\n", "\r\n") + "```\r\n" + draining}, {draining + hot}} {
		o := observe(t, "", texts...)
		if expect(t, o, "ERROR hot-partition/likely", "shows more than the pastes"); !offline.Captured(o) {
			t.Error("it came from a capture")
		}
	}
	expect(t, observe(t, "", hot+hot), "ERROR hot-partition/likely", "Only the latest capture")
	expect(t, observe(t, "", open), "UNKNOWN")
	expect(t, observe(t, "", open, draining), "UNKNOWN, keeps up", "were inconclusive")
	if _, err := observeAll("", hot[:len(hot)/2], draining); err == nil || !strings.Contains(err.Error(), "input 1: the capture is damaged") {
		t.Error(err)
	}
}

func TestACaptureWithItsKeysInAnotherOrder(t *testing.T) {
	hot := captureOf(t, "hot-key.full")
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(hot))
	decoder.UseNumber()
	ok(t, decoder.Decode(&fields))
	indented, err := json.MarshalIndent(fields, "", "  ")
	ok(t, err)
	// A map is written with sorted keys, as jq -S does, so the checksum comes before the format.
	for _, text := range []string{asJSON(fields), string(indented), "Here:\n```json\n" + string(indented) + "\n```\n"} {
		expect(t, observe(t, "", text), "ERROR hot-partition/likely")
	}
	const last = `{"observation": {"at": "2026-03-07T10:00:00Z", "group": {"id": "g", "state": "Stable"}}, "version": 1, "format": "kafka-lag-capture"}`
	for _, text := range []string{last, "Here:\n" + last} {
		if o := observe(t, "", text); !offline.Captured(o) || o.Group.ID != "g" {
			t.Errorf("the format may come last: %s", asJSON(o))
		}
	}
}
