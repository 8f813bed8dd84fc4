package programs

// notYetRight lists the recordings that the analysis gets wrong. One that is listed and right fails too.
var notYetRight = []string{
	"streams-restoring.describe",
	"streams-1071-bad-record.cured", // it was recorded 24 s before verify_fix could pass
	"connect-healthy.describe",
	"connect-quiet-topic.describe",
	"kafka-go-commits-each-record.full",
	"kafka-python-hung.cured",
}
