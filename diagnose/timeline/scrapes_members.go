package timeline

import (
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A rolling deploy replaces a member at least every longestDeployStep, and is over within longestDeploy.
const longestDeployStep, longestDeploy = 600.0, 1200.0

// A roster follows the members from one reading to the next.
type roster struct {
	lifetimes  []Lifetime
	rebalances []Rebalance
	// present holds the indexes of the lifetimes that have not ended, in the order in which they began.
	present []int
}

// addScrapedMembers puts the members that the readings show before those that the group's own history begins with.
func (t *Timeline) addScrapedMembers(s *observation.Scrapes, readings []reading) {
	readings = list.Filter(readings, func(r reading) bool { return r.Members != nil })
	// An exporter that asks by the classic protocol takes any other group for an empty one.
	blind := t.Type != observation.Classic && !list.Any(readings, func(r reading) bool { return *r.Members > 0 })
	if len(readings) < fewestReadings || blind {
		known := t.MembersKnownFor
		t.indexMembers(t.From)
		t.membersFrom, t.MembersKnownFor = t.Unbroken, known
		return
	}
	atStart := list.Filter(t.Lifetimes, func(l Lifetime) bool { return l.Joined <= t.Unbroken && (!l.Gone || l.Left > t.Unbroken) })
	var r roster
	if len(s.Owners) > 0 {
		r.followOwners(s, readings, atStart, t.Unbroken)
	} else {
		r.followCounts(readings, atStart, t.Unbroken)
	}
	leftEarlier := func(l Lifetime) bool { return l.Gone && l.Left <= t.Unbroken }
	known := t.MembersKnownFor
	// Earlier calls may have seen members go between two scrapes.
	if list.Count(r.lifetimes, leftEarlier) >= list.Count(t.Lifetimes, leftEarlier) {
		t.Lifetimes = slices.Concat(r.lifetimes, list.Filter(t.Lifetimes, func(l Lifetime) bool { return l.Joined > t.Unbroken }))
		t.Rebalances = slices.Concat(list.Filter(t.Rebalances, func(r Rebalance) bool { return r.At < readings[0].at }),
			r.rebalances, list.Filter(t.Rebalances, func(r Rebalance) bool { return r.At > t.Unbroken }))
	}
	t.indexMembers(readings[0].at)
	if t.MembersKnownFor = max(known, -readings[0].at); len(s.Owners) == 0 {
		t.MembersKnownFor, t.MembersCountedFor = known, -readings[0].at
	}
}

// A count is the number of members from a time on.
type count struct {
	at      float64
	members int
}

// followCounts has to guess which member left. It takes the oldest, which claims least, as long as deploys explain the changes.
// Otherwise it takes the newest, as in a crash loop or under an autoscaler.
func (r *roster) followCounts(readings []reading, atStart []Lifetime, start float64) {
	// A damaged count must not fill the memory.
	const mostLifetimes = 20_000
	counts := list.Map(readings, func(r reading) count { return count{r.at, max(0, *r.Members)} })
	counts = slices.CompactFunc(append(counts, count{start, len(atStart)}), func(a, b count) bool { return a.members == b.members })
	counts[0].at = Never
	var run changes
	for i, c := range counts {
		if i == 1 || i > 1 && c.at > run.last {
			run = changesAfter(counts[i-1:])
		}
		for len(r.present) > c.members {
			leaving := r.present[len(r.present)-1]
			if run.areDeploys {
				leaving = r.present[0]
			}
			r.leave(c.at, leaving)
		}
		for len(r.present) < c.members && (len(r.lifetimes) < mostLifetimes || len(r.present) == 0 || i == len(counts)-1) {
			r.join(c.at, observation.Member{}).Counted = true
		}
		// A count shows only some of the restarts of a deploy, so one that has come back stands for all of them.
		for i > 0 && c.at == run.last && run.cameBack && r.lifetimes[r.present[0]].Joined < run.first {
			r.leave(c.at, r.present[0])
			r.join(c.at, observation.Member{}).Counted = true
		}
		r.settle(c.at, true)
	}
	for i, place := range r.present {
		r.continueAs(place, atStart[i])
	}
}

// changes are those of the count that follow one another without a long rest.
type changes struct {
	first, last float64
	// areDeploys is true where a deploy and its rollback, which replace each member twice, explain them.
	// cameBack is true where they also end with as many members as they began with, and are not still going on after long.
	areDeploys, cameBack bool
}

func changesAfter(counts []count) changes {
	left, last := 0, 1
	for i := 1; i < len(counts) && (i == 1 || counts[i].at-counts[i-1].at <= longestDeployStep); i++ {
		left, last = left+max(0, counts[i-1].members-counts[i].members), i
	}
	c, had, has := changes{first: counts[1].at, last: counts[last].at}, counts[0].members, counts[last].members
	c.areDeploys = left <= 2*max(had, has) && c.last-c.first <= longestDeploy
	c.cameBack = c.areDeploys && had == has && has > 0 && (c.last-c.first <= longestDeployStep || -c.last > longestDeployStep/2)
	return c
}

// followOwners sees only members with partitions, so one has left only if it never shows again.
func (r *roster) followOwners(s *observation.Scrapes, readings []reading, atStart []Lifetime, start float64) {
	rosters := list.Map(readings, func(r reading) []observation.Member { return s.MembersOf(r.Scrape) })
	rosters = append(rosters, list.Map(atStart, func(l Lifetime) observation.Member { return l.Member }))
	times := append(list.Map(readings, func(r reading) float64 { return r.at }), start)
	times[0] = Never
	lastShown, places := map[string]int{}, map[string]int{}
	for i, members := range rosters {
		for _, m := range members {
			lastShown[m.ID] = i
		}
	}
	for i, members := range rosters {
		at, changed := times[i], false
		for _, place := range slices.Clone(r.present) {
			if lastShown[r.lifetimes[place].Member.ID] < i {
				r.leave(at, place)
				changed = true
			}
		}
		for _, m := range members {
			place, known := places[m.ID]
			if !known {
				place, places[m.ID] = len(r.lifetimes), len(r.lifetimes)
				if idle := len(m.Topics) > 0 && len(m.Assigned) == 0; idle {
					r.join(Never, m)
					continue
				}
				r.join(at, m)
			}
			if l := &r.lifetimes[place]; len(m.Assigned) > 0 && (!known || i < len(readings) && !ownsTheSame(l.Member, m)) {
				l.Member, l.LastAssigned, changed = m, at, true
			}
		}
		r.settle(at, changed)
	}
	for _, l := range atStart {
		r.continueAs(places[l.Member.ID], l)
	}
}

func ownsTheSame(a, b observation.Member) bool {
	return slices.EqualFunc(a.Assigned, b.Assigned, func(a, b observation.Assignment) bool {
		return a.Topic == b.Topic && slices.Equal(a.Partitions, b.Partitions)
	})
}

func (r *roster) join(at float64, m observation.Member) *Lifetime {
	r.present = append(r.present, len(r.lifetimes))
	r.lifetimes = append(r.lifetimes, Lifetime{Member: m, Joined: at, FirstAssigned: at, LastAssigned: at})
	return &r.lifetimes[len(r.lifetimes)-1]
}

func (r *roster) leave(at float64, place int) {
	r.lifetimes[place].Left, r.lifetimes[place].Gone = at, true
	i := slices.Index(r.present, place)
	r.present = slices.Delete(r.present, i, i+1)
}

func (r *roster) settle(at float64, changed bool) {
	if changed && at != Never {
		r.rebalances = append(r.rebalances, Rebalance{at, len(r.present) == 0})
	}
}

// continueAs lets a scraped lifetime go on as one of the group's own history.
func (r *roster) continueAs(place int, own Lifetime) {
	l := &r.lifetimes[place]
	l.Member, l.Left, l.Gone, l.LastAssigned = own.Member, own.Left, own.Gone, max(l.LastAssigned, own.LastAssigned)
	l.Counted = l.Counted && l.Joined != Never
}
