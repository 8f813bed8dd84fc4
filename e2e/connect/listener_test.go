//go:build kafka

package connect

import (
	"net"
	"strings"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
)

func TestWrongListener(t *testing.T) {
	secure := "security.protocol=SSL\n" + trustPEM()
	try(t, map[string]attempt{
		"SASL missing":          {broker: kafka.SASL, refusal: "requires SASL; set security.protocol=SASL_PLAINTEXT "},
		"SASL missing over TLS": {broker: kafka.SASLOverTLS, config: secure, refusal: "requires SASL; set security.protocol=SASL_SSL "},
		"SASL unwanted":         {broker: kafka.Plain, config: reader("SASL_PLAINTEXT", "PLAIN"), refusal: "does not use SASL; set security.protocol=PLAINTEXT "},
		"SASL unwanted over TLS": {
			broker: kafka.MutualTLS, config: reader("SASL_SSL", "PLAIN") + trustPEM() + keyPEM(), refusal: "does not use SASL; set security.protocol=SSL ",
		},
		"TLS missing":            {broker: kafka.MutualTLS, refusal: "requires TLS; set security.protocol=SSL "},
		"TLS missing with SASL":  {broker: kafka.SASLOverTLS, config: reader("SASL_PLAINTEXT", "PLAIN"), refusal: "requires TLS; set security.protocol=SASL_SSL "},
		"TLS unwanted":           {broker: kafka.Plain, config: secure, refusal: "does not use TLS; set security.protocol=PLAINTEXT "},
		"TLS unwanted with SASL": {broker: kafka.SASL, config: reader("SASL_SSL", "PLAIN"), refusal: "does not use TLS; set security.protocol=SASL_PLAINTEXT "},
		"a mechanism that is not offered": {
			broker: kafka.SASLOverTLS, config: keytabConfig("SASL_SSL", "reader.keytab", kafkatest.Reader) + trustPEM(), refusal: "does not offer GSSAPI; set sasl.mechanism",
		},
		"a closed port":          {broker: kafka.Nowhere, refusal: "nothing listens there; check the port"},
		"one closed port of two": {broker: kafka.Nowhere + "," + kafka.Plain},
	})
}

func TestAdvertisedAddressThatCannotBeReached(t *testing.T) {
	group := lagging(t)
	agent := attempt{broker: kafka.Misadvertised}.serve(t)
	for tool, arguments := range map[string]args{"list_groups": nil, "partition_lag": {"group": group}, "diagnose_group": {"group": group}} {
		text := agent.Refusal(t, tool, arguments)
		if !strings.Contains(text, "advertises a broker at "+kafka.Nowhere) || !strings.Contains(text, "advertised.listeners") {
			t.Errorf("%s: %s", tool, text)
		}
	}
}

func TestFrozenBroker(t *testing.T) {
	group := lagging(t)
	agent := attempt{broker: kafka.Plain}.serve(t)
	thaw := kafka.Freeze(t, 0)
	if text := agent.Refusal(t, "partition_lag", args{"group": group}); !strings.Contains(text, "accepts the connection and never answers") {
		t.Error(text)
	}
	thaw()
	agent.Call(t, "partition_lag", args{"group": group})
}

// silentPort takes connections and never reads them.
func silentPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}
