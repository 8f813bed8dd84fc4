// Package story builds an observation from a few lines of text, for tests of the analysis.
package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A story tells a group's last hour in a few lines, as the offsets log would show it. Times are seconds before now.
// PARTITIONS is a list such as orders-0,orders-1.
//
//	input   PARTITIONS RATE [AT=RATE ...]   records a second on each, for two hours, changing at those times
//	member  NAME [FROM]..[TO] PARTITIONS    a lifetime; options instance=, host=, topics=. PARTITIONS may be "none"
//	commits PARTITIONS [FROM]..[TO] every=S all that has come; options rate= (at most so many a second), delay=
//	commit  PARTITIONS AT OFFSET            a single commit
//	json    [PARTITION] {...}               fields of the observation, or of one partition
type story struct {
	o     observation.Observation
	input map[observation.PartitionID]map[float64]float64
	// patches are applied last.
	patches [][2]string
}

const historyFrom, inputFrom = -3600.0, -7200.0

// Now is when every story ends.
var Now = time.Date(2026, 3, 7, 12, 0, 0, 0, time.UTC)

// At is the time of day of a point in a story.
func At(seconds float64) time.Time { return Now.Add(timeline.Duration(seconds)) }

// Tell panics at a line that it cannot read.
func Tell(text string) *observation.Observation {
	s := &story{input: map[observation.PartitionID]map[float64]float64{}, o: observation.Observation{
		At: Now, Watched: observation.LongWatch,
		Group:   observation.Group{ID: "billing", Type: observation.Classic, ProtocolType: "consumer", State: observation.Empty, Assignor: "cooperative-sticky"},
		History: observation.History{Source: observation.FromOffsetsLog, From: At(historyFrom), Unbroken: At(historyFrom)},
	}}
	verbs := map[string]func([]string){"input": s.addInput, "member": s.addMember, "commits": s.addCommits, "commit": s.addCommit, "json": s.addPatch}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			verbs[fields[0]](fields[1:])
		}
	}
	s.addRebalances()
	for i := range s.o.Partitions {
		s.measure(&s.o.Partitions[i])
	}
	for _, patch := range s.patches {
		var target any = &s.o
		if patch[0] != "" {
			target = s.partitions(patch[0])[0]
		}
		if err := json.Unmarshal([]byte(patch[1]), target); err != nil {
			panic(err)
		}
	}
	s.lookUp()
	return &s.o
}

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func options(fields []string) map[string]string {
	all := map[string]string{}
	for _, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		all[key] = value
	}
	return all
}

func (s *story) partitions(list string) (parts []*observation.Partition) {
	for _, id := range ids(list) {
		parts = append(parts, &s.o.Partitions[slices.IndexFunc(s.o.Partitions, func(p observation.Partition) bool { return p.PartitionID == id })])
	}
	return parts
}

func ids(list string) (all []observation.PartitionID) {
	for name := range strings.SplitSeq(list, ",") {
		if cut := strings.LastIndex(name, "-"); cut > 0 {
			all = append(all, observation.PartitionID{Topic: name[:cut], Index: int32(number(name[cut+1:]))})
		}
	}
	return all
}

func (s *story) addInput(fields []string) {
	rates := map[float64]float64{inputFrom: number(fields[1])}
	for from, rate := range options(fields[2:]) {
		rates[number(from)] = number(rate)
	}
	for _, id := range ids(fields[0]) {
		s.input[id], s.o.Partitions = rates, append(s.o.Partitions, observation.Partition{PartitionID: id})
	}
}

// end is that of a log at a time.
func (s *story) end(id observation.PartitionID, when float64) int64 {
	records, until := 0.0, when
	for _, from := range slices.Backward(slices.Sorted(maps.Keys(s.input[id]))) {
		if from < until {
			records, until = records+s.input[id][from]*(until-from), from
		}
	}
	return int64(records)
}

func (s *story) addMember(fields []string) {
	option := options(fields[3:])
	stay := observation.Lifetime{Member: observation.Member{
		ID: fmt.Sprint(fields[0], "-", len(s.o.History.Stays)), ClientID: fields[0], InstanceID: option["instance"], Host: "/" + cmp.Or(option["host"], fields[0]),
		Topics: strings.Split(cmp.Or(option["topics"], "orders"), ","), SessionTimeout: 45 * time.Second, RebalanceTimeout: 5 * time.Minute,
	}}
	for _, id := range ids(fields[2]) {
		stay.Member.Assigned = append(stay.Member.Assigned, observation.Assignment{Topic: id.Topic, Partitions: []int32{id.Index}})
	}
	from, to, _ := strings.Cut(fields[1], "..")
	if from != "" {
		stay.Joined = At(number(from))
		stay.FirstAssigned, stay.LastAssigned = stay.Joined, stay.Joined
	}
	if to != "" {
		stay.Left = At(number(to))
	} else {
		s.o.Group.State, s.o.Group.Members = observation.Stable, append(s.o.Group.Members, stay.Member)
	}
	s.o.History.Stays = append(s.o.History.Stays, stay)
}

func (s *story) addCommits(fields []string) {
	option := options(fields[2:])
	from, to, _ := strings.Cut(fields[1], "..")
	first, last, every := number(cmp.Or(from, fmt.Sprint(historyFrom))), number(cmp.Or(to, "0")), number(option["every"])
	for _, p := range s.partitions(fields[0]) {
		for when := first + every; when <= last; when += every {
			offset := s.end(p.PartitionID, when-number(cmp.Or(option["delay"], "0")))
			if n := len(p.Commits); n > 0 && option["rate"] != "" {
				offset = min(offset, p.Commits[n-1].Offset+int64(math.Round(number(option["rate"])*every)))
			}
			p.Commits = append(p.Commits, observation.Commit{Mark: observation.Mark{At: At(when), Offset: offset}})
		}
	}
}

func (s *story) addCommit(fields []string) {
	for _, p := range s.partitions(fields[0]) {
		p.Commits = append(p.Commits, observation.Commit{Mark: observation.Mark{At: At(number(fields[1])), Offset: int64(number(fields[2]))}})
	}
}

func (s *story) addPatch(fields []string) {
	if strings.HasPrefix(fields[0], "{") {
		fields = slices.Insert(fields, 0, "")
	}
	s.patches = append(s.patches, [2]string{fields[0], strings.Join(fields[1:], " ")})
}

func (s *story) addRebalances() {
	var times []time.Time
	for _, stay := range s.o.History.Stays {
		times = append(times, stay.Joined, stay.Left)
	}
	slices.SortFunc(times, time.Time.Compare)
	for _, when := range slices.DeleteFunc(slices.Compact(times), time.Time.IsZero) {
		present := list.Filter(s.o.History.Stays, func(stay observation.Lifetime) bool {
			return !stay.Joined.After(when) && (stay.Left.IsZero() || stay.Left.After(when))
		})
		s.o.History.Rebalances = append(s.o.History.Rebalances, observation.Rebalance{At: when, Members: len(present)})
	}
	// The record of members reaches back to a rebalance before the history.
	s.o.History.Rebalances = slices.Insert(s.o.History.Rebalances, 0, observation.Rebalance{At: At(inputFrom), Members: 1})
}

func (s *story) measure(p *observation.Partition) {
	end := s.end(p.PartitionID, 0)
	if p.Log = (&observation.Log{LastStable: end, End: end}); len(p.Commits) > 0 {
		p.Committed = new(p.Commits[len(p.Commits)-1].Offset)
	}
	written := sort.Search(-inputFrom, func(i int) bool { return s.end(p.PartitionID, inputFrom+float64(i)) > p.Position() })
	if p.Position() < end {
		p.FirstUnread = &observation.Dating{At: At(inputFrom + float64(written)), Precision: observation.Exact}
	}
}

// lookUp answers the look-ups by timestamp. A topic named as one of dead letters is no part of the group.
func (s *story) lookUp() {
	isDead := func(p observation.Partition) bool { return strings.HasSuffix(p.Topic, ".DLT") }
	s.o.DeadLetters = list.Filter(s.o.Partitions, isDead)
	s.o.Partitions = slices.DeleteFunc(s.o.Partitions, isDead)
	for round := 0; len(diagnose.Measure(&s.o).Lookups(round)) > 0; round++ {
		times := diagnose.Measure(&s.o).Lookups(round)[0].Times
		for _, parts := range [][]observation.Partition{s.o.Partitions, s.o.DeadLetters} {
			for i := range parts {
				for _, when := range times {
					parts[i].DatedEnds = append(parts[i].DatedEnds, observation.Mark{At: when, Offset: s.end(parts[i].PartitionID, when.Sub(Now).Seconds())})
				}
			}
		}
	}
}
