package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// sameOnset is how far apart two groups may show one event: each has its own commits and heartbeats.
	sameOnset = measure.ShortPause * time.Second
	// vagueOnset is the widest span that still dates an onset.
	vagueOnset = 2 * measure.RestartTime * time.Second
	// byChance is the most often that unrelated faults may be expected to begin as close together.
	byChance = 0.05
	// namedGroups keeps an incident of thousands within one answer.
	namedGroups = 10
	// namedInMessage keeps the sentence about them short.
	namedInMessage = 4
)

// A SharedCause is several groups with the same trouble, and what they have in common. It shows where to look, and proves no cause.
type SharedCause struct {
	Message    string `json:"message"`
	GroupCount int    `json:"group_count"`
	// Groups names the first few.
	Groups  []string `json:"groups"`
	BeganAt string   `json:"began_at,omitempty" jsonschema:"format=date-time"`
	Topic   string   `json:"topic,omitempty"`
	Broker  *int32   `json:"broker,omitempty"`
	Host    string   `json:"host,omitempty"`

	all      []string
	pipeline bool
}

// Includes reports whether a group is among several with the same trouble, named or not. The stages of a pipeline each have their own.
func (s SharedCause) Includes(group string) bool { return !s.pipeline && slices.Contains(s.all, group) }

type placeKind int

const (
	byTopic placeKind = iota
	byBroker
	byHost
)

// A place is a topic, a broker that leads partitions, or a host of members.
type place struct {
	kind placeKind
	name string
}

// Leaders gives the broker that leads a partition, or a negative number.
type Leaders func(observation.PartitionID) int32

// An incident is cases with one symptom that have something in common. began is zero unless they began together.
type incident struct {
	cases  []*Case
	places []place
	began  period
	// pipeline is true where the first case feeds the others.
	pipeline bool
}

// SharedCauses finds the incidents among cases, the largest first, each group in at most one. Only healthy groups can
// contradict a place, so leaders must be nil, for no places to be sought, unless the cases are all the groups of the cluster.
func SharedCauses(cases []Case, leaders Leaders) []SharedCause {
	var symptoms []*symptom
	alike := map[*symptom][]*Case{}
	for i := range cases {
		if s := cases[i].symptom; s != nil {
			if alike[s] = append(alike[s], &cases[i]); len(alike[s]) == 2 {
				symptoms = append(symptoms, s)
			}
		}
	}
	found := pipelines(cases)
	for _, s := range symptoms {
		if s == unavailable {
			found = append(found, incident{cases: alike[s]})
			continue
		}
		for _, kind := range s.spreads {
			if leaders != nil {
				found = append(found, leaders.confined(alike[s], kind, cases)...)
			}
		}
		found = append(found, coinciding(alike[s])...)
	}
	return list.Map(disjoint(found), incident.report)
}

// names gives the places of one kind in a footprint. One that is unknown has a blank name.
func (leaders Leaders) names(f footprint, kind placeKind) []string {
	names := slices.Clone(f.hosts)
	if kind != byHost {
		names = list.Map(f.partitions, func(id observation.PartitionID) string {
			if kind == byTopic {
				return id.Topic
			} else if leader := leaders(id); leader >= 0 {
				return strconv.Itoa(int(leader))
			}
			return ""
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// confined finds the places that hold all the trouble of several cases. Nothing may work there, and something must work
// elsewhere: on a cluster of one broker, or behind one gateway, any two groups have a place in common.
func (leaders Leaders) confined(alike []*Case, kind placeKind, all []Case) (found []incident) {
	works := map[string]bool{}
	for _, c := range all {
		if c.healthy || kind != byTopic { // a fault of a topic's may be in one partition
			for _, name := range leaders.names(c.working, kind) {
				works[name] = true
			}
		}
	}
	delete(works, "")
	at := map[string][]*Case{}
	for _, c := range alike {
		if names := leaders.names(c.failing, kind); len(names) == 1 && names[0] != "" &&
			!works[names[0]] && (kind != byHost || !isLoopback(names[0])) {
			at[names[0]] = append(at[names[0]], c)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(at)) {
		// Onsets that are known to differ speak against one cause.
		closest := slices.MaxFunc(append(overlapping(at[name]), nil), func(a, b []*Case) int { return len(a) - len(b) })
		cases := list.Filter(at[name], func(c *Case) bool { return c.began == period{} || slices.Contains(closest, c) })
		if len(cases) > 1 && len(works) > 0 {
			found = append(found, incident{cases: cases, places: []place{{kind, name}}})
		}
	}
	return found
}

// isLoopback is true of an address that stands for a sidecar or a tunnel, and not for the machine behind it.
func isLoopback(host string) bool {
	return strings.HasPrefix(host, "127.") || slices.Contains([]string{"::1", "0:0:0:0:0:0:0:1"}, strings.Trim(host, "[]"))
}

// overlapping gives, for each moment at which some trouble may have begun, the cases whose trouble may have begun then.
func overlapping(cases []*Case) (sets [][]*Case) {
	dated := list.Filter(cases, func(c *Case) bool { return c.began != period{} })
	moments := list.Map(dated, func(c *Case) time.Time { return c.began.from })
	slices.SortFunc(moments, time.Time.Compare)
	for _, moment := range slices.CompactFunc(moments, time.Time.Equal) {
		sets = append(sets, list.Filter(dated,
			func(c *Case) bool { return !c.began.from.After(moment) && !moment.After(c.began.to.Add(sameOnset)) }))
	}
	return sets
}

// coinciding finds the cases that began closer together than so many unrelated faults would.
func coinciding(alike []*Case) (found []incident) {
	dated := list.Filter(alike, func(c *Case) bool { return c.began != period{} && c.began.to.Sub(c.began.from) <= vagueOnset })
	for _, cases := range overlapping(dated) {
		began := period{
			slices.MinFunc(list.Map(cases, func(c *Case) time.Time { return c.began.from }), time.Time.Compare),
			slices.MaxFunc(list.Map(cases, func(c *Case) time.Time { return c.began.to }), time.Time.Compare),
		}
		// Of n faults at random times, n × C(n-1, k-1) × share^(k-1) sets of k are expected within a share of the time.
		share := max(sameOnset, began.to.Sub(began.from)).Seconds() / max(measure.LookBack, cases[0].at.Sub(began.from).Seconds())
		expected := float64(len(dated))
		for k := 1; k < len(cases); k++ {
			expected *= share * float64(len(dated)-k) / float64(k)
		}
		if expected <= byChance {
			found = append(found, incident{cases: cases, began: began})
		}
	}
	return found
}

// disjoint prefers the larger of two incidents that share a group, and joins those that have the same groups.
func disjoint(found []incident) (kept []incident) {
	slices.SortStableFunc(found, func(a, b incident) int { return len(b.cases) - len(a.cases) })
	taken := map[*Case]bool{}
	for _, in := range found {
		if i := slices.IndexFunc(kept, func(k incident) bool { return slices.Equal(k.cases, in.cases) }); i >= 0 {
			kept[i].places, kept[i].began = append(kept[i].places, in.places...), cmp.Or(kept[i].began, in.began)
		} else if !slices.ContainsFunc(in.cases, func(c *Case) bool { return taken[c] }) {
			kept = append(kept, in)
			for _, c := range in.cases {
				taken[c] = true
			}
		}
	}
	return kept
}

func (in incident) report() SharedCause {
	first := in.cases[0]
	s := SharedCause{GroupCount: len(in.cases), all: list.Map(in.cases, func(c *Case) string { return c.group })}
	s.Groups = list.Map(s.all[:min(len(s.all), namedGroups)], quote.Text)
	began := in.began.from.Add(in.began.to.Sub(in.began.from) / 2)
	if in.pipeline {
		s.BeganAt, s.Message, s.pipeline = began.UTC().Format(time.RFC3339), in.describePipeline(s.all, began), true
		return s
	}
	s.Message = fmt.Sprintf("%s %s: %s.", words.Count(len(s.all), "group"), first.symptom.verb,
		words.Series(list.Map(s.all, quote.Name), namedInMessage))
	if in.began != (period{}) {
		s.BeganAt = began.UTC().Format(time.RFC3339)
		s.Message += " It began for all of them at " + began.UTC().Format("15:04:05 UTC") + "." // with no age, since a later diagnosis repeats it
	}
	var suspects []string
	for _, p := range in.places {
		switch p.kind {
		case byTopic:
			s.Topic, suspects = quote.Text(p.name), append(suspects, "that topic")
			s.Message += fmt.Sprintf(" It is all on topic %s, which no healthy group is known to read.", quote.Name(p.name))
		case byBroker:
			id, _ := strconv.ParseInt(p.name, 10, 32) // names wrote it
			s.Broker, suspects = new(int32(id)), append(suspects, "that broker")
			s.Message += fmt.Sprintf(" It is all on partitions that broker %d leads, and those of other brokers are read in time.", id)
		case byHost:
			s.Host, suspects = p.name, append(suspects, "that host")
			s.Message += fmt.Sprintf(" All the members at fault connect from %s, and no healthy member does.", p.name)
		}
	}
	switch {
	case first.symptom == unavailable:
		suspects = []string{"the brokers"}
	case s.BeganAt != "":
		suspects = append(suspects, "what changed then, such as a deploy or a service that they all call")
	}
	s.Message += " Before changing any one of them, look at " + strings.Join(suspects, ", and at ") + "."
	return s
}
