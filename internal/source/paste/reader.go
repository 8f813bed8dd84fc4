// Package paste reads tables of a group by their headers, whichever tool printed them and however people pass them on.
package paste

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

const (
	// maxRows is a hundred snapshots at ten thousand partitions.
	maxRows = 1_000_000
	// maxLine holds a member that lists some thousand partitions.
	maxLine = 64 << 10
	// tableGap is how many other lines may stand between two rows of a table: wrapped ends, warnings or a stack trace.
	tableGap = 50
)

// ErrTooLarge is for more rows than anybody pastes.
var ErrTooLarge = errors.New("the tables have over 1,000,000 rows; describe one group, or give fewer runs")

// A Reader is fed lines, and gathers what they show of each group. The zero one is ready.
type Reader struct {
	// pieces is by group. The tables of 2.0 to 2.2 name none, and go under "" unless a line before them does.
	pieces map[string][]*piece
	// missing has what the tool said of the groups that it could not describe, and unclear a header that was not guessed at.
	missing map[string]string
	unclear string
	topics  topics
	rows    int
	// incomplete has the tables of which rows are missing or unreadable.
	incomplete map[place]bool

	table   table
	summary summary
	// sinceRow counts the lines since the table's last, or its header, and lastRow is where that stood.
	sinceRow int
	lastRow  place
	// servers is the last --bootstrap-server of a command line.
	servers string
	// commanded is the group of the last command line, and noticed that of a warning that no table has followed yet.
	commanded, noticed string
	// timestamps are the lines that give a time. run counts them together with all else that separates two runs of the tool.
	timestamps []timestamp
	run        int
}

// A piece is one table or one warning about a group.
type piece struct {
	mode       mode
	table, run int
	// timestamps is how many lines with a time came before it.
	timestamps int
	// state is blank unless the text states it.
	state       string
	offsets     map[observation.PartitionID]offsetRow
	members     []memberRow
	count       *int
	assignor    string
	coordinator *observation.Broker
	servers     string
	incomplete  bool
	groupType   observation.GroupType
	// earlier is nil unless the source itself gives an earlier sample, and then at are the times of both, if they are known.
	earlier *piece
	at      [2]time.Time
}

const ofOtherType = "is not a consumer group"

var (
	noticeLine   = lazy.Regexp("Consumer group ['‘`](.*)['’`] (has no active members|is rebalancing|does not exist)")
	notFoundLine = lazy.Regexp(`Executing consumer group command failed.*: Group (.+) (not found|` + ofOtherType + `)`)
	groupFlag    = lazy.Regexp(`--group[ =]+(?:'([^']+)'|"([^"$]+)"|([^\s'"$\\]+))`)
	serversFlag  = lazy.Regexp(`--bootstrap-server[ =]+['"]?([^\s'"\\]+)`)
	trailingDate = lazy.Regexp(`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{6,12} |\d{4}-\d\d-\d\d[T ])\d\d:\d\d:\d\d.{0,16}$`)
)

// Line reports whether the line was part of a paste.
func (r *Reader) Line(line string) (bool, error) {
	if r.sinceRow++; r.sinceRow > tableGap && r.table.mode != none {
		r.table = table{id: r.table.id + 1}
	}
	if len(line) > maxLine || line == "" || strings.HasPrefix(line, "\tat ") {
		return false, nil
	}
	// The tool of 3.9 ends its table without a line break, so what date prints next runs into the last row.
	if r.table.mode == offsets && strings.Contains(line, ":") {
		if date := trailingDate().FindStringIndex(line); date != nil && date[0] > len(line)/2 && r.row(line[:date[0]]) {
			line = line[date[0]:]
		}
	}
	taken := r.header(line) || r.notice(line) || r.summaryLine(line) || r.row(line) || r.topicsLine(line) || r.timestamp(line)
	if !taken {
		r.noteOmission(line)
	}
	r.command(line) // a prompt may have run into a row, and the header of watch holds both a command and a time
	if r.rows > maxRows {
		return true, ErrTooLarge
	}
	return taken, nil
}

// EndOfInput keeps one input's table and group from reaching into the next.
func (r *Reader) EndOfInput() {
	r.table, r.commanded, r.noticed, r.servers = table{id: r.table.id + 1}, "", "", ""
	r.summary = summary{}
	r.run++
}

// Groups lists those of which something was read. "" stands for tables that name none.
func (r *Reader) Groups() []string { return slices.Sorted(maps.Keys(r.pieces)) }

// Missing lists the groups that the tool said do not exist.
func (r *Reader) Missing() []string { return slices.Sorted(maps.Keys(r.missing)) }

// Rows counts the rows and warnings so far.
func (r *Reader) Rows() int { return r.rows }

func (r *Reader) header(line string) bool {
	t, found := headerOf(line)
	if !found {
		return false
	}
	t.id, t.group, t.topic = r.table.id+1, cmp.Or(r.noticed, r.summary.group, r.commanded), r.summary.topic
	if t.topic != "" && r.table.mode == offsets {
		t.id-- // kaf prints a header for each topic
	} else if t.topic == "" {
		// Two tables that name no topic are two runs only if something says so. Otherwise they may be of two topics.
		if t.topic = "TOPIC"; r.lastRow.run == r.run && r.table.mode == offsets {
			t.topic += strconv.Itoa(t.id)
		}
	}
	if t.unclear != "" {
		r.unclear, t = t.unclear, table{id: t.id}
	}
	if r.table, r.sinceRow, r.lastRow, r.noticed = t, 0, (place{t.id, r.run}), ""; r.summary.topic == "" {
		r.summary = summary{}
	}
	return true
}

func (r *Reader) notice(line string) bool {
	if !strings.Contains(line, "onsumer group ") {
		return false
	}
	match := noticeLine().FindStringSubmatch(line)
	if match == nil {
		if match = notFoundLine().FindStringSubmatch(line); match == nil {
			return false
		}
	}
	group := strings.Clone(match[1])
	r.rows++
	switch match[len(match)-1] {
	case "has no active members":
		r.add(group, warning).state, r.noticed = observation.Empty, group
	case "is rebalancing":
		r.add(group, warning).state, r.noticed = rebalancing, group
	default:
		if r.missing == nil {
			r.missing = map[string]string{}
		}
		r.missing[group] = strings.Clone(match[2])
	}
	return true
}

// command notes the cluster and the group that a command line names. It does not take the line, since a log may quote one too.
func (r *Reader) command(line string) {
	if !strings.Contains(line, "--") {
		return
	}
	if match := serversFlag().FindStringSubmatch(line); match != nil {
		r.servers = strings.Clone(strings.ToLower(match[1]))
	}
	if !strings.Contains(line, "--describe") && !strings.Contains(line, "--group") {
		return
	}
	if match := groupFlag().FindStringSubmatch(line); match != nil {
		r.commanded, r.noticed = strings.Clone(match[1]+match[2]+match[3]), ""
	}
	r.run++
}

func (r *Reader) timestamp(line string) bool {
	m, found := timestampOf(line)
	if found && len(r.timestamps) < maxRows {
		r.timestamps = append(r.timestamps, m)
		r.run++
	}
	return found
}

func (r *Reader) row(line string) bool {
	t := r.table
	if t.mode == none && !mayBeRow(line) {
		return false // most lines of a log end here
	}
	cells := t.cellsOf(line)
	if cells = cells[min(t.indent, len(cells)):]; t.mode == offsets && len(cells) > 1 && cells[0] == "Total" && cells[1] == "-" {
		return true
	}
	switch t.mode {
	case members:
		group, row, found := t.memberRow(cells)
		if !found {
			return false
		}
		p := r.pieceFor(group, members)
		p.members = append(p.members, row)
	case state:
		group, row, found := t.stateRow(cells)
		if !found {
			return false
		}
		p := r.add(group, state)
		p.state, p.count, p.assignor, p.coordinator = row.state, row.count, row.assignor, row.coordinator
	default:
		group, row, found := t.offsetRow(cells)
		if !found {
			return false
		}
		p := r.pieceFor(group, offsets)
		if stated := r.summary.stated; stated != nil && stated.state == observation.Empty {
			row.cut = false
		}
		// Where grep has removed the headers, only a partition that comes again shows the next run.
		if _, again := p.offsets[row.id]; again {
			if t.mode == offsets && figureCell().MatchString(row.id.Topic) {
				return false // several topics are behind one mask
			}
			p = r.add(group, offsets)
		}
		if row.id.Topic == "" {
			p.members = append(p.members, memberRow{Member: row.owner, partitions: new(0)})
		} else {
			p.offsets[row.id] = row
		}
	}
	r.rows, r.sinceRow, r.lastRow = r.rows+1, 0, place{r.table.id, r.run}
	return true
}

// mayBeRow looks for a partition's number, and for none of the punctuation of a log.
func mayBeRow(line string) bool {
	if strings.ContainsAny(line, "[{=\"") {
		return false
	}
	for cell := range strings.FieldsSeq(line) {
		if cell[0]-'0' <= 9 && strings.Trim(cell, "0123456789") == "" {
			return true
		}
	}
	return false
}

// pieceFor gives the piece that the present table has begun for a group, or a new one.
func (r *Reader) pieceFor(group string, m mode) *piece {
	if all := r.pieces[group]; len(all) > 0 {
		if p := all[len(all)-1]; p.mode == m && p.table == r.table.id && p.run == r.run {
			return p
		}
	}
	return r.add(group, m)
}

func (r *Reader) add(group string, m mode) *piece {
	if r.pieces == nil {
		r.pieces = map[string][]*piece{}
	}
	p := &piece{mode: m, table: r.table.id, run: r.run, timestamps: len(r.timestamps), servers: r.servers, groupType: r.table.groupType}
	if m == offsets {
		p.offsets = map[observation.PartitionID]offsetRow{}
	}
	r.pieces[group] = append(r.pieces[group], p)
	return p
}
