package app

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var groupHistory = Job{
	Tool:  ref.GroupHistory,
	Title: "Show a group's rebalances, members and lag over time",
	Description: "Show a Kafka consumer group's recent past: each episode of lag with its cause, rebalances, members and commits. " +
		"It answers at once from __consumer_offsets, and otherwise watches the group for 15 to 40 s.",
	AgentAdvice: "covers_seconds says how far back the history is complete.",
	Operands:    "GROUP",
	Examples:    []string{"orders --bootstrap-server localhost:9092", "orders --since-minutes 480 --report post-mortem.html"},
	function:    calls((*App).History),
}

// HistoryArgs are the arguments of History.
type HistoryArgs struct {
	GroupArg
	SinceMinutes int `arg:"since_minutes" min:"1" max:"43200" value:"MINUTES" help:"How far back to look. With Prometheus, lag reaches back days. Default: 60."`
	WindowArg
}

// History is a group's past, oldest first.
type History struct {
	Summary       string             `json:"summary"`
	Group         string             `json:"group"`
	Source        observation.Source `json:"source" jsonschema:"enum=offsets-log,enum=watching"`
	CoversSeconds int64              `json:"covers_seconds"`
	Rebalances    int                `json:"rebalances"`
	Commits       *commitSummary     `json:"commits,omitempty"`
	Episodes      []Episode          `json:"episodes"`
	MoreEpisodes  int                `json:"more_episodes,omitempty"`
	Lag           []pastLag          `json:"lag_over_time,omitempty"`
	Prometheus    *archiveSummary    `json:"prometheus,omitempty"`
	Events        []Event            `json:"events"`
	LeftOut       *LeftOut           `json:"left_out,omitempty"`
	Skipped       []observation.Gap  `json:"skipped"`
	Subject
	// Headline is what the Summary says of the episodes.
	Headline string `json:"-"`
	// Changes has all those of the members, and Verdict the measures, for a page to plot.
	Changes []Change          `json:"-"`
	Verdict *diagnose.Verdict `json:"-"`
}

type commitSummary struct {
	// Records leaves out what was read up to each of the FirstCommits, and is unknown where there are no others.
	Records         *int64  `json:"records,omitempty"`
	FirstCommits    int     `json:"first_commits,omitempty"`
	LastSecondsAgo  *int64  `json:"last_moved_seconds_ago,omitempty"`
	IntervalSeconds float64 `json:"interval_seconds,omitempty"`
}

type pastLag struct {
	SecondsAgo int64 `json:"seconds_ago"`
	// Lag is the least that it was. AtMost is given where it may have been more, since the commits of then are not all known.
	Lag     int64 `json:"lag"`
	AtMost  int64 `json:"lag_at_most,omitempty"`
	Members *int  `json:"members,omitempty"`
}

// archiveSummary says what Prometheus added to lag_over_time.
type archiveSummary struct {
	Exporter      string `json:"exporter"`
	CoversSeconds int64  `json:"covers_seconds"`
	LagBeganAt    string `json:"lag_began_at,omitempty"`
}

// An Event is all that happened at one instant. Joined and Left hold client ids.
type Event struct {
	At string `json:"at"`
	// After is given where it happened at some time between that sample and the one of At.
	After   string   `json:"after,omitempty"`
	Kind    string   `json:"kind" jsonschema:"enum=rebalance,enum=emptied,enum=members,enum=state,enum=deleted"`
	Epoch   *int32   `json:"epoch,omitempty"`
	Members *int     `json:"members,omitempty"`
	State   string   `json:"state,omitempty"`
	Joined  []string `json:"joined,omitempty"`
	Left    []string `json:"left,omitempty"`
	// LastedSeconds is the shortest member lifetime of those that left.
	LastedSeconds float64 `json:"lasted_seconds,omitempty"`
}

const (
	// lagPoints is the most that are given. Half as many are enough for the shape of a curve.
	lagPoints = 16
	// archivePoints shows each hour of a day, or the days and nights of a week.
	archivePoints = 24
	// fewMembers is how many members an event names before it counts the rest.
	fewMembers = 5
	// mostEvents is more than fit into an answer, and spares encoding a week of them.
	mostEvents = 200
)

// ForHistory reads what shows a group's past.
func ForHistory(lookBack time.Duration) Inquiry {
	return Inquiry{kafka.Scope{LookBack: lookBack, Lag: true}, diagnose.Plan{Lookups: lagLookups, Needs: diagnose.HistoryNeeds}}
}

// History reads a group's past.
func (a *App) History(c Call, args HistoryArgs) (*History, error) {
	q := ForHistory(cmp.Or(time.Duration(args.SinceMinutes)*time.Minute, defaultLookBack))
	q.Window = args.window()
	v, err := a.observe(c, args.Group, q)
	if err != nil {
		return nil, err
	}
	if a.addArchive(c, v, q.LookBack); v.Observation.Archive != nil {
		v = diagnose.For(c.Audience, v.Observation)
	}
	return HistoryOf(c, v, func(c Call, at time.Time) (*diagnose.Verdict, error) {
		q := ForDiagnosis()
		q.At, q.Window = at, new(time.Duration(0))
		return a.observe(c, args.Group, q)
	}), nil
}

// HistoryOf puts a group's measures into the result's shape.
func HistoryOf(c Call, v *diagnose.Verdict, diagnoseAt Diagnoser) *History {
	o, h, g := v.Observation, v.Observation.History, v.Group
	r := &History{
		Group: quote.Text(o.Group.ID), Source: h.Source, CoversSeconds: wholeSeconds(o.At.Sub(h.Unbroken)), Rebalances: h.RebalancesSince(h.From),
		Commits: commitsOf(g.AllSamples()), Events: eventsOf(h, deletionsOf(o)), Skipped: skipped(o.Gaps), Subject: Subject{Observation: o},
		Changes: changesOf(g), Verdict: v,
	}
	r.addEpisodes(c, g, diagnoseAt)
	r.addLag(g)
	r.summarise(g)
	r.Keep(mostEvents)
	return r
}

// addLag takes the curve from the cluster as far back as that knows it, and before that from Prometheus.
func (r *History) addLag(g *measure.Group) {
	o := r.Observation
	own := g.PastLag(append(lagTimes(o), o.At))
	if a := o.Archive; a != nil {
		r.Prometheus = &archiveSummary{Exporter: a.Exporter, CoversSeconds: wholeSeconds(o.At.Sub(a.Samples[0].At))}
		if onset, found := g.ArchiveOnset(); found && onset.Sharp {
			r.Prometheus.LagBeganAt = onset.Before.At.UTC().Format(time.RFC3339)
		}
		until := o.At
		if len(own) > 0 {
			until = own[0].At
		}
		for _, s := range a.Peaks(until, archivePoints) {
			r.Lag = append(r.Lag, pastLag{SecondsAgo: wholeSeconds(o.At.Sub(s.At)), Lag: s.Lag, Members: s.Members})
		}
	}
	for _, point := range own {
		r.Lag = append(r.Lag, pastLag{SecondsAgo: wholeSeconds(o.At.Sub(point.At)), Lag: point.AtLeast})
		if point.AtMost > point.AtLeast {
			r.Lag[len(r.Lag)-1].AtMost = point.AtMost
		}
	}
}

func lagLookups(o *observation.Observation, g *measure.Group, round int) []observation.Lookup {
	const episodeRounds = 2 // one to find them, and one to date them
	switch {
	case round == 0:
		return []observation.Lookup{{Times: lagTimes(o)}}
	case round <= episodeRounds:
		return g.EpisodeLookups()
	}
	return nil
}

// lagTimes spreads the points of the lag curve evenly over the history, at instants for which thinning keeps the commits.
func lagTimes(o *observation.Observation) []time.Time {
	return offsetslog.KeptTimes(o.History.From, o.At, max(time.Second, o.At.Sub(o.History.From)/lagPoints))
}

func (r *History) summarise(g *measure.Group) {
	o, h := r.Observation, r.Observation.History
	rebalances, span := words.Count(r.Rebalances, "rebalance"), words.Duration(o.At.Sub(h.From))
	var coverage string
	deleted := deletionsOf(o)
	switch {
	case g.Known.Scraped:
		coverage = fmt.Sprintf(" Its commits and episodes are known for %s, from Prometheus.", words.Duration(measure.Duration(-g.Known.From)))
	case h.Source == observation.FromWatching && h.Unbroken.After(h.From):
		coverage = fmt.Sprintf(" There may have been more: only the last %s were watched without a pause.", words.Duration(o.At.Sub(h.Unbroken)))
	case h.Source == observation.FromWatching:
		coverage = " That is what watching it showed; nothing earlier is known."
	case h.Whole && len(deleted) == 0:
		coverage = " That is its whole history."
	}
	if len(deleted) > 0 {
		coverage += " Its committed offsets were deleted " + words.When(deleted[len(deleted)-1], o.At) + "; only later commits are counted."
	}
	r.Summary = fmt.Sprintf("Group %s had %s in the last %s.%s It is %s now.", quote.Name(o.Group.ID), rebalances, span, coverage, quote.Text(o.Group.State))
	if len(h.Rebalances) > 0 {
		r.Summary += " Its members last changed " + g.When(g.Point(h.Rebalances[len(h.Rebalances)-1].At)) + "."
	}
	r.Headline = describeEpisodes(r.Episodes, o.At)
	r.Summary += r.Commits.describe() + r.Headline
	if a := o.Archive; a != nil {
		peak := slices.MaxFunc(a.Samples, func(a, b observation.Sample) int { return cmp.Compare(a.Lag, b.Lag) })
		r.Summary += fmt.Sprintf(" Lag peaked at %s %s, in %s of samples from %s.%s",
			words.Count(peak.Lag, "record"), words.When(peak.At, o.At), words.Duration(o.At.Sub(a.Samples[0].At)), a.Exporter, diagnose.DescribeArchive(g))
	}
}

// commitsOf is nil where the commits could not be read.
func commitsOf(g *measure.Group) *commitSummary {
	if g.Lacks(observation.PartCommits) {
		return nil
	}
	c := &commitSummary{FirstCommits: g.FirstCommits(), IntervalSeconds: words.Round(g.Commits.Interval)}
	if records := measure.Advance(g.Read, g.Known.From, 0); records > 0 || c.FirstCommits == 0 {
		c.Records = &records
	}
	if last := measure.LastMove(g.Read); last != measure.Never {
		c.LastSecondsAgo = new(wholeSeconds(measure.Duration(-last)))
	}
	return c
}

func (c *commitSummary) describe() string {
	switch {
	case c == nil:
		return ""
	case c.Records == nil:
		return fmt.Sprintf(" It made its first known commit on %s; how many records that covered is unknown.", words.Count(c.FirstCommits, "partition"))
	case c.FirstCommits > 0:
		return fmt.Sprintf(" It committed at least %s; its starting offset on %s is unknown.", words.Count(*c.Records, "record"), words.Count(c.FirstCommits, "partition"))
	}
	return fmt.Sprintf(" It committed %s.", words.Count(*c.Records, "record"))
}

// deletionsOf gives the times, oldest first, at which commits of the group were deleted.
func deletionsOf(o *observation.Observation) (times []time.Time) {
	for _, p := range o.Partitions {
		if p.Deletion != nil {
			times = append(times, p.Deletion.At)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// eventsOf lists the history oldest first.
func eventsOf(h observation.History, deletions []time.Time) []Event {
	byTime := map[int64]*Event{}
	at := func(t time.Time, kind string) *Event {
		if t.Before(h.From) {
			return &Event{}
		}
		if byTime[t.UnixMilli()] == nil {
			byTime[t.UnixMilli()] = &Event{At: t.UTC().Format("2006-01-02T15:04:05.000Z"), Kind: kind}
		}
		return byTime[t.UnixMilli()]
	}
	for _, r := range h.Rebalances {
		e := at(r.At, "rebalance")
		if e.Epoch, e.Members = r.Epoch, &r.Members; r.Members == 0 {
			e.Kind = "emptied"
		}
	}
	for _, deleted := range deletions {
		at(deleted, "deleted")
	}
	for _, s := range h.Stays {
		name := quote.Text(cmp.Or(s.Member.ClientID, s.Member.ID))
		arrival, departure := at(s.Joined, "members"), at(s.Left, "members")
		arrival.Joined, departure.Left = append(arrival.Joined, name), append(departure.Left, name)
		if lasted := words.Round(s.Left.Sub(s.Joined).Seconds()); !s.Joined.IsZero() && !s.Rough {
			departure.LastedSeconds = min(lasted, cmp.Or(departure.LastedSeconds, lasted))
		}
	}
	for _, change := range h.States {
		at(change.At, "state").State = quote.Text(change.State)
	}
	for _, pause := range h.Pauses {
		if e := byTime[pause.To.UnixMilli()]; e != nil {
			e.After = stamp(pause.From)
		}
	}
	events := []Event{}
	for _, ms := range slices.Sorted(maps.Keys(byTime)) {
		e := *byTime[ms]
		e.Joined, e.Left = firstNames(e.Joined), firstNames(e.Left)
		events = append(events, e)
	}
	return events
}

func firstNames(names []string) []string {
	slices.Sort(names)
	if len(names) <= fewMembers {
		return names
	}
	return append(names[:fewMembers], fmt.Sprintf("(%d more)", len(names)-fewMembers))
}

// Keep leaves out all but so many of the newest events.
func (r *History) Keep(events int) {
	older := max(0, len(r.Events)-events)
	r.Events, r.LeftOut = r.Events[older:], r.LeftOut.And(older, "These are the oldest events. The count of rebalances includes them.")
}
