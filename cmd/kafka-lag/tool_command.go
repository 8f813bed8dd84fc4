package main

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/render/sarif"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/ref"
)

// A toolCommand is one job on the command line.
type toolCommand struct{ app.Job }

// toolsGroup lists the tools apart from the other commands in the help.
var toolsGroup = &cobra.Group{ID: "tools", Title: "Consumer group commands:"}

// byResult holds what the command line adds to a job: what it can write to disk, and a paragraph of help.
var byResult = map[reflect.Type]struct {
	saves *output
	help  string
}{
	reflect.TypeFor[app.Diagnosis]():    {reportFile, "Exit codes, as for a Nagios check: 0 OK, 1 WARN, 2 ERROR or STOP, 3 UNKNOWN or a failure."},
	reflect.TypeFor[app.Verification](): {nil, "Exit codes: 0 passed, 1 not passed yet (it says how long to wait), 2 not passed and waiting will not help, 3 too little could be seen, or a failure."},
	reflect.TypeFor[app.Review]():       {nil, "Exit codes: 0 nothing to mend, 1 warnings, 2 critical findings, 3 a failure. A comment with kafka-lag:ignore CODE, on a finding's line or above it, silences it."},
	reflect.TypeFor[app.Tuning]():       {diffFile, ""},
	reflect.TypeFor[app.Monitoring]():   {planFolder, "The files go to standard output, and the notes to standard error."},
}

// declare gives the command its help, its arguments' flags and their completion.
func (c toolCommand) declare(s *settings, help string) *cobra.Command {
	example := "  kafka-lag " + c.Command + " "
	cmd := &cobra.Command{
		Use: c.Command + " " + c.Operands, Short: c.Title, Long: terminal.Wrap(c.Description, help), GroupID: toolsGroup.ID,
		Example: example + strings.Join(c.Examples, "\n"+example),
	}
	for _, arg := range c.Arguments {
		addFlag(cmd, arg)
	}
	c.complete(cmd, s)
	return cmd
}

func (c toolCommand) command(s *settings) *cobra.Command {
	saves := byResult[c.Result].saves
	cmd := c.declare(s, byResult[c.Result].help)
	if saves != nil {
		saves.addFlags(cmd)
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
		target, err := saves.target(cmd)
		if err != nil {
			return err
		}
		to := ref.Person
		if *asJSON {
			to = ref.Agent // it is the tool's result, word for word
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

// call may read any file that the flags name: the workspace is a fence for agents.
func (c toolCommand) call(cmd *cobra.Command, config app.Config, to ref.Audience) (result app.Result, err error) {
	inputs := &workspace.Inputs{Roots: config.Workspace, Stdin: cmd.InOrStdin(), MaxBytes: offline.MaxBytes}
	defer inputs.Close()
	given, err := c.given(cmd, inputs)
	if err == nil {
		config.Workspace, config.NoSampling = inputs.Roots, true
		progress, wipe := terminal.New(cmd.ErrOrStderr()).Progress()
		result, err = c.Run(app.New(config), app.Call{Context: cmd.Context(), Audience: to, Progress: progress}, given)
		wipe()
	}
	switch {
	case err == nil:
		return result, nil
	case cmd.Context().Err() != nil:
		return nil, errors.New("interrupted")
	}
	return nil, inputs.Explain(errors.New(ref.Person.Sprintf("%v", err)))
}
