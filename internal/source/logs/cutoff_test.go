package logs

import (
	"testing"
	"time"

	"kafkalag/internal/observation"
)

func TestLinesAfterTheMomentDoNotCount(t *testing.T) {
	const message = " WARN [Consumer clientId=c, groupId=g] consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms"
	moment := time.Date(2026, 1, 5, 12, 0, 0, 0, time.Local)
	now := moment.Add(20 * time.Minute)
	for layout, later := range map[string]int{time.RFC3339: 1100, time.DateTime: 100, "15:04:05.000": 100} {
		r := NewReader(func(string) bool { return true })
		r.StopAt(moment, now)
		for second := -2; second < later; second++ {
			r.Line(moment.Add(time.Duration(second)*time.Second).Format(layout)+message, observation.LogPlace{})
		}
		r.EndOfInput()
		if logs := r.Logs("g", true, moment); len(logs.Events) != 3 || !logs.ClientsEnd.Equal(moment) {
			t.Errorf("%s: %d events, until %s", layout, len(logs.Events), logs.ClientsEnd)
		}
	}
}
