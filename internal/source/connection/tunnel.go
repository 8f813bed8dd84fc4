package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/proxy"
)

// A tunnel is the way to addresses that cannot be reached from here. Its zero value connects directly.
type tunnel struct {
	// proxy is nil where there is none. It may hold a password.
	proxy *url.URL
	// unproxied are the HTTP hosts that the proxy does not serve.
	unproxied []string
	// forwards is in the order given. With a proxy too, their local addresses are reached through it.
	forwards []forward
}

// A forward is one entry of a broker map.
type forward struct{ advertised, local string }

// tunnel takes the proxy and the broker map each from the file, or from what overrides it.
func (s Settings) tunnel(c *clientConfig) (t tunnel, err error) {
	address, origin := s.Proxy, "--proxy"
	if _, inFile := c.values[keyProxy]; inFile && (s.Proxy == "" || s.yieldsProxyTo(c)) {
		address, origin = c.first(keyProxy), keyProxy
	}
	if t.proxy, err = parseProxy(address); err != nil {
		return t, fmt.Errorf("%s %w", origin, err)
	}
	entries, origin := s.BrokerMap, "--broker-map"
	if entries == "" {
		entries, origin = c.first(keyBrokerMap), keyBrokerMap
	}
	if t.forwards, err = parseBrokerMap(entries); err != nil {
		return t, fmt.Errorf("%s: %w", origin, err)
	}
	t.unproxied = splitList(strings.ToLower(c.first(keyNoProxy)))
	return t, s.checkProxy(c)
}

// CheckTunnel says what is wrong with Proxy or BrokerMap. It reads no file.
func (s Settings) CheckTunnel() error {
	_, err := s.tunnel(&clientConfig{})
	return err
}

// parseProxy quotes nothing. A password with a bare / ? or # would end the host early, and be sent to whatever its first part names.
func parseProxy(text string) (*url.URL, error) {
	const defaultPort = "1080"
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "socks5" && u.Scheme != "socks5h" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" || !brokerAddress().MatchString(u.Host) {
		return nil, errors.New("must be socks5://[USER:PASSWORD@]HOST:PORT, as ssh -D gives, with any password percent-encoded; an HTTP proxy is not supported")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
	return u, nil
}

// parseBrokerMap wants both ports, since a default one would silently match no broker, or reach another.
func parseBrokerMap(list string) ([]forward, error) {
	var forwards []forward
	for i, entry := range splitList(list) {
		advertised, local, _ := strings.Cut(entry, "=")
		both, err := parseBrokers(advertised + "," + local)
		if err != nil || len(both) != 2 || !hasPort().MatchString(advertised) || !hasPort().MatchString(local) {
			return nil, fmt.Errorf("entry %d is not ADVERTISED=LOCAL; give both as HOST:PORT with no spaces, as in kafka-0.kafka:9092=localhost:19092", i+1)
		}
		if earlier := (tunnel{forwards: forwards}).localOf(both[0]); earlier != "" && earlier != both[1] {
			return nil, fmt.Errorf("%s is mapped to both %s and %s; keep one", both[0], earlier, both[1])
		}
		forwards = append(forwards, forward{both[0], both[1]})
	}
	return forwards, nil
}

// localOf is blank for an address that the map lacks.
func (t tunnel) localOf(advertised string) string {
	if i := slices.IndexFunc(t.forwards, func(f forward) bool { return strings.EqualFold(f.advertised, advertised) }); i >= 0 {
		return t.forwards[i].local
	}
	return ""
}

// nameOf gives a bootstrap server that is the local end of a forward the name that its certificate and its Kerberos principal hold.
func (t tunnel) nameOf(address string) string {
	if i := slices.IndexFunc(t.forwards, func(f forward) bool { return f.local == address }); i >= 0 && t.localOf(address) == "" {
		return t.forwards[i].advertised
	}
	return address
}

// dial never falls back to a direct connection.
func (t tunnel) dial(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, DialTimeout)
	defer cancel()
	target := cmp.Or(t.localOf(address), address)
	if t.proxy == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", target)
	}
	socks, err := proxy.FromURL(t.proxy, toProxy{proxy.Direct})
	if err != nil {
		return nil, err
	}
	conn, err := socks.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	if err == nil {
		return conn, nil
	}
	if errors.Is(err, io.EOF) { // the answer of ssh -D where it cannot connect, which the client would take for a sign of TLS
		err = fmt.Errorf("the proxy closed the connection to %s", target)
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err} // by which the client knows to try another broker
}

// toProxy dials the proxy itself, and marks a failure of that.
type toProxy struct{ proxy.Dialer }

type unreachableProxy struct{ error }

func (e unreachableProxy) Unwrap() error { return e.error }

func (toProxy) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, unreachableProxy{err}
	}
	return conn, nil
}
