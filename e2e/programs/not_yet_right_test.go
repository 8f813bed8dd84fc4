package programs

// notYetRight lists the recordings that the analysis gets wrong. One that is listed and right fails too.
var notYetRight = []string{
	"streams-restoring.full",
	"streams-restoring.describe",
}
