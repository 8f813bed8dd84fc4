package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"time"
)

// DialTimeout covers the TLS handshake too. It leaves time for a request within the ten seconds that a failure may take.
const DialTimeout = 3 * time.Second

// A dialError says which address failed and how far it got, which the library's errors do not.
type dialError struct {
	address   string
	handshake bool
	// hint ends the message, which a result shows where only some brokers are out of reach.
	hint string
	error
}

func (e *dialError) Error() string { return e.error.Error() + e.hint }

func (e *dialError) Unwrap() error { return e.error }

func (r Route) dialTCP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := r.tunnel.dial(ctx, address)
	if err == nil {
		return conn, nil
	}
	failure := &dialError{address: address, error: err}
	if r.tunnel.proxy == nil && r.tunnel.forwards != nil && r.tunnel.localOf(address) == "" && !r.isBootstrap(address) {
		failure.hint = "; " + r.proposeMap([]string{address})
	}
	return nil, failure
}

// Dial connects to one broker, through the tunnel, and over TLS if the settings ask for it. The certificate must be for address, wherever that is mapped.
func (r Route) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := r.dialTLS(ctx, address)
	if err == nil && r.auth.throttled {
		conn = &throttledConn{Conn: conn}
	}
	return conn, err
}

func (r Route) dialTLS(ctx context.Context, address string) (net.Conn, error) {
	deadline := time.Now().Add(DialTimeout)
	conn, err := r.dialTCP(ctx, address)
	if err != nil || r.tls == nil {
		return conn, err
	}
	config := r.tls.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	secure := tls.Client(conn, config)
	if err := cmp.Or(conn.SetDeadline(deadline), secure.HandshakeContext(ctx), conn.SetDeadline(time.Time{})); err != nil {
		_ = conn.Close()
		return nil, &dialError{address: address, handshake: true, error: err}
	}
	return secure, nil
}

// Reach is an error, with its fix, if none of the addresses that a cluster advertises takes a connection.
// It opens none where a bootstrap server is among them.
func (r Route) Reach(ctx context.Context, advertised []string) error {
	if len(advertised) == 0 || slices.ContainsFunc(advertised, r.isBootstrap) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan error, len(advertised))
	for _, address := range advertised {
		go func() {
			conn, err := r.dialTCP(ctx, address)
			if err == nil {
				_ = conn.Close()
			}
			outcomes <- err
		}()
	}
	var err error
	for range advertised {
		if err = <-outcomes; err == nil {
			return nil
		}
	}
	return r.explain(err, advertised)
}

func (r Route) isBootstrap(address string) bool { return slices.Contains(r.Brokers, address) }
