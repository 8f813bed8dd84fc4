// Package parallel overlaps the steps of one call.
package parallel

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Run runs jobs at once, so that their requests share a round trip. A job's panic
// is raised on the caller's goroutine, where it ends one call and not the server.
func Run(jobs ...func()) { RunAtMost(len(jobs), jobs...) }

// RunAtMost is Run with a limit on how many are under way.
func RunAtMost(limit int, jobs ...func()) {
	var group errgroup.Group
	group.SetLimit(limit)
	faults := make([]*jobPanic, len(jobs))
	for i, job := range jobs {
		group.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil {
					faults[i] = &jobPanic{cause, debug.Stack()}
				}
			}()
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

// A jobPanic carries the stack of the job, since that of the caller does not show where the fault is.
type jobPanic struct {
	cause any
	stack []byte
}

func (p *jobPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.cause, p.stack) }
