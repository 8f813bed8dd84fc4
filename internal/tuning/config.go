package tuning

import (
	"maps"
	"slices"
	"strconv"

	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// numbers holds a value for each numeric key.
type numbers map[string]int

// shortSession was the default session timeout of most clients before they raised it.
const shortSession = 10_000

func (t *tuner) defaults() numbers {
	defaults := numbers{}
	for key, s := range t.client.Settings {
		if s.Default != 0 {
			defaults[key] = s.Default
		}
	}
	if clients.Before(t.Version, t.client.ShortSessionBefore) {
		defaults[clients.SessionTimeout] = shortSession
	}
	return defaults
}

// readNumbers takes each number from the file, else from the live members, else from the defaults.
func (t *tuner) readNumbers() {
	t.current = t.defaults()
	maps.Copy(t.current, t.liveNumbers())
	for key := range t.current {
		if n, err := strconv.Atoi(t.Config[key]); err == nil {
			t.current[key] = n
		}
	}
	t.planned = maps.Clone(t.current)
}

// reported lists the timeouts of the live members, under the keys that set them.
func (t *tuner) reported() map[string][]int {
	reported := map[string][]int{}
	if t.Live == nil {
		return reported
	}
	for _, m := range t.Live.Group.LatestMembers {
		if key := t.client.Reports; key != "" && m.RebalanceTimeout > 0 {
			reported[key] = append(reported[key], int(m.RebalanceTimeout.Milliseconds())/t.client.ReportFactor)
		}
		if t.Live.Group.Type == observation.Classic && m.SessionTimeout > 0 {
			reported[clients.SessionTimeout] = append(reported[clients.SessionTimeout], int(m.SessionTimeout.Milliseconds()))
		}
	}
	for key, values := range reported {
		reported[key] = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	return reported
}

// liveNumbers holds the timeouts on which all members agree.
func (t *tuner) liveNumbers() numbers {
	live := numbers{}
	for key, values := range t.reported() {
		if len(values) == 1 {
			live[key] = values[0]
		}
	}
	return live
}

func (t *tuner) compareWithLive() {
	reported, defaults := t.reported(), t.defaults()
	for _, key := range slices.Sorted(maps.Keys(t.current)) {
		name, values := t.client.Name(key), reported[key]
		before := len(t.plan.Warnings)
		switch inFile, set := t.Config[key]; {
		case len(values) > 1:
			t.warn("The live members have different values of %s, from %d to %d: a deploy is under way, or several services share the group.", name, values[0], values[len(values)-1])
		case inFile == clients.Unknown && len(values) == 0:
			t.warn("The value of %s is set outside this file, so the default is assumed.", name)
		case len(values) == 0 || t.Config == nil:
		case values[0] != t.current[key]:
			t.warn("This file is not what is deployed: it has %s=%d, but the live members report %d.", name, t.current[key], values[0])
		case !set && values[0] != defaults[key] && (t.Version != "" || values[0] != shortSession):
			t.warn("This file is not what is deployed, or something overrides it: it leaves %s at the default of %d, but the live members report %d. Their value is used here.", name, defaults[key], values[0])
		}
		if len(values) > 0 {
			t.plan.drift = append(t.plan.drift, t.plan.Warnings[before:]...)
		}
	}
	t.compareMembers()
	if id := t.Config[clients.GroupID]; t.Live != nil && id != "" && id != t.Live.Group.ID {
		t.warn("This file's group.id is not the group that you asked about.")
	}
}

// compareMembers allows for an autoscaler's range, and for the members that a fault keeps out of the group.
func (t *tuner) compareMembers() {
	if t.Live == nil || t.Config == nil || t.SharesGroup || t.Config[clients.Threads] == clients.Unknown {
		return
	}
	members, threads := len(t.Live.Group.LatestMembers), max(1, t.configured(clients.Threads))
	least := threads * max(1, t.configured(clients.Replicas), t.configured(clients.MinReplicas))
	most := threads * max(t.configured(clients.Replicas), t.configured(clients.MaxReplicas))
	mayLack := members == 0 || t.storm != nil || t.found(DuplicateInstanceID) != nil || t.client.ThreadsAreTotal
	given := words.Count(least, "consumer")
	switch {
	case most > 0 && members > most:
		if given = words.Count(most, "consumer"); most > least {
			given = "at most " + given
		}
	case members >= least || mayLack:
		return
	case most != least:
		given = "at least " + given
	}
	t.warn("The files are not what is deployed: they give %s, but the live group has %s.", given, words.Count(members, "member"))
	t.plan.drift = append(t.plan.drift, t.plan.Warnings[len(t.plan.Warnings)-1])
}

// timeoutsAreDeployed is false where the members report other timeouts than the file sets.
func (t *tuner) timeoutsAreDeployed() bool {
	for key, values := range t.reported() {
		if !slices.Equal(values, []int{t.current[key]}) {
			return false
		}
	}
	return true
}

// configured is zero unless the files give a number.
func (t *tuner) configured(key string) int {
	n, _ := strconv.Atoi(t.Config[key])
	return n
}
