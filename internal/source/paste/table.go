package paste

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// A mode is what the tool was asked for. A warning goes with any of them.
type mode int

const (
	none mode = iota
	warning
	offsets
	members
	state
)

// rebalancing is the state of which the tool warns without naming its step.
const rebalancing = "Rebalancing"

// A table is what a header says of the rows below it. Rows are read by the shape of their cells and not by their
// place in the line: chat and mail squeeze the spaces, some cells are blank, and some hold spaces themselves.
type table struct {
	id      int
	mode    mode
	columns []string
	// indent counts the cells before the first column, such as the prefix of docker compose or of a CI log.
	indent int
	// group is for a table that has no such column.
	group string
}

func headerOf(line string) (table, bool) {
	var t table
	switch {
	case strings.Contains(line, "LOG-END-OFF"):
		t.mode = offsets
	case strings.Contains(line, "#PARTITIONS"):
		t.mode = members
	case strings.Contains(line, "ASSIGNMENT-STRATEGY"):
		t.mode = state
	default:
		return t, false
	}
	cells := cellsOf(line)
	t.indent = slices.IndexFunc(cells, func(cell string) bool {
		return slices.Contains([]string{"GROUP", "TOPIC", "CONSUMER-ID", "COORDINATOR"}, strings.TrimLeft(cell, "`"))
	})
	if t.indent < 0 {
		return t, false
	}
	t.columns = cells[t.indent:]
	t.columns[0] = strings.TrimLeft(t.columns[0], "`")
	if t.indent > 0 && !isPrefix(cells[t.indent-1]) {
		t.indent = 0 // a sentence or a prompt runs into the header alone
	}
	return t, t.mode != offsets || t.has("CURRENT-OFFSET")
}

// isPrefix reports whether a cell ends what a program puts before each line: a time, a name in brackets, or a service's name.
func isPrefix(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.HasSuffix(cell, "$") || strings.HasSuffix(cell, "]") || cell == "#" || cell == "//"
}

func (t table) has(column string) bool { return slices.Contains(t.columns, column) }

// cellsOf drops the marks of a quotation, of a Markdown table and of a code span.
func cellsOf(line string) []string {
	line = strings.TrimRight(strings.TrimLeft(line, "> \t"), "` \t")
	if before, after, found := strings.Cut(line, " | "); found && !strings.Contains(after, "|") && len(strings.Fields(before)) == 1 {
		line = after // docker compose
	}
	return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '|' })
}

// groupOf joins the cells before the first that a row is recognised by.
func (t table) groupOf(cells []string) (string, bool) {
	switch {
	case t.mode == none:
		return strings.Clone(strings.Join(cells, "")), len(cells) <= 1
	case t.has("GROUP"):
		return strings.Clone(strings.Join(cells, " ")), len(cells) > 0
	}
	return t.group, len(cells) == 0
}

type offsetRow struct {
	// id is zero in the row that some versions print for a member with no partition.
	id                    observation.PartitionID
	committed, start, end *int64
	// owner is zero where the partition has none. cut is true where the row ends before it says.
	owner observation.Member
	cut   bool
	// doubtful is true where the numbers do not add up.
	doubtful bool
}

const uuid = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`

var (
	topicName       = lazy.Regexp(`^[a-zA-Z0-9._-]{1,249}$`)
	classicMemberID = lazy.Regexp(`-` + uuid)
	wholeMemberID   = lazy.Regexp(uuid + `|^[\w+/-]{22}$`)
)

// offsetBits lets sums over all rows fit.
const offsetBits = 56

// number reads a cell that holds one, or the dash that stands for none.
func number(cell string) (n *int64, ok bool) {
	if cell == "-" || cell == "unknown" {
		return nil, true
	}
	if first := cell[0]; first != '-' && (first < '0' || first > '9') {
		return nil, false
	}
	value, err := strconv.ParseInt(strings.ReplaceAll(cell, ",", ""), 10, offsetBits)
	return &value, err == nil
}

func (t table) offsetRow(cells []string) (string, offsetRow, bool) {
	if t.isRPK() {
		return t.rpkRow(cells)
	}
	for at := 0; at+3 < len(cells); at++ {
		group, named := t.groupOf(cells[:at])
		if !named {
			if at > 0 {
				break
			}
			continue
		}
		// With no header, the row may or may not have a leader epoch.
		for _, epoch := range []bool{false, true} {
			if t.mode != none && epoch != t.has("LEADER-EPOCH") {
				continue
			}
			if row, found := t.offsetsAt(cells[at:], epoch); found {
				return group, row, true
			}
		}
		// The topic was masked. Further on, its partition would be taken for a topic.
		if !topicName().MatchString(cells[at]) && hasFigures(cells[at+1:at+1+leastFigures]) {
			break
		}
	}
	return "", offsetRow{}, false
}

// offsetsAt reads the cells from the topic on.
func (t table) offsetsAt(cells []string, epoch bool) (row offsetRow, found bool) {
	first := 2
	if epoch {
		first++
	}
	if len(cells) < first+2 {
		return row, false
	}
	var numbers []*int64
	for _, cell := range cells[1:min(len(cells), first+3)] {
		n, ok := number(cell)
		if !ok {
			return row, false
		}
		numbers = append(numbers, n)
	}
	index, rest := numbers[0], cells[1+len(numbers):]
	row.committed, row.end = numbers[first-1], numbers[first]
	row.owner, row.cut = t.ownerIn(rest)
	if index == nil {
		return row, t.mode != none && cells[0] == "-" && row.owner.ID != ""
	}
	const mostPartitions = 1 << 30
	if *index < 0 || *index > mostPartitions || row.end != nil && *row.end < 0 || !topicName().MatchString(cells[0]) {
		return row, false
	}
	row.id = observation.PartitionID{Topic: strings.Clone(cells[0]), Index: int32(*index)}
	if row.committed != nil && *row.committed < 0 {
		row.committed = nil // the protocol's way to say none
	}
	known := row.committed != nil && row.end != nil
	if len(numbers) == first+1 {
		// The line ends at or in the end offset.
		if t.has("LAG") && (!known || len(cells[first+1]) < len(cells[first])) {
			row.end = nil
		}
		return row, t.mode != none
	}
	lag := numbers[first+1]
	addsUp := known && lag != nil && *lag == *row.end-*row.committed
	row.doubtful = known && !addsUp && len(rest) > 0
	if t.mode == none {
		// Only the arithmetic and the owner tell such a row from any other line of numbers.
		owned := isHost(row.owner.Host)
		return row, owned && (addsUp || lag == nil && !known) || addsUp && slices.Equal(rest, []string{"-", "-", "-"})
	}
	return row, true
}

// isHost knows the forms /10.0.0.1 and name/10.0.0.1, and the bare address that some brokers give.
func isHost(cell string) bool {
	_, err := netip.ParseAddr(cell[strings.LastIndexByte(cell, '/')+1:])
	return err == nil || strings.HasPrefix(cell, "/") && !wholeMemberID().MatchString(cell)
}

func (t table) ownerIn(cells []string) (owner observation.Member, cut bool) {
	if len(cells) == 0 || cells[0] == "-" {
		return owner, len(cells) == 0
	}
	if host := slices.IndexFunc(cells[1:], isHost) + 1; host > 0 {
		// A prompt may have run into the client id. A classic member's id says where that ends, and no other has spaces.
		owner = observation.Member{ID: join(cells[:host]), Host: join(cells[host : host+1]), ClientID: join(cells[host+1 : min(len(cells), 2*host+1)])}
		if client := classicMemberID().ReplaceAllString(owner.ID, ""); client != owner.ID && strings.HasPrefix(owner.ClientID, client) {
			owner.ClientID = client
		}
		return owner, false
	}
	if len(cells) == 3 {
		return observation.Member{ID: join(cells[:1]), Host: join(cells[1:2]), ClientID: join(cells[2:])}, false
	}
	// The start of an id is the same for every member, so it names none.
	if id := join(cells); wholeMemberID().MatchString(id) {
		return observation.Member{ID: id}, false
	}
	return owner, true
}

// join copies, so that a cell does not keep its line in memory.
func join(cells []string) string { return strings.Clone(strings.Join(cells, " ")) }

type memberRow struct {
	observation.Member
	// partitions is nil where the row was cut short.
	partitions *int
}

func (t table) memberRow(cells []string) (group string, row memberRow, found bool) {
	host, first := slices.IndexFunc(cells, isHost), 0
	if t.has("GROUP") {
		first = 1
	}
	if host <= first {
		return "", row, false
	}
	id := cells[first:host]
	if last := len(id) - 1; t.has("GROUP-INSTANCE-ID") && last > 0 && !classicMemberID().MatchString(id[last]) {
		if id[last] != "-" {
			row.InstanceID = join(id[last:])
		}
		id = id[:last]
	}
	row.ID, row.Host = join(id), join(cells[host:host+1])
	// The client id may be blank, or have spaces.
	rest := cells[host+1:]
	if at := slices.IndexFunc(rest, func(cell string) bool { return strings.Trim(cell, "0123456789") == "" }); at >= 0 {
		count, _ := strconv.Atoi(rest[at])
		row.partitions, rest = &count, rest[:at]
	}
	row.ClientID = join(rest)
	group, found = t.groupOf(cells[:first])
	return group, row, found
}

type stateRow struct {
	state, assignor string
	count           *int
	coordinator     *observation.Broker
}

var states = []string{observation.Stable, observation.Empty, "PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling"}

func (t table) stateRow(cells []string) (group string, row stateRow, found bool) {
	node := slices.IndexFunc(cells, func(cell string) bool {
		return strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")") && strings.Trim(cell, "(0123456789)") == ""
	})
	if node < 1 {
		return "", row, false
	}
	rest := cells[node+1:]
	at := slices.IndexFunc(rest, func(cell string) bool { return slices.Contains(states, cell) })
	if at < 0 || at > 1 {
		return "", row, false
	}
	id, _ := strconv.ParseInt(strings.Trim(cells[node], "()"), 10, 32)
	row = stateRow{state: join(rest[at : at+1]), assignor: strings.TrimPrefix(join(rest[:at]), "-"), coordinator: &observation.Broker{ID: int32(id), Address: join(cells[node-1 : node])}}
	if column := slices.Index(t.columns, "#MEMBERS") - slices.Index(t.columns, "STATE") + at; column > at && column < len(rest) {
		if count, err := strconv.Atoi(rest[column]); err == nil && count >= 0 {
			row.count = &count
		}
	}
	group, found = t.groupOf(cells[:node-1])
	return group, row, found
}
