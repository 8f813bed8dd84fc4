//go:build kafka

package kafkatest

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"kafkalag/internal/testkit/testcert"
)

const (
	// HiddenName is the host that a hidden cluster advertises. Here it is 127.0.0.1, where its ports are closed, and no DNS server is asked.
	HiddenName = "localhost"
	// HiddenHost is where those ports are open. Only a proxy's own hosts file, or a map, leads there.
	HiddenHost = "127.0.0.2"
)

// A Hidden is a cluster in a private network, as far as loopback allows. Tests stage it through the Cluster, as from within.
type Hidden struct {
	*Cluster
	// Clear are the brokers' advertised addresses for SASL_PLAINTEXT, and Secure those for SASL_SSL. Reader signs in to both by PLAIN.
	Clear, Secure []string
	// CA signed a certificate that is for HiddenName alone.
	CA string
	// Taps see every request to the Clear addresses.
	Taps []*Tap
}

// Behind gives the address at which an advertised one is open.
func Behind(advertised string) string { return onHost(HiddenHost, advertised) }

func onHost(host, address string) string {
	_, port, _ := net.SplitHostPort(address)
	return net.JoinHostPort(host, port)
}

// StartHidden runs a hidden cluster until the test ends. Reader has this password on it. Each setting is a line of server.properties.
func (r *Release) StartHidden(t testing.TB, brokers int, password string, settings ...string) (*Hidden, error) {
	certs, err := testcert.WriteFor(t.TempDir(), HiddenName)
	if err != nil {
		return nil, err
	}
	h := &Hidden{Clear: make([]string, brokers), Secure: make([]string, brokers), CA: certs.CA}
	tapped := make([]string, brokers)
	login := fmt.Sprintf("plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;", Reader, password)
	h.Cluster, err = r.start(brokers, func(id int, l *Listeners) []string {
		h.Clear[id], h.Secure[id], tapped[id] = onHost(HiddenName, l.Nowhere), onHost(HiddenName, l.SASLOverTLS), l.Misadvertised
		l.SASLOverTLS = Behind(l.SASLOverTLS)
		return append([]string{
			fmt.Sprintf("advertised.listeners=PLAINTEXT://%s,ASTRAY://%s,SASL_SSL://%s", l.Plain, h.Clear[id], h.Secure[id]),
			"listener.security.protocol.map=" + strings.Replace(protocols, "ASTRAY:", "ASTRAY:SASL_", 1),
			"listener.name.astray.sasl.enabled.mechanisms=PLAIN", "listener.name.astray." + login, "listener.name.sasl_ssl." + login,
			"listener.name.sasl_ssl.ssl.keystore.location=" + filepath.ToSlash(certs.Both),
		}, settings...)
	})
	if err != nil {
		return nil, err
	}
	t.Cleanup(h.Stop)
	for id, broker := range tapped {
		tap, err := tapBetween(t.Context(), Behind(h.Clear[id]), broker)
		if err != nil {
			return nil, err
		}
		t.Cleanup(func() { _ = tap.Close() })
		h.Taps = append(h.Taps, tap)
	}
	return h, nil
}
