package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"kafkalag/internal/testkit/golden"
)

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	root := rootCommand()
	var page strings.Builder
	page.WriteString("| Command | Does | Flags |\n|---|---|---|\n")
	for _, cmd := range root.Commands() {
		var flags []string
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Name != "json" && flag.Name != "group" { // the page explains these once
				flags = append(flags, "`--"+flag.Name+"`")
			}
		})
		if cmd.Name() != "help" && cmd.Name() != "completion" {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", cmd.Use, cmd.Short, strings.Join(flags, ", "))
		}
	}
	page.WriteString("\n| Flag of every command | Meaning |\n|---|---|\n")
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(&page, "| `--%s` | %s |\n", flag.Name, usage)
	})
	golden.Section(t, "../../docs/cli.md", "commands", page.String())
}
