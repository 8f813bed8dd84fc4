//go:build kafka

package connect

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"kafkalag/internal/testkit/kafkatest"
)

const (
	plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule"
	scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule"
)

func password(protocol, mechanism, user, password string) string {
	module := scramModule
	if mechanism == "PLAIN" {
		module = plainModule
	}
	return lines("security.protocol="+protocol, "sasl.mechanism="+mechanism, jaas(module, fmt.Sprintf("username=%q", user), fmt.Sprintf("password=%q", password)))
}

func reader(protocol, mechanism string) string {
	return password(protocol, mechanism, kafkatest.Reader, kafkatest.Password)
}

// delegationToken gives the JAAS options of a token that stands for the reader.
func delegationToken(t *testing.T) string {
	owner, err := kgo.NewClient(kgo.SeedBrokers(kafka.SASL), kgo.SASL(plain.Auth{User: kafkatest.Reader, Pass: kafkatest.Password}.AsMechanism()))
	must(t, err)
	defer owner.Close()
	token, err := kadm.NewClient(owner).CreateDelegationToken(t.Context(), kadm.CreateDelegationToken{MaxLifetime: time.Hour})
	must(t, err)
	return fmt.Sprintf(`username=%q password=%q tokenauth="true"`, token.TokenID, base64.StdEncoding.EncodeToString(token.HMAC))
}

func TestPasswords(t *testing.T) {
	const odd = `canary-\u"#= ;'${\`
	token := delegationToken(t)
	addUser(t, "odd", odd)
	allow(t, "odd")
	jaasFile := write(t, fmt.Sprintf("KafkaServer { M required password=\"other\"; };\nKafkaClient {\n %s required\n username=%q\n password=%q\n // password=\"old\"\n;};\n",
		plainModule, kafkatest.Reader, kafkatest.Password))
	try(t, map[string]attempt{
		"PLAIN":                  {broker: kafka.SASL, config: reader("SASL_PLAINTEXT", "PLAIN")},
		"SCRAM-SHA-256":          {broker: kafka.SASL, config: reader("SASL_PLAINTEXT", "SCRAM-SHA-256")},
		"SCRAM-SHA-512 over TLS": {broker: kafka.SASLOverTLS, config: reader("SASL_SSL", "SCRAM-SHA-512") + trustPEM()},
		"a delegation token":     {broker: kafka.SASL, config: lines("security.protocol=SASL_PLAINTEXT", "sasl.mechanism=SCRAM-SHA-256", jaas(scramModule, token))},
		"saved on Windows":       {broker: kafka.SASL, config: "\ufeff" + strings.ReplaceAll(reader("SASL_PLAINTEXT", "PLAIN"), "\n", "\r\n")},
		"a JAAS file": {
			broker: kafka.SASL, config: lines("security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"),
			env: []string{"KAFKA_OPTS=-Xmx1g -Djava.security.auth.login.config=" + jaasFile},
		},
		"kcat, with the broker in the file": {config: lines("bootstrap.servers="+kafka.SASLOverTLS, "security.protocol=sasl_ssl", "sasl.mechanisms=PLAIN",
			"ssl.ca.location="+kafka.Certs.CA, "sasl.username="+kafkatest.Reader, "sasl.password="+kafkatest.Password)},
		"an odd password for kcat": {broker: kafka.SASL, config: lines("security.protocol=sasl_plaintext", "sasl.password="+odd, "sasl.mechanisms=SCRAM-SHA-512", "sasl.username=odd")},
		"an odd password for Java": {broker: kafka.SASL, config: lines("security.protocol=SASL_PLAINTEXT", "sasl.mechanism=SCRAM-SHA-512",
			jaas(scramModule, "username='odd'", `password="canary-\\\\u\\"#= ;'${\\\\"`))},

		"wrong password": {
			broker: kafka.SASL, config: password("SASL_PLAINTEXT", "PLAIN", kafkatest.Reader, "canary-wrong"),
			refusal: "refused the username or the password; correct them",
		},
		"user and password swapped": {
			broker: kafka.SASL, config: password("SASL_PLAINTEXT", "SCRAM-SHA-512", kafkatest.Password, kafkatest.Reader),
			refusal: "refused the username or the password",
		},
		"a user of the other SCRAM": {
			broker: kafka.SASL, config: password("SASL_PLAINTEXT", "SCRAM-SHA-256", "odd", "canary-"),
			refusal: "that the user was created for SCRAM-SHA-256",
		},
	})
}
