package main

import (
	"github.com/spf13/cobra"

	"kafkalag/internal/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Diagnose, fix and verify a storm on an embedded cluster",
		Long:    "Diagnose, fix and verify a rebalance storm on an embedded cluster. It takes\nabout a minute, and needs no Kafka.",
		Example: "  kafka-lag demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Tell(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}
