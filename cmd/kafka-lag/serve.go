package main

import (
	"context"
	"errors"
	"os"

	"github.com/mark3labs/mcp-go/server"
	"github.com/spf13/cobra"

	"kafkalag/internal/app/demo"
	"kafkalag/tools"
)

// workers is well above the library's five, since a call holds one for as long as it watches.
const workers = 32

func serveCommand(settings *settings) *cobra.Command {
	var onDemo, noSampling bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP on standard input and output",
		Example: "  kafka-lag serve --bootstrap-server localhost:9092\n" +
			"  kafka-lag serve --command-config client.properties --workspace ~/src/orders\n" +
			"  kafka-lag serve --demo",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config := settings.config()
			config.NoSampling = noSampling
			if onDemo {
				if config.Cluster.Offline {
					return errDemoOffline
				}
				incident, err := demo.Start(cmd.Context())
				if err != nil {
					return err
				}
				defer incident.Close()
				config = incident.Configure(config)
			}
			stdio := server.NewStdioServer(tools.NewServer(config))
			server.WithWorkerPoolSize(workers)(stdio)
			if err := stdio.Listen(cmd.Context(), os.Stdin, os.Stdout); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&onDemo, "demo", false, "serve an embedded cluster with a misbehaving service")
	addNoSampling(cmd.Flags(), &noSampling)
	return cmd
}
