package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addHelp makes the help fit 80 columns, and makes every slip in a command line an error that points to it.
func addHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false // the commands are listed in the order in which they are needed
	root.Example = "  kafka-lag demo\n" +
		"  export KAFKA_BOOTSTRAP_SERVERS=localhost:9092\n" +
		"  kafka-lag groups\n" +
		"  kafka-lag diagnose orders --report incident.html"
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	root.SetFlagErrorFunc(usageError)
	// A tool's result spells its arguments with underscores.
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			_, _, err := root.Find(topic)
			return err
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // only a command that runs has its arguments checked
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath()) //nolint:revive,staticcheck // main prints it as it is
}
