package diagnose

import "slices"

// shortfalls sorts the loads that fall behind by the same tests as those of a live group. All of
// them compare one flow with another, so they hold whatever the time between the pastes was.
func (m *movement) shortfalls(reason shortage, _ *Needs) []shortfall {
	m.capacity = &capacity{input: map[*Partition]float64{}, topics: map[string]topicInput{}}
	for p, s := range m.steps {
		m.capacity.input[p] = m.flowOf(s.in)
	}
	for _, p := range m.read {
		if in, known := m.capacity.input[p]; known {
			m.capacity.topics[p.Topic] = topicInput{m.capacity.topics[p.Topic].total + in, m.capacity.topics[p.Topic].partitions + 1}
		}
	}
	var all []shortfall
	for _, c := range m.pastedCrews() {
		s := shortfall{crew: c}
		s.fed, s.bestSpread = m.capacity.spread(c)
		s.short = only(c.loads, func(l load) bool {
			return m.fallsBehind(l) && m.shortageOf(l, s) == reason && (reason == hotInput || l.owner != nil)
		})
		// Where idle members may be hidden, more of them may be just what would not help.
		if len(s.short) > 0 && (reason != fewConsumers || m.lastPaste().MemberCount != nil && m.lastPaste().Idle == 0) {
			all = append(all, s)
		}
	}
	return all
}

// pastedCrews joins the members that have a topic in common: a paste shows what they own, not what they subscribe to.
func (m *movement) pastedCrews() []crew {
	var crews []crew
	byTopic := map[string]int{}
	for _, l := range slices.SortedStableFunc(slices.Values(m.loads), func(a, b load) int { return len(b.parts) - len(a.parts) }) {
		at := len(crews)
		for _, p := range l.parts {
			if i, found := byTopic[p.Topic]; found {
				at = min(at, i)
			}
		}
		if at == len(crews) {
			crews = append(crews, crew{})
		}
		for _, p := range l.parts {
			byTopic[p.Topic] = at
		}
		if crews[at].loads = append(crews[at].loads, l); l.owner != nil {
			crews[at].members = append(crews[at].members, *l.owner)
		}
	}
	for i := range crews {
		slices.SortFunc(crews[i].loads, largestBacklogFirst)
	}
	return crews
}

func (m *movement) shortfallFinding(short []load, _ bool, format string, args ...any) *Finding {
	finding := newFinding(StatusError, false, format, args...)
	parts := partitionsIn(short)
	finding.note("The owners of %s fall behind. %s", nameAll(parts), m.describe(parts))
	if total := sumFlows(short); m.timed() {
		finding.number("in_per_second", *total.in)
		finding.number("out_per_second", *total.out)
	}
	if len(m.pastes) == 2 {
		finding.note("A burst of input between two pastes looks the same; a third paste tells.")
	}
	finding.Avoid = []string{neverReset}
	return finding
}
