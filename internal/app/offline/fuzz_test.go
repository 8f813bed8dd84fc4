package offline_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/app/offline"
	_ "kafkalag/internal/testkit/seeded"
)

// survives fails where a text breaks a reader or a rule, reaches a terminal raw, or is OK on too little.
func survives(t interface{ Error(...any) }, text string) {
	all, err := observeAll("", text)
	if err != nil && strings.ContainsAny(err.Error(), "\x1b\n") {
		t.Error(err)
	}
	for _, o := range all {
		d := diagnose.Diagnose(o)
		said := asJSON([]any{d.Summary, d.Findings, o.Gaps, d.Group.Rates, d.Candidates, offline.Next(o, d.Status, d.Findings)})
		if strings.Contains(said, `\u001b`) || strings.Contains(said, "canary-payload") || d.Status == rule.StatusOK && len(o.Pastes) < 2 && !offline.Captured(o) {
			t.Error(said)
		}
	}
}

func FuzzInput(f *testing.F) {
	for _, text := range modes(f, "4.4.0") {
		f.Add(text[:min(len(text), 1500)])
	}
	f.Add(table(0, "a 0 5000", "b 4990 5000", "- -1 4") + table(1, "a 1000 9000", "b 4990 9000", "- 3 4") + table(4, "a 2000 19000", "b 4990 19000", "- 3 4"))
	f.Add(modes(f, "2.2.2")["gone"])
	for _, name := range []string{"librdkafka-slow", "librdkafka-expired", "kafkajs-slow"} {
		f.Add(logOf(f, name)[:250])
	}
	f.Add(strings.Join(linesWith(logOf(f, "broker-3.9.2"), "restarts")[:6], ""))
	f.Add(strings.Join(linesWith(logOf(f, "java-4.4.0"), "out of range|trimmed-0 to pos|poll timeout")[:4], ""))
	f.Add(`{"format":"kafka-lag-capture","version":1,"observation":{"at":"2026-01-01T00:00:00Z","group":{"id":"g","state":"Empty"},"partitions":[{"topic":"t","committed":1,"log":{"end":9}}]}}`)
	for _, name := range slices.Sorted(maps.Keys(otherTools)) {
		f.Add(otherTools[name](900, 5900, "c-1"))
	}
	f.Add(javaDump("5.00", 100, "") + ofService(f, "py-spy.txt"))
	f.Add(`{"name":"a","connector":{"state":"FAILED","worker_id":"w"},"tasks":[{"id":0,"state":"FAILED","trace":"a.BException\n\tat a.B.c(B.java:1)"}]}`)
	f.Add(hikariGauges("main", 2, 2, 0, 1) + strings.Join(handlersOf(f, "java.txt", "hikari"), ""))
	f.Add("#1 \"consumer\" virtual BLOCKED now\n at a.B.c(B.java:1)\n - waiting to lock <a.B@1>\n#2 \"\"\n a.B.c(B.java:1)\n - locked <a.B@1>")
	f.Add(`{"threadDump":{"threadContainers":[{"threads":[{"tid":"1","name":"consumer","blockedOn":"a.B@1","stack":["a.B.c(B.java:1)"]}]}]}}`)
	f.Add("a-0 0/1 OOMKilled 3 (1m ago) 2h\nName: a-0\nContainers:\n  Reason: OOMKilled\n1m Normal Killing pod/a-0 failed liveness probe")
	f.Add("Topic,Partition,Lag,End Offset\na,0,1,2\nTopic: a Partition: 0 Leader: none Replicas: 1 Isr: ")
	f.Add(`{"level":"error","time":1798212940,"msg":"broker b:9092 connection refused","err":{"type":"AError"}}` +
		"\nE! topic=a partition=1 offset=2\nTraceback (most recent call last):\nKeyError: a")
	f.Fuzz(func(t *testing.T, text string) { survives(t, text) })
}

// Random bytes seldom make a table, so these reach the rules.
func TestAnyNumbersInATable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]int{0, 0, 1, 40, 600, 5000, 90_000, 1 << 45, -700})
		rows := make([]struct {
			owner          string
			committed, end int
		}, rapid.IntRange(1, 4).Draw(t, "partitions"))
		text, minute := "", rapid.SampledFrom([]int{-100, 0}).Draw(t, "timed")
		for range rapid.IntRange(1, 5).Draw(t, "pastes") {
			var lines []string
			for i := range rows {
				row := &rows[i]
				if row.owner == "" || rapid.IntRange(0, 15).Draw(t, "moved") == 15 {
					row.owner = rapid.SampledFrom([]string{"a", "b", "c", "-"}).Draw(t, "owner")
				}
				row.committed, row.end = row.committed+step.Draw(t, "out"), row.end+step.Draw(t, "in")
				lines = append(lines, fmt.Sprint(row.owner, " ", row.committed, row.end))
			}
			minute += rapid.IntRange(0, 4).Draw(t, "minutes")
			text += table(minute, lines...)
		}
		survives(t, text)
	})
}

func TestAnyLinesOfRealInputs(t *testing.T) {
	var sources [][]string
	for _, name := range []string{"runs/3.9.2.txt", "logs/broker-4.4.0.log", "logs/java-4.4.0.log", "logs/kafkajs-poison.log", "logs/spring-ecs.log",
		"service/jcmd.txt", "service/pprof-2.txt", "service/py-spy.txt", "service/micrometer.txt", "service/connect.log", "service/connect-status.json",
		"errors/kafka-python-dns.log", "errors/sarama-tls.log", "errors/kafkajs-password.log", "errors/streams-bug.log",
		"pools/java.txt", "pools/python.txt", "pools/go-mutex-1.txt", "virtual/spring-21.txt", "virtual/locks-25.txt", "virtual/metrics.txt"} {
		sources = append(sources, slices.Collect(strings.Lines(recorded(t, name))))
	}
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(1, 8).Draw(t, "pieces") {
			lines := sources[rapid.IntRange(0, len(sources)-1).Draw(t, "source")]
			from := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			piece := strings.Join(lines[from:min(len(lines), from+30)], "")
			text += piece[:rapid.IntRange(0, len(piece)).Draw(t, "bytes")] + "\n"
		}
		survives(t, text)
	})
}
