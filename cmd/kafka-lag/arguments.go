package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// addFlag takes a number as text, since the job checks it.
func addFlag(cmd *cobra.Command, arg app.Argument) {
	usage := arg.Help
	switch {
	case len(arg.Choices) > 0:
		usage += " One of " + words.Either(arg.Choices) + "."
	case arg.Name == ref.WindowSeconds:
		usage += " From " + arg.Range() + "."
	case takesStreams(arg):
		usage += " Can be repeated; - is standard input."
	}
	switch flags := cmd.Flags(); arg.Type {
	case app.Boolean:
		flags.Bool(arg.Name.Flag(), false, usage)
	default:
		flags.Var(&flagValue{Argument: arg}, arg.Name.Flag(), usage)
	}
}

// A flagValue holds each value that a flag was given.
type flagValue struct {
	app.Argument
	values []string
}

func (v *flagValue) Type() string { return v.Value }

func (v *flagValue) String() string { return strings.Join(v.values, ",") }

func (v *flagValue) Set(value string) error {
	if v.Argument.Type != app.List {
		v.values = nil
	}
	v.values = append(v.values, value)
	return nil
}

// operand is the name of the flag that the first operand stands for.
func (c toolCommand) operand() string {
	return strings.ToLower(strings.Trim(strings.Fields(c.Operands)[0], "[]"))
}

func (c toolCommand) needsGroup() bool { return strings.HasPrefix(c.Operands, "GROUP") }

// files is the name of the flag that takes the operands after the group, if there is one.
func (c toolCommand) files() string {
	for _, arg := range c.Arguments {
		if arg.Type == app.List && strings.HasSuffix(c.Operands, "...]") {
			return arg.Name.Flag()
		}
	}
	return ""
}

// takeOperands makes each operand the value of its flag.
func (c toolCommand) takeOperands(cmd *cobra.Command, operands []string) error {
	flags := cmd.Flags()
	if c.Operands == "[PATH...]" {
		for _, operand := range operands {
			_ = flags.Set(c.files(), operand) // a list takes any value
		}
		return nil
	}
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

// looksLikeFile errs towards a file, since a misspelt one that was taken for a group would silently go unread.
func looksLikeFile(operand string) bool {
	info, err := os.Stat(operand)
	return err == nil && !info.IsDir() || operand == "-" || strings.ContainsAny(operand, `./\`)
}

// couldBeGroup is true of a name such as com.acme.billing, which looks like a file and is none.
func couldBeGroup(operand string) bool {
	_, err := os.Stat(operand)
	return errors.Is(err, fs.ErrNotExist) && operand != "-" && !strings.ContainsAny(operand, `/\`)
}

// given gives the flags that were set. It admits the files among them.
func (c toolCommand) given(cmd *cobra.Command, in *inputs) (given map[string]any, err error) {
	given = map[string]any{}
	for _, arg := range c.Arguments {
		switch name, flag := string(arg.Name), cmd.Flags().Lookup(arg.Name.Flag()); {
		case !flag.Changed || flag.Value.String() == "":
		case arg.Type == app.List:
			given[name], err = in.admitAll(cmd, arg, flag.Value.(*flagValue).values)
		case arg.IsPath():
			given[name], err = in.admit(cmd, arg, flag.Value.String())
		default:
			given[name] = flag.Value.String()
		}
		if err != nil {
			return nil, err
		}
	}
	return given, nil
}
