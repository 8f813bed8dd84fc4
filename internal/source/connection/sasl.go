package connection

import (
	"cmp"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// An authentication is a SASL mechanism with its credentials.
type authentication struct {
	mechanism sasl.Mechanism
	// refused is the cause and the fix when a broker refuses the credentials.
	refused string
	// forget, if set, drops cached credentials.
	forget func()
	// throttled is true where the broker limits the rate of new connections.
	throttled bool
}

func (c *clientConfig) sasl() (authentication, error) {
	jaas, err := c.jaas()
	if err != nil {
		return authentication{}, err
	}
	switch name := strings.ToUpper(c.first("sasl.mechanism", "sasl.mechanisms")); name {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
		return c.password(name, jaas)
	case "OAUTHBEARER":
		if strings.Contains(c.first("sasl.login.callback.handler.class")+c.first("sasl.client.callback.handler.class"), "IAMOAuthBearer") {
			return c.awsToken(jaas), nil
		}
		return c.oauth(jaas)
	case "AWS_MSK_IAM":
		return c.awsSignature(jaas), nil
	case "": // the default of both Java and librdkafka is Kerberos
		if cmp.Or(jaas.first("username", "clientId"), c.first("sasl.username", "sasl.oauthbearer.token.endpoint.url")) != "" {
			return authentication{}, errors.New("sasl.mechanism is not set, which means Kerberos, but the credentials are of another kind; set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER")
		}
		fallthrough
	case "GSSAPI":
		return c.kerberos(jaas)
	}
	return authentication{}, errors.New("sasl.mechanism must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, AWS_MSK_IAM or GSSAPI, with no quotes or comment after it")
}

func (c *clientConfig) password(mechanism string, jaas *clientConfig) (authentication, error) {
	user, password := cmp.Or(jaas.first("username"), c.first("sasl.username")), cmp.Or(jaas.first("password"), c.first("sasl.password"))
	if user == "" || password == "" {
		return authentication{}, errors.New("SASL needs a username and a password, in sasl.jaas.config or in sasl.username and sasl.password; " +
			`a value that spans several lines needs a \ at the end of each`)
	}
	const refused = "the broker refused the username or the password; correct them in the properties file"
	salted := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(jaas.first("tokenauth"), "true")}
	s := authentication{refused: refused + ", and check that the user was created for " + mechanism}
	switch mechanism {
	case "SCRAM-SHA-256":
		s.mechanism = salted.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		s.mechanism = salted.AsSha512Mechanism()
	default:
		s = authentication{mechanism: plain.Auth{User: user, Pass: password}.AsMechanism(), refused: refused}
	}
	return s, nil
}
