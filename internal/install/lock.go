package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// lockPatience is enough for dozens of commands on the largest file.
	lockPatience = time.Minute
	lockRetry    = 20 * time.Millisecond
)

// Lock waits for other commands that change the user's files, or the project's. Hold it from before a plan is made until it is applied.
// One lock covers all agents, since they share the skill and its receipt. The system releases it if the process dies.
func Lock(ctx context.Context, target Target) (unlock func(), err error) {
	base, err := baseFolder(target.Project)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(base, 0o700); err != nil {
		return nil, refusal(base, err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := lockOf(base)
	switch _, err := lock.TryLockContext(ctx, lockRetry); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("nothing was changed, because another install or uninstall ran for over %s; try again", lockPatience)
	case err != nil:
		return nil, refusal(base, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
