package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
)

// variables gives the variable that stands in for a flag which is not typed.
var variables = map[string]string{
	"bootstrap-server": "KAFKA_BOOTSTRAP_SERVERS",
	"command-config":   "KAFKA_COMMAND_CONFIG",
	"proxy":            "KAFKA_LAG_PROXY",
	"prometheus-url":   "KAFKA_LAG_PROMETHEUS_URL",
	"connect-url":      "KAFKA_LAG_CONNECT_URL",
	"workspace":        "KAFKA_LAG_WORKSPACE",
	"offline":          "KAFKA_LAG_OFFLINE",
	"no-sampling":      "KAFKA_LAG_NO_SAMPLING",
}

// These have no flag, since others can see a command line.
const (
	prometheusToken    = "KAFKA_LAG_PROMETHEUS_TOKEN"
	prometheusUsername = "KAFKA_LAG_PROMETHEUS_USERNAME"
	prometheusPassword = "KAFKA_LAG_PROMETHEUS_PASSWORD"
)

func variableOf(flag string) string { return os.Getenv(variables[flag]) }

// settings are the flags that every command shares.
type settings struct {
	flags               *pflag.FlagSet
	clusters, brokerMap []string
	roots               []string
	offline, noSampling bool
	// saved gives the clusters in the user's config folder.
	saved func() (map[string]string, error)
}

// addSettings makes no variable the default of a flag that takes text: help shows a default, and it may hold a password.
func addSettings(root *cobra.Command) *settings {
	flags := root.PersistentFlags()
	s := &settings{flags: flags}
	s.saved = sync.OnceValues(func() (map[string]string, error) { return savedClusters(clustersFolder()) })
	root.PersistentPreRunE = s.check
	flags.String("bootstrap-server", "", "brokers as `HOST:PORT`, comma-separated")
	flags.String("command-config", "", "client properties `FILE` with TLS and SASL settings")
	flags.StringArrayVar(&s.clusters, "cluster", nil, "a cluster and its client properties as `NAME=FILE`; can be repeated, and NAME alone then chooses one")
	flags.String("proxy", "", "SOCKS5 proxy `URL`, as socks5://HOST:PORT")
	flags.StringSliceVar(&s.brokerMap, "broker-map", nil, "reach a broker by a port-forward, as `ADVERTISED=LOCAL`, each HOST:PORT; can be repeated")
	flags.StringArrayVar(&s.roots, "workspace", filepath.SplitList(variableOf("workspace")), "`FOLDER` that tools may read; can be repeated")
	flags.String("prometheus-url", "", "Prometheus `URL`, for history where __consumer_offsets has none")
	flags.String("connect-url", "", "Kafka Connect's REST `URL`, for the status of a sink's tasks")
	flags.BoolVar(&s.offline, "offline", isOn(variableOf("offline")), "open no connection at all")
	flags.BoolVar(&s.noSampling, "no-sampling", isOn(variableOf("no-sampling")), "take no samples between calls, and save none")
	flags.VisitAll(mentionVariable)
	return s
}

func mentionVariable(flag *pflag.Flag) {
	if variable := variables[flag.Name]; variable != "" {
		flag.Usage += " (env " + variable + ")"
	}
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
	return nil
}

func (s *settings) config() app.Config {
	config := app.Config{Version: version(), Workspace: s.roots, ConnectURL: s.text("connect-url")}
	config.Clusters, _ = s.namedClusters() // check has refused what is wrong with them
	config.Cluster = connection.Settings{
		BootstrapServers: s.text("bootstrap-server"), VariableBootstrapServers: variableOf("bootstrap-server"),
		CommandConfig: s.text("command-config"), Offline: s.offline,
		Proxy: s.text("proxy"), BrokerMap: strings.Join(s.brokerMap, ","),
		FromVariable: connection.Origins{
			BootstrapServers: s.isFromVariable("bootstrap-server"), CommandConfig: s.isFromVariable("command-config"),
			Proxy: s.isFromVariable("proxy"), PrometheusURL: s.isFromVariable("prometheus-url"), ConnectURL: s.isFromVariable("connect-url"),
		},
	}
	if len(config.Clusters) == 0 && !s.namesOneCluster() {
		_, config.Cluster.NoBroker = s.saved()
	}
	config.Prometheus = prometheus.Settings{
		URL:   variableOf("prometheus-url"),
		Token: os.Getenv(prometheusToken), Username: os.Getenv(prometheusUsername), Password: os.Getenv(prometheusPassword),
	}.At(s.text("prometheus-url"))
	if len(s.roots) == 0 {
		config.Workspace = workspace.Default()
	}
	if config.NoSampling = s.noSampling; !s.noSampling {
		config.SamplesFolder = samplesFolder()
	}
	return config
}

// samplesFolder is blank for a user who has no cache folder.
func samplesFolder() string {
	if chosen := os.Getenv("KAFKA_LAG_CACHE_DIR"); chosen != "" {
		return filepath.Join(chosen, "samples")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "kafka-lag", "samples")
}

// text is the value of a flag that takes one text. A flag that is typed with no value turns its variable off.
func (s *settings) text(flag string) string {
	if s.isFromVariable(flag) {
		return variableOf(flag)
	}
	return s.flags.Lookup(flag).Value.String()
}

// isFromVariable is never true with named clusters, since no variable says where their connections go.
func (s *settings) isFromVariable(flag string) bool {
	named, _ := s.namedClusters()
	return !s.flags.Changed(flag) && len(named) == 0 && variableOf(flag) != ""
}
