package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pasted is one run of kafka-consumer-groups at a minute past noon. Partition 1 always keeps up.
func pasted(minute, committed, end int, owner string) string {
	return fmt.Sprintf("Fri Dec 25 12:%02d:00 UTC 2026\n\nGROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"+
		"billing orders 0 %d %d %d %s\nbilling orders 1 %[3]d %[3]d 0 %[5]s\n", minute, committed, end, end-committed, owner)
}

const (
	owned       = "c-1-5c1d2f0a-1111-4222-8333-444455556666 /10.0.0.7 c-1"
	pollTimeout = "WARN [Consumer clientId=c-1, groupId=billing] consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms\n"
)

func TestOffline(t *testing.T) {
	t.Parallel()
	p, elsewhere, temporary := person{T: t, folder: t.TempDir()}, t.TempDir(), t.TempDir()
	piping := func(stdin, line string, code int, pattern string) {
		t.Helper()
		cmd := p.command(line, "TMPDIR="+temporary)
		cmd.Stdin = strings.NewReader(stdin)
		p.expectOf(cmd, code, pattern)
	}
	first := pasted(0, 1000, 9000, owned)
	piping(first, "offline", 3, `^UNKNOWN billing\n.*8,000.*\nNext\n`)
	piping(first+pasted(5, 19_000, 19_000, owned), "offline billing --offline", 0, `^OK billing\n`)
	piping(pasted(0, 50, 50, "- - -")+pasted(4, 50, 50, "- - -"), "offline", 1, `^WARN billing · no-consumers\n`)

	p.write("first", first)
	later := p.write(filepath.Join(elsewhere, "later.txt"), pasted(4, 1000, 19_000, owned))
	const stalled = `^ERROR billing · partition-stalled\n.*Lag over time ▁.*█ 8k–18k`
	piping("", "offline first "+later+" --report stall.html", 2, stalled)
	piping(pollTimeout, "offline billing --paths first --paths "+later+" -", 2, `^ERROR billing.*max.poll.interval.ms`)
	if page := p.read("stall.html"); !strings.Contains(page, "12:04:00: 18,000 records") || !strings.Contains(page, "Rebalances are unknown") {
		t.Error(page)
	}

	piping("hello", "offline", 3, `^UNKNOWN.*Nothing in standard input was recognised`)
	piping(first, "offline frist.txt", 3, `no file "frist.txt"`)
	piping(first, "offline orders", 3, `nothing on group "orders"`)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}

func TestDiagnoseReadsLogsAnywhere(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	log := p.write(filepath.Join(t.TempDir(), "app.log"), pollTimeout)
	p.write("quiet.log", "INFO [Consumer clientId=c-1, groupId=billing] Successfully joined group with generation 1\n")
	p.expect("diagnose billing --window-seconds 0 --log-paths quiet.log "+log, 1, `max.poll.interval.ms`)
}

func TestAReportNamesCommandsAlsoBesideJSON(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	storm, err := filepath.Abs("../../internal/app/offline/testdata/logs/java-4.4.0.log.gz")
	noError(t, err)
	p.expect("offline --group poll-storm --json --report storm.html "+storm, 2, `tune_consumer`)
	if page := p.read("storm.html"); !strings.Contains(page, "<code>kafka-lag tune</code>") || strings.Contains(page, "tune_consumer") {
		t.Error(page)
	}
}
