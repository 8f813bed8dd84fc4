package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
)

const (
	cooperative = clients.Cooperative
	whyMove     = "An eager rebalance stops every member."
)

func (t *tuner) listedAssignors() []string {
	return strings.FieldsFunc(t.Config[clients.Strategy], func(r rune) bool { return r == ',' })
}

func (t *tuner) liveAssignor() string {
	if t.Live == nil {
		return ""
	}
	return t.Live.Group.Assignor
}

// assignorIsDeployed is false where the group would not have chosen its assignor if all members ran this file.
func (t *tuner) assignorIsDeployed() bool {
	listed, live := t.listedAssignors(), t.liveAssignor()
	return len(listed) == 0 || listed[0] != cooperative || live == cooperative || t.client.Assignors.Names[live] == ""
}

// assignorSetting spells a list of assignors for a sentence.
func (t *tuner) assignorSetting(names ...string) string {
	value, _ := t.client.Spell(clients.Strategy, strings.Join(names, ","))
	return t.client.Name(clients.Strategy) + "=" + value
}

// fitAssignor takes the next step from eager to cooperative rebalancing. A member that shares no assignor
// with the group is refused, and one that lists any eager assignor still behaves eagerly.
func (t *tuner) fitAssignor() {
	how, listed, live := t.client.Assignors, t.listedAssignors(), t.liveAssignor()
	eager := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return name == cooperative })
	switch {
	case how.Path == clients.NoPath:
	case len(listed) > 0 && len(eager) == 0:
		if !t.assignorIsDeployed() && (how.Path == clients.Restart || !how.OffersCooperative) {
			t.warn("This file lists only the cooperative assignor, but the live group uses another. A rolling deploy would fail, because the broker refuses the new members. Stop all members, then start them.")
		}
	case len(t.faults) > 0 && t.found(rebalanceStorm) == nil && (how.Path != clients.Restart || len(eager) == len(listed)):
		// No other incident is cured by it, and its deploys would blur what the cure did.
	case len(listed) == 0 && cmp.Or(live, how.Default) == cooperative:
	case slices.Contains(listed, clients.Unknown):
		t.warn("The list of assignors is set outside this file, so it is not changed.")
	case slices.Contains(listed, clients.Custom) || live != "" && how.Names[live] == "":
		t.warn("The group uses a custom assignor, which is not changed.")
	case how.Path == clients.Rolling && len(eager) == len(listed) && t.staysAlone():
	case clients.Before(t.Version, how.Since), how.OffersCooperative && t.Live != nil && len(t.Live.Group.LatestMembers) > 0 && !t.Live.Observation.ListsCooperativeByDefault():
		t.later = append(t.later, t.Sprintf("%s Upgrade to %s or later, whose cooperative assignor is reliable. Then run %s again to switch to it.", whyMove, how.Needs, ref.TuneConsumer))
	case how.Path == clients.Restart && len(eager) < len(listed):
		kept := strings.Join(eager, ",")
		if live == cooperative {
			kept = cooperative
		}
		t.cure(DoesNotStart, clients.Strategy, kept, "This client refuses to start with eager and cooperative assignors in one list.")
	case how.Path == clients.Restart:
		t.later = append(t.later, fmt.Sprintf("Optional, and not in the diff because it needs downtime. %s To avoid that, stop all members, set %s, then start them. Reverting needs a full stop too. %s",
			whyMove, t.assignorSetting(cooperative), how.Cost))
	default:
		t.rollAssignor(listed, eager)
	}
}

// staysAlone is true for a group that is known to have one member, which no rebalance of others can stop.
func (t *tuner) staysAlone() bool {
	return t.Live != nil && len(t.Live.Group.LatestMembers) == 1 && t.plan.ConsumersNeeded <= 1 && t.present().consumers() == 1 && t.storm == nil
}

func (t *tuner) rollAssignor(listed, eager []string) {
	how, live := t.client.Assignors, t.liveAssignor()
	if !t.client.CommitsItself && (t.CommitsInCode || t.Config[clients.AutoCommit] == "false") {
		how.Cost = strings.TrimSpace(how.Cost + " " + how.CommitCost)
	}
	lastStep := t.Sprintf("Once every member runs with both assignors listed, and %s shows the assignor %s, deploy %s alone. %s then gives that diff. %s",
		ref.DescribeGroup, cooperative, t.assignorSetting(cooperative), ref.TuneConsumer, how.Cost)
	switch {
	case live == cooperative && len(eager) < len(listed):
		t.set(clients.Strategy, cooperative, "Every member now supports the cooperative assignor, so the eager one can be removed. %s", how.Cost)
	case len(listed) == 0 && how.OffersCooperative && live == how.Default && t.Config != nil && !t.Doubtful && t.Live.Observation.ListsCooperativeByDefault() && t.timeoutsAreDeployed():
		t.set(clients.Strategy, cooperative, "%s These clients list the cooperative assignor by default, so one rolling deploy is safe, unless the code sets an assignor. %s", whyMove, how.Cost)
	case len(listed) > 0 && listed[0] == cooperative:
		t.later = append(t.later, lastStep)
	default:
		if present := cmp.Or(live, how.Default); present != cooperative && !slices.Contains(eager, present) && (live != "" || len(eager) == 0) {
			eager = append(eager, present)
		}
		both := append([]string{cooperative}, eager...)
		if t.Doubtful {
			how.Check = "the client is " + t.client.ID
		}
		if how.Check != "" {
			t.later = append(t.later, fmt.Sprintf("Optional. %s With %s or later, make sure that %s. Then roll out %s.", whyMove, how.Needs, how.Check, t.assignorSetting(both...)), lastStep)
			return
		}
		floor := ""
		if how.Needs != "" {
			floor = ", for " + how.Needs + " or later"
		}
		t.set(clients.Strategy, strings.Join(both, ","), "%s This is the first of two deploys%s: the current assignor stays listed, so that old and new members can share the group.", whyMove, floor)
		t.later = append(t.later, lastStep)
	}
}
