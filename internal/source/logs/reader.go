// Package logs reads any log by what Kafka clients share, and counts its other warnings and errors by shape. It keeps
// kinds, times and names, in bounded memory, and none of a line's other text: that may hold a payload or a secret.
package logs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

const (
	// mostGroups are followed at once where none is asked for.
	mostGroups = 200
	// mostAliases is far more threads and static members than are at work at one time.
	mostAliases = 10_000
)

// ErrManyGroups is for logs in which a group has to be picked first.
var ErrManyGroups = ref.Errorf("the logs name over %d groups; say which one with %s", mostGroups, ref.Group)

// A Reader is fed lines, one input after another.
type Reader struct {
	wanted func(group string) bool
	// groups holds the wanted ones, and under "" the inputs that name no group at all. others holds a few of the rest.
	groups map[string]*events
	others map[string]bool
	// ends is by the side that wrote the input, clients first, and by its clock.
	ends [2][clocks]time.Time
	// Unplaced counts the events that name no group, in inputs that name several.
	Unplaced int
	// ToolErrors is nil unless kafka-consumer-groups printed an error.
	ToolErrors []observation.LogKind
	// Crowded is true where a group was left out for being one too many.
	Crowded bool

	// threads gives the group of a Spring listener's thread, or blank where the inputs differ.
	threads    map[string]string
	shapes     map[uint64]*shape
	shapesSeen int

	cutoff cutoff
	input  input
	entry  entry
	folded []byte
}

// An input is what holds for the present file or text.
type input struct {
	// first is the first group that it names, and several is true once it has named another.
	first   string
	several bool
	// ungrouped holds the events that name no group.
	ungrouped events
	// aliases gives the group of a Spring listener's thread, or of a static member that was replaced.
	aliases map[string]string
	// The time and the thread of the last line that had a time hold for a stack trace below it.
	at     time.Time
	clock  clock
	thread string
	// seeks holds, by thread, the first position of its latest round of seeks.
	seeks map[string]observation.LogEvent
	// days counts the midnights in a log that has no dates.
	days int
	ends [clocks]time.Time
	// sides and libraries say who wrote it.
	sides              [2]bool
	libraries          uint16
	signs              sign
	understood, byTool bool
}

// NewReader follows the groups that are wanted.
func NewReader(wanted func(group string) bool) *Reader {
	return &Reader{wanted: wanted, groups: map[string]*events{}, others: map[string]bool{}, threads: map[string]string{},
		shapes: map[uint64]*shape{}}
}

// Line reads one line, which stands at a place.
func (r *Reader) Line(text string, place observation.LogPlace) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if isFrame(text) {
		r.read(text)
		return
	}
	if r.entry.inTraceback && (strings.HasPrefix(text, `File "`) || text[0] == '^') {
		return
	}
	l := parse(text)
	if l.level != noLevel || !r.entry.continues(&l) {
		r.endEntry()
		r.input.keepTime(&l)
		r.entry = entry{line: l, place: place, prefix: javaPrefixOf(l.text)}
		r.read(l.text)
		r.entry.inTraceback = strings.HasPrefix(l.message, "Traceback (")
		if r.entry.troubled() && r.entry.failure.Exception == "" {
			class, _ := classIn(l.message)
			r.entry.failure.Exception = strings.Clone(class)
		}
	} else {
		r.read(l.message)
	}
	if r.entry.troubled() || r.entry.Kind != mention {
		for below := range strings.Lines(l.below) {
			r.read(strings.TrimSpace(below))
		}
	}
}

// endEntry gives the entry to its group: as a shape if it is a warning or worse, and as the events that it tells of.
func (r *Reader) endEntry() {
	e, in := &r.entry, &r.input
	in.libraries, in.signs = in.libraries|e.libraries, in.signs|e.signs
	if e.logger == "kafkajs" {
		e.set('g', e.line.group)
		e.set('m', e.member)
	}
	kind, fault := e.kind(), e.fault()
	// The tool prints its error, and then the same as a stack trace.
	if in.byTool = e.signs&ofTool != 0 || in.byTool && e.clock == noClock && e.level == noLevel && e.failure.Exception != ""; in.byTool {
		r.ToolErrors = list.Distinct(append(r.ToolErrors, kind, firstOf(faults, e.faults), firstOf(platformErrors, e.platform)))
		return
	}
	if kind == mention && e.phrase == 0 && e.prefix.group == "" && fault == "" && !e.troubled() {
		return
	}
	if e.signs&(ofOther|ofBroker) != 0 && !e.ByBroker && e.prefix.client == "" {
		kind, fault, e.match.group = mention, "", ""
	}
	quoted := e.prefix.client == "" && !e.byProgram()
	if quoted && kind == mention && e.faults|e.platform == 0 && e.phrase == 0 && !strings.Contains(e.text, ": ") {
		return // a person's sentence
	}
	if in.understood = true; e.phrase > 0 || e.prefix.group != "" {
		in.sides[side(e.ByBroker)] = true
	}
	group := r.groupOf(e)
	if r.cutoff.surelyAfter(in.at, in.clock) {
		return
	}
	kinds := slices.DeleteFunc([]observation.LogKind{kind, fault}, func(k observation.LogKind) bool { return k == mention })
	if e.At, e.LogPlace = in.at, e.place; e.troubled() && (group == "" || r.groups[group] != nil) {
		r.count(e, group, kinds)
	}
	into := &in.ungrouped
	if group != "" {
		into = r.groups[group]
	}
	for _, k := range kinds {
		if k == seek {
			in.noteSeek(e.LogEvent)
		} else if into != nil {
			into.add(event{LogEvent: in.eventOf(e, k), clock: in.clock, phrase: e.phrase, quoted: quoted})
		}
	}
}

// groupOf is blank where neither the entry nor an earlier one of its thread, task or member names a group.
func (r *Reader) groupOf(e *entry) string {
	group, alias := cmp.Or(e.match.group, e.prefix.group), r.input.thread
	if e.ByBroker {
		alias = e.Member
	}
	if task, found := strings.CutPrefix(e.prefix.client, observation.ConnectClientPrefix); found || e.Task != "" {
		alias = cmp.Or(e.Task, task)
		group = cmp.Or(group, r.input.aliases[alias], observation.ConnectGroupPrefix+alias[:max(0, strings.LastIndexByte(alias, '-'))])
	}
	if group == "" {
		return r.input.aliases[alias]
	}
	r.noteThread(group)
	r.name(group, alias, e.Kind == mention || !e.ByBroker)
	return group
}

// eventOf completes what the entry says with what the lines before it did.
func (in *input) eventOf(e *entry, kind observation.LogKind) observation.LogEvent {
	out := e.LogEvent
	out.Kind, out.InstanceID, out.Client = kind, cmp.Or(e.InstanceID, strings.Clone(e.prefix.instance)), strings.Clone(e.prefix.client)
	if e.failure.Exception != "" {
		out.Failure = new(e.failure)
	}
	if in.thread != "" {
		out.Framework = observation.Spring
	} else if strings.Contains(e.text, "askId") {
		out.Framework = observation.KafkaStreams
	}
	switch kind {
	case observation.LogRetried, observation.LogBatchRetried:
		if e.phrase > 0 {
			out.PartitionID, out.Offset = in.seeks[in.thread].PartitionID, in.seeks[in.thread].Offset
			delete(in.seeks, in.thread)
		}
		if e.soughtRecord {
			out.Kind = observation.LogRetried
		}
	case observation.LogRestoring:
		out.Unrestored = max(0, sum(e.text, "end=")-sum(e.text, "position="))
	case observation.LogUnresolved, observation.LogUnreachable:
		return out
	}
	out.Broker = "" // any other address may be a record's
	return out
}

// noteSeek keeps the first seek of a round. Spring seeks to the record that failed, and then to the rest of its batch on other partitions.
func (in *input) noteSeek(e observation.LogEvent) {
	if len(in.seeks) == 0 || len(in.seeks) >= mostAliases {
		in.seeks = map[string]observation.LogEvent{}
	}
	if first, open := in.seeks[in.thread]; !open || first.PartitionID == e.PartitionID || e.At.Sub(first.At) > time.Second {
		in.seeks[strings.Clone(in.thread)] = e
	}
}

func side(byBroker bool) int {
	if byBroker {
		return 1
	}
	return 0
}

// keepTime notes a line's time and thread, which hold for those below it that have none.
func (in *input) keepTime(l *line) {
	if l.thread = cmp.Or(l.thread, listenerThreadOf(l.text)); l.clock != noClock || l.thread != "" {
		in.thread = l.thread
	}
	if l.clock == noClock {
		return
	}
	at := l.at
	if l.clock == timeOfDay {
		if at = at.AddDate(0, 0, in.days); in.clock == timeOfDay && in.at.Sub(at) > 12*time.Hour {
			at, in.days = at.AddDate(0, 0, 1), in.days+1
		}
	}
	if in.at, in.clock = at, l.clock; at.After(in.ends[l.clock]) {
		in.ends[l.clock] = at
	}
}

func (r *Reader) noteThread(group string) {
	thread := r.input.thread
	switch known, seen := r.threads[thread]; {
	case thread != "" && !seen && len(r.threads) < mostAliases:
		r.threads[strings.Clone(thread)] = strings.Clone(group)
	case seen && known != "" && known != group:
		r.threads[strings.Clone(thread)] = ""
	}
}

// GroupOf gives the group of a Spring listener's thread, or blank.
func (r *Reader) GroupOf(thread string) string { return r.threads[listenerThreadOf(thread)] }

// name notes that the input speaks of a group.
func (r *Reader) name(group, alias string, keepAlias bool) {
	in := &r.input
	if in.first == "" {
		in.first = strings.Clone(group)
	}
	in.several = in.several || group != in.first
	if keepAlias && alias != "" && in.aliases[alias] != group {
		if len(in.aliases) == 0 || len(in.aliases) >= mostAliases {
			in.aliases = map[string]string{}
		}
		in.aliases[strings.Clone(alias)] = strings.Clone(group)
	}
	switch {
	case r.groups[group] != nil || r.others[group]:
	case !r.wanted(group):
		if len(r.others) < mostGroups {
			r.others[strings.Clone(group)] = true
		}
	case len(r.groups) >= mostGroups:
		r.Crowded = true
	default:
		r.groups[strings.Clone(group)] = new(events)
	}
}

// EndOfInput gives the events that name no group to the only one that the input names. It reports whether any line was understood.
func (r *Reader) EndOfInput() bool {
	r.endEntry()
	in := r.input
	r.input, r.entry = input{}, entry{}
	if in.understood && in.first == "" && r.groups[""] == nil {
		r.groups[""] = new(events)
	}
	if ungrouped := in.ungrouped.all(); in.several {
		r.Unplaced += len(ungrouped)
	} else if into := r.groups[in.first]; into != nil {
		into.libraries |= in.libraries
		ofBrokers := !in.sides[side(false)] && (in.sides[side(true)] || in.signs&ofBroker != 0 && in.libraries == 0)
		for _, e := range ungrouped {
			if e.ByBroker || !ofBrokers { // a broker's own errors are not its clients'
				into.add(e)
			}
		}
	}
	// An input in which nothing happened shows that time passed, whoever wrote it.
	for s, wrote := range in.sides {
		for c, end := range in.ends {
			if (wrote || in.sides == [2]bool{}) && end.After(r.ends[s][c]) {
				r.ends[s][c] = end
			}
		}
	}
	return in.understood
}

// Groups lists the wanted groups that were named. "" stands for the inputs that name none.
func (r *Reader) Groups() []string { return slices.Sorted(maps.Keys(r.groups)) }

// Others lists some of the groups that were named and not wanted.
func (r *Reader) Others() []string { return slices.Sorted(maps.Keys(r.others)) }
