package prometheus

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/text/words"
)

// Settings say how to reach Prometheus. Any part of them may be a secret, so no error quotes one, nor what the server sends back.
type Settings struct {
	// URL is blank where there is no Prometheus. It may hold a user and a password.
	URL string
	// Token is for bearer authentication. Username and Password are for basic, in place of the URL's.
	Token, Username, Password string
}

// largestAnswer is several times what mostValues take, with their labels.
const largestAnswer = 16 << 20

// A failure is why Prometheus could not be read, in words that are safe to show.
type failure struct{ reason, remedy string }

func (f *failure) Error() string { return f.reason }

const checkURL = "Check --prometheus-url, or kafka-lag.prometheus-url: it is the address below which /api/v1/query answers."

// address is nil unless the URL is a valid one. With no scheme it is https wherever a request would carry a secret.
func (s Settings) address() *url.URL {
	text := strings.TrimSpace(s.URL)
	switch {
	case strings.Contains(text, "://"):
	case s.Token+s.Username+s.Password != "" || strings.ContainsAny(text, "@?"):
		text = "https://" + text
	default:
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil
	}
	// A password with a bare / ? or # would end the host early, and be sent to whatever its first part names.
	if strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil
	}
	return address
}

// At gives the settings for another URL. The credentials stay only if they had no URL, or one of the same scheme, host and port.
func (s Settings) At(other string) Settings {
	moved := s
	moved.URL = other
	from, to := s.address(), moved.address()
	if s.URL == "" || from != nil && to != nil && from.Scheme == to.Scheme && strings.EqualFold(from.Host, to.Host) {
		return moved
	}
	return Settings{URL: other}
}

func (s Settings) connect(transport http.RoundTripper) (v1.API, error) {
	if strings.Contains(s.URL+s.Token+s.Username+s.Password, "${") {
		return nil, &failure{"its settings hold a ${VARIABLE} that the MCP client did not expand", "Set that variable, or write its value into the server's configuration."}
	}
	address := s.address()
	if address == nil {
		return nil, &failure{"--prometheus-url is not an http or https URL", "Give it as http://HOST:9090. A password in it must be percent-encoded."}
	}
	password, _ := address.User.Password()
	signer := signer{cmp.Or(transport, http.DefaultTransport), strings.TrimSpace(s.Token), cmp.Or(s.Username, address.User.Username()), cmp.Or(s.Password, password)}
	address.User = nil
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/api/v1")
	client, err := api.NewClient(api.Config{Address: address.String(), RoundTripper: signer})
	return v1.NewAPI(client), err
}

// A signer authenticates requests, and lets only a bounded answer of the API through.
type signer struct {
	next                      http.RoundTripper
	token, username, password string
}

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	} else if s.username+s.password != "" {
		req.SetBasicAuth(s.username, s.password)
	}
	resp, err := s.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if refusal := refusalOf(req.Method, resp.StatusCode); refusal != nil {
		return nil, errors.Join(refusal, resp.Body.Close())
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, largestAnswer)
	return resp, nil
}

// refusalOf explains a status. Where a POST alone may be what is refused, the API client tries a GET.
func refusalOf(method string, status int) error {
	answered := fmt.Sprintf("it answered %d %s", status, http.StatusText(status))
	switch {
	case status < http.StatusMultipleChoices,
		method == http.MethodPost && (status == http.StatusForbidden || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented):
		return nil
	case status < http.StatusBadRequest:
		return &failure{answered, "Give the final URL: a redirect is not followed, since it would take the credentials elsewhere."}
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &failure{answered, "Set KAFKA_LAG_PROMETHEUS_TOKEN, or KAFKA_LAG_PROMETHEUS_USERNAME and KAFKA_LAG_PROMETHEUS_PASSWORD, to what it accepts. " +
			"Where KAFKA_LAG_PROMETHEUS_URL is set, they go to that server alone. " +
			"A URL in the properties file takes kafka-lag.prometheus-token and the like."}
	case status == http.StatusUnprocessableEntity || status >= http.StatusInternalServerError:
		return &failure{answered, "See its log. If the query was too costly, ask for a shorter history."}
	}
	return &failure{answered, checkURL}
}

func explain(err error) *failure {
	if known, found := errors.AsType[*failure](err); found {
		return known
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &failure{"it did not answer within " + words.Duration(patience), "Check the network, or ask for a shorter history."}
	case connection.ProxyFailed(err):
		return &failure{"the proxy cannot connect to it", "Check its URL or, " + connection.BypassProxy + "."}
	case connection.Refused(err):
		return &failure{"nothing listens at its address", checkURL}
	case is[*net.DNSError](err):
		return &failure{"its host name is unknown", checkURL}
	case is[*tls.CertificateVerificationError](err):
		return &failure{"its certificate is not trusted", "Connect by a name that the certificate holds, and add its CA to the system's, or name it in SSL_CERT_FILE."}
	case is[*http.MaxBytesError](err):
		return &failure{"its answer was too large", checkURL}
	case is[*url.Error](err):
		return &failure{"the connection failed", "Check the network, and whether it takes http or https. With credentials, no scheme means https."}
	}
	return &failure{"its answer was not that of Prometheus's API", checkURL}
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
