//go:build kafka

package connect

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
)

const (
	oauthModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
	// clientSecret changes if it is URL-encoded.
	clientSecret = "canary-s3cret+/="
)

// An identityProvider signs tokens, which the broker checks against its published key. A token's audience is the scope that was asked for.
type identityProvider struct {
	*httptest.Server
	key    *rsa.PrivateKey
	issued atomic.Int32
}

var provider *identityProvider

func startProvider() (*identityProvider, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	p := &identityProvider{key: key}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", p.issue)
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"k","alg":"RS256","use":"sig","e":"AQAB","n":%q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	p.Server = httptest.NewServer(mux)
	return p, nil
}

func (p *identityProvider) keysURL() string { return p.URL + "/keys" }

func (p *identityProvider) listener() []string {
	const prefix = "listener.name.sasl_plaintext.oauthbearer."
	return []string{
		prefix + "sasl.jaas.config=" + oauthModule + ` required unsecuredLoginStringClaim_sub="broker";`,
		prefix + "sasl.server.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler",
		"sasl.oauthbearer.jwks.endpoint.url=" + p.keysURL(), "sasl.oauthbearer.expected.audience=kafka", "sasl.oauthbearer.expected.issuer=test",
	}
}

func (p *identityProvider) issue(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	reply, status := map[string]any{"error_description": "you sent " + secret}, http.StatusBadRequest
	switch {
	case secret != clientSecret:
		reply["error"], status = "invalid_client", http.StatusUnauthorized
	case r.FormValue("grant_type") != "client_credentials" || id == "interactive":
		reply["error"] = "unauthorized_client"
	case r.FormValue("scope") == "":
		reply["error"] = "invalid_scope"
	default:
		p.issued.Add(1)
		reply, status = map[string]any{"access_token": p.token(id, r.FormValue("scope")), "token_type": "Bearer", "expires_in": 3600}, http.StatusOK
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

func (p *identityProvider) token(subject, audience string) string {
	encode, now := base64.RawURLEncoding.EncodeToString, time.Now().Unix()
	signed := encode([]byte(`{"alg":"RS256","kid":"k"}`)) + "." +
		encode(fmt.Appendf(nil, `{"iss":"test","sub":%q,"aud":%q,"iat":%d,"exp":%d}`, subject, audience, now, now+3600))
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, p.key, crypto.SHA256, digest[:]) // it fails only for a key that is too short
	return signed + "." + encode(signature)
}

func oauth(endpoint string, settings ...string) attempt {
	return attempt{broker: kafka.SASL, config: lines("security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url="+endpoint) + lines(settings...)}
}

func oauthJAAS(id, secret, scope string, more ...string) string {
	return jaas(oauthModule, append(more, fmt.Sprintf("clientId=%q clientSecret=%q scope=%q", id, secret, scope))...)
}

func (a attempt) refused(with string) attempt {
	a.refusal = with
	return a
}

func TestOAuth(t *testing.T) {
	endpoint, good := provider.URL+"/token", oauthJAAS(kafkatest.Reader, clientSecret, "kafka")
	secure := httptest.NewTLSServer(provider.Config.Handler)
	t.Cleanup(secure.Close)
	ca := write(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	oidc := lines("sasl.oauthbearer.method=oidc", "sasl.oauthbearer.client.id="+kafkatest.Reader, "sasl.oauthbearer.client.secret="+clientSecret, "sasl.oauthbearer.scope=kafka")
	try(t, map[string]attempt{
		"JAAS": oauth(endpoint, good, "sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler"),
		"the keys of Kafka 4.1": oauth(endpoint, jaas(oauthModule), "sasl.oauthbearer.client.credentials.client.id="+kafkatest.Reader,
			"sasl.oauthbearer.client.credentials.client.secret="+clientSecret, "sasl.oauthbearer.scope=kafka"),
		"librdkafka":            oauth(endpoint, oidc, "sasl.oauthbearer.extensions=logicalCluster=lkc-1,identityPoolId=pool-1"),
		"Strimzi":               oauth("", jaas(oauthModule, fmt.Sprintf("oauth.token.endpoint.uri=%q oauth.client.id=reader oauth.client.secret=%q oauth.scope=kafka", endpoint, clientSecret))),
		"a token in a file":     oauth("file://" + write(t, provider.token(kafkatest.Reader, "kafka")+"\n")),
		"an own CA, Java":       oauth(secure.URL+"/token", oauthJAAS(kafkatest.Reader, clientSecret, "kafka", fmt.Sprintf("ssl.truststore.location=%q", ca))),
		"an own CA, librdkafka": oauth(secure.URL+"/token", oidc, "https.ca.location="+ca),

		"an unknown CA":        oauth(secure.URL+"/token", good).refused("has a certificate from an unknown CA"),
		"a wrong secret":       oauth(endpoint, oauthJAAS(kafkatest.Reader, "canary-wrong", "kafka")).refused("refused the client id or the secret"),
		"no scope":             oauth(endpoint, oauthJAAS(kafkatest.Reader, clientSecret, "")).refused("refused the scope"),
		"another kind of app":  oauth(endpoint, oauthJAAS("interactive", clientSecret, "kafka")).refused("does not let this client use the client-credentials grant"),
		"another audience":     oauth(endpoint, oauthJAAS(kafkatest.Reader, clientSecret, "mail")).refused("the broker refused the OAuth token"),
		"a wrong path":         oauth(provider.URL+"/tokens?key=canary-", good).refused("answered with HTTP status 404"),
		"a closed port":        oauth("http://user:canary-@"+kafka.Nowhere, good).refused("at " + kafka.Nowhere + " cannot be reached"),
		"a silent endpoint":    oauth("http://"+silentPort(t), good).refused("did not answer within"),
		"a missing token file": oauth("file:///canary-none").refused("the token file"),
	})
}

func TestOneTokenServesManyCalls(t *testing.T) {
	group := lagging(t)
	issuedBy := func(call func(tool string)) int32 {
		before := provider.issued.Load()
		for _, tool := range []string{"partition_lag", "describe_group", "partition_lag"} {
			call(tool)
		}
		return provider.issued.Load() - before
	}
	agent := oauth(provider.URL+"/token", oauthJAAS(kafkatest.Reader, clientSecret, "kafka")).serve(t)
	if n := issuedBy(func(tool string) { agent.Call(t, tool, args{"group": group}) }); n != 1 {
		t.Errorf("three calls took %d tokens", n)
	}
	agent = oauth(provider.URL+"/token", oauthJAAS(kafkatest.Reader, clientSecret, "mail")).serve(t)
	if n := issuedBy(func(tool string) { agent.Refusal(t, tool, args{"group": group}) }); n != 3 {
		t.Errorf("a refused token should not be tried again, yet three calls took %d", n)
	}
}
