package paste

import (
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/observation"
)

// A summary is the lines of names and values that rpk and kaf print above their tables.
type summary struct {
	group string
	// stated is nil until a line has given the state, which tells a summary from other text.
	stated *piece
	// topic is the one whose rows kaf prints next.
	topic string
}

// summaryLine reads one line of what rpk group describe or kaf group describe prints around its rows.
func (r *Reader) summaryLine(line string) bool {
	s := &r.summary
	if s.group == "" && !strings.Contains(line, "GROUP ") && !strings.Contains(line, "GROUP\t") && !strings.Contains(line, "Group ID:") {
		return false // most lines of a log end here
	}
	cells := cellsOf(strings.Replace(line, "Group ID:", "GROUP ", 1))
	if len(cells) == 0 {
		return false
	}
	name, value := cells[0], join(cells[1:])
	switch {
	case name == "GROUP" && value != "":
		*s = summary{group: value}
		return false
	case s.stated == nil && (name == "STATE" || name == "State:") && slices.Contains(states, value):
		r.table, r.noticed = table{id: r.table.id + 1}, s.group
		r.run++
		r.rows++
		s.stated = r.add(s.group, state)
		s.stated.state = value
	case s.stated == nil:
		if !strings.HasPrefix(name, "COORDINATOR") && !slices.Contains([]string{"BALANCER", "MEMBERS", "TOTAL-LAG"}, name) {
			*s = summary{}
		}
		return false
	case name == "BALANCER" || name == "Protocol:":
		s.stated.assignor = value
	case name == "MEMBERS":
		if count, err := strconv.Atoi(value); err == nil && count >= 0 {
			s.stated.count = &count
		}
	case name == "Members:":
		*s = summary{}
	case value == "" && strings.HasSuffix(name, ":"):
		s.topic = strings.Clone(strings.TrimSuffix(name, ":"))
	default:
		return s.topic != "" && r.kafRow(cells)
	}
	return true
}

// kafRow reads a partition, its commit, its end and its lag. The header and the totals are taken and dropped.
func (r *Reader) kafRow(cells []string) bool {
	if cells[0] == "Partition" || cells[0] == "Total" || strings.HasPrefix(cells[0], "---") {
		return true
	}
	const figures = 4
	s := r.summary
	row, found := table{mode: offsets}.offsetsAt(append([]string{s.topic}, cells[:min(len(cells), figures)]...), false)
	if !found || len(cells) < figures {
		return false
	}
	row.cut = s.stated.state != observation.Empty // kaf names members by client id, which several may share
	r.pieceFor(s.group, offsets).offsets[row.id] = row
	r.rows++
	return true
}

func (t table) isRPK() bool { return t.has("MEMBER-ID") || t.has("LOG-START-OFFSET") }

// rpkRow reads by the header, and leaves the arithmetic to offsetsAt. Only the cells of the owner can be blank.
func (t table) rpkRow(cells []string) (string, offsetRow, bool) {
	cell := func(column string) string {
		if i := slices.Index(t.columns, column); i >= 0 && i < len(cells) {
			return cells[i]
		}
		return "-"
	}
	start, isNumber := number(cell("LOG-START-OFFSET"))
	if !isNumber || len(cells) <= slices.Index(t.columns, "LOG-END-OFFSET") {
		return "", offsetRow{}, false
	}
	row, found := t.offsetsAt([]string{cell("TOPIC"), cell("PARTITION"), cell("CURRENT-OFFSET"), cell("LOG-END-OFFSET"), cell("LAG"), "-"}, false)
	owner := slices.Index(t.columns, "MEMBER-ID")
	row.start, row.cut = start, owner < 0
	row.doubtful = row.doubtful && *row.committed <= *row.end && (row.start == nil || *row.start <= *row.committed) // else rpk counts only what is in the log
	if rest := cells[min(max(0, owner), len(cells)):]; !row.cut && len(rest) > 0 && rest[0] != "-" {
		row.owner.ID = join(rest[:1])
		if host := slices.IndexFunc(rest, isHost); host > 1 {
			row.owner.ClientID, row.owner.Host = join(rest[host-1:host]), join(rest[host:host+1])
		}
	}
	return t.group, row, found
}
