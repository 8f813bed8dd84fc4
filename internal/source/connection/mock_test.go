package connection_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/testkit/ports"
)

// guarded starts three brokers that admit a connection if its first SASL message passes.
func guarded(t *testing.T, mechanism string, admits func(message string) bool) (address string) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(3))
	must(t, err)
	t.Cleanup(fake.Close)
	guard(fake, mechanism, func(message string) string {
		if admits(message) {
			return ""
		}
		return "Access denied to " + message
	})
	return fake.ListenAddrs()[0]
}

// guard admits a connection unless there is a refusal for its first SASL message.
func guard(fake *kfake.Cluster, mechanism string, refusal func(message string) string) {
	fake.ControlKey(kmsg.SASLHandshake.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if req.(*kmsg.SASLHandshakeRequest).Mechanism != mechanism {
			resp.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return resp, nil, true
	})
	fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		resp, message := req.ResponseKind().(*kmsg.SASLAuthenticateResponse), string(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)
		if text := refusal(message); text != "" {
			resp.ErrorCode, resp.ErrorMessage = kerr.SaslAuthenticationFailed.Code, &text
		} else if mechanism == "AWS_MSK_IAM" {
			resp.SASLAuthBytes = []byte(`{"version":"2020_10_22","request-id":"1"}`)
		}
		return resp, nil, true
	})
}

const region = "eu-west-1"

func identity(name string) aws.Credentials {
	return aws.Credentials{AccessKeyID: name, SecretAccessKey: "canary-secret-" + name, SessionToken: "canary-session-" + name}
}

// mockMSK admits one identity. It checks a signature by making it again with the SDK.
func mockMSK(t *testing.T, mechanism, name string) string {
	return guarded(t, mechanism, func(message string) bool {
		claim := map[string]string{}
		if token := regexp.MustCompile("auth=Bearer ([^\x01]*)").FindStringSubmatch(message); token != nil {
			text, _ := base64.RawURLEncoding.DecodeString(token[1])
			signed, _ := url.Parse(string(text))
			for key, values := range signed.Query() {
				claim[strings.ToLower(key)] = values[0]
			}
			claim["host"] = "kafka." + region + ".amazonaws.com"
		} else if json.Unmarshal([]byte(message), &claim) != nil || claim["host"] != "127.0.0.1" {
			return false
		}
		const emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
		at, _ := time.Parse("20060102T150405Z", claim["x-amz-date"])
		unsigned := &http.Request{Method: http.MethodGet, URL: &url.URL{Scheme: "https", Host: claim["host"], Path: "/", RawQuery: "Action=kafka-cluster%3AConnect&X-Amz-Expires=900"}}
		signed, _, err := v4.NewSigner().PresignHTTP(t.Context(), identity(name), unsigned, emptyBody, "kafka-cluster", region, at)
		return err == nil && strings.HasSuffix(signed, "X-Amz-Signature="+claim["x-amz-signature"])
	})
}

// mockSTS lets "person" become "role", given the external id. It counts how often.
func mockSTS(t *testing.T) *atomic.Int32 {
	assumed := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := regexp.MustCompile(`Credential=person/\d+/us-east-2/sts/`).MatchString(r.Header.Get("Authorization"))
		if !caller || r.FormValue("RoleArn") != roleARN || r.FormValue("ExternalId") != "canary-external" || r.FormValue("RoleSessionName") != "oncall" {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not with %s</Message></Error></ErrorResponse>", r.FormValue("ExternalId"))
			return
		}
		assumed.Add(1)
		role := identity("role")
		fmt.Fprintf(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken>"+
			"<Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
			role.AccessKeyID, role.SecretAccessKey, role.SessionToken, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	return assumed
}

const (
	roleARN = "arn:aws:iam::123456789012:role/lag"
	asRole  = `awsRoleArn="` + roleARN + `" awsRoleSessionName="oncall" awsStsRegion="us-east-2" awsRoleExternalId="canary-external" `
)

func iamConfig(t *testing.T, mechanism, options string) string {
	handler := "sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler"
	if mechanism == "OAUTHBEARER" {
		handler = "sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"
	}
	return file(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism="+mechanism, handler, "sasl.jaas.config=Module required "+options+";")
}

func awsProfiles(t *testing.T) {
	t.Setenv("AWS_REGION", region)
	t.Setenv("AWS_CONFIG_FILE", file(t,
		"[profile person]", "aws_access_key_id=person", "aws_secret_access_key=canary-secret-person", "aws_session_token=canary-session-person",
		"[profile process]", "credential_process=echo canary-not-json"))
}

func TestMSK(t *testing.T) {
	for _, mechanism := range []string{"AWS_MSK_IAM", "OAUTHBEARER"} {
		t.Run(mechanism, func(t *testing.T) {
			awsProfiles(t)
			assumed := mockSTS(t)
			forPerson, forRole := mockMSK(t, mechanism, "person"), mockMSK(t, mechanism, "role")
			config := func(options string) string { return iamConfig(t, mechanism, options) }
			const profile = `awsProfileName="person"`

			agent(t, forPerson, config(profile)).Call(t, "list_groups", nil)
			inRole := agent(t, forRole, config(asRole+profile))
			inRole.Call(t, "list_groups", nil)
			inRole.Call(t, "list_groups", nil)
			if assumed.Load() != 1 {
				t.Errorf("two calls to three brokers assumed the role %d times", assumed.Load())
			}
			agent(t, forRole, config(asRole+"awsRoleAccessKeyId=person awsRoleSecretAccessKey=canary-secret-person")).Call(t, "list_groups", nil)

			expectRefusal(t, forRole, config(profile), "MSK refused the AWS identity")
			expectRefusal(t, forPerson, config(""), "no valid AWS credentials were found")
			expectRefusal(t, forPerson, config("awsProfileName=process"), "no valid AWS credentials were found")
			expectRefusal(t, forPerson, config("awsProfileName=canary-"), "the AWS profile does not exist")
			expectRefusal(t, forRole, config(asRole+profile+" awsRoleExternalId=canary-wrong"), "AWS STS refused the role (AccessDenied)")
			t.Setenv("AWS_ENDPOINT_URL", "http://"+ports.Address(t))
			expectRefusal(t, forRole, config(asRole+profile), "AWS STS cannot be reached")

			t.Setenv("AWS_ACCESS_KEY_ID", "person")
			t.Setenv("AWS_SECRET_ACCESS_KEY", "canary-secret-person")
			t.Setenv("AWS_SESSION_TOKEN", "canary-expired")
			renewed := agent(t, forPerson, config(""))
			renewed.Refusal(t, "list_groups", nil)
			t.Setenv("AWS_SESSION_TOKEN", "canary-session-person")
			renewed.Call(t, "list_groups", nil)

			t.Setenv("AWS_REGION", "")
			expectRefusal(t, forPerson, config(profile), "does not show its AWS region; set AWS_REGION")
		})
	}
}

func TestMSKsLimitOnNewConnectionsIsWaitedOut(t *testing.T) {
	awsProfiles(t)
	assumed := mockSTS(t)
	var refusals atomic.Int32
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	must(t, err)
	defer fake.Close()
	guard(fake, "AWS_MSK_IAM", func(string) string {
		if refusals.Add(-1) >= 0 {
			return "[74909301-1b7d-44fe-b02e-fe699c66c073]: Too many connects"
		}
		return ""
	})
	config := iamConfig(t, "AWS_MSK_IAM", asRole+`awsProfileName="person"`)
	refusals.Store(1000)
	expectRefusal(t, fake.ListenAddrs()[0], config, "MSK limits the rate of new IAM connections")
	refusals.Store(2)
	agent(t, fake.ListenAddrs()[0], config).Call(t, "list_groups", nil)
	if assumed.Load() != 1 {
		t.Errorf("the credentials were good, and were fetched %d times", assumed.Load())
	}
}

// tokenEndpoint gives the token "canary-token" to one secret, as it stands in the header, and counts how often.
func tokenEndpoint(t *testing.T, secret string, seconds int) (setting string, issued *atomic.Int32) {
	issued = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"canary-token","expires_in":%d}`, seconds)
	}))
	t.Cleanup(server.Close)
	return "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=" + server.URL, issued
}

// Apache Kafka ignores extensions that it has no handler for, so only a mock can insist on them.
func TestOAuthExtensionsReachTheBroker(t *testing.T) {
	broker := guarded(t, "OAUTHBEARER", func(message string) bool {
		return message == "n,,\x01auth=Bearer canary-token\x01identityPoolId=pool-1\x01logicalCluster=lkc-1\x01\x01"
	})
	endpoint, _ := tokenEndpoint(t, "canary-", 3600)
	const java = "sasl.jaas.config=Module required clientId='id' clientSecret='canary-' extension_logicalCluster='lkc-1' "
	agent(t, broker, file(t, endpoint, java+"extension_identityPoolId='pool-1';")).Call(t, "list_groups", nil)
	agent(t, broker, file(t, endpoint, "sasl.oauthbearer.client.id=id", "sasl.oauthbearer.client.secret=canary-",
		"sasl.oauthbearer.extensions=logicalCluster=lkc-1, identityPoolId=pool-1")).Call(t, "list_groups", nil)
	expectRefusal(t, broker, file(t, endpoint, java+";"), "the broker refused the OAuth token")
}

func TestTokenIsSharedUntilItExpires(t *testing.T) {
	const calls = 20
	broker := guarded(t, "OAUTHBEARER", func(message string) bool { return strings.Contains(message, "canary-token") })
	issuedFor := func(seconds int) int32 {
		endpoint, issued := tokenEndpoint(t, "canary-%2B", seconds)
		a := agent(t, broker, file(t, endpoint, "sasl.oauthbearer.header.urlencode=true", "sasl.jaas.config=Module required clientId=id clientSecret='canary-+';"))
		var all sync.WaitGroup
		for range calls {
			all.Go(func() {
				if _, err := a.Try(t, "list_groups", nil); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		return issued.Load()
	}
	if n := issuedFor(3600); n != 1 {
		t.Errorf("%d calls at once took %d tokens", calls, n)
	}
	if n := issuedFor(-1); n == 1 {
		t.Error("a token was kept after its time")
	}
}
