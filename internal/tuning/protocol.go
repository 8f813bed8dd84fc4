package tuning

import (
	"maps"
	"slices"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
)

const (
	// heartbeatsPerSession lets two heartbeats in a row be lost.
	heartbeatsPerSession = 3
	// shortestSession and longestSession are what a broker allows by default. Redpanda and Event Hubs stop at hostedSession.
	shortestSession, longestSession, hostedSession = 6000, 1_800_000, 300_000
)

// fitProtocol removes what the client would refuse, and fits the rest to the group's protocol.
func (t *tuner) fitProtocol() {
	for _, key := range slices.Sorted(maps.Keys(t.client.Refuses)) {
		fault := DoesNotStart
		if since := t.client.IgnoresSince; since != "" && !clients.Before(t.Version, since) {
			fault = UnreadKey
		}
		t.drop(fault, key, t.client.Refuses[key])
	}
	if t.client == clients.Share {
		return
	}
	spreads := t.spreadLoad()
	protocol := t.Config[clients.GroupProtocol]
	// In every newer type of group, the broker decides the session and the assignor.
	liveIsNew := t.Live != nil && t.Live.Group.Type != observation.Classic && t.Live.Group.Type != ""
	switch {
	case protocol == string(observation.Consumer):
		for _, key := range []string{clients.SessionTimeout, clients.Heartbeat, clients.Strategy, clients.ProtocolType} {
			if clients.Before(t.Version, t.client.ChecksProtocolSince) {
				t.drop(UnreadKey, key, "With group.protocol=consumer the broker decides this, and from 4.0 a client that sets it refuses to start.")
			} else {
				t.drop(DoesNotStart, key, "With group.protocol=consumer the broker decides this, and a client that sets it refuses to start.")
			}
		}
	case protocol == clients.Unknown && t.Live == nil:
		t.warn("The value of group.protocol is set outside this file, so the session timeout, heartbeat interval and assignor are not changed. With group.protocol=consumer, setting any of them stops the client from starting.")
	case protocol == string(observation.Streams):
		if !clients.Before(t.Version, "4.1") && clients.Before(t.Version, "4.4") {
			t.drop(DoesNotStart, clients.InstanceID, "Kafka Streams 4.1 to 4.3 refuses to start with an instance id and group.protocol=streams.")
		}
	case liveIsNew && protocol != string(observation.Classic):
	default:
		if protocol != clients.Unknown && !liveIsNew {
			t.drop(DoesNotStart, clients.RemoteAssignor, "It applies only to group.protocol=consumer, and a classic consumer that sets it refuses to start.")
		}
		t.fitSession()
		if !liveIsNew && !spreads {
			t.fitAssignor()
		}
	}
}

func (t *tuner) fitSession() {
	if !t.client.Has(clients.SessionTimeout) {
		return
	}
	session := t.planned[clients.SessionTimeout]
	if accepted := t.liveNumbers()[clients.SessionTimeout] == session; !accepted {
		if bounded := min(max(session, shortestSession), longestSession); bounded != session {
			session = bounded
			t.cure(SessionOutOfRange, clients.SessionTimeout, session, "By default a broker refuses a member whose session timeout is outside %d to %d ms.", shortestSession, longestSession)
		}
		if session > hostedSession {
			t.warn("Redpanda and Event Hubs refuse a session timeout over %d ms.", hostedSession)
		}
	}
	if t.client.PollCoversSession && t.planned[clients.MaxPollInterval] < session {
		t.cure(DoesNotStart, clients.MaxPollInterval, session, "This client refuses to start with a poll interval below the session timeout of %d ms.", session)
	}
	if most := max(1, session/heartbeatsPerSession); t.current[clients.Heartbeat] > most {
		fault, why := LateHeartbeat, ""
		if t.client.ChecksHeartbeat && t.current[clients.Heartbeat] >= t.current[clients.SessionTimeout] {
			fault, why = DoesNotStart, "This client refuses to start unless the heartbeat interval is below the session timeout. "
		}
		t.cure(fault, clients.Heartbeat, most, "%sIt should be at most a third of the session timeout: %d ms ÷ 3 = %d ms.", why, session, most)
	}
}
