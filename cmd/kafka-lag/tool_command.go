package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/quote"
	"kafkalag/internal/terminal"
	"kafkalag/internal/view"
	"kafkalag/tools"
)

// A toolCommand is one tool on the command line.
type toolCommand struct {
	// use is the command's name and its operand, which is in brackets if it may be left out.
	tool, use, short, long string
	examples               []string
	options                []option
	// saves, if set, is what the command can also write to disk.
	saves *output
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
		if o.kind == truth {
			cmd.Flags().Bool(o.name, false, o.usage)
		} else {
			cmd.Flags().String(o.name, "", o.usage)
		}
	}
	if c.saves != nil {
		c.saves.addFlags(cmd)
	}
	cmd.Flags().Bool("json", false, "print the tool's result as JSON")
	cmd.RunE = func(cmd *cobra.Command, operands []string) error { return c.run(cmd, operands, s.config()) }
	c.complete(cmd, s)
	return cmd
}

// operand is the name of the argument that may be given without its flag.
func (c toolCommand) operand() string {
	_, operand, _ := strings.Cut(c.use, " ")
	return strings.ToLower(strings.Trim(operand, "[]."))
}

func (c toolCommand) run(cmd *cobra.Command, operands []string, config tools.Config) error {
	if err := c.takeOperands(cmd, operands); err != nil {
		return usageError(cmd, err)
	}
	target, err := c.saves.target(cmd)
	if err != nil {
		return err
	}
	args, err := c.arguments(cmd, &config)
	if err != nil {
		return err
	}
	stdout, stderr := terminal.New(cmd.OutOrStdout()), terminal.New(cmd.ErrOrStderr())
	progress, wipe := stderr.Progress()
	answer, err := tools.NewSession(config).Call(cmd.Context(), c.tool, args, progress)
	if wipe(); err != nil {
		return c.explain(cmd.Context(), err)
	}
	result, err := view.Read(c.tool, answer.Result, answer.Observation)
	if err != nil {
		return err
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	switch plan, hasFiles := result.(*view.Monitoring); {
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

// takeOperands makes the operand the value of its flag.
func (c toolCommand) takeOperands(cmd *cobra.Command, operands []string) error {
	flag := cmd.Flags().Lookup(c.operand())
	for _, operand := range operands {
		if was := flag.Value.String(); was != "" && was != operand {
			return fmt.Errorf("%s takes one %s, and got %s and %s", cmd.Name(), flag.Name, quote.Name(was), quote.Name(operand))
		}
		if err := cmd.Flags().Set(flag.Name, operand); err != nil {
			return err
		}
	}
	if required := !strings.HasSuffix(c.use, "]"); required && flag.Value.String() == "" {
		return fmt.Errorf("name a group, as in `kafka-lag %s orders`; `kafka-lag groups` lists them", cmd.Name())
	}
	return nil
}

// arguments gives the flags that were set. It widens the workspace to the files among them.
func (c toolCommand) arguments(cmd *cobra.Command, config *tools.Config) (args map[string]any, err error) {
	args = map[string]any{}
	for _, o := range c.options {
		flag := cmd.Flags().Lookup(o.name)
		value := flag.Value.String()
		if !flag.Changed || value == "" {
			continue
		}
		if o.kind == inputFile {
			if config.Workspace, value, err = config.Workspace.Admit(value); err != nil {
				return nil, err
			}
		}
		args[o.argument()] = value
	}
	return args, nil
}

func (o option) argument() string { return strings.ReplaceAll(o.name, "-", "_") }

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
