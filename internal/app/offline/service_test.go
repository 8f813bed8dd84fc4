package offline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kafkalag/diagnose"
)

// ofService is what a real service of e2e/evidence gave.
func ofService(t testing.TB, name string) string { return recorded(t, "service/"+name) }

func indented(t testing.TB, document string) string {
	var text bytes.Buffer
	ok(t, json.Indent(&text, []byte(document), "", "  "))
	return text.String()
}

func TestRecordedServices(t *testing.T) {
	const hung = "fetchRate (example/shop/Listeners.java:24), waiting on a socket"
	for _, v := range []struct{ files, group, want, says string }{
		{"jcmd.txt", "hung", "UNKNOWN", hung + ". The dump does not show for certain"},
		{"actuator.json spring.log", "hung", "UNKNOWN", hung + `."`},
		{"pprof-1.txt", "", "UNKNOWN", "main.fetchRate (/src/go/main.go:42), waiting on a socket"},
		{"pprof-2.txt", "", "UNKNOWN", "main.fetchRate (/src/go/main.go:42), waiting on a socket"},
		{"py-spy.txt", "", "UNKNOWN", "fetch_rate (worker.py:16), waiting on a socket"},
		{"py-spy-polling.txt", "", "UNKNOWN", "may be the poll itself"},
		{"librdkafka.json", "", "UNKNOWN", "prefetched_records"},
		{"micrometer.txt spring.log", "steady", "UNKNOWN", "20.8 ms for a record"},
		{"spring.log micrometer.txt", "retried", "ERROR poison-record/likely", "23 failures with IllegalStateException"},
		{"connect-status.json", "", "STOP task-failed/sure", "JsonParseException"},
		{"connect-statuses.json", "", "STOP task-failed/sure", "archive-dlq"},
		{"connect.log", "", "ERROR task-failed/likely", "JsonParseException"},
	} {
		t.Run(v.files, func(t *testing.T) {
			var texts []string
			for name := range strings.FieldsSeq(v.files) {
				texts = append(texts, ofService(t, name))
			}
			o := observe(t, v.group, texts...)
			expect(t, o, v.want, v.says)
			want := asJSON(diagnose.Diagnose(o).Findings)
			for name, save := range map[string]func(string) string{
				"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
				"a chat": func(text string) string {
					return "Here it is:\n```\n$ cat it\n" + strings.ReplaceAll(text, "\t", "    ") + "\n```\nAny idea?"
				},
				"jq": func(text string) string {
					if text[0] != '{' {
						return text
					}
					return indented(t, text)
				},
			} {
				var mixed string
				for _, text := range texts {
					mixed += save(text) + "\n"
				}
				if got := asJSON(diagnose.Diagnose(observe(t, v.group, mixed)).Findings); got != want {
					t.Errorf("through %s: want %s\ngot %s", name, want, got)
				}
			}
		})
	}
	if o := observe(t, "steady", ofService(t, "jcmd.txt"), ofService(t, "spring.log")); len(o.Threads) != 1 || strings.Contains(asJSON(o.Threads), "fetchRate") {
		t.Errorf("the log says which thread is whose: %s", asJSON(o.Threads))
	}
}

func javaDump(cpu string, elapsed int, top string) string {
	return fmt.Sprintf(`Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6 mixed mode):

"kafka-coordinator-heartbeat-thread | billing" #30 daemon prio=5 os_prio=0 cpu=9.00ms elapsed=%[2]d.00s tid=0x1 nid=0x1 in Object.wait()
	at java.lang.Object.wait(java.base@17.0.15/Native Method)

"billing-0-C-1" #31 prio=5 os_prio=0 cpu=%[1]sms elapsed=%[2]d.00s tid=0x2 nid=0x2 waiting on condition
%[3]s
	at shop.Ledger.post(Ledger.java:40)
	at shop.Ledger$$SpringCGLIB$$0.post(<generated>)
	at org.springframework.kafka.listener.KafkaMessageListenerContainer$ListenerConsumer.run(KafkaMessageListenerContainer.java:1)

"refresher" #32 prio=5 os_prio=0 cpu=1.00ms elapsed=%[2]d.00s tid=0x3 nid=0x3 runnable
	at shop.Rates.refresh(Rates.java:12)
	- locked <0x00000000c0000001> (a shop.Rates)

   Locked ownable synchronizers:
	- <0x00000000c0000002> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)
`, cpu, elapsed, top)
}

func TestWhatAThreadWaitsOn(t *testing.T) {
	const park, holder = "\tat jdk.internal.misc.Unsafe.park(java.base@17.0.15/Native Method)\n", `\"refresher\" holds that lock, at shop.Rates.refresh (shop/Rates.java:12)`
	for top, says := range map[string]string{
		"   java.lang.Thread.State: BLOCKED (on object monitor)\n\t- waiting to lock <0x00000000c0000001> (a shop.Rates)": holder,
		park + "\t- parking to wait for  <0x00000000c0000002> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)":   holder,
		park + "\tat com.zaxxer.hikari.pool.HikariPool.getConnection(HikariPool.java:1)":                                  "a connection from a pool",
		park + "\tat java.util.concurrent.CompletableFuture.get(java.base@17.0.15/CompletableFuture.java:1)":              "waiting for another thread",
		"\tat java.lang.Thread.sleep(java.base@17.0.15/Native Method)":                                                    "(shop/Ledger.java:40), sleeping",
	} {
		expect(t, observe(t, "", javaDump("5.00", 100, top)), "UNKNOWN", `"billing"`, says)
	}
}

func TestNoSecretInANameLeavesADump(t *testing.T) {
	const blocked = "   java.lang.Thread.State: BLOCKED (on object monitor)\n\t- waiting to lock <0x00000000c0000001> (a shop.Rates)"
	const actuator = `{"threads": [{"threadName": "consumer %s", "threadState": "RUNNABLE",
		"stackTrace": [{"className": "shop.Ledger", "methodName": "post", "fileName": "Ledger.java", "lineNumber": 40}]}]}`
	var dumps []string
	for _, name := range []string{
		"https://me:canary@ledger/post", "https://canary@ledger", "me:canary@tcp(db:3306)/shop", "canary@db",
		"jdbc:oracle:thin:me/canary@db",
		"jdbc:mysql://db/shop?password=canary", "Server=db;Pwd = canary",
		"GET /reset/canary", "{'token': 'canary'}", "amqp://me:two canary@queue",
	} {
		dumps = append(dumps,
			strings.NewReplacer("billing-0-C-1", "consumer "+name, "refresher", "refresher "+name).Replace(javaDump("5.00", 100, blocked)),
			fmt.Sprintf(actuator, name),
			fmt.Sprintf("Thread 7 (idle): \"consumer %s\"\n    post (ledger.py:40)\n", name))
	}
	dumps = append(dumps,
		"Thread 7 (idle): \"consumer\"\n    post (https://me:canary@files/ledger.py:40)\n",
		"goroutine 7 [select]:\nmain.consumer()\n\thttps://me:canary@git/shop/main.go:30 +0x1\n")
	for _, dump := range dumps {
		if got := asJSON(observe(t, "", dump).Threads); strings.Contains(got, "canary") || !strings.Contains(got, "consumer") {
			t.Errorf("%s\ngives %s", dump, got)
		}
	}
	for _, name := range []string{
		"org.springframework.kafka.KafkaListenerEndpointContainer#0-0-C-1",
		"Camel (camel-1) thread #1 - KafkaConsumer[orders]", "Thread-1 (run)",
	} {
		if got := observe(t, "", strings.ReplaceAll(javaDump("5.00", 100, blocked), "billing-0-C-1", name)).Threads[0].Name; got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestSeveralDumpsShowWhetherAThreadMoved(t *testing.T) {
	const read = "\tat sun.nio.ch.NioSocketImpl.read(java.base@17.0.15/NioSocketImpl.java:1)"
	first := javaDump("5.00", 100, read)
	expect(t, observe(t, "", javaDump("5.00", 190, read), first), "ERROR member-stalled/likely", "90 s", "Give the call at shop.Ledger.post")
	expect(t, observe(t, "", first+javaDump("5.00", 105, read)), "UNKNOWN", "not run for at least 5 s")
	otherPod := strings.NewReplacer("tid=0x", "tid=0x7", "Ledger.post", "Ledger.open").Replace(javaDump("80.00", 190, read))
	expect(t, observe(t, "", first, otherPod), "UNKNOWN", "Ledger.post", "Ledger.open")
	expect(t, observe(t, "", first+javaDump("80.00", 190, read)), "UNKNOWN", "has run since")
	expect(t, observe(t, "", strings.ReplaceAll(ofService(t, "pprof-2.txt"), "[IO wait]", "[IO wait, 7 minutes]")), "ERROR member-stalled/likely", "main.fetchRate")

	const claim = "goroutine 7 [%s, 9 minutes]:\n%smain.(*handler).ConsumeClaim(0xc000, {0x1, 0x2})\n\t/app/main.go:30 +0x1\n" +
		"github.com/IBM/sarama.(*consumerGroupSession).consume(0xc000)\n\t/go/pkg/mod/github.com/!i!b!m/sarama@v1.62.0/consumer_group.go:9 +0x1\n"
	expect(t, observe(t, "", fmt.Sprintf(claim, "chan receive", "")), "UNKNOWN")
	expect(t, observe(t, "", fmt.Sprintf(claim, "select", "database/sql.(*DB).conn(0xc000)\n\t/usr/local/go/src/database/sql/sql.go:9 +0x1\n")), "ERROR member-stalled/likely", "from a pool")
}

// every repeats lines, each round so many seconds after the one before.
func every(seconds, rounds int, lines ...string) string {
	var log strings.Builder
	for i := range rounds {
		for _, line := range lines {
			fmt.Fprintf(&log, "2026-03-07 10:%02d:%02d,000 %s\n", i*seconds/60, i*seconds%60, line)
		}
	}
	return log.String()
}

func TestLogsOfFrameworksAndCoordinators(t *testing.T) {
	const (
		client    = "INFO [Consumer clientId=c-1, groupId=billing] "
		listener  = "INFO [ntainer#0-0-C-1] "
		later     = "2026-03-07 10:40:00,000 "
		preparing = "INFO [GroupCoordinator 1]: Preparing to rebalance group billing in state PreparingRebalance with old generation 3 (__consumer_offsets-1) (reason: "
		timeout   = client + "Member c-1-abc sending LeaveGroup request to coordinator b:9092 due to consumer poll timeout has expired."
		maxPoll   = "Application maximum poll interval (300000ms) exceeded by 204ms"
		unread    = "Exception caught during Deserialization, taskId: 0_1, topic: orders, partition: 1, offset: 7"
		killed    = "ERROR WorkerSinkTask{id=to-s3-2} Task threw an uncaught and unrecoverable exception. Task is being killed\n"
		refused   = "Failed to join group billing: [16] Not Coordinator For Group"
	)
	retry := []string{listener + client + "Seeking to offset 7 for partition orders-1", listener + client + "Seeking to offset 90 for partition orders-0", listener + "Record in retry and not yet recovered"}
	for name, v := range map[string]struct{ log, want, says string }{
		"endless retry":   {every(5, 12, retry...), "ERROR poison-record/likely", "at offset 7 of orders-1: it fails"},
		"default retries": {every(5, 9, retry...), "UNKNOWN", "was retried"},
		"given up":        {every(5, 12, retry...) + "2026-03-07 10:01:00,000 ERROR " + listener + "Backoff FixedBackOff{interval=5000} exhausted for orders-1@7", "UNKNOWN", "skipped"},
		"Streams stops":   {every(20, 5, "ERROR "+unread), "ERROR poison-record/likely", "errors.dead.letter.queue.topic.name"},
		"Streams skips":   {every(20, 5, "WARN "+unread, "WARN Skipping record due to deserialization error. topic=[orders] partition=[1] offset=[7]"), "UNKNOWN", "skipped"},
		"task killed by its sink": {every(1, 1, killed+"org.apache.kafka.connect.errors.ConnectException: canary-1\nCaused by: java.sql.SQLException: canary-2\n\tat acme.Sink.put(Sink.java:9)"),
			"ERROR task-failed/likely", "java.sql.SQLException, from acme.Sink.put (acme/Sink.java:9)"},
		"task killed by a record": {every(1, 1, "ERROR WorkerSinkTask{id=to-s3-2} Error converting message value in topic 'orders' partition 1 at offset 7 and timestamp 1: canary-1",
			killed+"org.apache.kafka.connect.errors.ConnectException: Tolerance exceeded in error handler"), "ERROR task-failed/likely", "--partition 1 --offset 7"},
		"task restarted":   {every(1, 1, killed) + later + "INFO WorkerSinkTask{id=to-s3-2} Sink task finished initialization and start", "UNKNOWN", `"connect-to-s3"`},
		"unacknowledged":   {every(5, 2, "WARN SRMSG18231: The record 7 from topic-partition 'orders-1' has waited for 61 seconds"), "ERROR partition-stalled/likely", "offset 7"},
		"refused joins":    {every(5, 20, refused), "STOP coordinator-unavailable/likely", "20 times in 95 s"},
		"a moving leader":  {every(5, 4, refused), "UNKNOWN", "refused to coordinate"},
		"unstored":         {every(5, 6, preparing+"Error RECORD_LIST_TOO_LARGE when storing group assignment during SyncGroup (member: m))"), "STOP coordinator-unavailable/likely", "could not store"},
		"rebalance loop":   {every(3, 20, preparing+"Updating metadata for member m during Stable)"), "ERROR rebalance-storm/likely", "same members"},
		"rolling deploy":   {every(30, 10, preparing+"Updating metadata for member m during Stable; client reason: need to revoke partitions and re-join)"), "UNKNOWN", "no timeout"},
		"never polls":      {every(3, 40, client+"Request joining group due to: group is already rebalancing"), "ERROR rebalance-blocked/likely", `\"c-1\" does not poll`},
		"many rebalances":  {every(30, 9, client+"Request joining group due to: group is already rebalancing", client+"(Re-)joining group"), "UNKNOWN", "no timeout"},
		"cooperative":      {every(30, 5, client+"Failing OffsetCommit request since the consumer is not part of an active group"), "UNKNOWN", "no timeout"},
		"never rejoined":   {every(1, 1, timeout) + later + "INFO healthy", "ERROR member-stalled/likely", "jcmd PID Thread.print"},
		"rejoined":         {every(1, 1, timeout) + later + client + "(Re-)joining group", "WARN poll-interval-exceeded/sure", "max.poll.records"},
		"reported twice":   {every(1, 1, "WARN MAXPOLL [thrd:main]: "+maxPoll+" (adjust it): leaving group") + "2026-03-07 10:02:00,000 ERROR KafkaError{" + maxPoll + "}", "WARN poll-interval-exceeded/sure", "once"},
		"only the errors":  {every(400, 4, "ERROR KafkaError{"+maxPoll+"}"), storm, byPoll},
		"reset to the end": {"%4|1778577243.000|OFFSET|rdkafka#consumer-1| [thrd:main]: orders [0]: offset reset (at offset 44) to END: Broker: Offset out of range", "ERROR data-expired/likely", "offset 44 of orders-0"},
		"other errors":     {every(5, 7, client+"Adding newly assigned partitions", "ERROR cannot store canary-1"), "UNKNOWN", "7 warnings and errors that no finding explains: read line 2"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, observe(t, "", v.log), v.want, v.says) })
	}
}

func TestARecordIsSkippedOnlyFromItsOwnOffset(t *testing.T) {
	log := every(5, 5, "ERROR Error deserializing key/value for partition orders-0 at offset 70")
	for committed, offered := range map[int]bool{70: true, 64: false} {
		table := fmt.Sprintf("GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\nbilling orders 0 %d 100 %d c-1 /10.0.0.1 c\n", committed, 100-committed)
		o := observe(t, "", table, log)
		expect(t, o, "ERROR poison-record/sure", "RecordTool.java save --bootstrap-server BROKER --topic orders --partition 0 --offset 70")
		said := asJSON(diagnose.Diagnose(o).Findings)
		if strings.Contains(said, "RecordTool.java skip") != offered || strings.Contains(said, "--reset-offsets") != offered {
			t.Errorf("at commit %d: %s", committed, said)
		}
	}
}

// Spring's handlers of batches seek to the batch's first record, and log the same words as its handlers of records.
func TestARecordIsSkippedOnlyWhereTheTraceShowsThatItFailed(t *testing.T) {
	const (
		table = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n" +
			"billing orders 0 70 100 30 c-1 /10.0.0.1 c\n"
		seek   = "INFO [ntainer#0-0-C-1] [Consumer clientId=c-1, groupId=billing] Seeking to offset 70 for partition orders-0"
		threw  = "ERROR [ntainer#0-0-C-1] Error handler threw an exception"
		thrown = "org.springframework.kafka.KafkaException: Seek to current after exception"
	)
	for frames, ofRecord := range map[string]bool{
		"SeekUtils.seekOrRecover DefaultErrorHandler.handleRemaining":              true,
		"SeekToCurrentErrorHandler.handle":                                         true,
		"SeekUtils.seekOrRecover FailedBatchProcessor.seekOrRecover":               true, // the listener named the record
		"SeekToCurrentBatchErrorHandler.handle":                                    false,
		"FallbackBatchErrorHandler$SeekAfterRecoverFailsOrInterrupted.handleBatch": false,
		"FailedBatchProcessor.seekOrRecover":                                       false,
		"":                                                                         false,
	} {
		trace := thrown
		for frame := range strings.FieldsSeq(frames) {
			trace += "\n\tat org.springframework.kafka.listener." + frame + "(Handler.java:1)"
		}
		for _, failure := range []string{threw + "\n" + trace, threw + ` {"stack_trace":` + asJSON(trace) + "}"} {
			o := observe(t, "", table, every(5, 12, seek, failure))
			if ofRecord {
				expect(t, o, "ERROR poison-record/sure", "the record at offset 70 of orders-0")
			} else {
				expect(t, o, "ERROR poison-record/likely", "the record at or after offset 70 of orders-0", "BatchListenerFailedException")
			}
			if said := asJSON(diagnose.Diagnose(o).Findings); strings.Contains(said, "RecordTool.java") != ofRecord {
				t.Errorf("after %s: %s", failure, said)
			}
		}
	}
}

func TestADeadLetterTopicComesWithWhatCanLoseARecord(t *testing.T) {
	expect(t, observe(t, "", ofService(t, "connect-status.json")), "STOP task-failed/sure",
		"producer.* credentials", "Write ACL", "max.message.bytes", "deadletterqueue-produce-failures", "topics.regex")
	expect(t, observe(t, "retried", ofService(t, "spring.log")), "ERROR poison-record/likely",
		"matching serializer", "every record goes there")
	const unread = "ERROR Exception caught during Deserialization, taskId: 0_1, topic: orders, partition: 1, offset: 7"
	streams := observe(t, "", every(20, 5, unread))
	expect(t, streams, "ERROR poison-record/likely", "__streams.errors.offset", "every record goes there")
	if said := asJSON(diagnose.Diagnose(streams).Findings); strings.Contains(said, "processing.exception.handler=") {
		t.Errorf("that handler skips records whose dead letters are empty: %s", said)
	}
}

func TestTheClientItselfMayLogABadRecord(t *testing.T) {
	log := every(5, 5, "ERROR [Consumer clientId=c, groupId=billing] Error deserializing VALUE for partition orders-0 at offset 70")
	if got := outline(observe(t, "", log)); !strings.Contains(got, "poison-record") {
		t.Error(got)
	}
}
