package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const (
	// watchPause is the least time between two rounds, and is how often the group is sampled meanwhile.
	watchPause = 2 * time.Second
	// gateTimeout holds the two cycles of a storm at the default poll interval for which a fix must hold, and a deploy before them.
	gateTimeout = 20 * time.Minute
)

// A watchKind is what --watch means for one command.
type watchKind struct {
	usage string
	// timeout is the default, and zero for none.
	timeout time.Duration
	// excludes lists the command's flags that make sense only for a single answer.
	excludes []string
}

var (
	untilInterrupted = &watchKind{"diagnose again every few seconds, until interrupted", 0, []string{ref.WindowSeconds.Flag(), ref.At.Flag(), reportFile.flag}}
	untilPassed      = &watchKind{"verify again every few seconds, until it passes", gateTimeout, []string{ref.WindowSeconds.Flag()}}
)

func (k *watchKind) addFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("watch", false, k.usage)
	cmd.Flags().Duration("timeout", k.timeout, "end --watch after this `DURATION`, such as 10m; 0 is never")
}

// asked reports whether the flags ask for a watch, and for how long at most.
func (k *watchKind) asked(cmd *cobra.Command) (watch bool, timeout time.Duration, err error) {
	if k == nil {
		return false, 0, nil
	}
	flags := cmd.Flags()
	watch, _ = flags.GetBool("watch")
	timeout, _ = flags.GetDuration("timeout")
	switch {
	case !watch && flags.Changed("timeout"):
		return false, 0, errors.New("--timeout needs --watch")
	case timeout < 0:
		return false, 0, errors.New("--timeout must not be negative")
	}
	for _, name := range k.excludes {
		if watch && flags.Changed(name) {
			return false, 0, fmt.Errorf("--%s is for a single answer, and cannot be given with --watch", name)
		}
	}
	return watch, timeout, nil
}

// watch keeps one App, so that each round has the connections and the samples of those before. No round waits for evidence: the next brings it.
func (c toolCommand) watch(cmd *cobra.Command, config app.Config, to ref.Audience, timeout time.Duration) error {
	for _, one := range config.Each() {
		if _, err := one.Cluster.Route(); err != nil {
			return err // no later round would mend the settings
		}
	}
	run, end, err := c.prepare(cmd, config, to)
	if err != nil {
		return err
	}
	defer end()
	ctx := cmd.Context()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx) // a deadline would have the last round cut its reads short, and report that
		defer cancel()
		defer time.AfterFunc(timeout, cancel).Stop()
	}
	view := terminal.New(cmd.OutOrStdout()).Watch(terminal.New(cmd.ErrOrStderr()), to == ref.Agent)
	defer view.Close() // also after a panic
	verdict, err := repeat(ctx, watchPause, func() (app.Result, error) { return run(ctx, map[string]any{string(ref.WindowSeconds): "0"}) }, view.Show)
	switch view.Close(); {
	case err != nil:
		return err
	case cmd.Context().Err() != nil:
		return errInterrupted
	case ctx.Err() != nil:
		terminal.New(cmd.ErrOrStderr()).Say("The timeout of %s ended.", words.Duration(timeout))
	}
	return verdict
}

// repeat shows round after round until a verification passes or ctx ends. The verdict is that of the last whole round, and err that of show.
func repeat(ctx context.Context, pause time.Duration, round func() (app.Result, error), show func(time.Time, app.Result, error) error) (verdict, err error) {
	verdict = exitFailure
	for ctx.Err() == nil {
		began := time.Now()
		result, failure := round()
		if ctx.Err() != nil {
			break
		}
		if verdict = exitFailure; failure == nil {
			verdict = exitFor(result)
		}
		err = show(time.Now(), result, failure)
		if v, verifies := result.(*app.Verification); verifies && v.Passed || err != nil {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(pause, time.Since(began))): // so that a large group or a slow link is busy for half the time at most
		}
	}
	return verdict, err
}
