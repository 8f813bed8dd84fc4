package observation

// A Location is a place in the service's code.
type Location struct {
	// File is relative to the workspace where it was found there, and otherwise as the evidence names it.
	File string `json:"file"`
	// Line counts from 1, and is zero where unknown.
	Line   int    `json:"line,omitempty"`
	Symbol string `json:"symbol,omitempty"`
}
