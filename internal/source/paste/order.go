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
	// implausibleGrowth is by how much no log grows between two pastes, unless it is new.
	implausibleGrowth = 10

	otherCluster = "Pastes with a different --bootstrap-server were ignored, as they may be from another cluster."
	endFell      = "The log end offset of %s fell from %s to %s, so the topic was recreated, truncated or is on another cluster%s. Earlier pastes were ignored."
)

func byTime(a, b *snapshot) int { return a.at.Compare(b.at) }

// A series is the snapshots that can be compared with the latest, oldest first.
type series struct {
	snapshots []*snapshot
	// apart says why others were left out.
	apart string
	// reordered is true where snapshots without times were put in another order than they came in.
	reordered bool
}

// seriesOf goes by the times. The ends of the logs order only what those do not, since people also paste the newest first.
func (r *Reader) seriesOf(snapshots []*snapshot) series {
	r.date(snapshots)
	slices.SortStableFunc(snapshots, byTime)
	var s series
	if s.snapshots = ofLatestCluster(snapshots); len(s.snapshots) < len(snapshots) {
		s.apart = otherCluster
	}
	timed := byTime(s.snapshots[0], s.snapshots[len(s.snapshots)-1]) != 0
	if sorted := byEnds(s.snapshots); !slices.Equal(sorted, s.snapshots) && (timed || !orderMatters(s.snapshots, sorted)) {
		s.snapshots, s.reordered = sorted, !timed
	}
	s.dropBeforeTruncation(timed)
	if len(s.snapshots) > 1 && byTime(s.snapshots[0], s.snapshots[len(s.snapshots)-1]) == 0 {
		for _, snap := range s.snapshots {
			snap.at = time.Time{} // equal times are too coarse
		}
	}
	return s
}

// ofLatestCluster knows one cluster behind two addresses by a member that both show.
func ofLatestCluster(snapshots []*snapshot) []*snapshot {
	last := snapshots[len(snapshots)-1]
	same, members := map[string]bool{"": true, last.servers: true}, map[string]bool{}
	for _, snap := range slices.Backward(snapshots) {
		shown := snap.members()
		if !sameServers(snap.servers, last.servers) && !same[snap.servers] && !slices.ContainsFunc(shown, func(m memberRow) bool { return members[m.ID] }) {
			continue
		}
		same[snap.servers] = true
		for _, m := range shown {
			members[m.ID] = wholeMemberID().MatchString(m.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(snapshots), func(snap *snapshot) bool { return !same[snap.servers] })
}

// sameServers is true for lists that have a broker in common, and where one is not known.
func sameServers(a, b string) bool {
	others := strings.Split(b, ",")
	return a == "" || b == "" || slices.ContainsFunc(strings.Split(a, ","), func(server string) bool { return slices.Contains(others, server) })
}

func byEnds(snapshots []*snapshot) []*snapshot {
	snapshots = slices.Clone(snapshots)
	for i := 1; i < len(snapshots); i++ {
		for j := i; j > 0 && byTime(snapshots[j], snapshots[j-1]) == 0 && snapshots[j].precedes(snapshots[j-1]); j-- {
			snapshots[j], snapshots[j-1] = snapshots[j-1], snapshots[j]
		}
	}
	return snapshots
}

// orderMatters reports whether sorting would pass a backlog off as cured, or take one from a log that looks like another.
func orderMatters(written, sorted []*snapshot) bool {
	lag, end := latestRows(written).totals()
	sortedLag, sortedEnd := latestRows(sorted).totals()
	return lag > sortedLag+sameLag || sortedLag > lag+sameLag && sortedEnd/implausibleGrowth > end
}

// latestRows gives the last snapshot that has offsets, or an empty one.
func latestRows(snapshots []*snapshot) *snapshot {
	for _, snap := range slices.Backward(snapshots) {
		if snap.rows() != nil {
			return snap
		}
	}
	return new(snapshot)
}

func (s *snapshot) totals() (lag, end int64) {
	for _, row := range s.rows() {
		if row.committed != nil && row.end != nil {
			lag, end = lag+max(0, *row.end-*row.committed), end+*row.end
		}
	}
	return lag, end
}

// dropBeforeTruncation keeps the snapshots since the end of a log last fell: offsets before that count other records.
func (s *series) dropBeforeTruncation(timed bool) {
	first, ends := 0, map[observation.PartitionID]int64{}
	for i, snap := range s.snapshots {
		var fallen []observation.PartitionID
		for id, row := range snap.rows() {
			if row.end != nil && *row.end < ends[id] {
				fallen = append(fallen, id)
			}
		}
		if len(fallen) > 0 {
			id, or := slices.MinFunc(fallen, observation.PartitionID.Compare), ""
			if !timed {
				or = ", unless the newest paste was given first"
			}
			first, s.apart = i, fmt.Sprintf(endFell, names([]observation.PartitionID{id}), words.Number(ends[id]), words.Number(*snap.rows()[id].end), or)
			clear(ends)
		}
		for id, row := range snap.rows() {
			if row.end != nil {
				ends[id] = *row.end
			}
		}
	}
	s.snapshots = s.snapshots[first:]
}

// date gives every snapshot a time, or none. One without offsets need not have its own: it then takes that of the one before.
func (r *Reader) date(snapshots []*snapshot) {
	measured := slices.DeleteFunc(slices.Clone(snapshots), func(snap *snapshot) bool { return snap.rows() == nil })
	for _, some := range [][]*snapshot{snapshots, measured} {
		times := r.timesOf(some)
		if len(times) == 0 {
			continue
		}
		for i, snap := range some {
			snap.timestamp = times[i]
		}
		last := times[0]
		for _, snap := range snapshots {
			snap.timestamp = cmp.Or(snap.timestamp, last)
			last = snap.timestamp
		}
		return
	}
}
