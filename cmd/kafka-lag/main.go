// Command kafka-lag finds the cause of Kafka consumer lag, for coding agents and for people.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/render/terminal"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	err := execute(ctx)
	stop()
	if code, isVerdict := errors.AsType[exitCode](err); isVerdict {
		os.Exit(int(code))
	}
	if err != nil {
		terminal.New(os.Stderr).Error(err)
		os.Exit(int(exitFailure))
	}
}

// stopSignals end a command in good order, so that it removes its temporary files.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // to listen for it would undo nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// execute keeps a panic from ending in Go's exit code 2, which here is a verdict on a group.
func execute(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return rootCommand().ExecuteContext(ctx)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kafka-lag",
		Short:         "Find the cause of Kafka consumer lag, get a diff, and verify the fix",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	settings := addSettings(root)
	root.AddCommand(
		serveCommand(settings),
		demoCommand(settings),
		installCommand(settings),
		uninstallCommand(),
	)
	root.AddGroup(toolsGroup)
	for _, job := range app.Jobs {
		root.AddCommand(toolCommand{job}.command(settings))
	}
	root.AddCommand(captureCommand(settings), recordToolCommand())
	addHelp(root)
	return root
}

// release is set by the linker when the release archives are built.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
