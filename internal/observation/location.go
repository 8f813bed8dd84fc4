package observation

// A Location is a place in the service's code.
type Location struct {
	// File is relative to the workspace where it was found there, and otherwise as the evidence names it.
	File string `json:"file"`
	// Line counts from 1, and is zero where unknown.
	Line   int    `json:"line,omitempty"`
	Symbol string `json:"symbol,omitempty"`
}

// Stacks gives every list of frames, so that their files can be looked up.
func (o *Observation) Stacks() (stacks []*[]Location) {
	for i := range o.Threads {
		stacks = append(stacks, &o.Threads[i].Code, &o.Threads[i].HolderCode)
	}
	if o.Connector != nil {
		for i := range o.Connector.Tasks {
			stacks = append(stacks, &o.Connector.Tasks[i].Failure.Code)
		}
	}
	if o.Logs != nil {
		for _, e := range o.Logs.Events {
			if e.Failure != nil {
				stacks = append(stacks, &e.Failure.Code)
			}
		}
	}
	return stacks
}
