package programs

// notYetRight lists the recordings that the analysis gets wrong. One that is listed and right fails too.
var notYetRight = []string{
	// Under the classic protocol nothing shows a first call when a thread got its tasks, so a restore is only a candidate.
	"streams-restoring.describe",
}
