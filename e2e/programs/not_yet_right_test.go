package programs

// notYetRight lists the recordings that the analysis gets wrong. One that is listed and right fails too.
var notYetRight = []string{
	"flink-failing-checkpoints.full",
	"flink-failing-checkpoints.describe",
	"flink-back-pressure.full",
	"streams-restoring.full",
	"streams-restoring.describe",
	"streams-1071-restoring.full",
	"streams-1071-restoring.describe",
	"streams-1071-too-few-threads.full",
	"share-too-few-members.full",
	"connect-dead-tasks.full",
	"connect-dead-tasks.describe",
	"java-slow-broker.full",
	"java-slow-broker.describe",
	"java-tiny-fetch.full",
	"java-tiny-fetch.describe",
	"parallel-stuck-record.describe",
	"sarama-all-slow.full",
	"sarama-all-slow.describe",
	"kafka-go-commits-each-record.full",
	"kafka-python-hung.full",
}
