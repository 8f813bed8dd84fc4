package main

import (
	"github.com/spf13/cobra"

	"kafkalag/internal/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Diagnose, fix and verify a rebalance storm on an embedded cluster, in about a minute",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Tell(cmd.Context(), cmd.OutOrStdout())
		},
	}
}
