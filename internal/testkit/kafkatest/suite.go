//go:build kafka

package kafkatest

import (
	"cmp"
	"os"
	"testing"
)

// Version is the Kafka that tests run, which KAFKA_VERSION can choose.
func Version() string { return cmp.Or(os.Getenv("KAFKA_VERSION"), "4.4.0") }

// Start runs a cluster until the test ends. Each setting is a line of server.properties.
func Start(t testing.TB, brokers int, settings ...string) *Cluster {
	t.Helper()
	release, err := Fetch(Version(), t.TempDir())
	must(t, err)
	c, err := release.Start(brokers, settings...)
	must(t, err)
	t.Cleanup(c.Stop)
	return c
}
