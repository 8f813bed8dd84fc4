// Package logs finds what consumers and coordinators logged about their groups, plain or as JSON lines. It keeps
// kinds, times and names, in bounded memory, and none of a line's other text: that may hold a payload or a secret.
package logs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	// Crowded is true where a group was left out for being one too many.
	Crowded bool

	// threads gives the group of a Spring listener's thread, or blank where the inputs differ.
	threads      map[string]string
	unrecognised int

	cutoff cutoff
	input  input
	lower  []byte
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
	// trace takes the stack trace below the last line, if that was one of a failure.
	trace *trace
	// days counts the midnights in a log that has no dates.
	days int
	ends [clocks]time.Time
	// sides says who wrote it.
	sides [2]bool
}

// NewReader follows the groups that are wanted.
func NewReader(wanted func(group string) bool) *Reader {
	return &Reader{wanted: wanted, groups: map[string]*events{}, others: map[string]bool{}, threads: map[string]string{}}
}

// unescape undoes what some JSON encoders do to plain characters, and Docker's wrapping of a JSON line.
func unescape(line string) string {
	var docker struct{ Log string }
	if strings.HasPrefix(line, `{"log":"{`) && json.Unmarshal([]byte(line), &docker) == nil {
		line = docker.Log
	}
	if strings.Contains(line, `\u00`) {
		for _, c := range "='<>`" {
			line = strings.ReplaceAll(strings.ReplaceAll(line, fmt.Sprintf(`\u%04x`, c), string(c)), fmt.Sprintf(`\u%04X`, c), string(c))
		}
	}
	return line
}

// Line reads one line.
func (r *Reader) Line(line string) {
	in := &r.input
	if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "at ") {
		in.readTrace(line)
		return
	}
	line = unescape(line)
	timed := in.keepTime(line)
	if timed {
		in.trace = nil
	}
	in.readTrace(line)
	r.lower = lowerASCII(r.lower, line)
	prefix := javaPrefixOf(line)
	m, index := phrases().match(line, r.lower)
	if index < 0 && timed && isTrouble(line) && !r.cutoff.surelyAfter(in.at, in.clock) {
		r.unrecognised++
	}
	if index < 0 && prefix.group == "" {
		return
	}
	in.sides[side(m.ByBroker)] = true
	group := cmp.Or(m.group, prefix.group)
	alias := in.thread
	if m.ByBroker {
		alias = m.Member
	}
	if task, found := strings.CutPrefix(prefix.client, observation.ConnectClientPrefix); found || m.Task != "" {
		alias = cmp.Or(m.Task, task)
		group = cmp.Or(group, in.aliases[alias], observation.ConnectGroupPrefix+alias[:max(0, strings.LastIndexByte(alias, '-'))])
	}
	if group != "" {
		r.noteThread(group)
		r.name(group, alias, m.Kind == mention || !m.ByBroker)
	} else {
		group = in.aliases[alias]
	}
	if m.Kind == mention || r.cutoff.surelyAfter(in.at, in.clock) {
		return
	}
	m.At, m.InstanceID, m.Client = in.at, cmp.Or(m.InstanceID, strings.Clone(prefix.instance)), strings.Clone(prefix.client)
	e := event{LogEvent: m.LogEvent, clock: in.clock, phrase: index}
	if in.followFailure(&e, line); e.Kind == seek {
		return
	}
	e.quoted = prefix.client == "" && !isLogLine(line, timed)
	into := &in.ungrouped
	if group != "" {
		into = r.groups[group]
	}
	if into != nil {
		into.add(e)
	}
}

func side(byBroker bool) int {
	if byBroker {
		return 1
	}
	return 0
}

// keepTime reports whether the line has a time of its own.
func (in *input) keepTime(line string) bool {
	at, c := stampOf(line)
	if thread := listenerThreadOf(line); c != noClock || thread != "" {
		in.thread = thread
	}
	if c == noClock {
		return false
	}
	if c == timeOfDay {
		if at = at.AddDate(0, 0, in.days); in.clock == timeOfDay && in.at.Sub(at) > 12*time.Hour {
			at, in.days = at.AddDate(0, 0, 1), in.days+1
		}
	}
	if in.at, in.clock = at, c; at.After(in.ends[c]) {
		in.ends[c] = at
	}
	return true
}

// listenerThreadOf finds the end of a Spring listener's thread name, such as 1-0-C-1. Its errors name no group, but its client's lines do.
func listenerThreadOf(line string) string {
	at := strings.Index(line, "-C-")
	if at < 0 {
		return ""
	}
	const kept = len("ntainer#1-0") // what Spring Boot's own layout leaves of it
	end := len(line) - len(strings.TrimLeft(line[at+len("-C-"):], "0123456789"))
	return line[max(0, at-kept):end]
}

// A javaPrefix is what the Java client puts before each message.
type javaPrefix struct{ group, client, instance string }

func javaPrefixOf(line string) (p javaPrefix) {
	_, text, found := strings.Cut(line, "[Consumer ")
	if text, _, _ = strings.Cut(text[:min(len(text), 3*longestName)], "] "); !found || strings.ContainsAny(text, `"{}`) {
		return p
	}
	text, p.group, _ = strings.Cut(strings.TrimSuffix(text, "]"), ", groupId=")
	text, p.client, found = strings.Cut(text, "clientId=")
	if !found || p.group == "null" || len(p.group) > longestName {
		return javaPrefix{}
	}
	p.instance = strings.TrimSuffix(strings.TrimPrefix(text, "instanceId="), ", ")
	return p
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
	in := r.input
	r.input = input{}
	understood := in.sides != [2]bool{}
	if understood && in.first == "" && r.groups[""] == nil {
		r.groups[""] = new(events)
	}
	if ungrouped := in.ungrouped.all(); in.several {
		r.Unplaced += len(ungrouped)
	} else if into := r.groups[in.first]; into != nil {
		for _, e := range ungrouped {
			into.add(e)
		}
	}
	// An input in which nothing happened shows that time passed, whoever wrote it.
	for s, wrote := range in.sides {
		for c, end := range in.ends {
			if (wrote || !understood) && end.After(r.ends[s][c]) {
				r.ends[s][c] = end
			}
		}
	}
	return understood
}

// Groups lists the wanted groups that were named. "" stands for the inputs that name none.
func (r *Reader) Groups() []string { return slices.Sorted(maps.Keys(r.groups)) }

// Others lists some of the groups that were named and not wanted.
func (r *Reader) Others() []string { return slices.Sorted(maps.Keys(r.others)) }
