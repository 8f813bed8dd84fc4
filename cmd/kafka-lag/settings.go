package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/internal/app"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
	"kafkalag/internal/text/quote"
)

// settings are the flags that every command shares. Most have a variable as their default.
type settings struct {
	cluster             connection.Settings
	flags               *pflag.FlagSet
	clusters, brokerMap []string
	roots               []string
	prometheusURL       string
	connectURL          string
}

func addSettings(root *cobra.Command) *settings {
	flags := root.PersistentFlags()
	s := &settings{flags: flags}
	root.PersistentPreRunE = s.check
	flags.StringVar(&s.cluster.BootstrapServers, "bootstrap-server", os.Getenv("KAFKA_BOOTSTRAP_SERVERS"),
		"brokers as `HOST:PORT`, comma-separated (env KAFKA_BOOTSTRAP_SERVERS)")
	flags.StringVar(&s.cluster.CommandConfig, "command-config", os.Getenv("KAFKA_COMMAND_CONFIG"),
		"client properties `FILE` with TLS and SASL settings (env KAFKA_COMMAND_CONFIG)")
	flags.StringArrayVar(&s.clusters, "cluster", nil, "a cluster and its client properties as `NAME=FILE`; can be repeated, and NAME alone then chooses one")
	flags.String("proxy", "", "SOCKS5 proxy `URL`, as socks5://HOST:PORT (env KAFKA_LAG_PROXY)") // help shows a default, and this one may hold a password
	flags.StringSliceVar(&s.brokerMap, "broker-map", nil, "reach a broker by a port-forward, as `ADVERTISED=LOCAL`, each HOST:PORT; can be repeated")
	flags.StringArrayVar(&s.roots, "workspace", filepath.SplitList(os.Getenv("KAFKA_LAG_WORKSPACE")),
		"`FOLDER` that tools may read; can be repeated (env KAFKA_LAG_WORKSPACE)")
	flags.StringVar(&s.prometheusURL, "prometheus-url", "", // help shows a default, and this one may hold a password
		"Prometheus `URL`, for days of history (env KAFKA_LAG_PROMETHEUS_URL)")
	flags.StringVar(&s.connectURL, "connect-url", "", "Kafka Connect's REST `URL`, for the status of a sink's tasks (env KAFKA_LAG_CONNECT_URL)")
	flags.BoolVar(&s.cluster.Offline, "offline", isOn(os.Getenv("KAFKA_LAG_OFFLINE")), "open no connection at all (env KAFKA_LAG_OFFLINE)")
	return s
}

// addNoSampling is for the commands that start a server, now or later. No other outlives its answer.
func addNoSampling(flags *pflag.FlagSet, value *bool) {
	flags.BoolVar(value, "no-sampling", isOn(os.Getenv("KAFKA_LAG_NO_SAMPLING")), "do not sample groups between calls (env KAFKA_LAG_NO_SAMPLING)")
}

// isOn takes whatever is not a plain no for a yes, since a misspelt yes must not open a connection.
func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

// check comes before every command. What is wrong with one cluster's settings is left to the call that uses them.
func (s *settings) check(cmd *cobra.Command, _ []string) error {
	if _, err := s.namedClusters(); err != nil {
		return usageError(cmd, err)
	}
	if warning := s.overrideWarning(); warning != "" {
		terminal.New(cmd.ErrOrStderr()).Say("%s", warning)
	}
	return nil
}

// overrideWarning is blank unless a variable, which may be left over from other work, sends a typed file's credentials to other brokers.
func (s *settings) overrideWarning() string {
	if !s.flags.Changed("command-config") || s.flags.Changed("bootstrap-server") {
		return ""
	}
	used, overridden := s.cluster.Overridden()
	if used == nil {
		return ""
	}
	return fmt.Sprintf("Warning: KAFKA_BOOTSTRAP_SERVERS (%s) overrides bootstrap.servers (%s) in --command-config %s, so that file's credentials go to the former. "+
		"Unset the variable, or give the file as --cluster NAME=FILE.", quote.Text(strings.Join(used, ",")), quote.Text(strings.Join(overridden, ",")), quote.Name(s.cluster.CommandConfig))
}

func (s *settings) config() app.Config {
	config := app.Config{Version: version(), Cluster: s.cluster, Workspace: s.roots}
	config.Clusters, _ = s.namedClusters() // check has refused what is wrong with them
	variable := os.Getenv
	if len(s.clusters) > 0 { // no variable says where a named cluster's connections go
		variable = func(string) string { return "" }
		config.Cluster = connection.Settings{Offline: s.cluster.Offline}
	}
	config.Cluster.Proxy, config.Cluster.BrokerMap = s.typedOr("proxy", variable("KAFKA_LAG_PROXY")), strings.Join(s.brokerMap, ",")
	config.Prometheus = prometheus.Settings{
		URL: cmp.Or(s.prometheusURL, variable("KAFKA_LAG_PROMETHEUS_URL")), Token: os.Getenv("KAFKA_LAG_PROMETHEUS_TOKEN"),
		Username: os.Getenv("KAFKA_LAG_PROMETHEUS_USERNAME"), Password: os.Getenv("KAFKA_LAG_PROMETHEUS_PASSWORD"),
	}
	config.ConnectURL = cmp.Or(s.connectURL, variable("KAFKA_LAG_CONNECT_URL"))
	if len(s.roots) == 0 {
		config.Workspace = workspace.Default()
	}
	return config
}

// typedOr lets a flag that is typed with no value turn its variable off.
func (s *settings) typedOr(name, fallback string) string {
	if flag := s.flags.Lookup(name); flag.Changed {
		return flag.Value.String()
	}
	return fallback
}
