package observation

import (
	"slices"

	"kafkalag/internal/clients"
)

// rackSubscription is the subscription version that Java sends from 3.4, and librdkafka from 2.2.
const rackSubscription = 3

// LikelyClient guesses the members' library, or is blank. It is a hint: the broker is not told, and ids can be set.
func (o *Observation) LikelyClient() string {
	var found []string
	for _, m := range o.LatestMembers() {
		if client := likelyClient(m, o.Group.Assignor); client != "" && !slices.Contains(found, client) {
			found = append(found, client)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func likelyClient(m Member, assignor string) string {
	// With an assignor that needs no user data, librdkafka sends an empty field where Java sends none.
	plainAssignor := assignor == "range" || assignor == "roundrobin"
	if s := m.Subscription; plainAssignor && s != nil && s.Version >= rackSubscription && s.EmptyUserData {
		return "librdkafka"
	}
	return ValueOf(clients.Recognise(assignor, m.ClientID)).ID
}

// ListsCooperativeByDefault reports whether every member is a client new enough that, if it is Java and
// sets no assignor, it already offers the cooperative one and has the fixes that make it safe.
func (o *Observation) ListsCooperativeByDefault() bool {
	members := o.LatestMembers()
	return len(members) > 0 && !slices.ContainsFunc(members, func(m Member) bool {
		return m.Subscription == nil || m.Subscription.Version < rackSubscription
	})
}
