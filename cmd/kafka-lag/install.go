package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/internal/install"
)

func installCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Register the server and its skill with a coding agent",
		Example: "  kafka-lag install claude-code --bootstrap-server localhost:9092\n" +
			"  kafka-lag install codex --name kafka-prod --command-config prod.properties\n" +
			"  kafka-lag install codex --cluster eu=eu.properties --cluster us=us.properties\n" +
			"  kafka-lag install cursor --project --offline --dry-run",
	}
	serveFlags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	addNoSampling(serveFlags, new(bool))
	cmd.Flags().AddFlagSet(serveFlags)
	return planning(cmd, func(target install.Target) (*install.Plan, error) {
		serveFlags.AddFlagSet(cmd.Root().PersistentFlags())
		if tunnel := s.config().Cluster; !strings.Contains(tunnel.Proxy+tunnel.BrokerMap, "${") { // which the agent expands
			if err := tunnel.CheckTunnel(); err != nil { // a password may stand anywhere in a faulty one
				return nil, fmt.Errorf("nothing was changed, because %w", err)
			}
		}
		return install.Install(target, carriedOver(serveFlags, len(s.clusters) > 0))
	})
}

func uninstallCommand() *cobra.Command {
	return planning(&cobra.Command{
		Use:     "uninstall CLIENT",
		Short:   "Undo install",
		Example: "  kafka-lag uninstall claude-code\n  kafka-lag uninstall codex --name kafka-prod --dry-run",
	}, install.Uninstall)
}

// planning completes a command that makes a plan, and then shows or applies it.
func planning(cmd *cobra.Command, makePlan func(install.Target) (*install.Plan, error)) *cobra.Command {
	var target install.Target
	var dryRun bool
	cmd.Flags().StringVar(&target.Name, "name", install.DefaultName, "the entry's `NAME`, to have several")
	cmd.Flags().BoolVar(&target.Project, "project", false, "for the project in the current folder, not for the user")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff, and change nothing")
	cmd.ValidArgs = install.Agents()
	clients := strings.Join(cmd.ValidArgs, ", ")
	cmd.Long = cmd.Short + ".\nCLIENT is one of " + clients + "."
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one client: %s", cmd.Name(), clients)
		}
		target.Agent = args[0]
		if target.Program, err = ownPath(); err != nil {
			return err
		}
		plan, err := makePlan(target)
		if err != nil {
			return err
		}
		if dryRun {
			plan.Show(cmd.OutOrStdout())
			return nil
		}
		return plan.Apply(cmd.OutOrStdout())
	}
	return cmd
}

// carriedOver reads the flags of serve by their help, which names each one's variable, and calls a path a FILE or a FOLDER.
// Values from the environment count as set, since an agent that is started from the desktop does not have the shell's.
// Named clusters take no address from there.
func carriedOver(flags *pflag.FlagSet, named bool) []install.Setting {
	var settings []install.Setting
	flags.VisitAll(func(flag *pflag.Flag) {
		kind, usage := pflag.UnquoteUsage(flag)
		_, variable, _ := strings.Cut(usage, "(env ")
		variable, _, _ = strings.Cut(variable, ")")
		setting := install.Setting{
			Flag: "--" + flag.Name, Variable: variable, Typed: flag.Changed,
			IsSwitch: flag.Value.Type() == "bool", IsPath: strings.HasSuffix(kind, "FILE") || kind == "FOLDER", IsPair: strings.Contains(kind, "="),
		}
		if named && !flag.Changed && flag.Value.Type() == "string" {
			return
		}
		value := strings.TrimSpace(flag.Value.String())
		if value == "" && !flag.Changed {
			value = strings.TrimSpace(os.Getenv(variable)) // a variable that may hold a password is not the flag's default
		}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			setting.Values = list.GetSlice()
		} else if value != "" && (!setting.IsSwitch || value == "true") {
			setting.Values = []string{value}
		}
		settings = append(settings, setting)
	})
	// These have no flag, and are never stored.
	for _, secret := range []string{"TOKEN", "USERNAME", "PASSWORD"} {
		settings = append(settings, install.Setting{Variable: "KAFKA_LAG_PROMETHEUS_" + secret})
	}
	return settings
}

// ownPath prefers the path by which the binary was called. Where that is a package manager's link, it outlasts an upgrade.
func ownPath() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	called, _ := exec.LookPath(os.Args[0])
	calledFile, _ := os.Stat(called)
	if runningFile, _ := os.Stat(executable); os.SameFile(calledFile, runningFile) {
		return filepath.Abs(called)
	}
	return executable, nil
}
