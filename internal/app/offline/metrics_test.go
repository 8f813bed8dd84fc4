package offline_test

import "testing"

func TestATopicWithADotIsCountedOnce(t *testing.T) {
	const scrape = `kafka_consumer_fetch_manager_records_consumed_total{client_id="consumer-billing-1",topic="shop.orders"} 5000
kafka_consumer_fetch_manager_records_consumed_total{client_id="consumer-billing-1",topic="shop_orders"} 5000
spring_kafka_listener_seconds_count{name="billing-0",exception="none"} 5000
spring_kafka_listener_seconds_sum{name="billing-0",exception="none"} 100
`
	if got := *observe(t, "billing", scrape).Metrics.RecordMs; got != 20 {
		t.Errorf("a record takes 20 ms, not %g", got)
	}
}

func TestPartitionsShareOneQueueOfPrefetchedRecords(t *testing.T) {
	const stats = `{"type":"consumer","client_id":"c","replyq":0,"brokers":{},` +
		`"topics":{"orders":{"partitions":{"0":{"fetchq_cnt":900},"1":{"fetchq_cnt":900},"-1":{"fetchq_cnt":0}}}}}`
	if got := *observe(t, "", stats).Metrics.Prefetched; got != 900 {
		t.Errorf("900 records are prefetched, not %g", got)
	}
}

func TestAScrapeIsNoLog(t *testing.T) {
	for file, group := range map[string]string{"service/micrometer.txt": "steady", "virtual/metrics.txt": "billing"} {
		if o := observe(t, group, recorded(t, file)); o.Logs != nil {
			t.Errorf("%s: %s", file, asJSON(o.Logs))
		}
	}
}
