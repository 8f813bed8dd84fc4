package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/observation"
	"kafkalag/internal/render"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/workspace"
	"kafkalag/tools"
)

// A toolCommand is one tool on the command line.
type toolCommand struct {
	// use is the command's name and its operands, which are in brackets if they may be left out.
	tool, use, short, long string
	examples               []string
	options                []option
	// saves, if set, is what the command can also write to disk.
	saves *output
	// guests are the files that were named for the call under way.
	guests *workspace.Guests
}

// toolsGroup lists the tools apart from the other commands in the help.
var toolsGroup = &cobra.Group{ID: "tools", Title: "Commands that look at consumer groups:"}

func (c toolCommand) command(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use: c.use, Short: c.short, Long: c.long, GroupID: toolsGroup.ID,
		Example: "  kafka-lag " + strings.Join(c.examples, "\n  kafka-lag "),
	}
	if c.operand() == "group" {
		c.options = append(c.options, option{name: "group", usage: "the consumer `GROUP`, if it is not given as the argument"})
	}
	for _, o := range c.options {
		o.addFlag(cmd)
	}
	if c.saves != nil {
		c.saves.addFlags(cmd)
	}
	cmd.Flags().Bool("json", false, "print the tool's result as JSON")
	cmd.RunE = func(cmd *cobra.Command, operands []string) error { return c.run(cmd, operands, s.config()) }
	c.complete(cmd, s)
	return cmd
}

func (c toolCommand) run(cmd *cobra.Command, operands []string, config tools.Config) error {
	stdout, stderr := terminal.New(cmd.OutOrStdout()), terminal.New(cmd.ErrOrStderr())
	if err := c.takeOperands(cmd, operands); err != nil {
		return usageError(cmd, err)
	}
	target, err := c.saves.target(cmd)
	if err != nil {
		return err
	}
	answer, err := c.call(cmd, config, stderr)
	if err != nil {
		return err
	}
	result, err := render.Read(c.tool, answer.Result, (*observation.Observation)(answer.Observation))
	if err != nil {
		return err
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	switch plan, hasFiles := result.(*render.Monitoring); {
	case asJSON:
		err = stdout.JSON(answer.Result)
	case hasFiles && target == "":
		err = errors.Join(stderr.Show(plan), stdout.Files(plan))
	default:
		err = stdout.Show(result)
	}
	if err == nil && target != "" {
		err = c.saves.write(cmd, target, result)
	}
	return cmp.Or(err, exitFor(result))
}

func (c toolCommand) call(cmd *cobra.Command, config tools.Config, stderr *terminal.Screen) (tools.Answer, error) {
	c.guests = &workspace.Guests{Roots: config.Workspace, Stdin: cmd.InOrStdin(), MaxBytes: offline.MaxBytes}
	defer c.guests.Close()
	args, err := c.arguments(cmd, &config)
	if err != nil {
		return tools.Answer{}, c.explain(cmd.Context(), err)
	}
	progress, wipe := stderr.Progress()
	answer, err := tools.NewSession(config).Call(cmd.Context(), c.tool, args, progress)
	if wipe(); err != nil {
		return answer, c.explain(cmd.Context(), c.guests.Explain(err))
	}
	return answer, nil
}

// explain names the flag in place of the argument whose value the tool refused.
func (c toolCommand) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	for _, o := range c.options {
		if expected, refused := strings.CutPrefix(err.Error(), o.argument()+" must be "); refused {
			return fmt.Errorf("--%s must be %s", o.name, expected)
		}
	}
	return err
}
