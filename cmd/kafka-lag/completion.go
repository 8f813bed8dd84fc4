package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/tools"
)

// completionTime is as long as anyone waits for the tab key.
const completionTime = 2 * time.Second

// complete has the shell offer group ids from the cluster, the values of a flag that has few, and files only where one is meant.
func (c toolCommand) complete(cmd *cobra.Command, s *settings) {
	groups := func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return groupsFrom(cmd.Context(), s, prefix), cobra.ShellCompDirectiveNoFileComp
	}
	for _, o := range c.options {
		offer := func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return tools.NewSession(tools.Config{}).Choices(c.tool, o.argument()), cobra.ShellCompDirectiveNoFileComp
		}
		switch {
		case o.kind == inputFile || o.kind == inputFiles:
			continue
		case o.name == "group":
			offer = groups
		}
		_ = cmd.RegisterFlagCompletionFunc(o.name, offer) // it fails only for a flag that does not exist
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, operands []string, prefix string) ([]string, cobra.ShellCompDirective) {
		switch wantsGroup := len(operands) == 0 && !cmd.Flags().Changed("group"); {
		case c.files() != "" && (!wantsGroup || !c.needsGroup()):
			return nil, cobra.ShellCompDirectiveDefault
		case wantsGroup:
			return groups(cmd, operands, prefix)
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// groupsFrom offers nothing if the cluster is out of reach. It offers no id that needs quoting, since some shells would run it.
func groupsFrom(ctx context.Context, s *settings, prefix string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	listed, _ := kafka.New(s.config().Cluster).List(ctx)
	var ids []string
	for _, g := range listed {
		if id := g.ID; strings.HasPrefix(id, prefix) && quote.Shell(id) == id {
			ids = append(ids, id)
		}
	}
	return ids
}
