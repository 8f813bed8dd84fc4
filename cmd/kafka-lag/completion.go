package main

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// completionTime is as long as anyone waits for the tab key.
const completionTime = 2 * time.Second

// complete has the shell offer group ids from the cluster, the values of a flag that has few, and files only where one is meant.
func (c toolCommand) complete(cmd *cobra.Command, s *settings) {
	groups := func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return groupsFrom(cmd.Context(), s, prefix), cobra.ShellCompDirectiveNoFileComp
	}
	for _, arg := range c.Arguments {
		offer := cobra.FixedCompletions(arg.Choices, cobra.ShellCompDirectiveNoFileComp)
		switch {
		case arg.IsPath():
			continue
		case arg.Name == ref.Group:
			offer = groups
		}
		_ = cmd.RegisterFlagCompletionFunc(arg.Name.Flag(), offer) // it fails only for a flag that does not exist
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

// groupsFrom offers nothing from a cluster that is out of reach. It offers no id that needs quoting, since some shells would run it.
func groupsFrom(ctx context.Context, s *settings, prefix string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	clusters := s.config().Each()
	listed := make([][]string, len(clusters))
	var asking sync.WaitGroup
	for i, config := range clusters {
		asking.Go(func() { listed[i], _ = app.New(config).GroupIDs(ctx) })
	}
	asking.Wait()
	ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed...))))
	return slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) || quote.Shell(id) != id })
}
