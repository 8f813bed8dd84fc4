package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// An Episode is a time in which records waited far longer than a commit takes. A time that is unknown is left out.
type Episode struct {
	BeganAt string `json:"began_at,omitempty"`
	EndedAt string `json:"ended_at,omitempty"`
	Ongoing bool   `json:"ongoing,omitempty"`
	// PeakLag is the highest that was measured.
	PeakLag int64  `json:"peak_lag"`
	PeakAt  string `json:"peak_at"`
	// Status, Cause and Confidence are those of a diagnosis as of DiagnosedAt.
	Status      rule.Status `json:"status"`
	Cause       string      `json:"cause,omitempty"`
	Confidence  string      `json:"confidence,omitempty"`
	DiagnosedAt string      `json:"diagnosed_at,omitempty"`
	Changes     []Change    `json:"changes,omitempty"`
	// MoreChanges counts those that are left out of the middle.
	MoreChanges int `json:"more_changes,omitempty"`

	// From and To are its first and last known moments, and Verdict is nil unless it was diagnosed.
	From    time.Time         `json:"-"`
	To      time.Time         `json:"-"`
	Verdict *diagnose.Verdict `json:"-"`
}

// A Change is one of the members, whom Before and After count, or one of the input, in records a second.
type Change struct {
	At string `json:"at"`
	// Until is given where it took over a second, or happened at some time between two samples.
	Until  string  `json:"until,omitempty"`
	Kind   string  `json:"kind" jsonschema:"enum=deploy,enum=scaling,enum=restarts,enum=input"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`

	From time.Time `json:"-"`
	To   time.Time `json:"-"`
}

const (
	// Each diagnosis reads the offsets log again, so only the largest episodes get one, a few at once and for a limited time.
	diagnosedEpisodes, diagnosesAtOnce, diagnosingTime = 6, 2, 15 * time.Second
	// fewChanges shows what began an episode, and what ended it.
	fewChanges = 6

	partEpisodes observation.Part = "episodes"
)

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func newChange(kind string, from, to time.Time, before, after float64) Change {
	c := Change{At: stamp(from), Kind: kind, Before: before, After: after, From: from, To: to}
	if to.Sub(from) > time.Second {
		c.Until = stamp(to)
	}
	return c
}

func changesOf(g *measure.Group) []Change {
	return list.Map(g.MemberChanges(), func(c measure.MemberChange) Change {
		if pause, paused := g.PauseAt(c.From); paused && c.From == pause.To {
			c.From = pause.From
		}
		return newChange(string(c.Kind), g.Time(c.From), g.Time(c.To), float64(c.Before), float64(c.After))
	})
}

// addEpisodes takes the cause of each from a diagnosis as of that time, so that the two cannot disagree.
func (r *History) addEpisodes(c Call, g *measure.Group, diagnoseAt Diagnoser) {
	measured := g.Episodes()
	r.Episodes = make([]Episode, len(measured))
	largest := slices.Clone(measured)
	list.SortBy(largest, func(e measure.Episode) float64 { return -float64(e.Peak) })

	limit := diagnosingTime
	if deadline, set := c.Deadline(); set {
		limit = min(limit, time.Until(deadline)-time.Second)
	}
	ctx, cancel := context.WithTimeout(c, limit)
	defer cancel()
	var diagnoses errgroup.Group
	diagnoses.SetLimit(diagnosesAtOnce)
	for _, e := range list.First(largest, diagnosedEpisodes) {
		diagnoses.Go(func() (err error) {
			defer survive("diagnosing an episode", &err)
			episode := &r.Episodes[slices.Index(measured, e)]
			episode.Verdict, err = diagnoseAt.firstFault(Call{Context: ctx, Audience: c.Audience}, g.Moments(e))
			return err
		})
	}
	if err := diagnoses.Wait(); err != nil || len(measured) > diagnosedEpisodes {
		reason := c.Sprintf("Only the %d largest episodes are diagnosed.", diagnosedEpisodes)
		if ctx.Err() != nil {
			reason = "The time for diagnosing episodes ran out."
		} else if err != nil {
			reason = c.Sprintf("An episode could not be diagnosed: %v.", err)
		}
		remedy := c.Sprintf("Give its peak_at to %s as %s.", ref.DiagnoseGroup, ref.At)
		r.Skipped = append(r.Skipped, observation.Gap{Part: partEpisodes, Reason: reason, Remedy: remedy})
	}
	if !g.ShowsEpisodes() {
		r.Skipped = append(r.Skipped, observation.Gap{
			Part: partEpisodes, Reason: "Episodes may be missing, since past commits or log end offsets of some partitions are unknown.",
		})
	}
	var earliest time.Time
	for i, e := range measured {
		r.Episodes[i].fill(g, e, earliest, r.Changes)
		earliest = r.Episodes[i].To
	}
}

// A Diagnoser gives the group's verdict as of a time. The zero time is the present.
type Diagnoser func(c Call, at time.Time) (*diagnose.Verdict, error)

// firstFault gives the first verdict that names a fault, or else the first of all.
func (diagnoseAt Diagnoser) firstFault(c Call, moments []time.Time) (first *diagnose.Verdict, failure error) {
	for _, at := range moments {
		v, err := diagnoseAt(c, at.Truncate(time.Second)) // to the second, so that the same can be asked again
		if err == nil && len(v.Faults()) > 0 {
			return v, nil
		}
		if failure = cmp.Or(failure, err); err == nil {
			first = cmp.Or(first, v)
		}
	}
	if first != nil {
		return first, nil
	}
	return nil, failure
}

// fill takes the onset from the verdict, unless that is before earliest: the end of the episode before.
func (e *Episode) fill(g *measure.Group, m measure.Episode, earliest time.Time, changes []Change) {
	e.From, e.To, e.Ongoing = g.Time(m.From), g.Time(m.To), m.Ongoing
	e.PeakLag, e.PeakAt, e.Status = m.Peak, stamp(g.Time(m.PeakAt)), rule.StatusUnknown
	if v := e.Verdict; v != nil {
		e.Status, e.DiagnosedAt = v.Status, stamp(v.Observation.At)
		for _, f := range list.First(v.Faults(), 1) {
			e.Cause, e.Confidence = f.Code, f.Confidence
		}
		if onset := v.Group.Onset; v.Onset != nil && !v.Group.Time(onset.At).Before(earliest) {
			e.From, m.FromSharp = v.Group.Time(onset.At), true
			if onset.Change == measure.InputChanged {
				e.Changes = []Change{newChange(string(onset.Change), e.From, e.From, words.Round(onset.Before), words.Round(onset.After))}
			}
		}
	}
	if m.FromSharp {
		e.BeganAt = stamp(e.From)
	}
	if m.ToSharp {
		e.EndedAt = stamp(e.To)
	}
	// What causes a backlog comes a little before it shows.
	from := e.From.Add(-measure.Duration(measure.RestartTime))
	e.Changes = append(e.Changes, list.Filter(changes, func(c Change) bool { return !c.To.Before(from) && !c.From.After(e.To) })...)
	slices.SortStableFunc(e.Changes, func(a, b Change) int { return a.From.Compare(b.From) })
	if e.MoreChanges = max(0, len(e.Changes)-fewChanges); e.MoreChanges > 0 {
		e.Changes = slices.Delete(e.Changes, fewChanges/2, fewChanges/2+e.MoreChanges)
	}
}

func byPeak(a, b Episode) int { return cmp.Compare(a.PeakLag, b.PeakLag) }

// describeEpisodes is a sentence on the largest, with a space before it.
func describeEpisodes(episodes []Episode, now time.Time) string {
	if len(episodes) == 0 {
		return ""
	}
	e, text := slices.MaxFunc(episodes, byPeak), " It had one episode of lag, which"
	if len(episodes) > 1 {
		text = fmt.Sprintf(" It had %d episodes of lag. The largest", len(episodes))
	}
	if e.BeganAt != "" {
		text += " began " + words.When(e.From, now) + " and"
	}
	switch text += " reached " + words.Count(e.PeakLag, "record"); {
	case e.Ongoing:
		text += ". It goes on"
	case e.EndedAt != "":
		text += ". It ended " + words.When(e.To, now)
	}
	switch {
	case e.Cause != "":
		return fmt.Sprintf("%s. The cause is %s (%s).", text, e.Cause, e.Confidence)
	case e.Status == rule.StatusOK:
		return text + ". A diagnosis as of then finds no fault."
	}
	return text + ". Its cause is unknown."
}

// DropEpisode leaves out the smallest. It is false where there is only one.
func (r *History) DropEpisode() bool {
	if len(r.Episodes) <= 1 {
		return false
	}
	least := slices.MinFunc(r.Episodes, byPeak).PeakLag
	i := slices.IndexFunc(r.Episodes, func(e Episode) bool { return e.PeakLag == least })
	r.Episodes, r.MoreEpisodes = slices.Delete(r.Episodes, i, i+1), r.MoreEpisodes+1
	return true
}
