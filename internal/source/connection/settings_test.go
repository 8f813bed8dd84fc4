package connection

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"kafkalag/internal/testkit/testcert"
)

func routeOf(t *testing.T, dir, text string) Route {
	t.Helper()
	path := filepath.Join(dir, "client.properties")
	written := os.WriteFile(path, []byte(text), 0o600)
	route, err := Settings{CommandConfig: path}.Route()
	if err = cmp.Or(written, err); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return route
}

// greeting is the first SASL message. Only mechanisms that ask no issuer may be given.
func greeting(t *testing.T, r Route) string {
	t.Helper()
	_, message, err := r.auth.mechanism.Authenticate(t.Context(), r.Brokers[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(message)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const head = "bootstrap.servers=b:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
	const kcat = head + "sasl.username=u\nsasl.password="
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(kcat+"a\\b\n", "\n", "\r\n"))
	for text, password := range map[string]string{
		head + `sasl.jaas.config=M required username="u" password="a;b //c {d}";`:          "a;b //c {d}",
		head + `sasl.jaas.config = M required password = 'a"b' username = u ;`:             `a"b`,
		head + `sasl.jaas.config=M required username="u" password="a\\"b\\\\c";`:           `a"b\c`,
		head + `sasl.jaas.config=M required username="u" password="x username=y";`:         "x username=y",
		head + "sasl.jaas.config=M required \\\r\n\tusername=\"u\" \\\r\n\tpassword=\"é\"": "é",
		kcat + `a\users\nb#c`:                        `a\users\nb#c`,
		kcat + "a\\\nx=y":                            `a\`,
		strings.ReplaceAll(kcat, "\n", "\r") + `a\b`: `a\b`,
		kcat + "a$b{c}${}":                           "a$b{c}${}",
		utf16:                                        `a\b`,
	} {
		if got := greeting(t, routeOf(t, t.TempDir(), text)); got != "\x00u\x00"+password {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAVariableMayAddThePasswordOfTheFilesOwnProxy(t *testing.T) {
	config := &clientConfig{values: map[string]string{keyProxy: "socks5://bastion"}}
	for variable, want := range map[string]string{
		"socks5://me:word@bastion:1080": "socks5://me:word@bastion:1080",
		"socks5://me:word@other:1080":   "socks5://bastion:1080",
	} {
		if got, err := (Settings{Proxy: variable, FromVariable: Origins{Proxy: true}}).tunnel(config); err != nil || got.proxy.String() != want {
			t.Errorf("%s: got %v, %v", variable, got.proxy, err)
		}
	}
}

func TestBrokerLists(t *testing.T) {
	for list, want := range map[string]string{
		"a:1, b:2,":                     "a:1 b:2",
		"SASL_SSL://a:1,PLAINTEXT://b/": "a:1 b:9092",
		"[::1]:1\tkafka_1":              "[::1]:1 kafka_1:9092",
	} {
		if got, err := parseBrokers(list); strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, %v", list, got, err)
		}
	}
}

func TestPathInTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	routeOf(t, home, "bootstrap.servers=b:1")
	if _, err := (Settings{CommandConfig: "~/client.properties"}).Route(); err != nil {
		t.Error(err)
	}
}

// These errors are made up, since a test asks no name server and no other host.
func TestHostsThatCannotBeFound(t *testing.T) {
	r := Route{Brokers: []string{"first:9092"}}
	for want, err := range map[string]*dialError{
		"the host name is unknown":           {address: "first:9092", error: &net.DNSError{Name: "first", IsNotFound: true}},
		"the host cannot be reached":         {address: "first:9092", error: os.ErrDeadlineExceeded},
		"advertises a broker at kafka:29092": {address: "kafka:29092", error: &net.DNSError{Name: "kafka", IsNotFound: true}},
	} {
		if got := r.Explain(err).Error(); !strings.Contains(got, want) {
			t.Errorf("want %q in: %s", want, got)
		}
	}
}

// Each block of the page must give the authentication that its service asks for. No connection is opened.
func TestProvidersAsDocumented(t *testing.T) {
	dir := t.TempDir()
	certs, err := testcert.Write(dir)
	page, unread := os.ReadFile("../../../docs/providers.md")
	profiles := filepath.Join(dir, "credentials")
	if err := cmp.Or(err, unread, os.Rename(certs.Certificate, filepath.Join(dir, "service.cert")), os.Rename(certs.Key, filepath.Join(dir, "service.key")),
		os.WriteFile(profiles, []byte("[PROFILE]\naws_access_key_id=ID\naws_secret_access_key=SECRET\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", profiles)

	var got []string
	for _, block := range regexp.MustCompile("(?s)```properties\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		r := routeOf(t, dir, block[1])
		if r.tls == nil || r.tls.InsecureSkipVerify {
			t.Fatalf("no verified TLS in\n%s", block[1])
		}
		got = append(got, describe(t, r, filepath.Join(dir, "client.properties")))
	}
	want := []string{
		"PLAIN API_KEY API_SECRET",
		"OAUTHBEARER CLIENT_ID CLIENT_SECRET [SCOPE] map[identityPoolId:pool-ID logicalCluster:lkc-ID]",
		"AWS_MSK_IAM ID eu-west-1",
		"OAUTHBEARER ID eu-west-1",
		"SCRAM-SHA-512 USER",
		"own CA, client certificate",
		"own CA, SCRAM-SHA-256 USER",
		"SCRAM-SHA-256 USER",
		"PLAIN $ConnectionString Endpoint=sb://NAMESPACE.servicebus.windows.net/;SharedAccessKeyName=POLICY;SharedAccessKey=KEY",
		"OAUTHBEARER CLIENT_ID CLIENT_SECRET [https://NAMESPACE.servicebus.windows.net/.default] map[]",
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func describe(t *testing.T, r Route, path string) (text string) {
	if r.tls.RootCAs != nil {
		text = "own CA, "
	}
	if len(r.tls.Certificates) > 0 {
		return text + "client certificate"
	}
	name := r.auth.mechanism.Name()
	text += name
	if _, isIAM := r.auth.mechanism.(iam); isIAM {
		message := greeting(t, r)
		if token, found := strings.CutPrefix(message, "n,,\x01auth=Bearer "); found {
			decoded, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(token, "\x01"))
			message, _ = url.QueryUnescape(string(decoded))
		}
		scope := regexp.MustCompile(`(\w+)/\d{8}/([\w-]+)/kafka-cluster/`).FindStringSubmatch(message)
		return text + " " + strings.Join(scope[1:], " ")
	}
	switch name {
	case "PLAIN":
		return text + strings.ReplaceAll(greeting(t, r), "\x00", " ")
	case "OAUTHBEARER":
		config, _ := readClientConfig(path)
		jaas, _ := config.jaas()
		client, _ := config.oauthClient(jaas, new(url.URL))
		return fmt.Sprintf("%s %s %s %v %v", text, client.ClientID, client.ClientSecret, client.Scopes, config.extensions(jaas))
	}
	return text + " " + regexp.MustCompile(`n=(\w+)`).FindStringSubmatch(greeting(t, r))[1]
}
