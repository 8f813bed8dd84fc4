package paste

import (
	"encoding/csv"
	"slices"
	"strings"
	"unicode"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A column is what a header's cell means.
type column int

const (
	otherColumn column = iota
	groupColumn
	topicColumn
	partitionColumn
	committedColumn
	startColumn
	endColumn
	lagColumn
	ownerColumn
	hostColumn
	clientColumn
	instanceColumn
	stateColumn
	memberCountColumn
	// offsetColumn does not say which offset it is. detailColumn is known, and not needed.
	offsetColumn
	detailColumn
)

// columnNames are those of Kafka's tools, Confluent's CLI, rpk, kaf and the web consoles, without case, spaces and punctuation.
var columnNames = [][]string{
	groupColumn:     {"group", "groupid", "consumergroup", "consumergroupid"},
	topicColumn:     {"topic", "topicname"},
	partitionColumn: {"partition", "partitionid"},
	committedColumn: {"currentoffset", "groupoffset", "consumeroffset", "committed", "committedoffset", "lastcommittedoffset"},
	startColumn:     {"logstartoffset", "startoffset", "firstoffset", "earliestoffset", "beginningoffset"},
	endColumn: {"logendoffset", "endoffset", "lastoffset", "latestoffset", "highwatermark", "logsize",
		"logendoff", "logendoffs", "logendoffse"},
	lagColumn:         {"lag", "offsetlag", "consumerlag", "messagesbehind"},
	ownerColumn:       {"consumerid", "consumer", "memberid", "member", "assignedmember", "owner"},
	hostColumn:        {"host"},
	clientColumn:      {"clientid", "client"},
	instanceColumn:    {"groupinstanceid", "instanceid", "instance"},
	stateColumn:       {"state"},
	memberCountColumn: {"members"},
	offsetColumn:      {"offset"},
	detailColumn: {"leaderepoch", "partitions", "assignment", "assignments", "currentassignment", "currentepoch",
		"targetassignment", "targetepoch", "process", "coordinator", "id", "assignmentstrategy", "assignor", "cluster", "metadata"},
}

func columnNamed(name string) column {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	return column(max(0, slices.IndexFunc(columnNames, func(names []string) bool { return slices.Contains(names, name) })))
}

// A table is what a header says of the rows below it. Rows are read by their cells and not by their place in the line,
// since chat and mail squeeze the spaces.
type table struct {
	id      int
	mode    mode
	columns []column
	// separator is zero for spaces.
	separator rune
	// indent counts the cells before the first column, such as the prefix of a CI log.
	indent int
	// group and topic are for a table that has no such column.
	group, topic string
	// unclear is a cell of the header that could mean two things. groupType is blank unless the header is of that type's own tool.
	unclear   string
	groupType observation.GroupType
}

func (t table) has(c column) bool { return slices.Contains(t.columns, c) }

var bars = strings.NewReplacer("│", "|", "┃", "|", "║", "|")

func headerOf(line string) (t table, found bool) {
	const longestHeader, leastColumns = 500, 3
	named := strings.Contains(line, "ARTITION") || strings.Contains(line, "artition") || strings.Contains(line, "STATE") ||
		strings.Contains(line, "ASSIGNMENT")
	if !named || len(line) > longestHeader || strings.ContainsAny(line, "{=") ||
		strings.Contains(line, "partition") && !strings.Contains(line, "offset") && !strings.Contains(line, "lag") {
		return t, false // most lines of a log end here
	}
	for _, separator := range ",;\t|" {
		if strings.Count(bars.Replace(line), string(separator)) >= leastColumns-1 && !strings.Contains(line, "\t\t") {
			t.separator = separator
		}
	}
	cells := t.cellsOf(line)
	for at := 0; at < len(cells); at++ {
		// Between spaces, a name may be of several words.
		for words := min(3, len(cells)-at); words > 1 && t.separator == 0 && columnNamed(cells[at]) != offsetColumn; words-- {
			if name := strings.Join(cells[at:at+words], " "); columnNamed(name) != otherColumn && name != strings.ToUpper(name) {
				cells = slices.Replace(cells, at, at+words, name)
				break
			}
		}
	}
	t.columns = list.Map(cells, columnNamed)
	t.indent = max(0, slices.IndexFunc(t.columns, func(c column) bool { return c != otherColumn }))
	if cells, t.columns = cells[t.indent:], t.columns[t.indent:]; t.separator == 0 && t.indent > 0 && !isPrefix(t.cellsOf(line)[t.indent-1]) {
		t.indent = 0 // a sentence or a prompt runs into the header alone
	}
	switch {
	case len(cells) < leastColumns || !list.Most(t.columns, func(c column) bool { return c != otherColumn }):
	case t.has(partitionColumn) && (t.has(lagColumn) || t.has(endColumn) && (t.has(committedColumn) || t.has(offsetColumn))):
		t.mode = offsets
		t.settleOffsets(cells)
	case t.has(ownerColumn) && !t.has(partitionColumn) && t.has(detailColumn):
		t.mode = members
	case t.has(stateColumn) && t.has(detailColumn):
		t.mode = state
	}
	return t, t.mode != none
}

// settleOffsets takes a bare OFFSET for the commit only beside an end, and a start for a share group's only where it stands alone.
func (t *table) settleOffsets(names []string) {
	for i, c := range t.columns {
		switch {
		case c == offsetColumn && t.has(endColumn) && !t.has(committedColumn):
			t.columns[i] = committedColumn
		case c == startColumn && names[i] == "START-OFFSET" && !t.has(committedColumn) && !t.has(endColumn):
			t.columns[i], t.groupType = committedColumn, observation.Share
		case names[i] == "OFFSET-LAG":
			t.groupType = observation.Streams
		case c == offsetColumn, c >= partitionColumn && c <= lagColumn && slices.Index(t.columns, c) < i:
			t.unclear = strings.Clone(names[i])
		}
	}
}

// isPrefix reports whether a cell stands before each row too: a column that is not known, a time, or a name in brackets.
func isPrefix(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.HasSuffix(cell, "$") || strings.HasSuffix(cell, "]") || cell == "#" ||
		cell == "//" || strings.Trim(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == ""
}

// cellsOf drops the marks of a quotation and of a code span. A blank cell becomes the dash by which Kafka's tools say none.
func (t table) cellsOf(line string) []string {
	line = strings.TrimRight(strings.TrimLeft(bars.Replace(line), "> "), "` ")
	if before, after, found := strings.Cut(line, " | "); found && !strings.Contains(after, "|") && len(strings.Fields(before)) == 1 {
		line = after // docker compose
	}
	if t.separator == 0 || t.mode > offsets {
		return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == t.separator })
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes = t.separator, true
	cells, _ := reader.Read() // a line that is no row has no cells
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] == "" {
			cells[i] = "-"
		}
	}
	return cells
}
