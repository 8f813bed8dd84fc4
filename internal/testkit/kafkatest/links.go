//go:build kafka

package kafkatest

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/internal/testkit/ports"
)

// A Link is one client's own way to a cluster: a Tap before each broker, in the order of their ids.
type Link []*Tap

// Bootstrap is the address that keeps a client on the link.
func (l Link) Bootstrap() string { return l[0].Addr().String() }

// StartLinked runs a cluster until the test ends, with so many links that can each be made slow. Each setting is a line of server.properties.
func (r *Release) StartLinked(t testing.TB, brokers, links int, settings ...string) (*Cluster, []Link) {
	t.Helper()
	all := make([]Link, links)
	c, err := r.start(brokers, func(id int, l *Listeners) []string {
		bound := []string{"PLAINTEXT://" + l.Plain, "SASL_PLAINTEXT://" + l.SASL}
		advertised, known := bound[:2:2], []string{protocols}
		for i := range all {
			name, front, back := fmt.Sprint("LINK", i), ports.Address(t), ports.Address(t)
			tap, err := tapBetween(t.Context(), front, back)
			must(t, err)
			t.Cleanup(func() { _ = tap.Close() })
			all[i], known = append(all[i], tap), append(known, name+":PLAINTEXT")
			bound, advertised = append(bound, name+"://"+back), append(advertised, name+"://"+front)
		}
		if id == 0 {
			bound = append(bound, "CONTROLLER://"+l.controller)
		}
		return append([]string{
			"listeners=" + strings.Join(bound, ","), "advertised.listeners=" + strings.Join(advertised, ","),
			"listener.security.protocol.map=" + strings.Join(known, ","),
		}, settings...)
	})
	must(t, err)
	t.Cleanup(c.Stop)
	return c, all
}

// ClassPath holds the release's clients, and Kafka Streams.
func (r *Release) ClassPath() string { return r.classPath }
