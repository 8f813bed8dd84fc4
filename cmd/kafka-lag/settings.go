package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
)

// settings are the flags that every command shares. Each has a variable as its default.
type settings struct {
	cluster       connection.Settings
	roots         []string
	prometheusURL string
	connectURL    string
}

func addSettings(root *cobra.Command) *settings {
	s := new(settings)
	flags := root.PersistentFlags()
	flags.StringVar(&s.cluster.BootstrapServers, "bootstrap-server", os.Getenv("KAFKA_BOOTSTRAP_SERVERS"),
		"brokers as `HOST:PORT`, comma-separated (env KAFKA_BOOTSTRAP_SERVERS)")
	flags.StringVar(&s.cluster.CommandConfig, "command-config", os.Getenv("KAFKA_COMMAND_CONFIG"),
		"client properties `FILE` with TLS and SASL settings (env KAFKA_COMMAND_CONFIG)")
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

func (s *settings) config() app.Config {
	config := app.Config{Version: version(), Cluster: s.cluster, Workspace: s.roots}
	config.Prometheus = prometheus.Settings{
		URL: cmp.Or(s.prometheusURL, os.Getenv("KAFKA_LAG_PROMETHEUS_URL")), Token: os.Getenv("KAFKA_LAG_PROMETHEUS_TOKEN"),
		Username: os.Getenv("KAFKA_LAG_PROMETHEUS_USERNAME"), Password: os.Getenv("KAFKA_LAG_PROMETHEUS_PASSWORD"),
	}
	config.ConnectURL = cmp.Or(s.connectURL, os.Getenv("KAFKA_LAG_CONNECT_URL"))
	if len(s.roots) == 0 {
		config.Workspace = workspace.Default()
	}
	return config
}
