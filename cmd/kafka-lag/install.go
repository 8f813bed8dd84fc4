package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	return planning(cmd, func(target install.Target) (*install.Plan, error) {
		stored, err := s.carriedOver(cmd.Root().PersistentFlags())
		if err != nil {
			return nil, fmt.Errorf("nothing was changed, because %w", err)
		}
		return install.Install(target, stored)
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
		if !dryRun {
			unlock, err := install.Lock(cmd.Context(), target)
			if err != nil {
				return err
			}
			defer unlock()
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

// The flags whose values are made absolute, and those whose values are pairs such as NAME=FILE.
var (
	pathFlags = []string{"command-config", "cluster", "workspace"}
	pairFlags = []string{"cluster", "broker-map"}
)

// carriedOver gives what to store of serve's flags.
// Values from the environment count as set, since an agent that is started from the desktop does not have the shell's.
func (s *settings) carriedOver(flags *pflag.FlagSet) ([]install.Setting, error) {
	cluster := s.config().Cluster
	if !strings.Contains(cluster.Proxy+cluster.BrokerMap, "${") { // which the agent expands
		if err := cluster.CheckTunnel(); err != nil { // a password may stand anywhere in a faulty one
			return nil, err
		}
	}
	unpaired, err := cluster.Unpaired()
	if err != nil {
		return nil, err
	}
	overridden := map[string]bool{
		"bootstrap-server": unpaired.BootstrapServers, "proxy": unpaired.Proxy,
		"prometheus-url": unpaired.PrometheusURL, "connect-url": unpaired.ConnectURL,
	}
	var stored []install.Setting
	flags.VisitAll(func(flag *pflag.Flag) {
		setting := install.Setting{
			Flag: "--" + flag.Name, Variable: variables[flag.Name], Typed: flag.Changed, Overridden: overridden[flag.Name],
			IsSwitch: flag.Value.Type() == "bool",
			IsPath:   slices.Contains(pathFlags, flag.Name), IsPair: slices.Contains(pairFlags, flag.Name),
		}
		switch list, isList := flag.Value.(pflag.SliceValue); {
		case isList:
			setting.Values = list.GetSlice()
		case setting.IsSwitch && flag.Value.String() == "true":
			setting.Values = []string{"true"}
		case setting.IsSwitch:
		case len(s.clusters) > 0 && !flag.Changed: // named clusters take no address from a variable
			return
		case strings.TrimSpace(s.text(flag.Name)) != "":
			setting.Values = []string{strings.TrimSpace(s.text(flag.Name))}
		}
		stored = append(stored, setting)
	})
	// These are passed on, and never stored. The two addresses say which server the credentials in other variables are for.
	passed := []string{prometheusToken, prometheusUsername, prometheusPassword, variables["prometheus-url"], variables["bootstrap-server"]}
	if cluster.BootstrapServers+cluster.CommandConfig == "" {
		passed = append(passed, configVariable, "XDG_CONFIG_HOME") // they say where the saved clusters are
	}
	for _, variable := range passed {
		stored = append(stored, install.Setting{Variable: variable})
	}
	return stored, nil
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
