package main

import (
	"errors"

	"github.com/spf13/cobra"

	"kafkalag/internal/app/demo"
)

var errDemoOffline = errors.New("the demo connects to an embedded cluster on loopback, and --offline forbids every connection; leave out that flag, and unset KAFKA_LAG_OFFLINE")

func demoCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Diagnose, fix and verify a storm on an embedded cluster",
		Long:    "Diagnose, fix and verify a rebalance storm on an embedded cluster. It takes\nabout 15 seconds, and needs no Kafka.",
		Example: "  kafka-lag demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.offline {
				return errDemoOffline
			}
			return demo.Tell(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}
