package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/story"
)

const minute, hour, day = 60.0, 3600.0, 86400.0

// A glimpse is a group on one partition, as a listing sees it with Describe alone. Times are seconds before now.
type glimpse struct {
	id, topic string
	// host is that of its one member, and blank where it has none. byHand is true where it never had any.
	host   string
	byHand bool
	// It has read all that came until readUntil. Ten records a second came from inputFrom, or for a week, until
	// inputUntil, and are kept for retention.
	readUntil, inputFrom, inputUntil, retention float64
	// undated is true where the look-ups failed.
	undated bool
}

func (g glimpse) observe() *observation.Observation {
	began := cmp.Or(g.inputFrom, 7*day)
	end := func(age float64) int64 { return int64(10 * max(0, began-max(age, g.inputUntil))) }
	id := observation.PartitionID{Topic: cmp.Or(g.topic, g.id)}
	log := observation.Log{Start: end(cmp.Or(g.retention, began)), LastStable: end(0), End: end(0)}
	o := &observation.Observation{
		At: story.Now, Group: observation.Group{ID: g.id, Type: observation.Classic, ProtocolType: "consumer", State: observation.Empty},
		Partitions: []observation.Partition{{PartitionID: id, Committed: new(end(g.readUntil)), Log: &log}},
	}
	if g.byHand {
		o.Group.ProtocolType = ""
	}
	if g.host != "" {
		owned := []observation.Assignment{{Topic: id.Topic, Partitions: []int32{0}}}
		o.Group.State, o.Group.Members = observation.Stable,
			[]observation.Member{{ID: "m", Host: "/" + g.host, Topics: []string{id.Topic}, Assigned: owned}}
	}
	answer := func(lookups []observation.Lookup) {
		for _, lookup := range lookups {
			for _, when := range lookup.Times {
				mark := observation.Mark{At: when, Offset: max(log.Start, end(story.Now.Sub(when).Seconds()))}
				o.Partitions[0].DatedEnds = append(o.Partitions[0].DatedEnds, mark)
			}
		}
	}
	if !g.undated {
		answer(measure.ActivityLookups(o, 1))
		answer(diagnose.Measure(o).WaitLookups())
		answer(diagnose.Measure(o).WaitLookups())
	}
	return o
}

func TestGroupsWithNoMembersAreToldApartByOneSnapshot(t *testing.T) {
	for name, c := range map[string]struct {
		glimpse
		standing Activity
		urgency  urgency
	}{
		"stopped ten minutes ago on a busy topic":  {glimpse{readUntil: 10 * minute}, Stopped, outage},
		"a job that stopped then":                  {glimpse{readUntil: 10 * minute, byHand: true}, Stopped, outage},
		"a job between two checkpoints":            {glimpse{readUntil: minute, byHand: true}, Stopped, betweenCommits},
		"a restart":                                {glimpse{readUntil: 20}, Stopped, suspect},
		"stopped last night":                       {glimpse{readUntil: 9 * hour}, Stopped, stopped},
		"left a backlog, and input has ended":      {glimpse{readUntil: 20 * minute, inputUntil: 5 * minute}, Stopped, stopped},
		"left none":                                {glimpse{inputUntil: 5 * minute}, Idle, idle},
		"offsets set by hand after one burst":      {glimpse{readUntil: 45, inputFrom: 50, inputUntil: 30, byHand: true}, Idle, idle},
		"gone for days from a busy topic":          {glimpse{readUntil: 3 * day}, Abandoned, abandoned},
		"gone for days, with its topic":            {glimpse{inputUntil: 3 * day}, Abandoned, abandoned},
		"gone for days, and its records expired":   {glimpse{readUntil: 3 * day, retention: hour}, Abandoned, abandoned},
		"gone for minutes, and they expired":       {glimpse{readUntil: 10 * minute, retention: 5 * minute}, Stopped, losingData},
		"read nothing of a new topic":              {glimpse{readUntil: day, inputFrom: 10 * minute}, Stopped, outage},
		"a console consumer on a busy topic":       {glimpse{id: "console-consumer-4711", readUntil: 10 * minute}, Leftover, abandoned},
		"a console consumer that still runs":       {glimpse{id: "console-consumer-4711", host: "a", readUntil: 10 * minute}, Live, late},
		"one that cannot be dated is not given up": {glimpse{readUntil: 3 * day, undated: true}, Stopped, stopped},
	} {
		if got := caseOf(c.observe()); got.Activity != c.standing || got.urgency != c.urgency {
			t.Errorf("%s: want standing %d and urgency %d, got %d and %d: %s", name, c.standing, c.urgency, got.Activity, got.urgency, got.Concern)
		}
	}
}

func named(id, text string) *observation.Observation {
	o := story.Tell(strings.ReplaceAll(text, ";", "\n"))
	o.Group.ID = id
	return o
}

func TestLiveTroubleRanksFirst(t *testing.T) {
	ranked := []*observation.Observation{
		named("hung", "input orders-0 1; member a .. orders-0; commits orders-0 ..-900 every=5"),
		// By its commit it has been gone for two hours. The offsets log knows better.
		named("far behind, then stopped", "input orders-0 50; member a ..-600 orders-0; commits orders-0 ..-600 every=5 delay=3500"),
		glimpse{id: "late", host: "a", readUntil: 5 * minute}.observe(),
		glimpse{id: "waits a little", host: "a", readUntil: 30}.observe(),
		named("stopped with its input", "input orders-0 90 -500=0; member a ..-600 orders-0; commits orders-0 ..-600 every=5"),
		named("healthy", "input orders-0 5; member a .. orders-0; commits orders-0 .. every=5"),
		named("scaled to zero", "input orders-0 5 -1000=0; member a ..-900 orders-0; commits orders-0 ..-900 every=5"),
		glimpse{id: "abandoned", readUntil: 3 * day, retention: day}.observe(),
	}
	for i := 1; i < len(ranked); i++ {
		if a, b := caseOf(ranked[i-1]).Priority, caseOf(ranked[i]).Priority; a.Compare(b) >= 0 {
			t.Errorf("%s should come before %s: %+v, %+v", ranked[i-1].Group.ID, ranked[i].Group.ID, a, b)
		}
	}
}

func TestSharedCauses(t *testing.T) {
	// reader hangs at a time, or keeps up if that is zero.
	reader := func(id, partition, host string, hangs int) *observation.Observation {
		topic, _, _ := strings.Cut(partition, "-")
		return named(id, fmt.Sprintf("input %[1]s 5; member m .. %[1]s topics=%[2]s host=%[3]s; commits %[1]s ..%[4]d every=5",
			partition, topic, host, hangs))
	}
	slow := func(id, partition, host string) *observation.Observation { // and always was
		topic, _, _ := strings.Cut(partition, "-")
		return named(id, fmt.Sprintf("input %[1]s 5; member m .. %[1]s topics=%[2]s host=%[3]s; commits %[1]s .. every=5 rate=2 delay=600",
			partition, topic, host))
	}
	gone := func(id, host string, at int) *observation.Observation {
		return named(id, fmt.Sprintf("input %[1]s-0 5; member m ..%[3]d %[1]s-0 topics=%[1]s host=%[2]s; commits %[1]s-0 ..%[3]d every=5",
			id, host, at))
	}
	var crowd []*observation.Observation
	for i, hangs := range []int{-400, -410, -800, -1100, -1400, -1700, -2000, -2300, -2600} {
		crowd = append(crowd, reader(fmt.Sprint("g", i), fmt.Sprint("t", i, "-0"), fmt.Sprint("h", i), hangs))
	}
	type groups = []*observation.Observation
	for name, c := range map[string]struct {
		groups groups
		want   string
	}{
		"they began together": {groups{reader("a", "x-0", "h1", -600), reader("b", "y-0", "h2", -605), reader("c", "z-0", "h3", -1500)},
			"a b: time"},
		"minutes apart, on one broker": {groups{reader("a", "x-0", "h1", -600), reader("b", "y-0", "h1", -900)}, ""},
		"different faults at one time": {groups{reader("a", "x-0", "h1", -600), gone("b", "h1", -600), reader("ok", "z-1", "h2", 0)}, ""},
		"two of many, by chance":       {crowd, ""},

		"one topic": {groups{slow("a", "x-0", "h1"), slow("b", "x-0", "h2"), reader("ok", "y-0", "h3", 0)}, "a b: topic x"},
		"which a healthy group reads too": {groups{slow("a", "x-0", "h1"), slow("b", "x-0", "h2"),
			reader("ok", "x-0", "h3", 0), reader("ok2", "y-0", "h3", 0)}, ""},
		"one topic, and other onsets": {groups{reader("a", "x-0", "h1", -600), reader("b", "x-0", "h2", -1800), reader("ok", "y-0", "h3", 0)},
			""},

		"one broker": {groups{slow("a", "x-1", "h1"), slow("b", "y-1", "h2"), reader("ok", "z-0", "h3", 0)}, "a b: broker 1"},
		"which serves another": {groups{slow("a", "x-1", "h1"), slow("b", "y-1", "h2"),
			reader("ok", "z-0", "h3", 0), reader("ok2", "z-1", "h3", 0)}, ""},
		"the only broker": {groups{slow("a", "x-0", "h1"), slow("b", "y-0", "h2")}, ""},

		"one host": {groups{gone("a", "10.0.0.1", -600), gone("b", "10.0.0.1", -602), reader("ok", "z-0", "10.0.0.2", 0)},
			"a b: time, host 10.0.0.1"},
		"the only host":     {groups{slow("a", "x-0", "10.0.0.1"), slow("b", "y-0", "10.0.0.1"), reader("ok", "z-0", "10.0.0.1", 0)}, ""},
		"loopback, for all": {groups{slow("a", "x-0", "127.0.0.1"), slow("b", "y-0", "127.0.0.1"), reader("ok", "z-0", "10.0.0.2", 0)}, ""},

		"with Describe alone": {groups{glimpse{id: "a", readUntil: 500}.observe(), glimpse{id: "b", readUntil: 503}.observe(),
			glimpse{id: "c", readUntil: 400}.observe()}, "a b: time"},
		"never read at all": {groups{
			glimpse{id: "a", host: "h1", readUntil: day, inputFrom: 500}.observe(),
			glimpse{id: "b", host: "h2", readUntil: day, inputFrom: 500}.observe(),
		}, ""},
		"leftovers": {groups{glimpse{id: "console-consumer-1", readUntil: 500}.observe(),
			glimpse{id: "console-consumer-2", readUntil: 500}.observe()}, ""},
	} {
		cases := list.Map(c.groups, caseOf)
		for _, found := range cases {
			if found.Untroubled() != strings.HasPrefix(found.group, "ok") {
				t.Errorf("%s: %s is not staged as meant: %+v", name, found.group, found.Priority)
			}
		}
		causes := SharedCauses(cases, func(id observation.PartitionID) int32 { return id.Index })
		if got := strings.Join(list.Map(causes, gistOf), "; "); got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
		if slices.ContainsFunc(SharedCauses(cases, nil), func(s SharedCause) bool { return !strings.HasSuffix(gistOf(s), "time") }) {
			t.Errorf("%s: a part of the cluster cannot show that no healthy group shares a place", name)
		}
	}
}

func gistOf(s SharedCause) string {
	var common []string
	for _, have := range [][2]string{{s.BeganAt, "time"}, {s.Topic, "topic " + s.Topic}, {s.Host, "host " + s.Host}} {
		if have[0] != "" {
			common = append(common, have[1])
		}
	}
	if s.Broker != nil {
		common = append(common, fmt.Sprint("broker ", *s.Broker))
	}
	return strings.Join(s.Groups, " ") + ": " + strings.Join(common, ", ")
}

func caseOf(o *observation.Observation) Case {
	return Of(diagnose.Diagnose(o), o.History.Source == observation.FromOffsetsLog)
}
