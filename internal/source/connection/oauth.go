package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"kafkalag/internal/text/quote"
)

// oauth authenticates with a token. JAAS options that begin with "oauth." are Strimzi's.
func (c *clientConfig) oauth(jaas *clientConfig) (authentication, error) {
	endpoint, err := url.Parse(cmp.Or(c.first("sasl.oauthbearer.token.endpoint.url"), jaas.first("oauth.token.endpoint.uri")))
	if err != nil || !slices.Contains([]string{"https", "http", "file"}, endpoint.Scheme) {
		return authentication{}, errors.New("OAUTHBEARER needs the https:// address of a token endpoint in sasl.oauthbearer.token.endpoint.url; a custom Java callback handler is not supported")
	}
	s := authentication{refused: "the broker refused the OAuth token; check that its issuer, audience and scope, and any extensions, are those that the listener expects"}
	token := func() (string, error) { return c.tokenInFile(cmp.Or(endpoint.Path, endpoint.Opaque)) }
	if endpoint.Scheme != "file" {
		client, err := c.oauthClient(jaas, endpoint)
		if err != nil {
			return authentication{}, err
		}
		tokens := cacheFor[string](c, jaas)
		token, s.forget = func() (string, error) { return tokens.get(client.fetch) }, tokens.forget
	}
	extensions := c.extensions(jaas)
	s.mechanism = oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := token()
		return oauth.Auth{Token: token, Extensions: extensions}, err
	})
	return s, nil
}

func (c *clientConfig) tokenInFile(path string) (string, error) {
	text, err := readText(c.locate(path))
	if err != nil {
		return "", credentialsError("the token file in sasl.oauthbearer.token.endpoint.url: " + err.Error())
	}
	return strings.TrimSpace(string(text)), nil
}

// extensions go to the broker with the token. Confluent Cloud reads the cluster and the identity pool from them.
func (c *clientConfig) extensions(jaas *clientConfig) map[string]string {
	extensions := map[string]string{}
	for pair := range strings.SplitSeq(c.first("sasl.oauthbearer.extensions"), ",") {
		if name, value, found := strings.Cut(pair, "="); found {
			extensions[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	for option, value := range jaas.values {
		if name, found := strings.CutPrefix(option, "extension_"); found {
			extensions[name] = value
		}
	}
	return extensions
}

// An oauthClient gets tokens by the client-credentials grant.
type oauthClient struct {
	clientcredentials.Config
	host      string
	transport *http.Transport
	// encodes is true where the id and the secret are URL-encoded in the header, as the standard and the library want. Kafka's clients do that only on request.
	encodes bool
}

func (c *clientConfig) oauthClient(jaas *clientConfig, endpoint *url.URL) (*oauthClient, error) {
	client := &oauthClient{host: quote.Text(endpoint.Host), encodes: strings.EqualFold(c.first("sasl.oauthbearer.header.urlencode"), "true")}
	client.Config = clientcredentials.Config{
		TokenURL: endpoint.String(), AuthStyle: oauth2.AuthStyleInHeader,
		ClientID:     cmp.Or(c.first("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"), jaas.first("clientId", "oauth.client.id")),
		ClientSecret: cmp.Or(c.first("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"), jaas.first("clientSecret", "oauth.client.secret")),
		Scopes:       strings.Fields(cmp.Or(c.first("sasl.oauthbearer.scope"), jaas.first("scope", "oauth.scope"))),
	}
	if audience := jaas.first("oauth.audience"); audience != "" {
		client.EndpointParams = url.Values{"audience": {audience}}
	}
	if client.ClientID == "" || client.ClientSecret == "" {
		return nil, errors.New("OAUTHBEARER needs a client id and a secret: clientId and clientSecret in sasl.jaas.config, " +
			"or sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret; signed assertions are not supported")
	}
	secure, err := c.endpointTLS(jaas)
	client.transport = &http.Transport{Proxy: c.tunnel.proxyFor, TLSClientConfig: secure, DisableKeepAlives: true}
	return client, err
}

// endpointTLS is apart from the brokers' TLS: Java takes it from the JAAS options, and librdkafka from keys of its own.
func (c *clientConfig) endpointTLS(jaas *clientConfig) (*tls.Config, error) {
	own := &clientConfig{path: jaas.path, values: map[string]string{}}
	for option, value := range jaas.values {
		own.values[strings.TrimPrefix(option, "oauth.")] = value
	}
	if key, value := c.find("https.ca.location", "https.ca.pem"); key != "" {
		own.path, own.values[strings.Replace(key, "https", "ssl", 1)] = c.path, value
	}
	config, err := own.tls()
	if err != nil {
		return nil, fmt.Errorf("the TLS settings of the token endpoint: %w", err)
	}
	return config, nil
}

// RoundTrip sends the credentials as the user's other tools do.
func (o *oauthClient) RoundTrip(req *http.Request) (*http.Response, error) {
	if !o.encodes {
		req = req.Clone(req.Context())
		req.SetBasicAuth(o.ClientID, o.ClientSecret)
	}
	return o.transport.RoundTrip(req)
}

func (o *oauthClient) fetch(ctx context.Context) (string, time.Time, error) {
	// A redirect is not followed, so that the secret goes to the endpoint alone.
	client := &http.Client{Transport: o, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	token, err := o.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", time.Time{}, credentialsError(fmt.Sprintf("the token endpoint at %s %s", o.host, tokenFailure(err, ctx.Err() != nil)))
	}
	return token.AccessToken, token.Expiry, nil
}

func tokenFailure(err error, late bool) string {
	const checkURL = "check sasl.oauthbearer.token.endpoint.url"
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case late:
		return fmt.Sprintf("did not answer within %s; %s, the VPN and HTTPS_PROXY", issuerTimeout, checkURL)
	case is[x509.UnknownAuthorityError](err):
		return "has a certificate from an unknown CA; give that CA as the option ssl.truststore.location in sasl.jaas.config, or in https.ca.location"
	case is[*tls.CertificateVerificationError](err):
		return "has a certificate that has expired or is for another name; " + checkURL
	case ProxyFailed(err):
		return "cannot be reached through the proxy; " + checkURL + " or, " + BypassProxy
	case is[*net.OpError](err):
		return "cannot be reached; " + checkURL + " and the VPN"
	case !answered:
		return "answered, but with no access token; " + checkURL
	case refusal.ErrorCode == "invalid_scope":
		return "refused the scope; correct sasl.oauthbearer.scope, or scope in sasl.jaas.config"
	case refusal.ErrorCode == "unauthorized_client" || refusal.ErrorCode == "unsupported_grant_type":
		return "does not let this client use the client-credentials grant; check its id and secret, and allow that grant at the identity provider"
	case refusal.ErrorCode == "invalid_client" || refusal.Response.StatusCode == http.StatusUnauthorized:
		return "refused the client id or the secret; correct them in the properties file"
	}
	return fmt.Sprintf("answered with HTTP status %d; %s, the scope and the identity provider's log", refusal.Response.StatusCode, checkURL)
}
