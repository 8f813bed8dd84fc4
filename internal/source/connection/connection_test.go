package connection_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalag/internal/app"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/ports"
	"kafkalag/tools"
)

// TestMain keeps the tests from this machine's credentials, and from every server that they did not start.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || name == "KAFKA_OPTS" {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "KRB5_CONFIG": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

func agent(t *testing.T, brokers, config string) *mcptest.Agent {
	chosen := app.Config{NoSampling: true, Cluster: connection.Settings{BootstrapServers: brokers, CommandConfig: config}}
	c, err := client.NewInProcessClient(tools.NewServer(app.New(chosen), chosen))
	must(t, err)
	return mcptest.Connect(t, c)
}

func expectRefusal(t *testing.T, brokers, config, want string) {
	t.Helper()
	if text := agent(t, brokers, config).Refusal(t, "list_groups", nil); !strings.Contains(text, want) {
		t.Errorf("want %q in: %s", want, text)
	}
}

// listen takes connections, and reads none unless the test does.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestFaultySettings(t *testing.T) {
	const sasl, plain = "security.protocol=SASL_SSL", "sasl.mechanism=PLAIN"
	broker := ports.Address(t)
	for _, c := range []struct{ brokers, config, want string }{
		{"", "", "no broker is set; start kafka-lag with --bootstrap-server"},
		{" , ", file(t, "bootstrap.servers="+broker), "no broker is set"},
		{"${KAFKA_BROKERS}", "", "${KAFKA_BROKERS}, which the MCP client did not expand"},
		{"${env:BROKERS}", "", "${env:BROKERS}, which the MCP client did not expand"},
		{"$BROKERS", "", "$BROKERS, which the MCP client did not expand"},
		{"%BROKERS%", "", "%BROKERS%, which the MCP client did not expand"},
		{broker, "${workspaceFolder}/client.properties", "${workspaceFolder}, which the MCP client did not expand"},
		{"", file(t, "bootstrap.servers=${BROKERS:-localhost:9092}"), "bootstrap.servers holds a ${VARIABLE}"},
		{broker, file(t, "security.protocol=${PROTOCOL}"), "security.protocol holds a ${VARIABLE}"},
		{broker, file(t, sasl, plain, `sasl.jaas.config=M required username="u" password="canary-${PASSWORD}";`), "sasl.jaas.config holds a ${VARIABLE}"},
		{broker, file(t, sasl, plain, "sasl.username={{ CLUSTER_API_KEY }}", "sasl.password=canary-"), "sasl.username holds a ${VARIABLE} or {{ PLACEHOLDER }}"},
		{broker, file(t, sasl, plain, "config.providers=file", `sasl.jaas.config=M required username="u" password="${file:/etc/canary-:password}";`), "sasl.jaas.config refers to a config provider"},
		{broker, file(t, sasl, "ssl.truststore.location=${env:STORE}"), "ssl.truststore.location refers to a config provider"},
		{broker, file(t, sasl, plain, "sasl.jaas.config=M required username=u password='canary-\xe4';"), "sasl.jaas.config holds a character in another encoding"},
		{"", file(t, "spring.kafka.bootstrap-servers="+broker), "no broker is set; add bootstrap.servers to the file, with no prefix"},
		{"[" + broker + "]", "", "no brackets around the list"},
		{broker + ",127.0.0.1:90922", "", "the port of broker address 2 must be from 1 to 65535"},
		{"user:canary-@" + broker, "", "broker address 1 is not HOST:PORT"},
		{broker + ",Endpoint=sb://x/;SharedAccessKey=canary-", "", "broker address 2 is not HOST:PORT"},
		{"", file(t, `bootstrap.servers="`+broker+`"`), "with no quotes or comment"},
		{broker, file(t, sasl, `sasl.jaas.config=M required username="u" password="canary-";`), "sasl.mechanism is not set"},
		{broker, file(t, sasl, "sasl.mechanism=OAUTHBEARER", "sasl.login.callback.handler.class=com.example.Own"), "a custom Java callback handler is not supported"},
		{broker, file(t, sasl, "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url=https://"+broker), "needs a client id and a secret"},
		{broker, file(t, sasl, "ssl.keystore.location=canary-"), "ssl.keystore.location: the file does not exist"},
		{broker, file(t, sasl, "ssl.truststore.certificates=canary-"), "ssl.truststore.certificates holds no certificate"},
		{broker, file(t, sasl, "ssl.keystore.location="+filepath.ToSlash(file(t, "\xce\xce\xce\xce"))), "it is a JCEKS store; convert it"},
		// What is never used may hold anything.
		{broker, file(t, "bootstrap.servers=${BROKERS}", "ssl.key.password=${file:/x:y}", "group.id=${GROUP}", "kafka.lag.threshold=5"), "nothing listens there"},
	} {
		expectRefusal(t, c.brokers, c.config, c.want)
	}
}

func TestSilentPort(t *testing.T) {
	for _, protocol := range []string{"PLAINTEXT", "SSL"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			expectRefusal(t, listen(t).Addr().String(), file(t, "security.protocol="+protocol), "accepts the connection and never answers")
		})
	}
}

func TestHTTPPort(t *testing.T) {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		}
	}()
	expectRefusal(t, "http://"+listener.Addr().String()+"/", "", "this port speaks HTTP")
}

func TestExpiredCertificate(t *testing.T) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	expired := &x509.Certificate{NotAfter: time.Now().Add(-time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, expired, expired, key.Public(), key)
	must(t, err)
	fake, err := kfake.NewCluster(kfake.TLS(&tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}))
	must(t, err)
	defer fake.Close()
	ca := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	expectRefusal(t, fake.ListenAddrs()[0], file(t, "security.protocol=SSL", "ssl.ca.location="+ca), "the broker's certificate has expired")
}
