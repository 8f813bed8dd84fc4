package paste

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// sameLag is how far two totals may differ before it matters which is the present one: a default batch.
	sameLag = 500
	// manyfold is by how much no log grows between two pastes, unless it is new.
	manyfold = 10

	otherCluster = "Pastes taken with another --bootstrap-server were left out, as they may be of another cluster."
	endFell      = "The end of %s fell from %s to %s, so the topic was made anew, lost its tail or is on another cluster%s. The pastes before that were left out."
)

func byTime(a, b *look) int { return a.at.Compare(b.at) }

// A series is the looks that can be compared with the latest, oldest first.
type series struct {
	looks []*look
	// apart says why others were left out.
	apart string
	// turned is true where looks without times were put in another order than they came in.
	turned bool
}

// seriesOf goes by the times. The ends of the logs order only what those do not, since people also paste the newest first.
func (r *Reader) seriesOf(looks []*look) series {
	r.date(looks)
	slices.SortStableFunc(looks, byTime)
	var s series
	if s.looks = ofLatestCluster(looks); len(s.looks) < len(looks) {
		s.apart = otherCluster
	}
	timed := byTime(s.looks[0], s.looks[len(s.looks)-1]) != 0
	if sorted := byEnds(s.looks); !slices.Equal(sorted, s.looks) && (timed || !orderMatters(s.looks, sorted)) {
		s.looks, s.turned = sorted, !timed
	}
	s.dropBeforeFall(timed)
	if len(s.looks) > 1 && byTime(s.looks[0], s.looks[len(s.looks)-1]) == 0 {
		for _, l := range s.looks {
			l.at = time.Time{} // equal times are too coarse
		}
	}
	return s
}

// ofLatestCluster knows one cluster behind two addresses by a member that both show.
func ofLatestCluster(looks []*look) []*look {
	last := looks[len(looks)-1]
	same, members := map[string]bool{"": true, last.servers: true}, map[string]bool{}
	for _, l := range slices.Backward(looks) {
		shown := l.members()
		if !sameServers(l.servers, last.servers) && !same[l.servers] && !slices.ContainsFunc(shown, func(m memberRow) bool { return members[m.ID] }) {
			continue
		}
		same[l.servers] = true
		for _, m := range shown {
			members[m.ID] = shapes().wholeID.MatchString(m.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(looks), func(l *look) bool { return !same[l.servers] })
}

// sameServers is true for lists that have a broker in common, and where one is not known.
func sameServers(a, b string) bool {
	others := strings.Split(b, ",")
	return a == "" || b == "" || slices.ContainsFunc(strings.Split(a, ","), func(server string) bool { return slices.Contains(others, server) })
}

func byEnds(looks []*look) []*look {
	looks = slices.Clone(looks)
	for i := 1; i < len(looks); i++ {
		for j := i; j > 0 && byTime(looks[j], looks[j-1]) == 0 && looks[j].precedes(looks[j-1]); j-- {
			looks[j], looks[j-1] = looks[j-1], looks[j]
		}
	}
	return looks
}

// orderMatters reports whether sorting would pass a backlog off as cured, or take one from a log that looks like another.
func orderMatters(written, sorted []*look) bool {
	lag, end := latestRows(written).totals()
	sortedLag, sortedEnd := latestRows(sorted).totals()
	return lag > sortedLag+sameLag || sortedLag > lag+sameLag && sortedEnd/manyfold > end
}

// latestRows gives the last look that has offsets, or an empty one.
func latestRows(looks []*look) *look {
	for _, l := range slices.Backward(looks) {
		if l.rows() != nil {
			return l
		}
	}
	return new(look)
}

func (l *look) totals() (lag, end int64) {
	for _, row := range l.rows() {
		if row.committed != nil && row.end != nil {
			lag, end = lag+max(0, *row.end-*row.committed), end+*row.end
		}
	}
	return lag, end
}

// dropBeforeFall keeps the looks since the end of a log last fell: offsets before that count other records.
func (s *series) dropBeforeFall(timed bool) {
	first, ends := 0, map[observation.PartitionID]int64{}
	for i, l := range s.looks {
		var fallen []observation.PartitionID
		for id, row := range l.rows() {
			if row.end != nil && *row.end < ends[id] {
				fallen = append(fallen, id)
			}
		}
		if len(fallen) > 0 {
			id, or := slices.MinFunc(fallen, observation.PartitionID.Compare), ""
			if !timed {
				or = ", unless the newest paste was given first"
			}
			first, s.apart = i, fmt.Sprintf(endFell, names([]observation.PartitionID{id}), words.Number(ends[id]), words.Number(*l.rows()[id].end), or)
			clear(ends)
		}
		for id, row := range l.rows() {
			if row.end != nil {
				ends[id] = *row.end
			}
		}
	}
	s.looks = s.looks[first:]
}

// date gives every look a time, or none. One without offsets need not have its own: it then takes that of the one before.
func (r *Reader) date(looks []*look) {
	measured := slices.DeleteFunc(slices.Clone(looks), func(l *look) bool { return l.rows() == nil })
	for _, some := range [][]*look{looks, measured} {
		times := r.timesOf(some)
		if len(times) == 0 {
			continue
		}
		for i, l := range some {
			l.moment = times[i]
		}
		last := times[0]
		for _, l := range looks {
			l.moment = cmp.Or(l.moment, last)
			last = l.moment
		}
		return
	}
}
