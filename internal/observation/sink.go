package observation

// A SinkWait is an exhausted pool or a contended lock that a group's handlers queue for, so that more handlers only lengthen the queue.
// Handlers queue too while those ahead of them hang, so it explains a group that is slow, and not one that has stalled.
type SinkWait struct {
	// Kind is WaitPool or WaitLock.
	Kind Wait `json:"kind"`
	// Name is the pool's library, or else its class, or the lock's class. It is blank where the evidence does not say.
	Name string `json:"name,omitempty"`
	// Pool is the pool's own name, and Size its limit. They come from metrics, and are zero without: a dump does not show idle connections.
	Pool string `json:"pool,omitempty"`
	Size int    `json:"size,omitempty"`
	// Setting sizes the pool. It is blank for a lock, and for a library that is not known.
	Setting string `json:"setting,omitempty"`
	// Waiting of the Handlers of one process stood in the queue. Without a dump, Handlers is zero and Waiting counts threads of any kind.
	Waiting  int `json:"waiting"`
	Handlers int `json:"handlers,omitempty"`
}
