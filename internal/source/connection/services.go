package connection

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Services are the HTTP servers beside a cluster, as its file names them. Any part may be a secret.
type Services struct {
	Prometheus struct{ URL, Token, Username, Password string }
	ConnectURL string
	tunnel     tunnel
}

// Services reads the file as it is now. It opens no connection.
func (s Settings) Services() (Services, error) {
	config, err := s.read()
	if err != nil {
		return Services{}, err
	}
	services := Services{ConnectURL: config.first(keyConnectURL), tunnel: config.tunnel}
	p := &services.Prometheus
	p.URL, p.Token, p.Username, p.Password = config.first(keyPrometheusURL), config.first(keyPrometheusToken), config.first(keyPrometheusUsername), config.first(keyPrometheusPassword)
	if config.unusable != nil {
		return Services{}, s.inFile(config.unusable)
	}
	return services, nil
}

// Transport goes through the cluster's proxy. Close its idle connections after use.
func (s Services) Transport() *http.Transport {
	return &http.Transport{Proxy: s.tunnel.proxyFor, TLSClientConfig: &tls.Config{RootCAs: extraAuthorities()}, ForceAttemptHTTP2: true}
}

// proxyFor leaves to HTTPS_PROXY what the tunnel does not carry.
func (t tunnel) proxyFor(req *http.Request) (*url.URL, error) {
	if t.proxy == nil || slices.Contains(t.unproxied, strings.ToLower(req.URL.Hostname())) {
		return http.ProxyFromEnvironment(req)
	}
	return t.proxy, nil
}

// extraAuthorities adds SSL_CERT_FILE to the system's, which Go does not do on macOS or Windows. It is nil for the system's alone.
func extraAuthorities() *x509.CertPool {
	extra, err := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	if err != nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err == nil {
		pool.AppendCertsFromPEM(extra)
	}
	return pool
}

// BypassProxy is the remedy for an HTTP server that is not behind the proxy.
const BypassProxy = "if it is not behind the proxy, list its host as " + keyNoProxy + " in the properties file"

// ProxyFailed reports whether an HTTP request got no further than its SOCKS proxy.
func ProxyFailed(err error) bool {
	failure, found := errors.AsType[*net.OpError](err)
	return found && failure.Op == "socks connect"
}
