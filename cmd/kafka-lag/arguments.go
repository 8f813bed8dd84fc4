package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
	"kafkalag/tools"
)

// An option is a flag that is passed to the tool as the argument of the same name, with underscores for its dashes.
type option struct {
	name, usage string
	kind        optionKind
}

type optionKind int

const (
	text       optionKind = iota // numbers too: the tool checks them
	truth                        // takes no value
	inputFile                    // is read wherever it is
	inputFiles                   // the same, and also takes the operands that follow the group
)

func (o option) argument() string { return strings.ReplaceAll(o.name, "-", "_") }

func (o option) addFlag(cmd *cobra.Command) {
	switch o.kind {
	case truth:
		cmd.Flags().Bool(o.name, false, o.usage)
	case inputFiles:
		cmd.Flags().StringArray(o.name, nil, o.usage)
	case text, inputFile:
		cmd.Flags().String(o.name, "", o.usage)
	}
}

// operand is the name of the flag that the first operand stands for.
func (c toolCommand) operand() string {
	return strings.ToLower(strings.Trim(strings.Fields(c.use)[1], "[]"))
}

func (c toolCommand) needsGroup() bool { return strings.Fields(c.use)[1] == "GROUP" }

// files is the name of the flag that takes files, if there is one.
func (c toolCommand) files() string {
	for _, o := range c.options {
		if o.kind == inputFiles {
			return o.name
		}
	}
	return ""
}

// takeOperands makes each operand the value of its flag.
func (c toolCommand) takeOperands(cmd *cobra.Command, operands []string) error {
	flags := cmd.Flags()
	first := flags.Lookup(c.operand())
	for _, operand := range operands {
		name, was := first.Name, first.Value.String()
		switch taken := was != "" && was != operand; {
		case c.files() != "" && (taken || !c.needsGroup()) && looksLikeFile(operand):
			if was == "" && couldBeGroup(operand) {
				return fmt.Errorf("there is no file %s; if that is the group, give it with --group", quote.Name(operand))
			}
			name = c.files()
		case taken:
			return fmt.Errorf("%s takes one %s, and got %s and %s", cmd.Name(), name, quote.Name(was), quote.Name(operand))
		}
		if err := flags.Set(name, operand); err != nil {
			return err
		}
	}
	if c.needsGroup() && first.Value.String() == "" {
		return fmt.Errorf("name a group, as in `kafka-lag %s orders`; `kafka-lag groups` lists them", cmd.Name())
	}
	if files := c.files(); files != "" && !c.needsGroup() && !flags.Changed(files) && !flags.Changed("text") {
		return flags.Set(files, "-")
	}
	return nil
}

// looksLikeFile errs towards a file, since a misspelt one that was taken for a group would go unread without a word.
func looksLikeFile(operand string) bool {
	info, err := os.Stat(operand)
	return err == nil && !info.IsDir() || operand == "-" || strings.ContainsAny(operand, `./\`)
}

// couldBeGroup is true of a name such as com.acme.billing, which looks like a file and is none.
func couldBeGroup(operand string) bool {
	_, err := os.Stat(operand)
	return errors.Is(err, fs.ErrNotExist) && operand != "-" && !strings.ContainsAny(operand, `/\`)
}

// arguments gives the flags that were set. It widens the workspace to the files among them.
func (c toolCommand) arguments(cmd *cobra.Command, config *tools.Config) (args map[string]any, err error) {
	args = map[string]any{}
	for _, o := range c.options {
		switch flag := cmd.Flags().Lookup(o.name); {
		case !flag.Changed || flag.Value.String() == "":
		case o.kind == inputFile:
			args[o.argument()], err = c.guests.Admit(cmd.Context(), flag.Value.String())
			config.Workspace = c.guests.Roots
		case o.kind == inputFiles:
			args[o.argument()], err = admitAll(cmd, c.guests, flag.Value.(pflag.SliceValue).GetSlice())
			config.Workspace = c.guests.Roots
		default:
			args[o.argument()] = flag.Value.String()
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

func admitAll(cmd *cobra.Command, guests *workspace.Guests, names []string) (paths []string, err error) {
	paths = make([]string, len(names))
	for i, name := range names {
		if name == "-" {
			terminal.New(cmd.ErrOrStderr()).Prompt(guests.Stdin)
		}
		if paths[i], err = guests.Admit(cmd.Context(), name); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
