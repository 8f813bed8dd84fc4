// Command kafka-lag finds the cause of Kafka consumer lag, for coding agents and their people.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// exitFailure is the code that Nagios checks give when they could not tell.
const exitFailure = 3

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{
		Use:           "kafka-lag",
		Short:         "Find the cause of Kafka consumer lag, get a diff, and verify the cure",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	settings := addSettings(root)
	root.AddCommand(
		serveCommand(settings),
		demoCommand(),
	)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "kafka-lag:", err)
		os.Exit(exitFailure)
	}
}

func version() string {
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
