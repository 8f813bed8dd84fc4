package connection

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var (
	jaasOption = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))`)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

func (c clientConfig) sasl() (sasl.Mechanism, error) {
	jaas := map[string]string{}
	for _, option := range jaasOption.FindAllStringSubmatch(c.first("sasl.jaas.config"), -1) {
		jaas[option[1]] = jaasEscape.ReplaceAllString(cmp.Or(option[2:]...), "$1")
	}
	user, password := cmp.Or(jaas["username"], c.first("sasl.username")), cmp.Or(jaas["password"], c.first("sasl.password"))
	var mechanism sasl.Mechanism
	switch strings.ToUpper(c.first("sasl.mechanism", "sasl.mechanisms")) {
	case "PLAIN":
		mechanism = plain.Auth{User: user, Pass: password}.AsMechanism()
	case "SCRAM-SHA-256":
		mechanism = scram.Auth{User: user, Pass: password, IsToken: jaas["tokenauth"] == "true"}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		mechanism = scram.Auth{User: user, Pass: password, IsToken: jaas["tokenauth"] == "true"}.AsSha512Mechanism()
	default:
		return nil, errors.New("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512; no other is supported")
	}
	if user == "" || password == "" {
		return nil, errors.New("SASL needs a username and a password, in sasl.jaas.config or in sasl.username and sasl.password; " +
			`a value that goes on over several lines needs a \ at the end of each`)
	}
	return mechanism, nil
}
