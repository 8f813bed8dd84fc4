package cluster

import "golang.org/x/sync/errgroup"

// together runs jobs at once, at most limit of them, so that their requests share a round trip.
// A job's panic is raised on the caller's goroutine, where it ends one call and not the server.
func together(limit int, jobs ...func()) {
	var group errgroup.Group
	group.SetLimit(limit)
	faults := make([]any, len(jobs))
	for i, job := range jobs {
		group.Go(func() error {
			defer func() { faults[i] = recover() }()
			job()
			return nil
		})
	}
	_ = group.Wait() // no job gives an error
	for _, fault := range faults {
		if fault != nil {
			panic(fault)
		}
	}
}
