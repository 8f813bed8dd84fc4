package observation

import (
	"slices"
	"time"
)

// A Source is where a History came from.
type Source string

// The offsets log misses nothing. Watching misses what happens between two samples.
const (
	FromOffsetsLog Source = "offsets-log"
	FromWatching   Source = "watching"
	// FromPrometheus is a History that Scrapes go before.
	FromPrometheus Source = "prometheus"
)

// History is what happened to a group's membership. Its lists are oldest first.
type History struct {
	Source Source `json:"source"`
	// From is where the history begins. It is complete since Unbroken, which is
	// later where earlier calls left samples with pauses between them.
	From     time.Time `json:"from"`
	Unbroken time.Time `json:"unbroken"`
	// CommitsFrom is set where commits are known from a later time than members, as a share group's may be.
	CommitsFrom time.Time `json:"commits_from,omitzero"`
	// Whole is true where the group did not exist before From.
	Whole      bool          `json:"whole,omitempty"`
	Rebalances []Rebalance   `json:"rebalances,omitempty"`
	Stays      []Lifetime    `json:"stays,omitempty"`
	States     []StateChange `json:"states,omitempty"`
	// Resolution is the longest time between two samples since Unbroken. It is zero for the offsets log.
	Resolution time.Duration `json:"resolution,omitempty"`
	// Pauses are the times between From and Unbroken in which no sample was taken.
	Pauses []Pause `json:"pauses,omitempty"`
	// LastRecord is when the coordinator last wrote for any group: a recent one shows that the clocks agree.
	LastRecord time.Time `json:"last_record,omitzero"`
}

// A Pause lasts from one sample to the next. What changed during it has the time To.
type Pause struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Epochs is by how much the group's epoch rose. A classic group shows none.
	Epochs int `json:"epochs,omitempty"`
	// Resolution is that of the samples before it.
	Resolution time.Duration `json:"resolution,omitempty"`
}

// A Rebalance is a generation of a classic group, or an epoch of any other.
// The last one before the History is kept too.
type Rebalance struct {
	At time.Time `json:"at"`
	// Epoch is nil where a classic group was watched, since it does not show its generation.
	Epoch   *int32 `json:"epoch,omitempty"`
	Members int    `json:"members"`
}

// A Lifetime is one member's time in the group. Member is as it was last seen.
type Lifetime struct {
	Member Member `json:"member"`
	// Joined is zero for a member that was there before the History, and Left for one that still is.
	// The offsets log dates both by the generation that followed, if the group is classic.
	Joined time.Time `json:"joined,omitzero"`
	Left   time.Time `json:"left,omitzero"`
	// FirstAssigned and LastAssigned are when it was first and last handed partitions.
	FirstAssigned time.Time `json:"first_assigned,omitzero"`
	LastAssigned  time.Time `json:"last_assigned,omitzero"`
	// Rough is true where it joined or left while nobody watched. That time is when it was noticed.
	Rough bool `json:"rough,omitempty"`
}

// ForgetUntil leaves the lifetime of a member that was still there at a time as if the History began then.
func (l *Lifetime) ForgetUntil(t time.Time) {
	for _, at := range []*time.Time{&l.Joined, &l.FirstAssigned, &l.LastAssigned} {
		if !at.After(t) {
			*at = time.Time{}
		}
	}
	l.Rough = l.Rough && (!l.Joined.IsZero() || !l.Left.IsZero())
}

// A StateChange is a state that a watch saw begin.
type StateChange struct {
	At    time.Time `json:"at"`
	State string    `json:"state"`
}

// RebalancesSince counts the generations or epochs since t that ended with members.
func (h History) RebalancesSince(t time.Time) int {
	count := 0
	for _, r := range h.Rebalances {
		if r.Members > 0 && !r.At.Before(t) {
			count++
		}
	}
	return count
}

// LatestMembers gives the members, or, while the group is empty or hides their
// subscriptions, those that held partitions last.
func (o *Observation) LatestMembers() []Member {
	if ShowSubscriptions(o.Group.Members) {
		return o.Group.Members
	}
	var newest time.Time
	for _, s := range o.History.Stays {
		if s.LastAssigned.After(newest) {
			newest = s.LastAssigned
		}
	}
	var members []Member
	for _, s := range o.History.Stays {
		if len(s.Member.Topics) > 0 && (s.Left.IsZero() || s.Left.After(newest)) {
			members = append(members, s.Member)
		}
	}
	if len(members) == 0 {
		return o.Group.Members
	}
	return members
}

// ShowSubscriptions reports whether there are members, and the topics of each are known.
func ShowSubscriptions(members []Member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m Member) bool { return len(m.Topics) == 0 })
}
