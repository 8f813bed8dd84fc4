package triage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// An Upstream is a group that likely writes another's input, and made it stop or surge.
type Upstream struct {
	Group   string      `json:"group"`
	Status  rule.Status `json:"status"`
	Finding string      `json:"finding,omitempty"`
}

// upstreamOf is nil unless one other group fits, and no second does.
func upstreamOf(group string, change *measure.InputChange, all []Case) (only *Case) {
	if change == nil {
		return nil
	}
	for i := range all {
		if c := &all[i]; c.group != group && change.Follows(c.throughput) {
			if only != nil {
				return nil
			}
			only = c
		}
	}
	return only
}

// explainedByUpstream are the findings that a stage before the group can bring about.
var explainedByUpstream = slices.Concat([]string{"input-stopped"}, rule.Shortfalls)

// inputChangeOf is nil unless the input changed, and an earlier stage can explain the first finding.
func inputChangeOf(v *diagnose.Verdict) *measure.InputChange {
	if len(v.Findings) == 0 || !slices.Contains(explainedByUpstream, v.Findings[0].Code) {
		return nil
	}
	return v.Group.InputChange()
}

// MayFeed names the groups whose commits are worth reading to find the one upstream of a verdict's group. They have a backlog
// on other topics, and no diagnosis in the listing: one that has stalled may have no record in the part of the offsets log that it read.
func MayFeed(v *diagnose.Verdict, all []Case) []string {
	const mostRead = 4
	change := inputChangeOf(v)
	if change == nil {
		return nil
	}
	own := measure.TopicsOf(v.Group.Read)
	others := list.Filter(all, func(c Case) bool {
		readsOwn := list.Any(c.Topics, func(topic string) bool { return slices.Contains(own, topic) })
		return !c.Untroubled() && !c.diagnosed() && c.Activity < Abandoned && !readsOwn
	})
	if stop := v.Group.Time(change.At); change.Stopped { // its first unread record is from that moment
		list.SortBy(others, func(c Case) float64 { return math.Abs(c.waitsSince.Sub(stop).Seconds()) })
	}
	return list.Map(list.First(others, mostRead), func(c Case) string { return c.group })
}

// Renewed puts newer cases in place of those of the same groups.
func Renewed(all, newer []Case) []Case {
	older := list.Filter(all, func(c Case) bool { return !list.Any(newer, func(other Case) bool { return other.group == c.group }) })
	return append(older, newer...)
}

// AddUpstream makes a look at such a group the first remedy of a verdict. It changes nothing where none of the cases fits.
func AddUpstream(to ref.Audience, v *diagnose.Verdict, all []Case) []Upstream {
	change := inputChangeOf(v)
	up := upstreamOf(v.Group.ID, change, all)
	if up == nil {
		return nil
	}
	name, event, why := quote.Name(up.group), "began to work off a backlog", "the surge ends when its backlog does"
	if change.Stopped {
		event, why = "stalled", "it has a backlog, and commits nothing"
	}
	fact := fmt.Sprintf("Group %s likely writes this input, which has followed its commits, and it %s at that time.", name, event)
	first := &v.Findings[0]
	first.Evidence = append(first.Evidence, fact)
	first.Remedies = slices.Insert(first.Remedies, 0, rule.Remedy{Action: to.Sprintf("Diagnose group %s first: %s.", name, why)})
	v.Summary, v.Headline = v.Summary+" "+fact, v.Headline+" "+fact
	return []Upstream{{quote.Text(up.group), cmp.Or(up.Status, rule.StatusUnknown), up.Code}}
}

// pipelines joins each group with those whose input it stopped or made surge.
func pipelines(cases []Case) (found []incident) {
	for i := range cases {
		c := &cases[i]
		up := upstreamOf(c.group, c.inputChange, cases)
		if up == nil {
			continue
		}
		if j := slices.IndexFunc(found, func(in incident) bool { return in.cases[0] == up }); j >= 0 {
			found[j].cases = append(found[j].cases, c)
			continue
		}
		began := c.at.Add(measure.Duration(c.inputChange.At))
		found = append(found, incident{cases: []*Case{up, c}, began: cmp.Or(up.began, period{began, began}), pipeline: true})
	}
	return found
}

func (in incident) describePipeline(names []string, began time.Time) string {
	event := "began to work off a backlog at %s, and the input of %s surged"
	if in.cases[1].inputChange.Stopped {
		event = "stalled at %s, and the input of %s stopped"
	}
	names = list.Map(names, quote.Name)
	return fmt.Sprintf("Group %s "+event+" then. It likely writes that input, so diagnose it first.",
		names[0], began.UTC().Format("15:04:05 UTC"), words.Series(names[1:], namedInMessage))
}
