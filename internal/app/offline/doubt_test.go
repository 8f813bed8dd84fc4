package offline_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/observation"
)

const noTime = -1

func expectLag(t *testing.T, o *observation.Observation, total int64, partial bool) {
	t.Helper()
	if lag := o.Lag(); lag.Total == nil || *lag.Total != total || lag.Partial != partial {
		t.Errorf("want a lag of %d, partial %t: %s", total, partial, lag.Describe())
	}
}

func TestPastesThatCannotBeCompared(t *testing.T) {
	const member = "c-6f1c2a9e-1111-4222-8333-444455556666"
	on := func(servers, table string) string {
		return strings.Replace(table, "GROUP", "$ lag --bootstrap-server "+servers+"\nGROUP", 1)
	}
	for name, c := range map[string]struct {
		text, want, says string
		lag              int64
	}{
		"recreated":                  {table(0, "a 9000000 9000010") + table(2, "a 100 50000"), "UNKNOWN", "fell from 9,000,010 to 50,000", 49900},
		"recreated, newest first":    {table(2, "a 100 50000") + table(0, "a 9000000 9000010"), "UNKNOWN", "recreated", 49900},
		"recreated, without times":   {table(noTime, "a 9000000 9000010") + table(noTime, "a 100 50000"), "UNKNOWN", "unless the newest paste was given first", 49900},
		"recreated to shed the lag":  {table(noTime, "a 8000000 9000000") + table(noTime, "a 100 110"), "UNKNOWN", "recreated", 10},
		"recreated, and well since":  {table(0, "a 90000 90010") + table(1, "a 100 110") + table(2, "a 900 910"), "UNKNOWN, keeps up", "recreated", 10},
		"newest first, with times":   {table(2, "a 5000 5010") + table(0, "a 1000 1010"), "UNKNOWN, keeps up", "keeps up", 10},
		"newest first, the same lag": {table(noTime, "a 5000 5010") + table(noTime, "a 1000 1010"), "UNKNOWN, keeps up", "ordered by log end offset", 10},
		"two clusters":               {on("prod:9092", table(0, "a 9000 9010")) + on("dr:9092", table(1, "a 100 9020")), "UNKNOWN", "another cluster", 8920},
		"two clusters in turns":      {on("prod:9092", table(0, "a 0 10")) + on("dr:9092", table(1, "b 5 800")) + on("prod:9092", table(2, "a 900 910")), "UNKNOWN, keeps up", "another cluster", 10},
		"a broker in common":         {on("b1:9092,b2:9092", table(0, "a 9000 9010")) + on("b2:9092", table(1, "a 100 9020")), "WARN offsets-rewound/sure", "", 8920},
		"a member in common":         {on("b1:9092", table(0, member+" 0 10")) + on("b2:9092", table(1, member+" 900 910")), "UNKNOWN, keeps up", "keeps up", 10},
	} {
		t.Run(name, func(t *testing.T) {
			o := observe(t, "", c.text)
			expect(t, o, c.want, c.says)
			expectLag(t, o, c.lag, false)
		})
	}
}

func TestRowsThatCannotBeReadMakeTheLagPartial(t *testing.T) {
	first, second := table(0, "a 0 10", "b 0 10"), table(2, "a 900 910", "b 900 910")
	for _, row := range []string{
		"g <redacted> 0 10 9000 8990 c /10.0.0.2 c", "g *** 0 10 9000 8990 - - -", "g [topic] 0 10 9000 8990", "g topic… 0 10 9000 8990 c /10.0.0.2 c",
		"g u 0 10 990k 990k c /10.0.0.2 c", "g u 0 1.2M 3.4M 2.2M", "g u 0 <n> <n> <n> c /10.0.0.2 c", "g u * *** *** ***", "g u 0 10",
		"...", "…", "[...]", "... (40 more rows)", "(and 12 more)", "<snip>", "[output truncated]",
	} {
		t.Run(row, func(t *testing.T) {
			text := first + row + "\n" + second + row + "\n"
			for _, text := range []string{text, first + strings.Replace(second, "g orders 0", row+"\ng orders 0", 1), regexp.MustCompile(`GROUP.*\n`).ReplaceAllString(text, "")} {
				if !strings.Contains(text, "GROUP") && (row == "g u 0 10" || strings.Contains(row, " * ")) {
					continue // nothing but a header makes these rows
				}
				o := observe(t, "", text)
				expect(t, o, "UNKNOWN", "cannot be read", "lag of some partitions is unknown")
				expectLag(t, o, 20, true)
			}
		})
	}
	for _, after := range []string{"... 5 minutes later ...", "g is slow since 10", "GROUP TOPIC PARTITION NEW-OFFSET\ng orders 0 0", "2026-03-07 10:02:01 INFO stored 5 orders"} {
		expect(t, observe(t, "", first+second+after+"\n"), "UNKNOWN, keeps up")
	}
	expect(t, observe(t, "", strings.ReplaceAll(second, "orders", "xxx")+"g xxx 0 5000 5010 10 a /10.0.0.1 a\ng xxx 1 5000 5010 10 b /10.0.0.1 b\n"), "UNKNOWN", "One paste", "cannot be read")
	expect(t, observe(t, "", strings.ReplaceAll(first, "orders", "<redacted>")), "UNKNOWN", "No row of the table can be read")
}

func TestABacklogThatVanishes(t *testing.T) {
	for name, c := range map[string]struct{ text, want, says string }{
		"faster than a service reads": {table(0, "a 100 9000000") + table(1, "a 9000100 9000110"), "ERROR offsets-skipped/likely", "really read them"},
		"far faster than just before": {table(0, "a 0 90000") + table(1, "a 600 90050") + table(2, "a 90090 90100"), "ERROR offsets-skipped/likely", "--to-offset 600"},
		"fast":                        {table(0, "a 100 900000") + table(1, "a 900100 900110"), "UNKNOWN", "skipped records look the same"},
		"without times":               {table(noTime, "a 100 9000000") + table(noTime, "a 9000100 9000110"), "UNKNOWN", "skipped records look the same"},
		"at a usual pace":             {table(0, "a 100 900000") + table(30, "a 900100 900110"), "OK", "keeps up"},
		"at the pace of before":       {table(0, "a 0 9000000") + table(1, "a 5000000 9000050") + table(2, "a 9000090 9000100"), "UNKNOWN, keeps up", "keeps up"},
		"after a deploy":              {table(0, "a 0 90000") + table(1, "a 60 90050") + table(9, "b 90090 90100") + table(15, "b 90190 90200"), "UNKNOWN", "skipped records look the same"},
		"of minutes, after a deploy":  {table(0, "a 0 9000") + table(1, "a 60 9600") + table(9, "b 14390 14400") + table(15, "b 17990 18000"), "OK", "keeps up"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, observe(t, "", c.text), c.want, c.says) })
	}
}

// javaLine is written so many seconds after the first table.
func javaLine(seconds int, layout, client, message string) string {
	at := time.Date(2026, 3, 7, 10, 0, seconds, 0, time.UTC)
	return fmt.Sprintf("%s WARN [Consumer clientId=%s, groupId=g] %s\n", at.Format(layout), client, message)
}

func TestACoordinatorThatDoesNotAnswerIsNoStorm(t *testing.T) {
	const silent = "Group coordinator b1:9092 (id: 2147483646 rack: null) is unavailable or invalid due to cause: session timed out without receiving a heartbeat response."
	const evicted = "Attempt to heartbeat failed due to UNKNOWN_MEMBER_ID, resetting generation"
	var outage, frozen, librdkafka, python string
	for i := range 4 {
		outage += javaLine(45*i, time.RFC3339, "a", silent) + javaLine(45*i+20, time.RFC3339, "b", silent)
		frozen += javaLine(45*i, time.RFC3339, "a", silent) + javaLine(45*i+1, time.RFC3339, "a", evicted)
		python += fmt.Sprintf("2026-03-07 10:0%d:00,000 WARNING kafka.coordinator Heartbeat session expired, marking coordinator dead\n", i)
		librdkafka += fmt.Sprintf("%%4|%d.000|SESSTMOUT|rdkafka#consumer-1| [thrd:main]: Consumer group session timed out (in join-state steady) after 45000 ms without a successful response "+
			"from the group coordinator (broker 1, last error was Local: Broker transport failure): revoking assignment and rejoining group\n", 1798212961+60*i)
	}
	for _, log := range []string{outage, librdkafka, python} {
		expect(t, observe(t, "", log), "UNKNOWN", "coordinator's broker and at the network")
	}
	expect(t, observe(t, "", outage+javaLine(170, time.RFC3339, "a", evicted)+javaLine(171, time.RFC3339, "b", evicted)), "UNKNOWN", "its broker or the network")
	expect(t, observe(t, "", frozen), storm, bySession)
}

func TestAQuotedMessageIsNoEvent(t *testing.T) {
	const message = "consumer poll timeout has expired"
	well := table(0, "a 0 10") + table(2, "a 900 910")
	for _, line := range []string{"%s. This means the time between polls was too long.", "Yesterday: %s.", "Is '%s' fixed now?", "At 10:00:00 we saw %s", "We get a WARN that says %s", `"%s", it said`} {
		text := strings.Repeat(fmt.Sprintf(line, message)+"\n", 3)
		expect(t, observe(t, "", text), "UNKNOWN", "is quoted", "outlasted max.poll.interval.ms")
		expect(t, observe(t, "", text+well), "UNKNOWN, keeps up", "is quoted")
	}
	for _, line := range []string{"WARN %s", "[Consumer clientId=c, groupId=g] %s", "o.a.k.c.c.i.ConsumerCoordinator - %s", `{"msg":"%s"}`, "level=warn msg=%q", "WARNING:kafka.coordinator:%s"} {
		expect(t, observe(t, "", strings.Repeat(fmt.Sprintf(line, message)+"\n", 3)), "ERROR rebalance-storm/likely", byPoll)
	}
	expect(t, observe(t, "", "org.apache.kafka.clients.consumer.CommitFailedException: Commit cannot be completed since the group has already rebalanced"), "UNKNOWN", "no longer in the group")
}

func TestALoggedStormIsJudgedAtTheLatestPaste(t *testing.T) {
	logged := func(endsAt int, layout string) (log string) {
		for i := range 4 {
			log += javaLine(endsAt-(3-i)*310, layout, "a", "consumer poll timeout has expired.")
		}
		return log
	}
	const earlier = -2 * 3600
	well, behind := table(0, "a 0 10")+table(2, "a 900 910"), table(0, "a 0 9000")
	expect(t, observe(t, "", logged(earlier, time.RFC3339), well), "UNKNOWN, keeps up", "before the latest paste)")
	expect(t, observe(t, "", logged(earlier, time.RFC3339), behind), "UNKNOWN", "before the latest paste)")
	expect(t, observe(t, "", logged(0, time.RFC3339), well), "WARN rebalance-storm/likely")
	for _, layout := range []string{time.DateTime, time.TimeOnly} {
		expect(t, observe(t, "", logged(earlier, layout), well), "UNKNOWN, keeps up", "if both are in one time zone")
		// The log may be of this minute, two zones to the west.
		expect(t, observe(t, "", logged(earlier, layout), behind), storm)
	}
	expect(t, observe(t, "", logged(earlier, time.RFC3339), table(noTime, "a 0 10")+table(noTime, "a 900 910")), "WARN rebalance-storm/likely", "The storm is over if")
}

func TestTheToolsErrorIsNamed(t *testing.T) {
	const failed = "Error: Executing consumer group command failed due to "
	for text, want := range map[string]string{
		"org.apache.kafka.common.errors.TimeoutException: Timed out waiting for a node assignment.":            "timed out waiting for a broker",
		"org.apache.kafka.common.errors.GroupAuthorizationException: Group authorization failed.":              "Describe ACL on the group",
		"org.apache.kafka.common.errors.SaslAuthenticationException: Authentication failed: canary":            "authentication failed",
		"Failed to create new KafkaAdminClient\n\tat a.B.c(B.java:1)\nCaused by: No resolvable bootstrap urls": "could be resolved",
	} {
		expect(t, observe(t, "", failed+text), "UNKNOWN", want)
		expect(t, observe(t, "", table(0, "a 0 10")+failed+text), "UNKNOWN", want)
	}
}
