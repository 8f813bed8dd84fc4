package paste

import (
	"slices"
	"strconv"
	"strings"
)

// A summary is the lines of names and values that rpk, kaf and the consoles print above their tables.
type summary struct {
	group, topic string
	// stated is nil until a line has given the state, which tells a summary from other text.
	stated *piece
}

func (r *Reader) summaryLine(line string) bool {
	s := &r.summary
	if s.group == "" && !strings.Contains(line, "GROUP ") && !strings.Contains(line, "GROUP\t") && !strings.Contains(line, "Group ID:") {
		return false // most lines of a log end here
	}
	cells := table{}.cellsOf(strings.Replace(line, "Group ID:", "GROUP ", 1))
	if len(cells) == 0 {
		return false
	}
	switch name, value := cells[0], join(cells[1:]); {
	case name == "GROUP" && len(cells) == 2:
		*s = summary{group: value}
		return false
	case s.stated == nil && (name == "STATE" || name == "State:") && slices.Contains(states, value):
		r.table = table{id: r.table.id + 1}
		r.run++
		r.rows++
		s.stated = r.add(s.group, state)
		s.stated.state = value
	case s.stated == nil:
		return false
	case name == "BALANCER" || name == "Protocol:":
		s.stated.assignor = value
	case name == "MEMBERS":
		if count, err := strconv.Atoi(value); err == nil && count >= 0 {
			s.stated.count = &count
		}
	case name == "Members:":
		*s, r.table = summary{}, table{id: r.table.id + 1}
	case value == "" && strings.HasSuffix(name, ":"):
		s.topic = strings.Clone(strings.TrimSuffix(name, ":"))
	default:
		return name == "Total"
	}
	return true
}
