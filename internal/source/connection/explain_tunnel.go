package connection

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/text/quote"
)

const (
	// firstLocalPort begins the ports that an error proposes. It is clear of a local broker's 9092.
	firstLocalPort = 19092
	// proposedForwards is more brokers than anyone forwards one by one.
	proposedForwards = 9
)

// proxyFailure is blank unless the proxy itself is at fault. The library gives its errors no types.
func (r Route) proxyFailure(err error) string {
	if r.tunnel.proxy == nil {
		return ""
	}
	at, says, setting := "the proxy at "+r.tunnel.proxy.Host, mentions(err), r.spell("--proxy", keyProxy)
	switch {
	case is[unreachableProxy](err):
		return at + " cannot be reached; start it, as with ssh -N -D PORT BASTION, or correct " + setting
	case says("authentication method", "username/password"):
		return at + " refused the username or the password, or wants one; give them as socks5://USER:PASSWORD@HOST:PORT in " + r.spell("KAFKA_LAG_PROXY", keyProxy)
	case says("unexpected protocol version"):
		return at + " does not speak SOCKS5; give the port of ssh -D, or of another SOCKS5 server, in " + setting
	}
	return ""
}

// unreachable says how to reach the brokers that a cluster advertises, of which one failed.
func (r Route) unreachable(failed *dialError, advertised []string) error {
	fact := fmt.Sprintf("the cluster answers at %s, but advertises a broker at %s", quote.Text(strings.Join(r.Brokers, ",")), quote.Text(failed.address))
	if cause := r.tunnelFailure(failed); cause != "" {
		return fmt.Errorf("%s: %s (%s)", fact, cause, Reason(failed.error))
	}
	return fmt.Errorf("%s, which cannot be reached from here (%s). Through a bastion, run ssh -N -D 1080 BASTION and %s. "+
		"With kubectl port-forward or ssh -L, forward one local port to each broker and %s. "+
		"Otherwise use a listener that is meant for this network, or correct the broker's advertised.listeners",
		fact, Reason(failed.error), r.spell("add --proxy ", "set "+keyProxy+"=")+"socks5://localhost:1080", r.proposeMap(append([]string{failed.address}, advertised...)))
}

// tunnelFailure is blank for an address that was dialled directly.
func (r Route) tunnelFailure(failed *dialError) string {
	switch local := r.tunnel.localOf(failed.address); {
	case r.tunnel.proxy != nil && timedOut(failed):
		return fmt.Sprintf("the proxy at %s did not connect to it within %s; check that it is a SOCKS5 proxy, and the firewall behind it", r.tunnel.proxy.Host, DialTimeout)
	case r.tunnel.proxy != nil:
		return fmt.Sprintf("the proxy at %s cannot connect to it; check that the proxy's host can resolve that name and reach that port", r.tunnel.proxy.Host)
	case local != "":
		return fmt.Sprintf("it is mapped to %s, which takes no connection; start the port-forward again, or correct %s", local, r.spell("--broker-map", keyBrokerMap))
	}
	return ""
}

// lostForward is the other cause of a connection that is taken and closed: kubectl and ssh accept it before they try the broker.
func (r Route) lostForward(err error) string {
	if r.tunnel.forwards == nil || !closedByPeer(err) {
		return ""
	}
	return ". Alternative: a port-forward has lost its broker; start it again"
}

// proposeMap gives an entry for each address that has none, with a local port that the settings do not use yet.
func (r Route) proposeMap(advertised []string) string {
	taken := func(port int) bool {
		has := func(address string) bool { return strings.HasSuffix(address, fmt.Sprint(":", port)) }
		return slices.ContainsFunc(r.Brokers, has) || slices.ContainsFunc(r.tunnel.forwards, func(f forward) bool { return has(f.local) })
	}
	var entries []string
	port := firstLocalPort
	for _, address := range slices.Compact(slices.Sorted(slices.Values(advertised))) {
		if r.tunnel.localOf(address) != "" {
			continue
		}
		for taken(port) {
			port++
		}
		entries, port = append(entries, quote.Shell(fmt.Sprintf("%s=localhost:%d", address, port))), port+1
	}
	shown := entries[:min(len(entries), proposedForwards)]
	proposal := r.spell("add --broker-map "+strings.Join(shown, " --broker-map "), "list "+strings.Join(shown, ",")+" in "+keyBrokerMap)
	if more := len(entries) - len(shown); more > 0 {
		proposal += fmt.Sprintf(", and so on for %d more", more)
	}
	return proposal
}
