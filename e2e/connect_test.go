//go:build kafka

package e2e

import (
	"strings"
	"testing"

	"kafkalag/internal/kafkatest"
	"kafkalag/internal/testcert"
)

func TestConnect(t *testing.T) {
	t.Parallel()
	const group = "connect"
	kafka.CreateTopic(t, group, 1)
	kafka.Produce(t, kafkatest.Records(group, 0, 7, 0, 0))
	kafka.Commit(t, group, group, 2)

	certs := kafka.Certs
	trust := "ssl.truststore.type=PEM\nssl.truststore.location=" + certs.CA
	inline := func(path string) string {
		return strings.ReplaceAll(strings.TrimSpace(readFile(t, path)), "\n", " \\\n  ")
	}
	sasl := func(protocol, mechanism, module, password string) string {
		return strings.Join([]string{"security.protocol=" + protocol, "sasl.mechanism=" + mechanism, jaas(module, kafkatest.Reader, password)}, "\n")
	}
	byName := strings.Replace(kafka.MutualTLS, "127.0.0.1", "localhost", 1)
	keyStore := "security.protocol=SSL\nssl.keystore.type=PEM\nssl.keystore.location=" + certs.Both
	for name, c := range map[string]struct {
		broker  string
		config  []string
		refusal string
	}{
		"PLAIN":                  {kafka.SASL, []string{sasl("SASL_PLAINTEXT", "PLAIN", "plain.Plain", kafkatest.Password)}, ""},
		"SCRAM-SHA-256":          {kafka.SASL, []string{sasl("SASL_PLAINTEXT", "SCRAM-SHA-256", "scram.Scram", kafkatest.Password)}, ""},
		"SCRAM-SHA-512 over TLS": {kafka.SASLOverTLS, []string{sasl("SASL_SSL", "SCRAM-SHA-512", "scram.Scram", kafkatest.Password), trust}, ""},
		"saved on Windows": {kafka.SASL, []string{
			"\ufeff" + strings.ReplaceAll(sasl("SASL_PLAINTEXT", "PLAIN", "plain.Plain", kafkatest.Password), "\n", "\r\n"),
		}, ""},
		"mutual TLS": {kafka.MutualTLS, []string{keyStore, trust}, ""},
		"mutual TLS inline": {kafka.MutualTLS, []string{
			"security.protocol=SSL", "ssl.truststore.certificates=" + inline(certs.CA), "ssl.keystore.certificate.chain=" + inline(certs.Certificate),
			"ssl.keystore.key=" + inline(certs.EncryptedKey), "ssl.key.password=" + testcert.KeyPassword,
		}, ""},
		"kcat, with the broker in the file": {"", []string{
			"bootstrap.servers=" + kafka.SASLOverTLS, "security.protocol=sasl_ssl", "sasl.mechanisms=PLAIN", "ssl.ca.location=" + certs.CA,
			"sasl.username=" + kafkatest.Reader, "sasl.password=" + kafkatest.Password,
		}, ""},
		"host name not checked": {byName, []string{keyStore, trust, "ssl.endpoint.identification.algorithm="}, ""},

		"wrong host name":           {byName, []string{keyStore, trust}, "a name that the broker's certificate holds"},
		"wrong password":            {kafka.SASL, []string{sasl("SASL_PLAINTEXT", "PLAIN", "plain.Plain", kafkatest.Password+"x")}, "username and password"},
		"unknown CA":                {kafka.MutualTLS, []string{keyStore}, "ssl.truststore.location"},
		"unknown CA, name not read": {kafka.MutualTLS, []string{keyStore, "ssl.endpoint.identification.algorithm="}, "ssl.truststore.location"},
		"SASL missing":              {kafka.SASL, nil, "security.protocol"},
		"TLS missing":               {kafka.MutualTLS, nil, "security.protocol"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := serve(t, "--bootstrap-server", c.broker, "--command-config", writeFile(t, t.TempDir(), "client.properties", c.config...))
			if c.refusal != "" {
				if text := agent.Refusal(t, "partition_lag", args{"group": group}); !strings.Contains(text, c.refusal) {
					t.Errorf("the error should mention %q: %s", c.refusal, text)
				}
			} else if answer := agent.Call(t, "partition_lag", args{"group": group}); *answer.TotalLag != 5 {
				t.Error(answer.Text)
			}
		})
	}
}

func TestFreshClusterStaysEmpty(t *testing.T) {
	t.Parallel()
	fresh, err := kafka.Start(1)
	must(t, err)
	t.Cleanup(fresh.Stop)
	agent := serve(t, "--bootstrap-server", fresh.Plain)
	for _, tool := range agent.Tools {
		if tool.Name == "list_groups" {
			agent.Call(t, tool.Name, nil)
		} else if text := agent.Refusal(t, tool.Name, args{"group": "nobody"}); !strings.Contains(text, "there is no group") {
			t.Errorf("%s: %s", tool.Name, text)
		}
	}
	fresh.CreateTopic(t, "last", 1) // any topic that was asked for before it now exists too
	topics, err := fresh.Admin.ListTopicsWithInternal(t.Context())
	must(t, err)
	if len(topics) != 1 {
		t.Errorf("the tools created a topic: %v", topics.Names())
	}
}
