package offline

import (
	"slices"

	"kafkalag/internal/observation"
)

// toolFailures says what to do where kafka-consumer-groups fails, the most specific first.
var toolFailures = []struct {
	kind   observation.LogKind
	remedy string
}{
	{observation.LogGroupDenied, "Its user lacks the Describe ACL on the group. Grant it, or use another user in --command-config."},
	{observation.LogTopicDenied, "Its user lacks the Describe ACL on the group's topics. Grant it."},
	{observation.LogBadTLS, "The TLS handshake failed. Check the truststore, the keystore and the broker's name in --command-config."},
	{observation.LogBadCredentials, "Its authentication failed. Check the user, the password and sasl.mechanism in --command-config."},
	{observation.LogUnresolved, "No name in --bootstrap-server could be resolved. Check it, and the DNS of that machine."},
	{observation.LogNoCoordinator, "The group's coordinator is down or still loading. Check the brokers and __consumer_offsets."},
}

// toolFailure is no fault of the group: the tool has a user and a network of its own.
func toolFailure(kinds []observation.LogKind) observation.Gap {
	gap := observation.Gap{Part: partInput, Reason: "A run of kafka-consumer-groups printed an error and no table.",
		Remedy: "If it timed out waiting for a broker, check its --bootstrap-server, the route to the advertised listeners and " +
			"security.protocol in --command-config, or allow more time with --timeout 60000. " +
			"If it can describe other groups, this one's coordinator may be down."}
	for _, failure := range slices.Backward(toolFailures) {
		if slices.Contains(kinds, failure.kind) {
			gap.Remedy = failure.remedy
		}
	}
	return gap
}
