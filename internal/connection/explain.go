package connection

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/quote"
)

// Explain turns the failure of a first request into its likely cause and fix.
func (r Route) Explain(err error) error {
	if dial, found := errors.AsType[*dialError](err); found && !dial.handshake && !r.beganWith(dial.address) {
		return fmt.Errorf("the cluster answers at %s, but advertises a broker at %s, which cannot be reached from here; "+
			"use a listener that is meant for this network, or correct the broker's advertised.listeners (%s)",
			quote.Text(strings.Join(r.Brokers, ",")), quote.Text(dial.address), Reason(err))
	}
	fix := "check the address, and that security.protocol and the SASL settings in --command-config are the listener's"
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		fix = "nothing listens there; check --bootstrap-server"
	case is[*net.DNSError](err):
		fix = "the host name is unknown; check --bootstrap-server and the VPN"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		fix = "check the username and password in --command-config"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		fix = "set sasl.mechanism in --command-config to one that the listener offers"
	case errors.Is(err, kerr.IllegalSaslState):
		fix = "this listener takes no SASL; correct security.protocol in --command-config"
	case is[x509.UnknownAuthorityError](err):
		fix = "give the broker's CA as a PEM file in ssl.truststore.location"
	case is[x509.HostnameError](err):
		fix = "connect by a name that the broker's certificate holds"
	case is[tls.RecordHeaderError](err):
		fix = "this listener does not speak TLS; correct security.protocol in --command-config"
	}
	return fmt.Errorf("cannot reach Kafka at %s: %s (%s)", quote.Text(strings.Join(r.Brokers, ",")), fix, Reason(err))
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// Reason is an error as one short, harmless phrase.
func Reason(err error) string {
	if kafkaErr, found := errors.AsType[*kerr.Error](err); found {
		return kafkaErr.Message
	}
	return quote.Text(err.Error())
}
