package connection

import (
	"fmt"
	"maps"
	"slices"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/words"
)

// The keys that kafka-lag adds to a client properties file. Most are named after a flag.
const (
	keyPrefix             = "kafka-lag."
	keyProxy              = keyPrefix + "proxy"
	keyNoProxy            = keyPrefix + "no-proxy"
	keyBrokerMap          = keyPrefix + "broker-map"
	keyPrometheusURL      = keyPrefix + "prometheus-url"
	keyPrometheusToken    = keyPrefix + "prometheus-token"
	keyPrometheusUsername = keyPrefix + "prometheus-username"
	keyPrometheusPassword = keyPrefix + "prometheus-password"
	keyConnectURL         = keyPrefix + "connect-url"
)

var ownKeys = []string{keyProxy, keyNoProxy, keyBrokerMap, keyPrometheusURL, keyPrometheusToken, keyPrometheusUsername, keyPrometheusPassword, keyConnectURL}

// ownKey is one that is meant for this program. An application's own kafka.lag.threshold is not.
var ownKey = lazy.Regexp(`(?i)^kafka-lag\.|^kafka[-._]?lag[-._](proxy|broker.?map)$`)

// checkOwnKeys refuses a misspelt key, since a proxy that was passed over would send the credentials another way.
func (c *clientConfig) checkOwnKeys() error {
	for _, key := range slices.Sorted(maps.Keys(c.values)) {
		if ownKey().MatchString(key) && !slices.Contains(ownKeys, key) {
			// A missing = makes the value a part of the key, so that is not quoted.
			return fmt.Errorf("a key for kafka-lag is unknown; use %s", words.Either(ownKeys))
		}
	}
	return nil
}
