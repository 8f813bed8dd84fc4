package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/text/quote"
)

// Explain turns the failure of a first request into its likely cause and fix. After a
// refusal it drops the cached credentials, so that the next call fetches new ones.
func (r Route) Explain(err error) error { return r.explain(err, nil) }

// explain is given the addresses that the cluster advertises, where they are known.
func (r Route) explain(err error, advertised []string) error {
	brokers := quote.Text(strings.Join(r.Brokers, ","))
	if failure, found := errors.AsType[credentialsError](err); found {
		return fmt.Errorf("cannot authenticate to Kafka at %s: %w", brokers, failure)
	}
	if r.auth.throttled && mentions(err)(tooManyConnects) {
		return fmt.Errorf("cannot authenticate to Kafka at %s: %w. The AWS identity was not refused; try again in a minute, and look for clients that reconnect in a loop", brokers, throttledError{})
	}
	if errors.Is(err, kerr.SaslAuthenticationFailed) {
		if r.auth.forget != nil {
			r.auth.forget()
		}
		return fmt.Errorf("cannot authenticate to Kafka at %s: %s", brokers, r.auth.refused)
	}
	dial, dialing := errors.AsType[*dialError](err)
	var cause string
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case !dialing:
		cause = r.requestFailure(err) + r.lostForward(err)
	case dial.handshake:
		cause = r.handshakeFailure(err) + r.lostForward(err)
	case r.proxyFailure(err) != "":
		cause = r.proxyFailure(err)
	case !r.isBootstrap(dial.address):
		return r.unreachable(dial, advertised)
	default:
		cause = cmp.Or(r.tunnelFailure(dial), r.dialFailure(err))
	}
	return fmt.Errorf("cannot reach Kafka at %s: %s (%s)", brokers, cause, Reason(err))
}

// wsaRefused is WSAECONNREFUSED. On Windows, syscall.ECONNREFUSED is a number that no socket gives.
const wsaRefused = syscall.Errno(10061)

// Refused reports whether nothing listens at the address that was dialled.
func Refused(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, wsaRefused)
}

func (r Route) dialFailure(err error) string {
	brokers, orProxy := r.spell("--bootstrap-server", "bootstrap.servers"), ", or go through a bastion with "+r.spell("--proxy", keyProxy)
	switch {
	case Refused(err):
		return "nothing listens there; check the port in " + brokers + ", and that the broker is running"
	case is[*net.DNSError](err):
		return "the host name is unknown; check " + brokers + " and the VPN" + orProxy
	}
	return "the host cannot be reached; check " + brokers + ", the VPN and the firewall or security group" + orProxy
}

// file names the properties file, which may not have been given yet.
func (r Route) file() string { return r.spell("--command-config", "the --cluster file") }

func (r Route) handshakeFailure(err error) string {
	invalid, _ := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case is[x509.UnknownAuthorityError](err):
		return "the broker's certificate is from an unknown CA; put that CA in ssl.truststore.location or ssl.ca.location"
	case is[x509.HostnameError](err):
		return "the broker's certificate is for another name; connect by one of its subject alternative names, behind a port-forward with " +
			r.spell("--broker-map", keyBrokerMap) + ", or leave ssl.endpoint.identification.algorithm empty"
	case invalid.Reason == x509.Expired:
		return "the broker's certificate has expired, or is not valid yet; renew it, or correct this machine's clock"
	case timedOut(err):
		return noAnswer
	case is[tls.RecordHeaderError](err) || closedByPeer(err):
		return "this listener does not use TLS; set security.protocol=" + protocol(false, r.usesSASL()) + " in " + r.file() + ", or use the port of the TLS listener"
	case mentions(err)(certificateAlerts...):
		return r.certificateRefused()
	}
	return "the TLS handshake failed; check that the listener offers TLS 1.2 or later, and whether it requires a client certificate"
}

const noAnswer = "it accepts the connection and never answers; check that this is a Kafka port, and that the broker, or a proxy in front of it, is not frozen"

// certificateAlerts are what a server sends about a client's certificate. In TLS 1.3 they come after the handshake.
var certificateAlerts = []string{"tls: bad certificate", "tls: certificate required", "tls: unknown certificate", "tls: expired certificate"}

func (r Route) certificateRefused() string {
	if len(r.tls.Certificates) == 0 {
		return "this listener requires a client certificate; give one in ssl.keystore.location, or in ssl.certificate.location and ssl.key.location"
	}
	return "the broker refused the client certificate; use one that has not expired, from a CA that the broker trusts"
}

// requestFailure is for a connection that was made. The library tells the signs of missing TLS and SASL apart only in its text.
func (r Route) requestFailure(err error) string {
	says, secure := mentions(err), r.tls != nil
	switch {
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "this listener does not offer " + r.auth.mechanism.Name() + "; set sasl.mechanism in " + r.file() + " to one of its sasl.enabled.mechanisms"
	case errors.Is(err, kerr.IllegalSaslState):
		return "this listener does not use SASL; set security.protocol=" + protocol(secure, false) + " in " + r.file() + ", or use the port of the SASL listener"
	case secure && says(certificateAlerts...):
		return r.certificateRefused()
	case !secure && says("tls alert", "is TLS missing"):
		return "this listener requires TLS; set security.protocol=" + protocol(true, r.usesSASL()) + " in " + r.file()
	case !r.usesSASL() && says("is SASL missing"):
		return "this listener requires SASL; set security.protocol=" + protocol(secure, true) + " in " + r.file() + ", with sasl.mechanism and the credentials"
	case says("'HTTP'"):
		return "this port speaks HTTP, as a REST proxy or a console does; give the port of a Kafka listener"
	case timedOut(err):
		return noAnswer
	case secure && closedByPeer(err):
		return "the broker closed the connection after the TLS handshake; check whether it requires a client certificate, or one from another CA"
	}
	return "the connection failed; check the address, and that security.protocol and the SASL settings in " + r.file() + " match the listener"
}

func (r Route) usesSASL() bool { return r.auth.mechanism != nil }

func protocol(secure, sasl bool) string {
	name := "PLAINTEXT"
	if secure {
		name = "SSL"
	}
	if sasl {
		return "SASL_" + name
	}
	return name
}

func timedOut(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
}

func closedByPeer(err error) bool { return errors.Is(err, io.EOF) || is[*os.SyscallError](err) }

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// mentions is for errors that a library gives no type.
func mentions(err error) func(phrases ...string) bool {
	return func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
	}
}

// Reason is an error as one short, harmless phrase.
func Reason(err error) string {
	if kafkaErr, found := errors.AsType[*kerr.Error](err); found {
		return kafkaErr.Message
	}
	return quote.Text(err.Error())
}
