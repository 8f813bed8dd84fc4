package logs

import (
	"strings"
	"testing"
	"time"

	"kafkalag/internal/observation"
)

// FuzzLog is for the slicing of lines, which the slower fuzzing of whole inputs seldom reaches.
func FuzzLog(f *testing.F) {
	for _, log := range []string{
		"app-1 | 2026-03-07T10:00:00+01:00 ERROR [main] a.b.C - [Consumer clientId=c, groupId=g] b/1.2.3.4:9092 connection refused (a.b.C:1)",
		`W! {"level":"error","time":1798212940,"logger":"kafkajs","msg":"topic=a partition=1 offset=2","err":{"type":"AError"},"s":"a\n\tat b"}`,
		"%3|1798212940.501|FAIL|rdkafka#consumer-1| [thrd:main]: t [0]: offset reset (at offset 4) offset out of range ('h', 9092)",
		"Traceback (most recent call last):\n  File \"a\"\nkafka.errors.AB: out of memory\nException in thread \"a\" a.BException: c\n\tat a.B.c(B.java:1)",
		"E0307 10:00:00 PM <Error> level=warn [GroupId g] Member m left the streams group; Restoration in progress for {end=2 position=1}",
	} {
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		r := NewReader(func(string) bool { return true })
		for i, line := range strings.Split(log, "\n") {
			r.Line(line, observation.LogPlace{Line: i + 1})
		}
		r.EndOfInput()
		for _, group := range r.Groups() {
			for _, s := range r.Logs(group, true, time.Time{}).Shapes {
				if names := s.Logger + s.Exception; nameAt(names) != names || s.Line < 1 {
					t.Errorf("%+v", s)
				}
			}
		}
	})
}
