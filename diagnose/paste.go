package diagnose

import (
	"slices"
	"time"
)

// A Paste is one look at a group through kafka-consumer-groups. It says where each commit
// stood, and never when it was made, so pastes are compared with each other and make no History.
type Paste struct {
	// At is zero unless every paste of the group came with a time.
	At time.Time `json:"at,omitzero"`
	// Zoned is true where the zone of At is known.
	Zoned bool `json:"zoned,omitempty"`
	// Apart is set on the first, and says why other pastes cannot be compared with these.
	Apart string `json:"apart,omitempty"`
	// State is blank where the text does not show it.
	State string `json:"state,omitempty"`
	// Members are the sorted ids of those that it shows. The table of offsets leaves out idle ones.
	Members []string `json:"members,omitempty"`
	// MemberCount is nil where idle members may have been left out.
	MemberCount *int `json:"member_count,omitempty"`
	Idle        int  `json:"idle,omitempty"`
	// Offsets are sorted by partition.
	Offsets []PastedOffset `json:"offsets,omitempty"`
}

// A PastedOffset is one row of the table of offsets. What the row does not show is nil or blank.
type PastedOffset struct {
	PartitionID
	Committed *int64 `json:"committed,omitempty"`
	End       *int64 `json:"end,omitempty"`
	Owner     string `json:"owner,omitempty"`
}

func (p Paste) offset(id PartitionID) PastedOffset {
	if i, found := slices.BinarySearchFunc(p.Offsets, id, PastedOffset.Compare); found {
		return p.Offsets[i]
	}
	return PastedOffset{}
}

func (p Paste) rebalancing() bool { return p.State != Stable && p.State != Empty && p.State != "" }

// lacks reports whether a member is known to be gone. One that a table of offsets does not show may only be idle.
func (p Paste) lacks(member string) bool {
	_, listed := slices.BinarySearch(p.Members, member)
	return !listed && p.listsAll()
}

func (p Paste) listsAll() bool { return p.MemberCount != nil && *p.MemberCount == len(p.Members) }

// changedSince reports whether the group shows signs of a rebalance since an earlier paste.
func (p Paste) changedSince(earlier Paste) bool {
	if p.State == "" || earlier.State == "" {
		return false
	}
	return p.State != earlier.State || slices.ContainsFunc(earlier.Members, p.lacks) || slices.ContainsFunc(p.Members, earlier.lacks) ||
		slices.ContainsFunc(p.Offsets, func(now PastedOffset) bool {
			before := earlier.offset(now.PartitionID)
			return before.Topic != "" && before.Owner != now.Owner
		})
}

func (o *Observation) pasted() bool { return len(o.Pastes) > 0 }

// live reports whether the cluster itself was read, now or for a capture.
func (o *Observation) live() bool { return !o.pasted() && !o.At.IsZero() }

func (o *Observation) lastPaste() Paste { return o.Pastes[len(o.Pastes)-1] }

// unchanged gives the pastes since the last sign of a rebalance.
func (o *Observation) unchanged() []Paste {
	first := max(0, len(o.Pastes)-1)
	for first > 0 && !o.Pastes[first].changedSince(o.Pastes[first-1]) {
		first--
	}
	return o.Pastes[first:]
}

func withOffsets(pastes []Paste) []Paste {
	return only(pastes, func(p Paste) bool { return len(p.Offsets) > 0 })
}

// spanOf is zero for pastes without times.
func spanOf(pastes []Paste) time.Duration {
	if len(pastes) == 0 {
		return 0
	}
	return pastes[len(pastes)-1].At.Sub(pastes[0].At)
}

// pastedChanges counts the pastes that show a rebalance since the one before, and the
// rounds: those in which a member that was seen to arrive is gone again.
func (o *Observation) pastedChanges() (changes, rounds int) {
	var newcomers []string
	seen := map[string]bool{}
	for i, p := range o.Pastes {
		if i > 0 && p.changedSince(o.Pastes[i-1]) {
			changes++
		}
		// A round's successor has to arrive after it, so members that go one after another count once.
		if slices.ContainsFunc(newcomers, p.lacks) {
			rounds, newcomers = rounds+1, nil
		}
		for _, member := range p.Members {
			if !seen[member] && slices.ContainsFunc(o.Pastes[:i], Paste.listsAll) {
				newcomers = append(newcomers, member)
			}
			seen[member] = true
		}
	}
	return changes, rounds
}
