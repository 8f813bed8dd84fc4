package observation

import "time"

// A Paste is one look at a group through kafka-consumer-groups. It says where each commit stood, and never when it was made.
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
	// Lag is nil unless it is all that the row shows.
	Lag *int64 `json:"lag,omitempty"`
}

// UndatedYear is the year of a time in a paste or a log that gives only the time of day. No answer may show its date.
const UndatedYear = 2000
