package tuning

import (
	"slices"
	"strings"

	"kafkalag/diagnose"
)

const (
	// heartbeatsPerSession lets two heartbeats in a row be lost.
	heartbeatsPerSession = 3

	assignorPackage = "org.apache.kafka.clients.consumer."
	cooperative     = assignorPackage + "CooperativeStickyAssignor"
	// cooperativeName is what the broker shows once every member offers that assignor.
	cooperativeName = "cooperative-sticky"
)

// eagerClasses maps the name that the broker shows to the class.
var eagerClasses = map[string]string{
	"range":      assignorPackage + "RangeAssignor",
	"roundrobin": assignorPackage + "RoundRobinAssignor",
	"sticky":     assignorPackage + "StickyAssignor",
}

func (t *tuner) fitProtocol() {
	inFile := strings.EqualFold(t.value(groupProtocol), string(diagnose.Consumer))
	live := t.Live != nil && t.Live.Group.Type == diagnose.Consumer
	if !inFile && (!live || t.Config[groupProtocol] != "") {
		t.fitHeartbeat()
		if !live {
			t.fitAssignor()
		}
		return
	}
	for _, key := range []string{sessionTimeout, heartbeatInterval, strategy} {
		if _, set := t.Config[key]; set && inFile {
			t.plan.Remove = append(t.plan.Remove, Setting{
				Key: key, Reason: "With group.protocol=consumer the broker decides this, and a Java 4 client that sets it refuses to start.",
			})
		}
	}
}

func (t *tuner) fitHeartbeat() {
	session, heartbeat := t.current[sessionTimeout], t.current[heartbeatInterval]
	if most := max(1, session/heartbeatsPerSession); heartbeat > most {
		t.set(heartbeatInterval, most, heartbeat, "At most a third of the session timeout: %d ms ÷ 3 = %d ms.", session, most)
	}
}

func (t *tuner) listedAssignors() []string {
	return strings.FieldsFunc(t.value(strategy), func(r rune) bool { return r == ',' || r == ' ' })
}

func (t *tuner) liveAssignor() string {
	if t.Live == nil {
		return ""
	}
	return t.Live.Group.Assignor
}

// fileIsDeployed is false where the group would not have chosen its assignor if all members ran this file.
func (t *tuner) fileIsDeployed() bool {
	listed := t.listedAssignors()
	return len(listed) == 0 || listed[0] != cooperative || eagerClasses[t.liveAssignor()] == ""
}

// fitAssignor takes the next step from eager to cooperative rebalancing. A member that shares no assignor
// with the group is refused, and one that lists any eager assignor still behaves eagerly.
func (t *tuner) fitAssignor() {
	listed, live, was := t.listedAssignors(), t.liveAssignor(), t.value(strategy)
	eager := slices.DeleteFunc(slices.Clone(listed), func(class string) bool { return class == cooperative })
	custom := slices.ContainsFunc(eager, func(class string) bool { return !strings.HasPrefix(class, assignorPackage) })
	const listeners = " Rebalance listeners will be told only of the partitions that change: review them."
	const lastStep = "Once every member runs that, and describe_group shows the assignor cooperative-sticky, deploy " +
		strategy + "=" + cooperative + " alone. tune_consumer then gives that diff."
	switch {
	case len(listed) > 0 && len(eager) == 0, len(listed) == 0 && live == cooperativeName:
	case custom || live != "" && live != cooperativeName && eagerClasses[live] == "":
		t.warn("The group uses an assignor of its own, which is left alone.")
	case t.Live != nil && len(t.Live.LatestMembers()) > 0 && !t.Live.ListsCooperativeByDefault():
		t.later = append(t.later, "Upgrade the client to 3.4.1 or later, which fixed faults of the cooperative assignor. Then call tune_consumer again to move to it.")
	case live == cooperativeName && len(eager) < len(listed):
		t.set(strategy, cooperative, was, "Every member now offers the cooperative assignor, so the eager one can go.%s", listeners)
	case len(listed) == 0 && live == "range" && t.Config != nil && t.Live.ListsCooperativeByDefault():
		t.set(strategy, cooperative, "", "An eager rebalance stops every member. These clients offer the cooperative assignor by default, "+
			"so one rolling deploy is safe, unless the code sets an assignor.%s", listeners)
	case len(listed) > 0 && listed[0] == cooperative:
		t.later = append(t.later, lastStep)
	default:
		if len(eager) == 0 {
			eager = []string{eagerClasses["range"]}
		}
		if class := eagerClasses[live]; class != "" && !slices.Contains(eager, class) {
			eager = append(eager, class)
		}
		t.set(strategy, cooperative+","+strings.Join(eager, ","), was,
			"An eager rebalance stops every member. This is the first of two deploys, for clients from 3.4.1: the present assignor stays listed, so that old and new members can share the group.")
		t.later = append(t.later, lastStep+listeners)
	}
}
