package tools

import (
	"strings"
	"testing"
)

func TestABadAtSaysWhatToChange(t *testing.T) {
	_, agent := fakeCluster(t, 1, "billing")
	for _, c := range []struct {
		args arguments
		want string
	}{
		{arguments{"at": "yesterday"}, "RFC 3339"},
		{arguments{"at": "2026-01-05 11:40"}, "RFC 3339"},
		{arguments{"at": "0001-01-01T00:00:00Z"}, "RFC 3339"},
		{arguments{"at": "2999-01-01T00:00:00Z"}, "in the past"},
		{arguments{"at": "-20m"}, "in the past"},
		{arguments{"at": "20m", "window_seconds": 5}, "cannot be watched"},
		{arguments{"at": "20m"}, "no sample covers it"},
	} {
		c.args["group"] = "billing"
		if got := agent.Refusal(t, "diagnose_group", c.args); !strings.Contains(got, c.want) {
			t.Errorf("%v: %s", c.args, got)
		}
	}
}
