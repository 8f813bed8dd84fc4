package observation

import (
	"slices"

	"kafkalag/internal/text/lazy"
)

// defaultClientIDs holds the id that each library gives itself, with its name as the client argument spells it.
var defaultClientIDs = []struct {
	pattern lazy.Pattern
	client  string
}{
	{lazy.Regexp(`-StreamThread-\d+-consumer$`), "streams"},
	{lazy.Regexp(`^connector-consumer-`), "connect"},
	{lazy.Regexp(`^kafka-consumer-`), "smallrye"},
	{lazy.Regexp(`^consumer-`), "java"},
	{lazy.Regexp(`^rdkafka`), "librdkafka"},
	{lazy.Regexp(`^kgo$`), "franz-go"},
	{lazy.Regexp(`^sarama$`), "sarama"},
	{lazy.Regexp(`segmentio/kafka-go\)$`), "kafka-go"},
	{lazy.Regexp(`^kafkajs$`), "kafkajs"},
	{lazy.Regexp(`^kafka-python-`), "kafka-python"},
	{lazy.Regexp(`^aiokafka-`), "aiokafka"},
}

// rackSubscription is the subscription version that Java sends from 3.4, and librdkafka from 2.2.
const rackSubscription = 3

// LikelyClient guesses the members' library, or is blank. It is a hint: the broker is not told, and ids can be set.
func (o *Observation) LikelyClient() string {
	var clients []string
	for _, m := range o.LatestMembers() {
		if client := likelyClient(m, o.Group.Assignor); client != "" && !slices.Contains(clients, client) {
			clients = append(clients, client)
		}
	}
	if len(clients) != 1 {
		return ""
	}
	return clients[0]
}

func likelyClient(m Member, assignor string) string {
	switch assignor {
	case "stream":
		return "streams"
	case "RoundRobinAssigner":
		return "kafkajs"
	}
	// With an assignor that needs no user data, librdkafka sends an empty field where Java sends none.
	plainAssignor := assignor == "range" || assignor == "roundrobin"
	if s := m.Subscription; plainAssignor && s != nil && s.Version >= rackSubscription && s.EmptyUserData {
		return "librdkafka"
	}
	for _, known := range defaultClientIDs {
		if known.pattern().MatchString(m.ClientID) {
			return known.client
		}
	}
	return ""
}

// ListsCooperativeByDefault reports whether every member is a client new enough that, if it is Java and
// sets no assignor, it already offers the cooperative one and has the fixes that make it safe.
func (o *Observation) ListsCooperativeByDefault() bool {
	members := o.LatestMembers()
	return len(members) > 0 && !slices.ContainsFunc(members, func(m Member) bool {
		return m.Subscription == nil || m.Subscription.Version < rackSubscription
	})
}
