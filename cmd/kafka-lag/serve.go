package main

import (
	"os"

	"github.com/spf13/cobra"

	"kafkalag/internal/app/demo"
	"kafkalag/tools"
)

func serveCommand(settings *settings) *cobra.Command {
	var onDemo bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP on standard input and output",
		Example: "  kafka-lag serve --bootstrap-server localhost:9092\n" +
			"  kafka-lag serve --command-config client.properties --workspace ~/src/orders\n" +
			"  kafka-lag serve --cluster prod=prod.properties --cluster qa=qa.properties\n" +
			"  kafka-lag serve --demo",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config := settings.config()
			if len(settings.roots) == 0 {
				config.Workspace, config.FindsProject = nil, true
			}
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
				cmd.PrintErrln(incident.Directions())
			}
			return tools.Serve(cmd.Context(), config, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().BoolVar(&onDemo, "demo", false, "serve an embedded cluster with a misbehaving service")
	return cmd
}
