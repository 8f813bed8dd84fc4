// Package app is what kafka-lag does: one typed function for each job, which the MCP server and the command line both call.
// It joins the sources to the analysis, neither of which knows the other.
package app

import (
	"context"
	"sync/atomic"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/source/prometheus"
	"kafkalag/internal/text/ref"
)

// Config is what the operator chose.
type Config struct {
	Version string
	Cluster connection.Settings
	// Clusters gives the client properties file of each cluster by its name. They take the place of Cluster and ConnectURL.
	// Cluster.Offline holds for all, and Cluster.Proxy and Prometheus for those whose file sets none.
	Clusters  map[string]string
	Workspace workspace.Roots
	// FindsProject has a server add to Workspace the MCP client's roots, or else the folder that it was started in.
	FindsProject bool
	Prometheus   prometheus.Settings
	// ConnectURL is that of Kafka Connect's REST API, or blank. It may hold a password.
	ConnectURL string
	// Note is added to the server's instructions.
	Note string
	// NoSampling turns off the sampling of groups between calls.
	NoSampling bool
	// SamplesFolder, if set, is where samples are saved for later runs.
	SamplesFolder string
	// Streams are the pipes that a person named in place of files.
	Streams Streams
}

// An App is one cluster, or none. It is safe for concurrent use.
type App struct {
	// named are the clusters among which a call chooses. An App that has them is itself none.
	named      []*App
	settings   connection.Settings
	cluster    *kafka.Cluster
	workspace  workspace.Roots
	streams    Streams
	prometheus prometheus.Settings
	connectURL string
	// hasCluster is false where a job that can do without one must not miss it.
	hasCluster bool
	// listing is nil until all groups have been listed.
	listing *atomic.Pointer[listing]
}

// New accepts any Config. Each call reports what is wrong with it.
func New(config Config) *App {
	if len(config.Clusters) > 0 {
		a := New(config.withoutCluster())
		a.named = list.Map(config.Each(), New)
		return a
	}
	cluster := kafka.New(config.Cluster, kafka.Sampling{BetweenCalls: !config.NoSampling, Folder: config.SamplesFolder})
	hasCluster := !config.Cluster.Offline && config.Cluster.BootstrapServers+config.Cluster.CommandConfig != ""
	return &App{
		settings: config.Cluster, cluster: cluster, workspace: config.Workspace, prometheus: config.Prometheus, connectURL: config.ConnectURL,
		hasCluster: hasCluster, streams: config.Streams, listing: new(atomic.Pointer[listing]),
	}
}

// In gives the same App with another workspace. The two share their connections and samples, so only one is closed.
func (a *App) In(roots workspace.Roots) *App {
	moved := *a
	moved.workspace = roots
	moved.named = list.Map(a.named, func(one *App) *App { return one.In(roots) })
	return &moved
}

// Close ends sampling.
func (a *App) Close() {
	for _, one := range a.named {
		one.Close()
	}
	a.cluster.Close()
}

// A Call is one request in flight.
type Call struct {
	context.Context
	// Audience is whom the result's sentences are for.
	ref.Audience
	// Progress, if set, is told about once a second how much of a watch has passed.
	Progress func(done, total time.Duration)
}
