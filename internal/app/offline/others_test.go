package offline_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// otherTools print a group with one commit and one end on each of two partitions, and with the owner, if it is not blank.
var otherTools = map[string]func(committed, end int, owner string) string{
	"rpk": func(committed, end int, owner string) string {
		text := fmt.Sprintf("GROUP  billing\nCOORDINATOR-NODE  1\nSTATE  %s\nBALANCER  range\nMEMBERS  %d\nTOTAL-LAG  1\n\n", stateOf(owner), min(1, len(owner))) +
			"TOPIC  PARTITION  CURRENT-OFFSET  LOG-START-OFFSET  LOG-END-OFFSET  LAG  MEMBER-ID  CLIENT-ID  HOST\n"
		if owner != "" {
			owner += "  c  10.0.0.1"
		}
		return text + bothPartitions("orders  P  %d  5  %d  %d  %s", committed, end, end-committed, owner)
	},
	"kaf": func(committed, end int, owner string) string {
		return fmt.Sprintf("Group ID:  billing\nState:  %s\nProtocol:  range\nProtocol Type:  consumer\nOffsets:\n  orders:\n", stateOf(owner)) +
			"    Partition  Group Offset  High Watermark  Lag  Metadata\n    ---------  ------------  --------------  ---  --------\n" +
			bothPartitions("    P  %d  %d  %d  canary-1", committed, end, end-committed) + "    Total  1  1\nMembers:\n"
	},
	"Burrow": func(committed, end int, owner string) string {
		rows := bothPartitions(`{"topic":"orders","partition":P,"owner":%q,"end":{"offset":%d},"current_lag":%d},`, owner, committed, end-committed)
		return `{"error":false,"status":{"group":"billing","complete":1,"partition_count":2,"partitions":[` + strings.TrimRight(rows, ",\n") + "]}}"
	},
	"kafka_exporter": func(committed, end int, owner string) string {
		return bothPartitions(`kafka_consumergroup_current_offset{consumergroup="billing",partition="P",topic="orders"} %g`, float64(committed)) + "# TYPE x gauge\ngo_goroutines 7\n" +
			bothPartitions(`kafka_consumergroup_lag{consumergroup="billing",partition="P",topic="orders"} %d`, end-committed) +
			fmt.Sprintf("kafka_consumergroup_members{consumergroup=\"billing\"} %d\n", min(1, len(owner)))
	},
	"KMinion": func(committed, end int, owner string) string {
		return bothPartitions(`kminion_kafka_consumer_group_topic_partition_lag{group_id="billing",partition_id="P",topic_name="orders"} %d`, end-committed) +
			bothPartitions(`kminion_kafka_topic_partition_high_water_mark{partition_id="P",topic_name="orders"} %d`, end) +
			fmt.Sprintf("kminion_kafka_consumer_group_members{group_id=\"billing\"} %d\n", min(1, len(owner)))
	},
	"Burrow's scrape": func(committed, end int, _ string) string {
		return bothPartitions(`burrow_kafka_consumer_partition_lag{cluster="a",consumer_group="billing",partition="P",topic="orders"} %d`, end-committed) +
			bothPartitions(`burrow_kafka_topic_partition_offset{cluster="a",partition="P",topic="orders"} %d`, end)
	},
	"Kafka Lag Exporter": func(committed, end int, owner string) string {
		labels := fmt.Sprintf(`{cluster_name="a",group="billing",topic="orders",partition="P",consumer_id=%q,}`, cmp.Or(owner, "unknown"))
		return bothPartitions("kafka_consumergroup_group_offset"+labels+" %d.0", committed) + bothPartitions("kafka_consumergroup_group_lag"+labels+" %d.0", end-committed)
	},
	"klag": func(committed, end int, owner string) string {
		labels := fmt.Sprintf(`{consumer_group="billing",topic="orders",partition="P",consumer_id=%q}`, owner)
		return bothPartitions("klag_consumer_committed_offset"+labels+" %d", committed) + bothPartitions("klag_consumer_lag"+labels+" %d", end-committed)
	},
}

func stateOf(owner string) string {
	if owner == "" {
		return "Empty"
	}
	return "Stable"
}

func bothPartitions(format string, args ...any) string {
	line := fmt.Sprintf(format, args...) + "\n"
	return strings.ReplaceAll(line, "P", "0") + strings.ReplaceAll(line, "P", "1")
}

func TestOtherToolsShowWhatKafkasOwnDoes(t *testing.T) {
	for name, show := range otherTools {
		t.Run(name, func(t *testing.T) {
			runs := func(step int) (text string) {
				for i := range 3 {
					text += fmt.Sprintf("2026-03-07T10:0%d:00Z\n", 3*i) + show(2_000_000+i*step, 2_000_003+i*9000, "c-1")
				}
				return text
			}
			expect(t, observe(t, "", show(900, 903, "c-1")), "UNKNOWN", `"billing"`, "Lag is 6 records")
			expect(t, observe(t, "", runs(9000)), "OK", "Lag is 6 records")
			expect(t, observe(t, "", runs(0)), "STOP group-stalled/likely", "Lag is 36,006 records")
			if name != "Burrow's scrape" { // it shows no members
				expect(t, observe(t, "", show(900, 5900, "")), "STOP no-consumers/likely", "Lag is 10,000 records")
			}
		})
	}
}

func TestWhatOtherToolsLeaveOutIsUnknown(t *testing.T) {
	const trimmed = "GROUP billing\nTOTAL-LAG 5\nTOPIC PARTITION CURRENT-OFFSET LOG-START-OFFSET LOG-END-OFFSET LAG\norders 0 17 6 22 5\n" +
		"PARTITION LEADER EPOCH REPLICAS LOG-START-OFFSET HIGH-WATERMARK\n0 0 8 [0] 0 0\n"
	expect(t, observe(t, "", trimmed), "UNKNOWN", `"billing"`, "Lag is 5 records on 1 partition", "name no consumer")
	expect(t, observe(t, "", otherTools["rpk"](1, 903, "c-1")), "ERROR data-expired/sure", "the log start offset is 5")
	expect(t, observe(t, "", otherTools["kafka_exporter"](-1, -2, "c-1")), "UNKNOWN", "Lag is unknown")
	expect(t, observe(t, "", strings.Replace(otherTools["Burrow"](900, 5900, ""), `count":2`, `count":9`, 1)), "UNKNOWN", "left out")
}
