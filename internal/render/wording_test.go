package render

import "testing"

func TestProse(t *testing.T) {
	for sentence, want := range map[string]string{
		"tune_consumer sizes both.":                                 "`kafka-lag tune` sizes both.",
		"Call verify_fix until it passes.":                          "Run `kafka-lag verify` until it passes.",
		"Then call tune_consumer again (group_history).":            "Then run `kafka-lag tune` again (`kafka-lag history`).",
		"Call again with offset=50, or narrow the list with topic.": "Run this again with --offset=50, or narrow the list with --topic.",
		"Pass client if it is another.":                             "Pass --client if it is another.",
		"give processing_ms_per_record, config_path or group":       "give --processing-ms-per-record, --config-path or a group",
		"It must call heartbeat() as it goes.":                      "It must call heartbeat() as it goes.",

		// Other people's names stay as they are.
		`Group "diagnose_group" and "a \" list_groups" need diagnose_group.`:   `Group "diagnose_group" and "a \" list_groups" need ` + "`kafka-lag diagnose`.",
		"On partition_lag-0, my.verify_fix, group_history_v2 and a/log_paths.": "On partition_lag-0, my.verify_fix, group_history_v2 and a/log_paths.",
		"LIST_GROUPS\x1b[0m": `LIST_GROUPS\x1b[0m`,
	} {
		if got := Prose(sentence); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestShort(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 999: "999", 1000: "1k", 54_349: "54.3k", 999_999: "1M", 1_250_000_000: "1.25G"} {
		if got := Short(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}
