package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/mark3labs/mcp-go/server"
	"github.com/spf13/cobra"

	"kafkalag/internal/demo"
	"kafkalag/internal/workspace"
	"kafkalag/tools"
)

// workers is well above the library's five, since a call holds one for as long as it watches.
const workers = 32

func serveCommand() *cobra.Command {
	config := tools.Config{Version: version()}
	var roots []string
	var onDemo bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP on standard input and output",
		Example: "  kafka-lag serve --bootstrap-server localhost:9092\n" +
			"  kafka-lag serve --command-config client.properties --workspace ~/src/orders\n" +
			"  kafka-lag serve --demo",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Workspace = roots; len(roots) == 0 {
				config.Workspace = workspace.Default()
			}
			if onDemo {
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
	flags := cmd.Flags()
	flags.StringVar(&config.Cluster.BootstrapServers, "bootstrap-server", os.Getenv("KAFKA_BOOTSTRAP_SERVERS"),
		"brokers as `HOST:PORT`, comma-separated (env KAFKA_BOOTSTRAP_SERVERS)")
	flags.StringVar(&config.Cluster.CommandConfig, "command-config", os.Getenv("KAFKA_COMMAND_CONFIG"),
		"client properties `FILE` with TLS and SASL settings (env KAFKA_COMMAND_CONFIG)")
	flags.StringArrayVar(&roots, "workspace", filepath.SplitList(os.Getenv("KAFKA_LAG_WORKSPACE")),
		"`FOLDER` that tools may read; can be repeated (env KAFKA_LAG_WORKSPACE)")
	flags.BoolVar(&onDemo, "demo", false, "serve an embedded cluster with a misbehaving service")
	return cmd
}
