package offline_test

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/internal/observation"
)

// layouts print rows of cells, of which the first is the header.
var layouts = map[string]func(cells []string) string{
	"spaces":     func(cells []string) string { return strings.Join(cells, "   ") },
	"tabs":       func(cells []string) string { return strings.Join(cells, "\t") },
	"commas":     func(cells []string) string { return `"` + strings.Join(cells, `","`) + `"` },
	"semicolons": func(cells []string) string { return strings.Join(cells, ";") },
	"Markdown":   func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n|---|:--|--:|" },
	"Confluent":  func(cells []string) string { return "  " + strings.Join(cells, " | ") + "\n-----+-----+----" },
	"boxes": func(cells []string) string {
		return "│ " + strings.Join(cells, " │ ") + " │\n├───┼───┼───┤"
	},
}

func TestTablesAreReadByTheirHeaders(t *testing.T) {
	// In a row, P is the partition, C the commit, E the end and L the lag.
	for header, row := range map[string]string{
		"GROUP,TOPIC,PARTITION,CURRENT-OFFSET,LEADER-EPOCH,LOG-END-OFFSET,OFFSET-LAG":                          "g,orders,P,C,0,E,L",
		"GROUP,TOPIC,PARTITION,LEADER-EPOCH,START-OFFSET,LAG":                                                  "g,orders,P,0,C,L",
		"Cluster,Consumer Group,Lag,Log End Offset,Current Offset,Consumer,Instance,Client,Topic,Partition":    "lkc-1,g,L,E,C,c-1,-,c,orders,P",
		"Client ID,Consumer ID,Topic,Partition,Messages behind,Current offset,End offset":                      "c,c-1,orders,P,L,C,E",
		"Partition,Assigned Member,Host,Log End Offset,Group Offset,Lag":                                       "P,c-1,/10.0.0.1,E,C,L",
		"Partition,First Offset,Last Offset,Consumer Offset,Lag":                                               "P,0,E,C,L",
		"topic,partition,log_end_offset,lag":                                                                   "orders,P,E,L",
		"Group,Topic,Partition,Offset,logSize,Lag,Owner":                                                       "g,orders,P,C,E,L,c-1",
		"REGION,GROUP,TOPIC,PARTITION,LAG,LOG-END-OFFSET,CURRENT-OFFSET,CONSUMER-ID,HOST,CLIENT-ID,UNFAMILIAR": "eu,g,orders,P,L,E,C,c-1,/10.0.0.1,c,x",
	} {
		for name, layout := range layouts {
			t.Run(header+" "+name, func(t *testing.T) {
				var text string
				for run := range 2 {
					text += fmt.Sprintf("2026-03-07T10:0%d:00Z\n%s\n", 3*run, layout(strings.Split(header, ",")))
					for partition := range 2 {
						figures := strings.NewReplacer("P", fmt.Sprint(partition), "C", fmt.Sprint(1000+9000*run), "E", fmt.Sprint(1030+9000*run), "L", "30")
						text += layout(strings.Split(figures.Replace(row), ",")) + "\n"
					}
				}
				o := observe(t, "", text)
				if expectLag(t, o, 60, false); len(o.Pastes) != 2 || *o.Partitions[1].Committed != 10_000 || strings.Contains(outline(o), "/") {
					t.Errorf("%s: %s", outline(o), asJSON(o))
				}
			})
		}
	}
}

func TestTheToolsOfStreamsAndShareGroups(t *testing.T) {
	const (
		lagOnly = "GROUP           TOPIC           PARTITION  OFFSET-LAG\nprices          orders          0          700\n"
		members = "GROUP   MEMBER                 PROCESS                              CLIENT-ID ASSIGNMENTS\n" +
			"prices  CkAt6uAOQtiG0yxYWD2dnA fb0bd18a-227d-4900-9ffa-2bef63029458 c         ACTIVE: 0:[0]; \n"
		state = "GROUP   COORDINATOR (ID)     ASSIGNOR  STATE  #MEMBERS\nprices  127.0.0.1:24794 (0)  sticky    Stable 1\n"
	)
	o := observe(t, "", "2026-03-07T10:00:00Z\n"+lagOnly+"2026-03-07T10:09:00Z\n"+lagOnly+members+state)
	expect(t, o, "UNKNOWN", "--verbose")
	if expectLag(t, o, 700, false); o.Group.Type != observation.Streams || o.Group.Assignor != "sticky" || len(o.Group.Members) != 1 {
		t.Errorf("%+v", o.Group)
	}
	share := observe(t, "", "GROUP TOPIC PARTITION START-OFFSET LAG\njobs orders 0 100 5\n"+
		"GROUP COORDINATOR (ID) STATE #MEMBERS\njobs 127.0.0.1:24794  (0) Stable 1\n")
	if expectLag(t, share, 5, false); share.Group.Type != observation.Share || *share.Pastes[0].MemberCount != 1 {
		t.Errorf("%+v", share.Group)
	}
	expect(t, observe(t, "", "Error: Executing consumer group command failed due to org.apache.kafka.common.errors.GroupIdNotFoundException: "+
		"Group prices is not a consumer group."), "UNKNOWN", "kafka-streams-groups.sh --verbose")
}

func TestAHeaderIsNeverGuessed(t *testing.T) {
	for text, says := range map[string]string{
		"Topic Partition Offset Lag\norders 0 100 5\n":                                         `"Offset" could mean two things`,
		"Topic,Partition,Current Offset,Group Offset,Lag\norders,0,100,90,5\n":                 `"Group Offset" could mean two things`,
		"Topic;Partition;Current Offset;End Offset\norders;0;1.000;2.500\n":                    "No row of the table can be read",
		"Topic\tPartition\tCurrent Offset\tEnd Offset\norders\t0\t1,000\t2,500\n":              "1,500 records",
		"Topic;Partition;Current Offset;End Offset\norders;0.0;1 000;2 500.0\n":                "1,500 records",
		"Group,Topic,Partition,Current Offset,Lag,Consumer\ng,orders,0,1,9,c\nTotal,,0,1,9,\n": "Lag is 9 records on 1 partition.",
	} {
		expect(t, observe(t, "", text), "UNKNOWN", says)
	}
	// A console shows one such table for each topic.
	const unnamed = "Partition\tCurrent Offset\tEnd Offset\n0\t%d\t9000\n"
	expect(t, observe(t, "", fmt.Sprintf(unnamed+unnamed, 8000, 100)), "UNKNOWN", "Rows are missing")
}

func TestKafkaTopicsShowsAPartitionThatIsOffline(t *testing.T) {
	described := func(topic, leader, inSync string) string {
		return "Topic: " + topic + "\tTopicId: fa2REMSNRBmfbqh2gPTK4Q\tPartitionCount: 1\tReplicationFactor: 3\tConfigs: min.insync.replicas=2\n" +
			"\tTopic: " + topic + "\tPartition: 0\tLeader: " + leader + "\tReplicas: 1,2,3\tIsr: " + inSync + "\tElr: \tLastKnownElr: \n"
	}
	lag := table(0, "a 0 9000")
	expect(t, observe(t, "", lag, described("orders", "none", "")), "ERROR partition-offline/sure", "orders-0 has no leader")
	expect(t, observe(t, "", described("orders", "1", "1")), "ERROR partition-offline/sure", "1 of 3 replicas in sync")
	expect(t, observe(t, "", lag, described("__consumer_offsets", "-1", "")), "STOP coordinator-unavailable/sure")
	expect(t, observe(t, "", lag, described("orders", "1", "1,2"), described("other", "none", "")), "UNKNOWN")
}

func TestBurrowsWindowIsTwoSamples(t *testing.T) {
	window := func(status string, committed, lag int) string {
		return fmt.Sprintf(`{"status":{"group":"g","complete":1,"partition_count":1,"partitions":[{"topic":"orders","partition":0,"owner":"/10.0.0.1",`+
			`"status":%q,"start":{"offset":1000,"timestamp":1778576000000,"lag":5000},"end":{"offset":%d,"timestamp":1778576600000,"lag":%d},`+
			`"current_lag":%[3]d}]}}`, status, committed, lag)
	}
	expect(t, observe(t, "", window("STALL", 1000, 20_000)), "STOP group-stalled/likely", "10 min")
	expect(t, observe(t, "", window("WARN", 7000, 20_000)), "ERROR slow-processing/likely", "10 records/s")
	expect(t, observe(t, "", window("STOP", 7000, 20_000)), "UNKNOWN", "One paste")
	expect(t, observe(t, "", window("OK", 90_000, 3)), "OK", "keeps up")
}
