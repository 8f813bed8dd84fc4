package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"

	"kafkalag/internal/text/quote"
)

// withoutFAST leaves out a negotiation that Java does not make, and that Active Directory fails.
var withoutFAST = client.DisablePAFXFAST(true)

func (c *clientConfig) kerberos(jaas *clientConfig) (authentication, error) {
	conf, err := readKrb5Conf()
	if err != nil {
		return authentication{}, err
	}
	var user *client.Client
	path := cmp.Or(jaas.first("keyTab"), c.first("sasl.kerberos.keytab"))
	if path != "" && !strings.EqualFold(jaas.first("useKeyTab"), "false") {
		user, err = fromKeytab(c.locate(strings.TrimPrefix(path, "file:")), cmp.Or(jaas.first("principal"), c.first("sasl.kerberos.principal")), conf)
	} else {
		user, err = fromTicketCache(cmp.Or(jaas.first("ticketCache"), os.Getenv("KRB5CCNAME"), conf.ticketCache), conf)
	}
	if err != nil {
		return authentication{}, err
	}
	return authentication{
		mechanism: &tickets{user: user, service: cmp.Or(jaas.first("serviceName"), c.first("sasl.kerberos.service.name"), "kafka")},
		refused:   "the broker refused the Kerberos ticket; check that sasl.kerberos.service.name is the broker's, that its keytab is current and that the clocks agree",
	}, nil
}

func fromKeytab(path, principal string, conf krb5Conf) (*client.Client, error) {
	data, err := readSmallFile(path)
	if err != nil {
		return nil, fmt.Errorf("the keytab: %w", err)
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, data) {
		return nil, errors.New("the keytab is damaged, or is another kind of file; export it again with kadmin or ktutil")
	}
	name, realm, _ := strings.Cut(principal, "@")
	for _, entry := range keys.Entries {
		held := strings.Join(entry.Principal.Components, "/")
		if cmp.Or(name, held) == held && cmp.Or(realm, entry.Principal.Realm) == entry.Principal.Realm {
			return client.NewWithKeytab(held, entry.Principal.Realm, keys, conf.Config, withoutFAST), nil
		}
	}
	return nil, errors.New("the keytab has no key for the principal; set principal in sasl.jaas.config, or sasl.kerberos.principal, to one that klist -k shows")
}

func fromTicketCache(name string, conf krb5Conf) (*client.Client, error) {
	if kind, _, found := strings.Cut(name, ":"); found && len(kind) > 1 && kind != "FILE" { // one letter is a drive
		return nil, errors.New("the Kerberos ticket cache is not a file, and only a file can be read; run kinit -c FILE:/path, and set KRB5CCNAME to the same in kafka-lag's environment")
	}
	data, err := readSmallFile(strings.TrimPrefix(name, "FILE:"))
	cache := new(credentials.CCache)
	if err == nil && parses(cache.Unmarshal, data) {
		if user, err := client.NewFromCCache(cache, conf.Config, withoutFAST); err == nil {
			return user, nil
		}
	}
	return nil, errors.New("no Kerberos ticket was found; run kinit, and give kafka-lag the same KRB5CCNAME, or name a keytab as keyTab in sasl.jaas.config or in sasl.kerberos.keytab")
}

// parses hides the library's errors, which print the keys, and its panic at a file that was cut short.
func parses(unmarshal func([]byte) error, data []byte) bool {
	defer func() { _ = recover() }()
	return unmarshal(data) == nil
}

// tickets is the GSSAPI mechanism. Connections take turns, so that they share one login and one ticket for each host.
type tickets struct {
	user    *client.Client
	service string

	mu sync.Mutex
	// abandoned is set once an exchange has outlasted its time. The library cannot be interrupted, and is not safe for a second one beside it.
	abandoned bool
	exchanges sync.WaitGroup
}

const errNoKDC = credentialsError("no KDC answers; check the realm's kdc in krb5.conf, and the VPN. The KDC is never reached through --proxy")

func (*tickets) Name() string { return "GSSAPI" }

func (t *tickets) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.abandoned {
		return nil, nil, errNoKDC
	}
	var (
		session sasl.Session
		first   []byte
		done    = make(chan error, 1)
	)
	t.exchanges.Go(func() {
		var err error
		session, first, err = kerberos.Auth{Client: t.user, Service: t.service}.AsMechanism().Authenticate(ctx, address)
		done <- err
	})
	select {
	case err := <-done:
		if err != nil {
			return nil, nil, t.failure(err, address)
		}
		return session, first, nil
	case <-time.After(issuerTimeout):
	case <-ctx.Done():
	}
	t.abandoned = true
	return nil, nil, cmp.Or[error](ctx.Err(), errNoKDC)
}

// Close ends the library's renewal of the login, which would go on for ever.
func (t *tickets) Close() {
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.abandoned = true
		t.exchanges.Wait()
		t.user.Destroy()
	}()
}

// failure goes by the text, since the library keeps nothing else of an error's cause.
func (t *tickets) failure(err error, address string) credentialsError {
	host, _, _ := net.SplitHostPort(address)
	says := mentions(err)
	switch {
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return credentialsError(fmt.Sprintf("the KDC knows no such service on the host %s; check sasl.kerberos.service.name, and connect by the host name in the broker's principal", quote.Name(host)))
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN", "KDC_ERR_CLIENT_REVOKED", "KDC_ERR_KEY_EXPIRED"):
		return "the KDC does not know the principal, or has locked it; check the principal and its realm"
	case says("KRB_AP_ERR_SKEW", "clock skew"):
		return "this machine's clock is too far from the KDC's; correct it"
	case says("no valid existing session", "KRB_AP_ERR_TKT_EXPIRED"):
		return "the Kerberos ticket has expired; run kinit again"
	case says("KDC_ERR_PREAUTH_FAILED", "Decrypting_Error", "matching key not found"):
		return "the keytab's key is not the one that the KDC has; export the keytab again"
	case says("no KDCs defined", "any defined KDCs", "SRV", "lookup _kerberos"):
		return "krb5.conf names no KDC for the realm; add one, or point KRB5_CONFIG at the right file"
	case says("Networking_Error"):
		return errNoKDC
	}
	return credentialsError(fmt.Sprintf("no Kerberos ticket could be obtained; try kinit and kvno with the same krb5.conf (%s)", Reason(err)))
}
