package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/agnivade/levenshtein"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

// unreachable turns the failure of a first request into its likely cause and fix.
func (c *client) unreachable(err error) error {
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
	return fmt.Errorf("cannot reach Kafka at %s: %s (%s)", quote.Text(strings.Join(c.brokers, ",")), fix, reason(err))
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// reason is an error as one short, harmless phrase.
func reason(err error) string {
	if kafkaErr, found := errors.AsType[*kerr.Error](err); found {
		return kafkaErr.Message
	}
	return quote.Text(err.Error())
}

// gap explains what an error kept from view. The right is what to grant where access was denied.
func gap(part diagnose.Part, what string, err error, right string) diagnose.Gap {
	g := diagnose.Gap{Part: part, Reason: fmt.Sprintf("%s: %s.", what, reason(err))}
	if denied(err) {
		g.Remedy = "Grant this user " + right + "."
	}
	return g
}

func denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// addGap keeps one gap of each kind, however many partitions share it.
func addGap(o *diagnose.Observation, g diagnose.Gap) {
	const fewOfAPart = 3
	alike := 0
	for _, other := range o.Gaps {
		if other == g {
			return
		}
		if other.Part == g.Part {
			alike++
		}
	}
	if alike < fewOfAPart {
		o.Gaps = append(o.Gaps, g)
	}
}

// ErrUnknownGroup means that the cluster answered, and has no such group.
var ErrUnknownGroup = errors.New("there is no group")

// nearestNames is how many groups an error offers in place of an unknown one.
const nearestNames = 5

func unknownGroup(id string, listed []listedGroup) error {
	if len(listed) == 0 {
		return fmt.Errorf("%w %s: this user sees no groups at all; check the cluster, and the user's Describe right on groups", ErrUnknownGroup, quote.Name(id))
	}
	distance := map[string]int{}
	var names []string
	for _, g := range listed {
		wanted, name := strings.ToLower(quote.Text(id)), strings.ToLower(quote.Text(g.ID))
		if !strings.Contains(name, wanted) {
			distance[g.ID] = levenshtein.ComputeDistance(wanted, name)
		}
		names = append(names, g.ID)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b)) })
	names = names[:min(len(names), nearestNames)]
	for i, name := range names {
		names[i] = quote.Name(name)
	}
	return fmt.Errorf("%w %s; the nearest: %s. list_groups shows all", ErrUnknownGroup, quote.Name(id), words.Series(names, nearestNames))
}
