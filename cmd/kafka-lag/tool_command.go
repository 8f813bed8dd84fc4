package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/render/sarif"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/text/ref"
)

// A toolCommand is one job on the command line.
type toolCommand struct{ app.Job }

// toolsGroup lists the tools apart from the other commands in the help.
var toolsGroup = &cobra.Group{ID: "tools", Title: "Consumer group commands:"}

// byResult holds what the command line adds to a job: what it can write to disk, how it is watched, and a paragraph of help.
var byResult = map[reflect.Type]struct {
	saves   *output
	watches *watchKind
	help    string
}{
	reflect.TypeFor[app.Diagnosis]():    {reportFile, untilInterrupted, "Exit codes, as for a Nagios check: 0 OK, 1 WARN, 2 ERROR or STOP, 3 UNKNOWN or a failure."},
	reflect.TypeFor[app.Verification](): {nil, untilPassed, "Exit codes: 0 passed, 1 not passed yet (it says how long to wait), 2 not passed and waiting will not help, 3 too little could be seen, or a failure."},
	reflect.TypeFor[app.Review]():       {nil, nil, "Exit codes: 0 nothing to mend, 1 warnings, 2 critical findings, 3 a failure. A comment with kafka-lag:ignore CODE, on a finding's line or above it, silences it."},
	reflect.TypeFor[app.History]():      {postMortemFile, nil, ""},
	reflect.TypeFor[app.Tuning]():       {diffFile, nil, ""},
	reflect.TypeFor[app.Monitoring]():   {planFolder, nil, "The files go to standard output, and the notes to standard error."},
}

// declare gives the command its help, its arguments' flags and their completion.
func (c toolCommand) declare(s *settings, help string) *cobra.Command {
	example := "  kafka-lag " + c.Command + " "
	cmd := &cobra.Command{
		Use: c.Command + " " + c.Operands, Short: c.Title, GroupID: toolsGroup.ID,
		Example: example + strings.Join(c.Examples, "\n"+example),
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.Long = terminal.Wrap(c.Description, help) // only now, since it would slow every start
		cmd.Root().HelpFunc()(cmd, args)
	})
	for _, arg := range c.Arguments {
		addFlag(cmd, arg)
	}
	c.complete(cmd, s)
	return cmd
}

func (c toolCommand) command(s *settings) *cobra.Command {
	saves, watches := byResult[c.Result].saves, byResult[c.Result].watches
	cmd := c.declare(s, byResult[c.Result].help)
	if saves != nil {
		saves.addFlags(cmd)
	}
	if watches != nil && c.needsGroup() { // a paste does not change
		watches.addFlags(cmd)
	}
	asJSON := cmd.Flags().Bool("json", false, "print the tool's result as JSON")
	asSARIF := new(false)
	if c.Result == reflect.TypeFor[app.Review]() {
		asSARIF = cmd.Flags().Bool("sarif", false, "print the findings as SARIF, for code scanning")
		cmd.MarkFlagsMutuallyExclusive("json", "sarif")
	}
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		if err := c.takeOperands(cmd, operands); err != nil {
			return usageError(cmd, err)
		}
		watch, timeout, err := watches.asked(cmd)
		if err != nil {
			return usageError(cmd, err)
		}
		target, err := saves.target(cmd.Flags())
		if err != nil {
			return err
		}
		to := ref.Person
		if *asJSON {
			to = ref.Agent // it is the tool's result, word for word
		}
		if watch {
			return c.watch(cmd, s.config(), to, timeout)
		}
		result, err := c.call(cmd, s.config(), to)
		if err != nil {
			return err
		}
		stdout, stderr := terminal.New(cmd.OutOrStdout()), terminal.New(cmd.ErrOrStderr())
		switch plan, hasFiles := result.(*app.Monitoring); {
		case *asJSON:
			err = stdout.JSON(result)
		case *asSARIF:
			err = sarif.Write(cmd.OutOrStdout(), result.(*app.Review), version())
		case hasFiles && target == "":
			err = errors.Join(stderr.Show(plan), stdout.Files(plan))
		default:
			err = stdout.Show(result)
		}
		if err == nil && target != "" {
			err = saves.write(cmd, target, result)
		}
		return cmp.Or(err, exitFor(result))
	}
	return cmd
}

var errInterrupted = errors.New("interrupted")

// call runs the job once.
func (c toolCommand) call(cmd *cobra.Command, config app.Config, to ref.Audience) (app.Result, error) {
	config.NoSampling = true // no call follows
	run, end, err := c.prepare(cmd, config, to)
	if err != nil {
		return nil, err
	}
	defer end()
	return run(cmd.Context(), nil)
}

// A runner runs a job with the arguments of the command line, and with more.
type runner func(ctx context.Context, more map[string]any) (app.Result, error)

// prepare lets the job read any file that the flags name: the workspace is a fence for agents. The caller must call end, unless it fails.
func (c toolCommand) prepare(cmd *cobra.Command, config app.Config, to ref.Audience) (_ runner, end func(), _ error) {
	inputs := newInputs(config.Workspace)
	explain := func(err error) error {
		if cmd.Context().Err() != nil {
			return errInterrupted
		}
		return errors.New(ref.Person.Sprintf("%v", err))
	}
	given, err := c.given(cmd, inputs)
	if err != nil {
		defer inputs.Close()
		return nil, nil, explain(err)
	}
	config.Workspace, config.Streams = inputs.Roots, inputs.streams
	a := app.New(config)
	run := func(ctx context.Context, more map[string]any) (app.Result, error) {
		progress, wipe := terminal.New(cmd.ErrOrStderr()).Progress()
		defer wipe()
		maps.Copy(given, more)
		result, err := c.Run(a, app.Call{Context: ctx, Audience: to, Progress: progress}, given)
		if err != nil {
			return nil, explain(err)
		}
		return result, nil
	}
	return run, func() { a.Close(); inputs.Close() }, nil
}
