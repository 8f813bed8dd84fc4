package observation

// A Pod is what kubectl shows of one that may run a consumer of the group.
type Pod struct {
	Name string `json:"name"`
	// Named is true where its name is like the group's.
	Named    bool `json:"named,omitempty"`
	Restarts int  `json:"restarts,omitempty"`
	// Failing is true where it is down or keeps restarting now. The three after it say why, where that shows.
	Failing     bool `json:"failing,omitempty"`
	OutOfMemory bool `json:"out_of_memory,omitempty"`
	FailedProbe bool `json:"failed_probe,omitempty"`
	Evicted     bool `json:"evicted,omitempty"`
	// MemoryLimit is that of the container that ran out, such as 256Mi.
	MemoryLimit string `json:"memory_limit,omitempty"`
}
