package offline_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/testkit/story"
)

func ofError(t testing.TB, name string) string { return recorded(t, "errors/"+name) }

// Each log is named after the library that wrote it and the fault that was staged.
func TestErrorsOfRealClients(t *testing.T) {
	const refused, unreachable, died = "ERROR client-refused/", "ERROR broker-unreachable/", "ERROR consumer-died/"
	wants := map[string][2]string{
		"password": {refused, "authentication"}, "tls": {refused, "TLS handshake"}, "group-acl": {refused, "Read --group"},
		"topic-acl": {refused, "Read --topic"}, "session": {refused, "session timeout"}, "assignor": {refused, "no assignor in common"},
		"full": {refused, "group.max.size"}, "codec": {refused, "compression codec"}, "advertised": {unreachable, "cannot connect"},
		"dns": {unreachable, "getent hosts broker.invalid"}, "sink": {"ERROR sink-failing/", "Do not add a dead-letter topic"},
		"memory": {died, "out of memory"}, "bug": {died, "REPLACE_THREAD"}, "mended": {"UNKNOWN", "no finding explains"},
	}
	for fault, want := range wants {
		paths, _ := filepath.Glob("testdata/errors/*-" + fault + ".log.gz")
		if len(paths) == 0 {
			t.Errorf("no log shows %s", fault)
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "librdkafka-mended") }) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				o := observe(t, "", ofError(t, strings.TrimSuffix(filepath.Base(path), ".gz")))
				if got := outline(o); !strings.HasPrefix(got, want[0]) || strings.Count(got, "/") > 1 {
					t.Errorf("want %s, got %s", want[0], got)
				}
				expect(t, o, outline(o), want[1])
			})
		}
	}
}

func TestTheRemedyIsForTheClientThatLogged(t *testing.T) {
	for log, says := range map[string]string{
		"java-password": "sasl.jaas.config", "librdkafka-password": "sasl.username", "sarama-password": "Net.SASL",
		"kafkajs-session": "Set sessionTimeout", "franz-go-assignor": "kgo.Balancers", "kafka-go-tls": "Dialer.TLS",
		"aiokafka-codec": "cramjam", "kafka-python-codec": "zstandard", "kafkajs-codec": "CompressionCodecs",
		"java-topic-acl": "--topic java-topic-acl", "franz-go-topic-acl": "--topic franz-go-topic-acl", "kafka-python-tls": "ssl_cafile",
		"aiokafka-group-acl": "--group aiokafka-group-acl", "franz-go-tls": "kgo.DialTLSConfig",
	} {
		o := observe(t, "", ofError(t, log+".log"))
		expect(t, o, outline(o), says)
	}
}

func TestErrorsBesideTheCluster(t *testing.T) {
	for name, c := range map[string]struct{ want, says string }{
		"java-advertised": {"STOP broker-unreachable/sure", "The cluster itself is well"},
		"java-assignor":   {"WARN client-refused/sure", `assignor is \"sticky\"`},
		"java-memory":     {"STOP consumer-died/sure", "java.lang.OutOfMemoryError"},
	} {
		o := observe(t, "", ofError(t, name+".capture"), ofError(t, name+".log"))
		if got := outline(o); !strings.Contains(got, c.want) || strings.Count(got, "/") != strings.Count(c.want, "/") {
			t.Errorf("%s: want %s, got %s", name, c.want, got)
		}
		expect(t, o, outline(o), c.says)
	}
}

func TestAnErrorCountsUntilSomethingShowsRecovery(t *testing.T) {
	const (
		client  = "[Consumer clientId=c-1, groupId=billing] "
		joined  = "INFO " + client + "Successfully joined group with generation Generation{generationId=1, memberId='m', protocol='range'}"
		gone    = "WARN " + client + "Connection to node 2 (b2/10.0.0.2:9092) could not be established. Node may not be available."
		denied  = "ERROR " + client + "JoinGroup failed: GROUP_AUTHORIZATION_FAILED"
		memory  = "ERROR app failed\njava.lang.OutOfMemoryError: Java heap space"
		refused = "\njava.net.ConnectException: Connection refused"
		record  = `{"level":"ERROR","timestamp":"2026-03-07T10:00:0%dZ","logger":"kafkajs","message":"[Runner] Error when calling eachMessage",` +
			`"topic":"orders","partition":0,"offset":"7","stack":"Error: %s\n    at a (b.js:1:1)"}` + "\n"
		before, soon, later = "2026-03-07 09:00:00,000 ", "2026-03-07 10:04:00,000 ", "2026-03-07 10:40:00,000 "
	)
	handlerThrows := func(message string) (log string) {
		for second := range 5 {
			log += fmt.Sprintf(record, second, message)
		}
		return log
	}
	var roll string
	for broker := range 3 {
		roll += strings.ReplaceAll(every(1, 40, strings.Replace(gone, "b2", fmt.Sprint("b", broker, "x"), 1)), " 10:00", fmt.Sprint(" 10:0", broker))
	}
	for name, c := range map[string]struct{ log, want, says string }{
		"a broker restarts":      {before + joined + "\n" + every(1, 30, gone), "UNKNOWN", "could not be reached"},
		"each broker restarts":   {before + joined + "\n" + roll, "UNKNOWN", "120 warnings"},
		"a broker is gone":       {before + joined + "\n" + every(1, 200, gone), "ERROR broker-unreachable/sure", "nc -vz -w 5 b2 9092"},
		"and a join follows":     {every(1, 200, gone) + soon + joined, "UNKNOWN", ""},
		"and the errors end":     {every(1, 200, gone) + later + "INFO stored", "UNKNOWN", ""},
		"a flood of them":        {before + joined + "\n" + every(1, 100, slices.Repeat([]string{gone}, 40)...), "ERROR broker-unreachable/likely", "in 99 s"},
		"a producer's":           {every(1, 200, strings.Replace(gone, client, "[Producer clientId=p] ", 1)), "UNKNOWN", "200 warnings"},
		"a broker's":             {every(1, 200, strings.Replace(gone, client, "[ReplicaFetcher replicaId=1] ", 1)), "UNKNOWN", "200 warnings"},
		"refused once":           {every(1, 1, denied), "ERROR client-refused/likely", "Read --group billing"},
		"refused, then granted":  {every(20, 9, denied) + soon + joined, "UNKNOWN", "not authorized"},
		"refused long ago":       {every(1, 1, denied) + later + "INFO stored", "UNKNOWN", "not authorized"},
		"refused, and stopped":   {every(1, 1, denied, "ERROR Fatal consumer exception; stopping container") + later + "INFO alive", "ERROR client-refused/sure", "Then restart"},
		"quoted in a record":     {every(20, 9, "INFO got canary-1 GROUP_AUTHORIZATION_FAILED out of memory", joined), "UNKNOWN", "no timeout"},
		"out of memory":          {every(1, 1, joined, memory) + later + "INFO alive", "ERROR consumer-died/likely", "max.poll.records"},
		"and restarted":          {every(1, 1, joined, memory) + later + joined, "UNKNOWN", "ran out of memory"},
		"and again, each time":   {every(80, 3, joined, memory) + "2026-03-07 10:03:00,000 " + joined, "ERROR consumer-died/likely", "3 times"},
		"a broker out of memory": {every(1, 1, "INFO Stabilized group billing generation 1", memory), "UNKNOWN", "1 warning or error"},
		"the sink is down":       {every(5, 12, "WARN cannot insert canary-1"+refused), "ERROR sink-failing/likely", "java.net.ConnectException"},
		"for a moment":           {every(1, 5, "WARN cannot insert canary-1"+refused), "UNKNOWN", "the sink"},
		"an exporter is down":    {every(5, 12, "WARN Failed to export spans, will retry"+refused), "UNKNOWN", "12 warnings"},
		"a sink at one offset":   {handlerThrows("connect ECONNREFUSED 10.0.0.9:5432"), "ERROR sink-failing/likely", "No record is at fault"},
		"a record it rejects":    {handlerThrows("duplicate key canary-1"), "ERROR poison-record/likely", "offset 7 of orders-0"},
		"records are given up": {every(5, 12, "ERROR [ntainer#0-0-C-1] Backoff none exhausted for orders-0@7"+refused),
			"ERROR sink-failing/likely", "Stop the consumers"},
		"any program's record": {every(5, 5, "ERROR cannot parse canary-1 (offset: 7, partition: 2, topic: orders)"),
			"ERROR poison-record/likely", "offset 7 of orders-2"},
		"a topic named topic":   {every(5, 9, "ERROR error reading partition 9 of my_topic at offset 3: EOF"), "UNKNOWN", "9 warnings"},
		"a topic named skipped": {every(5, 5, "ERROR cannot parse topic=skipped-commits partition=2 offset=7"), "ERROR poison-record/likely", "offset 7"},
		"no schema registry": {every(5, 5, "ERROR Error deserializing VALUE for partition orders-0 at offset 7"+refused),
			"ERROR sink-failing/likely", "Do not add a dead-letter topic"},
		"a commit that fails": {every(5, 9, "ERROR commit failed on partition orders-0 at offset 7"), "UNKNOWN", "9 warnings"},
		"Python out of range": {"Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    poll()\n" +
			"kafka.errors.OffsetOutOfRangeError: [Error 1] OffsetOutOfRangeError: {TopicPartition(topic='orders', partition=3): 44}",
			"ERROR data-expired/likely", "offset 44 of orders-3"},
		"with no partition": {"ERROR KafkaError{code=_AUTO_OFFSET_RESET,str=\"Broker: Offset out of range\"}", "ERROR data-expired/likely", "line 1"},
		"sarama at level INFO": {every(5, 20, "INFO Failed to connect to broker b1:9092: dial tcp: lookup b1: no such host"),
			"ERROR broker-unreachable/likely", "b1:9092"},
		"a broker's thread": {`Exception in thread "data-plane-kafka-network-thread-0" java.lang.OutOfMemoryError` + "\n" +
			`Exception in thread "other" java.lang.OutOfMemoryError`, "UNKNOWN", "2 warnings"},
		"debug lines": {"%7|1798212940.501|TOPBRK|rdkafka#consumer-1| [thrd:main]: failing 0 messages\n" + before + joined, "UNKNOWN", "no timeout"},
		"Quarkus as JSON": {`{"timestamp":"2026-03-07T10:00:00Z","loggerName":"io.smallrye.reactive.messaging.kafka","level":"WARN","message":` +
			`"SRMSG18231: The record 7 from topic\/partition \u0027orders-1\u0027 has waited for 61 seconds","threadName":"vert.x"}`,
			"ERROR partition-stalled/likely", "offset 7"},
		"a streams group": {every(60, 5, "INFO [GroupId billing][MemberId m] Streams member m fenced from the group because the member session expired."),
			"UNKNOWN", "a session that ran out"},
		"an old Connect worker": {every(1, 1, "ERROR Task to-s3-2 threw an uncaught and unrecoverable exception"), "ERROR task-failed/likely", "to-s3"},
		"Connect's worker joins": {every(40, 9, "INFO [Worker clientId=w, groupId=cluster] Member m sending LeaveGroup request due to poll timeout has expired",
			"INFO "+client+"Adding newly assigned partitions"), "UNKNOWN", ""},
		"a slow sarama handler": {"[sarama] 2026/03/07 10:00:00 consumer/broker/1 abandoned subscription to orders/0 because consuming was taking too long",
			"UNKNOWN", "MaxProcessingTime"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, observe(t, "", c.log), c.want, c.says) })
	}
}

func TestALogShowsAnExhaustedPool(t *testing.T) {
	const timeout = "ERROR [ntainer#0-0-C-1] failed\njava.sql.SQLTransientConnectionException: canary - Connection is not available, " +
		"request timed out after 30000ms\n\tat com.zaxxer.hikari.pool.HikariPool.createTimeoutException(HikariPool.java:1)"
	if waits := observe(t, "", every(30, 4, timeout)).SinkWaits; len(waits) != 1 || waits[0].Setting != "spring.datasource.hikari.maximum-pool-size" {
		t.Errorf("%+v", waits)
	}
	if waits := observe(t, "", every(30, 4, timeout+"\nCaused by: java.net.ConnectException: Connection refused")).SinkWaits; waits != nil {
		t.Errorf("a pool that cannot connect is not too small: %+v", waits)
	}
}

func unexplainedIn(t *testing.T, text string) []diagnose.Unexplained {
	return diagnose.Diagnose(observe(t, "", text)).Unexplained
}

func TestUnexplainedLinesAreGroupedByShape(t *testing.T) {
	log := "{\n  \"tasks\": \"no document\"\n}\n" + strings.Repeat("x", 300_000) + "\n" +
		every(1, 30, "WARN [main] shop.cache.Prices - cache miss for canary-17") +
		every(60, 4, "ERROR [main] shop.orders.Handler - cannot price {\"card\":\"canary-1\"}\n"+
			"java.lang.RuntimeException: canary-2\n\tat a.B.c(B.java:1)\nCaused by: shop.NoPriceException: canary-3\n\t... 1 more")
	want := []diagnose.Unexplained{
		{Count: 4, FirstAt: "2026-03-07T10:00:00", LastAt: "2026-03-07T10:03:00", Logger: "shop.orders.Handler", Exception: "shop.NoPriceException", Line: 35},
		{Count: 30, FirstAt: "2026-03-07T10:00:00", LastAt: "2026-03-07T10:00:29", Logger: "shop.cache.Prices", Line: 5},
	}
	if got := unexplainedIn(t, log); !slices.Equal(got, want) {
		t.Errorf("want %+v\ngot  %+v", want, got)
	}
	if got := unexplainedIn(t, "[\n{\"level\":\"info\",\n\"msg\":\"a\"},\n{\"level\":\"error\",\n\"msg\":\"b\"}]"); len(got) != 1 || got[0].Line != 4 {
		t.Errorf("in an array: %+v", got)
	}
}

func TestWarningsAndErrorsInAnyLayout(t *testing.T) {
	for text, want := range map[string]string{
		"[2026-03-07 10:00:00,000] ERROR odd (org.apache.kafka.connect.runtime.Worker:12)":                                  "org.apache.kafka.connect.runtime.Worker ",
		"2026-03-07T10:00:00Z  WARN 1 --- [shop] [main] o.s.k.l.Container  : odd":                                           "o.s.k.l.Container ",
		"2026-03-07 10:00:00,000 WARN  [io.sma.rea.Kafka] (main) odd":                                                       "io.sma.rea.Kafka ",
		"WARNING:kafka.consumer.fetcher:odd":                                                                                "kafka.consumer.fetcher ",
		`time=2026-03-07T10:00:00Z level=warn msg=odd`:                                                                      " ",
		"2026-03-07T10:00:00Z\terror\tshop/main.go:1\todd":                                                                  " ",
		"%4|1798212940.501|ODD|rdkafka#consumer-1| [thrd:main]: odd":                                                        " ",
		"[sarama] 2026/03/07 10:00:00 kafka: error while consuming orders/0: odd":                                           " ",
		"E! [inputs.kafka_consumer] odd":                                                                                    " ",
		"Crash: NumberOfRetriesExceeded: odd":                                                                               " ",
		"panic: runtime error: index out of range":                                                                          " ",
		"E0307 10:00:00.000000       1 main.go:12] odd":                                                                     " ",
		"fail: Shop.Worker[0]\n      Confluent.Kafka.ConsumeException: odd":                                                 " Confluent.Kafka.ConsumeException",
		`{"level":50,"time":1798212940501,"msg":"odd","err":{"type":"TypeError","message":"canary"}}`:                       " TypeError",
		`{"@timestamp":"2026-03-07T10:00:00Z","log":{"level":"ERROR","logger":"shop.Handler"},"message":"odd"}`:             "shop.Handler ",
		"app-1  | ERROR odd\napp-1  | java.io.IOException: canary\napp-1  | \tat a.B.c(B.java:1)":                           " java.io.IOException",
		"2026-03-07T10:00:00Z ERROR odd\n2026-03-07T10:00:00Z a.b.OddException: canary\n2026-03-07T10:00:00Z \tat a.B.c(B)": " a.b.OddException",
		"Traceback (most recent call last):\n  File \"a.py\", line 1, in b\n    raise Error(x)\nKeyError: 'canary'":         " KeyError",
	} {
		if got := unexplainedIn(t, text); len(got) != 1 || got[0].Count != 1 || got[0].Line != 1 || got[0].Logger+" "+got[0].Exception != want {
			t.Errorf("%s: want %q, got %+v", text, want, got)
		}
	}
}

// observe fails if anything of the canary is kept.
func TestAPayloadIsNoLoggerAndNoClass(t *testing.T) {
	for _, payload := range []string{
		"canary.doe", "canary.doe@example.com", "canary.shop.example", "eyJcanary.eyJzdWIi.SflKxw", "canary_4111111111111111Error: x",
		`{"type":"canary.a.BadException: x"}`, `"canary.a.BadException: x"`, `'canaryError: x'`, "https://me:canary@db:5432/x",
		`{"logger":"canary.a.B","topic":"canary","partition":1,"offset":2}`, "canary:4711 Connection refused, cannot store",
	} {
		for _, layout := range []string{"ERROR %s", "ERROR failed on %s", "ERROR failed\n%s", `{"level":"error","msg":%q}`, `{"level":"error","msg":"x","name":%q}`} {
			observe(t, "", every(20, 5, fmt.Sprintf(layout, payload)))
		}
	}
}

// distinctErrors differ in their letters, so that each is a shape of its own.
func distinctErrors(count int) string {
	var log strings.Builder
	for i := range count {
		name := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(i))
		fmt.Fprintf(&log, "2026-03-07 10:00:00,000 ERROR [main] shop.orders.Handler - customer %s has no address to deliver to\n", name)
		if i%500 == 499 {
			log.WriteString("2026-03-07 10:00:00,000 ERROR [main] shop.orders.Ledger - the ledger is closed\n")
		}
	}
	return log.String()
}

func TestWhatRecursOutlastsWhatDoesNot(t *testing.T) {
	o := observe(t, "", distinctErrors(20_000))
	if first := diagnose.Diagnose(o).Unexplained[0]; first.Logger != "shop.orders.Ledger" || first.Count != 40 || len(o.Logs.Shapes) > 4000 {
		t.Errorf("%+v of %d shapes", first, len(o.Logs.Shapes))
	}
}

func TestWhatBeganNearTheOnsetComesFirst(t *testing.T) {
	o := story.Tell("input orders-0 10\nmember a .. orders-0\ncommits orders-0 ..-900 every=5\ncommits orders-0 -900.. every=5 rate=6")
	var log string
	for second := -3000.0; second < 0; second += 10 {
		log += story.At(second).Format(time.RFC3339) + " ERROR shop.old.Noise - as ever\n"
	}
	log += story.At(-890).Format(time.RFC3339) + " WARN shop.new.Cache - now disabled\n"
	evidence, err := offline.Read(t.Context(), "billing", offline.Input{Path: "app.log", Reader: strings.NewReader(log)})
	ok(t, err)
	evidence.AddLogs(o)
	want := diagnose.Unexplained{Count: 1, FirstAt: "2026-03-07T11:45:10Z", LastAt: "2026-03-07T11:45:10Z", Logger: "shop.new.Cache", File: "app.log", Line: 301}
	if d := diagnose.Diagnose(o); len(d.Unexplained) != 2 || d.Unexplained[0] != want || !strings.Contains(d.Summary, `line 301 of "app.log"`) {
		t.Errorf("%+v: %s", d.Unexplained, d.Summary)
	}
}

func TestPodsThatDie(t *testing.T) {
	const (
		header   = "NAME READY STATUS RESTARTS AGE\n"
		looping  = "billing-6f8c7d9b54-q2xkm 0/1 CrashLoopBackOff 23 (94s ago) 2h\n"
		describe = "Name: billing-0\nNamespace: shop\nContainers:\n  app:\n    State: %s\n      Reason: %s\n    Last State: Terminated\n" +
			"      Reason: %s\n      Finished: Sat, 07 Mar 2026 %s:00 +0000\n    Ready: True\n    Restart Count: 5\n    Limits:\n      memory: 1Gi\n" +
			"    Requests:\n      memory: 2Mi\n    Environment:\n      ERROR_TOKEN: canary.a.BException: x\nEvents:\n"
		killing = "Normal Killing %s Container app failed liveness probe, will be restarted\n"
		died    = "STOP consumer-died/sure"
		stopped = "STOP no-consumers/likely"
	)
	for name, c := range map[string]struct{ text, want, says string }{
		"a crash loop":        {header + looping, died, "kubectl logs --previous billing-6f8c7d9b54-q2xkm"},
		"in all namespaces":   {"NAMESPACE " + header + "shop " + looping, died, "23 restarts"},
		"running for now":     {header + "billing-0 1/1 Running 7 (2m ago) 2h\n", died, "keeps exiting"},
		"long ago":            {header + "billing-0 1/1 Running 7 (3d ago) 9d\n", stopped, ""},
		"another service":     {header + "billing-0 1/1 Running 0 2h\nsearch-0 0/1 CrashLoopBackOff 9 2h\n", stopped, ""},
		"none is named so":    {header + "pay-0 1/1 Running 0 2h\nsearch-0 0/1 CrashLoopBackOff 9 2h\n", stopped, "No pod"},
		"the only service":    {header + "pay-0 0/1 OOMKilled 9 2h\n", "STOP consumer-died/likely", "OOMKilled"},
		"a broker":            {header + "my-kafka-0 0/1 OOMKilled 9 2h\n", stopped, "No pod"},
		"out of memory":       {fmt.Sprintf(describe, "Waiting", "CrashLoopBackOff", "OOMKilled", "09:00"), died, "limit is 1Gi"},
		"a minute ago":        {fmt.Sprintf(describe, "Running", "", "OOMKilled", "09:59"), died, "OOMKilled"},
		"hours ago":           {fmt.Sprintf(describe, "Running", "", "OOMKilled", "03:00"), stopped, ""},
		"its probe":           {fmt.Sprintf(describe, "Running", "", "Error", "03:00") + "  " + fmt.Sprintf(killing, "2m (x5 over 20m) kubelet"), died, "liveness probe"},
		"its probe, an event": {"90s " + fmt.Sprintf(killing, "pod/billing-0"), died, "startupProbe"},
		"one slow probe":      {"90s Warning Unhealthy pod/billing-0 Liveness probe failed: canary\n", stopped, ""},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, observe(t, "", strings.ReplaceAll(table(0, "- 0 9000"), "\ng ", "\nbilling ")+c.text), c.want, c.says)
		})
	}
}

func TestALogShowsARestore(t *testing.T) {
	var log string
	for i := range 5 {
		log += fmt.Sprintf("2026-03-07 10:00:%d0,000 INFO stream-thread [a-StreamThread-1] Restoration in progress for 2 partitions. "+
			"{a-changelog-0: position=%[1]d00, end=1000, totalRestored=%[1]d00} {a-changelog-1: position=10, end=610, totalRestored=10}\n", i)
	}
	expect(t, observe(t, "", log), "WARN state-restoring/sure", "1,200 records", "about 120 s more")
	expect(t, observe(t, "", log+"2026-03-07 10:00:45,000 INFO Restoration took 45000 ms for all active tasks"), "UNKNOWN")
	expect(t, observe(t, "", log+"2026-03-07 10:09:00,000 INFO processed"), "UNKNOWN")
}

func TestAPollStormUnderKIP848ExplainsItsOverruns(t *testing.T) {
	if got := diagnose.Diagnose(observe(t, "poll-storm-848", recorded(t, "logs/java-4.4.0.log"))).Unexplained; len(got) != 0 {
		t.Errorf("unexplained: %+v", got)
	}
}
