package paste

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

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

// groupOf joins the cells before the first that a row is recognised by.
func (t table) groupOf(cells []string) (string, bool) {
	if t.has(groupColumn) {
		return join(cells), len(cells) > 0
	}
	return t.group, len(cells) == 0
}

type offsetRow struct {
	// id is zero in the row that some versions print for a member with no partition.
	id                    observation.PartitionID
	committed, start, end *int64
	// lag is nil unless it is all that the row shows.
	lag *int64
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

// thousands has no point, which may as well be a decimal one.
var thousands = strings.NewReplacer(",", "", " ", "", "\u00a0", "", "\u202f", "")

// number reads a cell that holds one, or the dash that stands for none.
func number(cell string) (n *int64, ok bool) {
	if cell == "-" || cell == "unknown" {
		return nil, true
	}
	if first := cell[0]; first != '-' && (first < '0' || first > '9') {
		return nil, false
	}
	value, err := strconv.ParseInt(thousands.Replace(strings.TrimSuffix(cell, ".0")), 10, offsetBits)
	return &value, err == nil
}

// headerless are the forms of a row of kafka-consumer-groups, for where grep has removed the header.
var headerless = [][]column{
	{groupColumn, topicColumn, partitionColumn, committedColumn, endColumn, lagColumn, ownerColumn},
	{groupColumn, topicColumn, partitionColumn, detailColumn, committedColumn, endColumn, lagColumn, ownerColumn},
	{topicColumn, partitionColumn, committedColumn, endColumn, lagColumn, ownerColumn},
}

func (t table) offsetRow(cells []string) (group string, row offsetRow, found bool) {
	if t.mode == none {
		// Only the arithmetic and the owner tell such a row from any other line of numbers.
		for _, t.columns = range headerless {
			group, row, found = t.readOffsets(cells)
			unowned := row.committed != nil && row.end != nil && slices.Equal(cells[len(cells)-3:], []string{"-", "-", "-"})
			if found && row.id.Topic != "" && !row.doubtful && (isHost(row.owner.Host) || unowned) {
				return group, row, true
			}
		}
		return "", row, false
	}
	// A group's id may have spaces. Where the topic was masked, its partition must not be taken for a topic.
	for group, row, found = t.readOffsets(cells); !found && t.separator == 0 && t.columns[0] == groupColumn && len(cells) > leastFigures+2 &&
		!hasFigures(cells[2:2+leastFigures]); group, row, found = t.readOffsets(cells) {
		cells = slices.Concat([]string{cells[0] + " " + cells[1]}, cells[2:])
	}
	return group, row, found
}

func (t table) readOffsets(cells []string) (group string, row offsetRow, found bool) {
	var text [detailColumn + 1]string
	var figure [lagColumn + 1]*int64
	text[groupColumn], text[topicColumn] = t.group, t.topic
	for i, c := range t.columns[:min(len(t.columns), len(cells))] {
		if text[c] = cells[i]; c >= partitionColumn && c <= lagColumn {
			if figure[c], found = number(cells[i]); !found {
				return "", row, false
			}
		}
	}
	if t.has(committedColumn) && text[committedColumn] == "" || text[endColumn]+text[lagColumn] == "" {
		return "", row, false
	}
	row.owner, row.cut = t.ownerIn(cells, text[hostColumn], text[clientColumn])
	index := figure[partitionColumn]
	if index == nil {
		return strings.Clone(text[groupColumn]), row, text[topicColumn] == "-" && row.owner.ID != ""
	}
	const mostPartitions = 1 << 30
	row.id = observation.PartitionID{Topic: strings.Clone(text[topicColumn]), Index: int32(*index)}
	row.start = figure[startColumn]
	t.settleFigures(&row, figure[committedColumn], figure[endColumn], figure[lagColumn])
	// The line may end within the number that comes last.
	if last := len(cells) - 1; last < len(t.columns)-1 && t.columns[last] == endColumn && t.separator == 0 &&
		(row.committed == nil || len(text[endColumn]) < len(text[committedColumn])) {
		row.end = nil
	} else if last < len(t.columns)-1 && t.columns[last] == lagColumn {
		row.doubtful = false
	}
	found = *index >= 0 && *index <= mostPartitions && observation.ValueOf(row.end) >= 0 && topicName().MatchString(row.id.Topic) &&
		row.id.Topic != "-"
	return strings.Clone(text[groupColumn]), row, found
}

// settleFigures works out the offset that a table has no column for.
func (t table) settleFigures(row *offsetRow, committed, end, lag *int64) {
	if committed != nil && *committed < 0 {
		committed = nil // the protocol's way to say none
	}
	switch row.committed, row.end = committed, end; {
	case committed != nil && end != nil && t.has(lagColumn):
		// rpk counts only what is in the log.
		inLog := !t.has(startColumn) || *committed <= *end && observation.ValueOf(row.start) <= *committed
		row.doubtful = inLog && (lag == nil || *lag != *end-*committed)
	case lag == nil || *lag < 0:
	case committed != nil && !t.has(endColumn):
		row.end = new(*committed + *lag)
	case end != nil && !t.has(committedColumn) && *lag <= *end:
		row.committed = new(*end - *lag)
	case !t.has(committedColumn) && !t.has(endColumn):
		row.lag = lag
	}
}

// isHost knows the forms /10.0.0.1 and name/10.0.0.1, and the bare address that some brokers give.
func isHost(cell string) bool {
	_, err := netip.ParseAddr(cell[strings.LastIndexByte(cell, '/')+1:])
	return err == nil || strings.HasPrefix(cell, "/") && !wholeMemberID().MatchString(cell)
}

// ownerIn goes by the header where it can. After spaces, an id may itself have some, and rpk leaves cells blank.
func (t table) ownerIn(cells []string, host, client string) (owner observation.Member, cut bool) {
	at := slices.Index(t.columns, ownerColumn)
	if at < 0 || at >= len(cells) {
		return owner, at < 0 || !t.has(startColumn)
	}
	if cells = cells[at:]; cells[0] == "-" {
		return owner, false
	}
	if at+1 < len(t.columns) && t.columns[at+1] != hostColumn || t.separator != 0 {
		return observation.Member{ID: join(cells[:1]), Host: strings.Clone(host), ClientID: strings.Clone(client)}, false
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
	if t.has(groupColumn) {
		first = 1
	}
	if !t.has(hostColumn) && len(cells) >= len(t.columns) { // kafka-streams-groups
		row.ID = join(cells[first : first+1])
		group, found = t.groupOf(cells[:first])
		return group, row, found && wholeMemberID().MatchString(row.ID)
	}
	if host <= first {
		return "", row, false
	}
	id := cells[first:host]
	if last := len(id) - 1; t.has(instanceColumn) && last > 0 && !classicMemberID().MatchString(id[last]) {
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

var states = []string{observation.Stable, observation.Empty, "PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling", "NotReady"}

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
	if column := slices.Index(t.columns, memberCountColumn) - slices.Index(t.columns, stateColumn) + at; column > at && column < len(rest) {
		if count, err := strconv.Atoi(rest[column]); err == nil && count >= 0 {
			row.count = &count
		}
	}
	group, found = t.groupOf(cells[:node-1])
	return group, row, found
}
