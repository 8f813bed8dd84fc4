package offline_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
)

const (
	byPoll    = "a batch takes longer than max.poll.interval.ms"
	bySession = "their heartbeats stop"
	byRestart = "closed or restarted"
	byUnknown = "does not show why"
	storm     = "ERROR rebalance-storm/sure"
)

func logOf(t testing.TB, name string) string { return recorded(t, "logs/"+name+".log") }

func TestRecordedLogs(t *testing.T) {
	type verdict struct{ log, group, want, says string }
	all := []verdict{
		{"java-4.4.0", "poll-storm-848", storm, byPoll},
		{"java-4.4.0", "expired", "ERROR data-expired/sure", "skipped 2,900 records"},
		{"java-3.9.2", "expired", "ERROR data-expired/sure", "skipped 2,900 records"},
		{"java-killed", "", storm, byRestart},
		{"java-frozen", "", storm, bySession},
		{"spring", "spring-slow", storm, byPoll},
		{"spring", "spring-poison", "ERROR poison-record/likely", "offset 7 of poisoned-0"},
		{"spring", "spring-throws", "UNKNOWN", "failed and was skipped"},
		{"spring-ecs", "spring-slow", storm, byPoll},
		{"spring-ecs", "spring-poison", "ERROR poison-record/likely", "offset 7 of poisoned-0"},
		{"spring-ecs", "spring-throws", "UNKNOWN", "failed and was skipped"},
		{"librdkafka-slow", "", storm, byPoll},
		{"librdkafka-frozen", "any name", storm, bySession},
		{"librdkafka-expired", "", "ERROR data-expired/likely", "offset 100 of trimmed-0"},
		{"librdkafka-fenced", "", "UNKNOWN", "fenced by another"},
		{"kafka-python-slow", "kp-slow", storm, byPoll},
		{"kafkajs-poison", "js-poison", "ERROR poison-record/likely", "offset 7 of poisoned-0"},
		// These clients do not log why they were out, and the broker is not told why some left.
		{"aiokafka-slow", "aio-slow", storm, byUnknown},
		{"kafkajs-slow", "js-slow", storm, byUnknown},
		{"sarama-frozen", "sarama-frozen", "ERROR rebalance-storm/likely", byUnknown},
		{"kafka-go-frozen", "kafka-go-frozen", storm, byUnknown},
		{"franz-go-frozen", "franz-frozen", storm, byUnknown},
		{"broker-4.4.0", "rd-slow", storm, byUnknown},
		{"broker-4.4.0", "poll-storm-848", storm, byUnknown},
		{"broker-2.8.2", "poll-storm", storm, byUnknown},
		{"broker-2.8.2", "restarts", storm, byUnknown},
		{"broker-4.4.0", "js-slow", storm, bySession},
		{"broker-4.4.0", "fenced-848", "UNKNOWN", "fenced by another"},
		{"java-2.8.2", "fenced", "ERROR duplicate-instance-id/likely", `\"orders-0\"`},
	}
	for _, version := range versions {
		java, broker := "java-"+version, "broker-"+version
		mixed := map[bool]string{true: "ERROR client-refused/likely", false: "ERROR client-refused/sure"}[version == "3.9.2"]
		all = append(all,
			verdict{java, "poll-storm", storm, byPoll}, verdict{java, "restarts", storm, byRestart}, verdict{broker, "killed", storm, bySession},
			verdict{java, "mixed", mixed, "no assignor in common"}, verdict{java, "healthy", "UNKNOWN", "no timeout"},
			verdict{java, "deploy", "UNKNOWN", "no timeout"}, verdict{broker, "deploy", "UNKNOWN", "no timeout"}, verdict{broker, "gone", "UNKNOWN", "no timeout"})
		if version != "2.8.2" {
			all = append(all, verdict{broker, "poll-storm", storm, byPoll}, verdict{broker, "restarts", storm, byRestart},
				verdict{broker, "fenced", "ERROR duplicate-instance-id/sure", `\"orders-0\"`}, verdict{java, "fenced", "ERROR duplicate-instance-id/sure", `\"orders-0\"`})
		}
	}
	for _, v := range all {
		t.Run(v.log+" "+v.group, func(t *testing.T) { expect(t, observe(t, v.group, logOf(t, v.log)), v.want, v.says) })
	}
}

func linesWith(text, pattern string) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return !regexp.MustCompile(pattern).MatchString(line) })
}

func TestLogsInOtherLayouts(t *testing.T) {
	log := strings.Join(linesWith(logOf(t, "java-4.4.0"), `groupId=poll-storm\]`), "")
	want := diagnose.Diagnose(observe(t, "", log)).Findings
	parts := regexp.MustCompile(`^\[(.{23})\] (.*)`)
	for name, layout := range map[string]func(at time.Time, message string) string{
		"logback": func(at time.Time, m string) string { return at.Format("15:04:05.000") + " [main] " + m },
		"midnight": func(at time.Time, m string) string {
			return at.Add(8*time.Hour+23*time.Minute+30*time.Second).Format("15:04:05.000 ") + m
		},
		"Spark": func(at time.Time, m string) string { return at.Format("06/01/02 15:04:05.000 ") + m },
		"zone": func(at time.Time, m string) string {
			return at.In(time.FixedZone("", -7*3600)).Format(time.RFC3339Nano) + " " + m
		},
		"kubectl": func(at time.Time, m string) string {
			return "[pod/orders-7d9/app] " + at.Format(time.RFC3339Nano) + " " + m
		},
		"colours": func(at time.Time, m string) string {
			return "\x1b[2m" + at.Format(time.RFC3339Nano) + "\x1b[0;39m " + m
		},
		"Logstash": func(at time.Time, m string) string {
			return fmt.Sprintf(`{"message":%q,"@timestamp":%s}`, m, asJSON(at))
		},
		"Log4j": func(at time.Time, m string) string {
			return fmt.Sprintf(`{"timeMillis": %d, "message": %q}`, at.UnixMilli(), m)
		},
		"Gson": func(at time.Time, m string) string {
			return fmt.Sprintf(`{"ts":%.3f,"msg":%s}`, float64(at.UnixMilli())/1000, strings.NewReplacer("=", `\u003d`, "'", `\u0027`).Replace(asJSON(m)))
		},
		"Docker": func(at time.Time, m string) string {
			return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":%s}`, m+"\n", asJSON(at))
		},
		"long": func(at time.Time, m string) string {
			return at.Format(time.RFC3339Nano) + " " + m + "\nDEBUG got " + strings.Repeat("canary-", 40_000*strings.Count(m, "LeaveGroup"))
		},
	} {
		text := eachLine(strings.TrimSpace(log), func(line string) string {
			match := parts.FindStringSubmatch(line)
			at, err := time.Parse("2006-01-02 15:04:05,000", match[1])
			ok(t, err)
			return layout(at, match[2])
		})
		if got := diagnose.Diagnose(observe(t, "", text)).Findings; asJSON(got) != asJSON(want) {
			t.Errorf("%s: want %s\ngot %s", name, asJSON(want), asJSON(got))
		}
	}
	bare := eachLine(log, func(line string) string { return parts.ReplaceAllString(line, "$2") })
	expect(t, observe(t, "", bare), "ERROR rebalance-storm/likely", byPoll, "no times")

	lines := slices.Collect(strings.Lines(log))
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = io.WriteString(zip, strings.Join(lines[:len(lines)/2], ""))
	ok(t, zip.Close())
	if got := diagnose.Diagnose(observe(t, "", strings.Join(lines[len(lines)/2:], ""), packed.String())).Findings; asJSON(got) != asJSON(want) {
		t.Errorf("rotated, and the newest first: %s", asJSON(got))
	}
	if _, err := observeAll("", packed.String()[:packed.Len()/2]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("half an archive: %v", err)
	}
}

func TestKafkaJSThroughOtherLoggers(t *testing.T) {
	for name, layout := range map[string]func(line string, fields map[string]any) string{
		"sorted": func(_ string, fields map[string]any) string { return asJSON(fields) },
		"Docker": func(line string, _ map[string]any) string { return `{"log":` + asJSON(line) + `,"stream":"stdout"}` },
		"NestJS": func(line string, fields map[string]any) string {
			return fmt.Sprintf("[Nest] 1 - %s ERROR [ServerKafka] %.60s %s", fields["timestamp"], strings.Split(fmt.Sprint(fields["message"]), ":")[0], line)
		},
	} {
		text := eachLine(strings.TrimSpace(logOf(t, "kafkajs-poison")), func(line string) string {
			var fields map[string]any
			_ = json.Unmarshal([]byte(line), &fields)
			return layout(line, fields)
		})
		t.Run(name, func(t *testing.T) {
			expect(t, observe(t, "", text), "ERROR poison-record/likely", `"js-poison"`, "offset 7 of poisoned-0")
		})
	}
}

func TestALogExportedAsAJSONArray(t *testing.T) {
	array := "[" + strings.Join(linesWith(logOf(t, "kafkajs-poison"), `^\{`), ",") + "]"
	var indented bytes.Buffer
	ok(t, json.Indent(&indented, []byte(array), "", "  "))
	for _, text := range []string{strings.ReplaceAll(array, "\n", ""), indented.String()} {
		expect(t, observe(t, "", text), "ERROR poison-record/likely", `"js-poison"`, "offset 7 of poisoned-0")
	}
	if _, err := observeAll("", array[:len(array)/2]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Error(err)
	}
}

func TestAPayloadIsNoName(t *testing.T) {
	const payload = `{"groupId":"canary-1","memberId":"canary-2","topic":"canary-3","at":"2031-01-01T00:00:00Z","note":"groupId=canary-4] for partition canary-5 at offset 6"}`
	log := logOf(t, "librdkafka-slow")
	for _, before := range []string{"", "Error when calling eachMessage: ", "java.lang.IllegalArgumentException: ", "Error deserializing ", "poll timeout has expired at "} {
		log += before + payload + "\n"
	}
	expect(t, observe(t, "", log), storm, byPoll)
}

func TestWhatALogDoesNotProve(t *testing.T) {
	log := strings.Join(linesWith(logOf(t, "java-4.4.0"), `groupId=poll-storm\]`), "")
	once := strings.Join(linesWith(log, "poll timeout")[:2], "")
	expect(t, observe(t, "", once), "WARN poll-interval-exceeded/sure", "a batch outlasted max.poll.interval.ms")
	expect(t, observe(t, "", regexp.MustCompile(`\[2026.*?\] `).ReplaceAllString(once, "")), "WARN poll-interval-exceeded/sure")
	expect(t, observe(t, "", log+"[2026-12-25 16:10:00,000] INFO 500 orders were stored\n"), "UNKNOWN", "33 min before their end")

	var failures string
	for minute := range 5 {
		failures += fmt.Sprintf("2026-03-07 10:0%d:00 ERROR failed\n", minute) +
			"org.apache.kafka.clients.consumer.CommitFailedException: Commit cannot be completed since the group has already rebalanced and assigned the partitions to another member. " +
			"This means that the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms\n\tat a.B.c(B.java:1)\n"
	}
	expect(t, observe(t, "", failures), "ERROR rebalance-storm/likely", byUnknown)

	var rejoins string
	for minute := range 7 {
		rejoins += fmt.Sprintf("2026-03-07 10:0%d:00 INFO [Consumer clientId=c, groupId=g] Request joining group due to: cached metadata has changed from (a) to (b)\n", minute)
	}
	expect(t, observe(t, "", rejoins), "ERROR rebalance-storm/likely", "The same members")
	expect(t, observe(t, "", rejoins[:len(rejoins)/2]), "UNKNOWN")

	var skipped, replaced string
	for i := range 9 {
		skipped += fmt.Sprintf("2026-03-07 10:0%d:00 WARN Error deserializing VALUE for partition orders-0 at offset %d. canary-payload\n", i, 100+i)
		// A rolling deploy of pods that are killed: each old member expires, and no new one does.
		replaced += fmt.Sprintf("[2026-03-07 10:0%[1]d:00,000] INFO Member old-%[1]d in group g has failed, removing it from the group\n"+
			"[2026-03-07 10:0%[1]d:30,000] INFO Preparing to rebalance group g in state Stable with old generation 1 (reason: Adding new member new-%[1]d with group instance id None)\n", i)
	}
	expect(t, observe(t, "", skipped), "UNKNOWN", "could not be read")
	expect(t, observe(t, "", replaced), "UNKNOWN", "a session that ran out")
}

func TestPastesAndLogsTogether(t *testing.T) {
	storming := runsOf(t, "4.4.0", "poll-storm")
	empty := slices.IndexFunc(storming, func(run string) bool { return strings.Contains(run, "no active members") })
	expect(t, observe(t, "", storming[empty]), "STOP no-consumers/likely", "briefly Empty")
	expect(t, observe(t, "", storming[empty], logOf(t, "broker-4.4.0")), storm, byPoll, "40,000 records")
	expect(t, observe(t, "", storming[empty]+logOf(t, "librdkafka-slow")), storm, byPoll)

	poisoned := runsOf(t, "4.4.0", "spring-poison")[5]
	expect(t, observe(t, "", poisoned, logOf(t, "spring")), "ERROR poison-record/sure", "stands at 7")
	passed := regexp.MustCompile(` 7 +20 +13 `).ReplaceAllString(poisoned, " 20 20 0 ")
	expect(t, observe(t, "", passed, logOf(t, "spring")), "UNKNOWN")

	expect(t, observe(t, "", runsOf(t, "4.4.0", "gone")[5], logOf(t, "kafka-python-slow"), "a shopping list"), "STOP no-consumers/likely", "say nothing of this group", "Nothing in input 3")
	expect(t, observe(t, "", "2027-03-07T10:00:00Z"+storming[empty], logOf(t, "broker-4.4.0")), "STOP no-consumers/likely", "were not used")
}

func TestLogsSharpenALiveDiagnosis(t *testing.T) {
	lines := func(o *observation.Observation, ago time.Duration, layout, message string) string {
		var text string
		for round := range time.Duration(4) {
			text += o.At.Add(-ago-(3-round)*25*time.Second).Format(layout) + " WARN [Consumer instanceId=i, clientId=c, groupId=" + o.Group.ID + "] " + message + "\n"
		}
		return text
	}
	const expired, fenced = "consumer poll timeout has expired.", "The group instance id Optional[i] has been fenced by another instance."
	for _, c := range []struct {
		recording       string
		ago             time.Duration
		layout, message string
		want, says      string
	}{
		{"storm-on-one-partition.describe", 0, time.RFC3339, expired, "rebalance-storm/sure", byPoll},
		{"storm-on-one-partition.describe", 0, time.TimeOnly, expired, "rebalance-storm/sure", byPoll},
		{"storm-on-one-partition.describe", -9 * time.Hour, time.DateTime, expired, "rebalance-storm/sure", byPoll},
		{"storm-on-one-partition.describe", 30 * time.Hour, time.RFC3339, expired, "rebalance-storm/likely", "were not used"},
		{"storm-at-default-timeouts.describe", 0, time.RFC3339, expired, "rebalance-storm/likely", byPoll},
		{"static-id-twice-on-one-host.full", 0, time.RFC3339, fenced, "duplicate-instance-id/sure", "fence each other"},
		{"storm-cured.full", 0, time.RFC3339, expired, "OK", "The logs show"},
		{"commits-each-record.describe", 20 * time.Minute, time.RFC3339, expired, "OK", "The logs show"},
	} {
		r, err := recording.Load("../../../diagnose/testdata/quick/" + c.recording + ".json.gz")
		ok(t, err)
		o := r.Observation
		evidence, err := read(o.Group.ID, lines(o, c.ago, c.layout, c.message))
		ok(t, err)
		evidence.AddLogs(o)
		if got := outline(o); !strings.HasSuffix(got, c.want) || strings.Count(got, "/") > 1 {
			t.Errorf("%+v: got %s", c, got)
		}
		expect(t, o, outline(o), c.says)
	}
}

// endless repeats a text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestReadingEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := offline.Read(ctx, "", offline.Input{Reader: &endless{text: "a line\n"}}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	frame := "\tat " + strings.Repeat("x", 200_000) + "\n"
	if _, err := offline.Read(t.Context(), "", offline.Input{Reader: &endless{text: frame}}); !errors.Is(err, offline.ErrTooLarge) {
		t.Error(err)
	}
	var crowd strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&crowd, "Stabilized group g%d generation 1\n", i)
	}
	if _, err := observeAll("", crowd.String()); err == nil || !strings.Contains(err.Error(), "say which one") {
		t.Error(err)
	}
	expect(t, observe(t, "g999", crowd.String()), "UNKNOWN")
}

func TestAFloodPushesOutNoEarlierRound(t *testing.T) {
	log := logOf(t, "librdkafka-slow") + strings.Repeat("%4|1798213030.000|COMMITFAIL|rdkafka#consumer-1| Broker: Unknown member\n", 20_000)
	o := observe(t, "", log)
	if expect(t, o, storm, byPoll); len(o.Logs.Events) > 100 {
		t.Errorf("%d events were kept", len(o.Logs.Events))
	}
}
