package diagnose

import (
	"fmt"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const keepsUp = "It keeps up."

// summarise takes the fact that sets the status, if the measures do.
func (v *Verdict) summarise(g rule.Group, fact string) {
	group, code, reason, lag := "Group "+quote.Name(g.ID), "", "", ""
	if g.ID == "" {
		group = "The group" // a log, or the table of an old tool, need not name it
	}
	switch faults := v.Faults(); {
	case len(faults) > 0:
		if code, reason = faults[0].Code+": ", faults[0].Message; faults[0].Confidence == Likely {
			reason += " This cause is likely, but not sure."
		}
		reason += v.describeOnset(g)
	case v.KeepsUp:
		reason = v.health(g) + " " + v.doubt + v.howToSettle(g) + hiddenPollInterval(g)
	case v.Status == rule.StatusOK:
		reason = v.health(g) + lastEpisode(g) + hiddenPollInterval(g)
	case v.Status == rule.StatusError:
		reason = fact + v.describeOnset(g) + v.nextStep(g)
	default:
		reason = strings.TrimSpace(fact+" "+v.doubt) + v.nextStep(g)
	}
	rest := g.ThreadDigest() + g.LogDigest + v.pointToLines(g) + DescribeArchive(g.Group)
	if v.Headline = reason + rest; g.ReadsTopics() {
		lag = " " + g.Lag.Describe()
	}
	if v.KeepsUp {
		group += map[bool]string{true: " keeps up", false: " is stable"}[g.ReadsTopics()] + " now, but its status"
		reason = strings.TrimPrefix(reason, keepsUp+" ")
	}
	v.Summary = fmt.Sprintf("%s is %s. %s%s%s%s", group, v.Status, code, reason, lag, rest)
}

// howToSettle says how to get the rest of a poll interval. A command that cannot save its samples has to watch.
func (v *Verdict) howToSettle(g rule.Group) string {
	switch {
	case v.Observation.Past:
		return ""
	case g.Audience == ref.Person && g.Known.EachCommit && !v.Observation.Remembered:
		return g.Sprintf(" To settle that, run it with %s %.0f.", ref.WindowSeconds, g.PollInterval)
	}
	return " " + g.LookAgain(v.wait)
}

func (v *Verdict) nextStep(g rule.Group) string {
	if len(v.Candidates) == 0 {
		return ""
	}
	names := words.Either(list.Map(v.Candidates, func(c Candidate) string { return c.Code }))
	if g.Known.History && !v.Observation.Past {
		return fmt.Sprintf(" It may be %s: check again in %s.", names, rule.Span(v.wait))
	}
	return fmt.Sprintf(" It may be %s.", names)
}

// health says why nothing is wrong with the lag, and fills in the headroom.
func (v *Verdict) health(g rule.Group) string {
	if !g.ReadsTopics() {
		return fmt.Sprintf("Its membership is stable. Nothing else applies: a group of protocol type %s reads no topics.",
			quote.Name(g.ProtocolType))
	}
	for _, code := range []string{scheduled, "catching-up", "delayed-consumption"} {
		if f := v.Finding(code); f != nil {
			return f.Message
		}
	}
	input := measure.Demand(g.Working).Value
	if input == 0 || !g.Known.EachCommit {
		return describeLag(g)
	}
	if v.Headroom = words.Round(measure.Headroom(g.Working)); v.Headroom == 0 {
		return describeLag(g) + " Its spare capacity is unknown."
	}
	return fmt.Sprintf("%s Input is %s, and it has handled at least %s times that.",
		describeLag(g), words.Rate(input), words.Number(v.Headroom))
}

func describeLag(g rule.Group) string {
	waits := len(measure.Waiting(g.Read)) > 0
	switch interval := list.Max(g.Working, 0, func(a *measure.Assignment) float64 { return a.Interval }); {
	case g.Lag.Total == nil:
		return "Its partitions hold no record, so there is nothing to read or to commit yet."
	case len(g.Behind) > 0:
		return keepsUp + " The lag rises and falls, and each earlier peak like this one has cleared."
	case list.Any(g.Read, func(p *measure.Partition) bool { return p.AtOpenTransaction }):
		return keepsUp + " The records that wait are in a transaction that has not been open for long."
	case waits && interval > 0 && !g.Known.Scraped:
		return fmt.Sprintf("%s The lag is only the records received since the last commit (every %s).", keepsUp, rule.Span(interval))
	case waits:
		return keepsUp + " The lag is only the records received since the last commit."
	case measure.Backlog(g.Read) > 0:
		return keepsUp + " On a partition, a lag of one record is a transaction marker, a record being processed, " +
			"or a commit of the last processed offset instead of the next."
	}
	return keepsUp
}

// hiddenPollInterval gives the time of a full batch where the poll interval cannot be compared with it, with a space before it.
func hiddenPollInterval(g rule.Group) string {
	batch := list.Max(g.Working, 0, func(a *measure.Assignment) float64 {
		if observation.ValueOf(a.Owner).RebalanceTimeout > 0 || a.LongBatches.MayBeTimer {
			return 0
		}
		return a.LongBatches.Seconds
	})
	if batch == 0 || g.Kind.Live.NoWatchdog {
		return ""
	}
	return fmt.Sprintf(" A full batch takes %s: check that max.poll.interval.ms is well above that.", rule.Span(batch))
}

// lastEpisode is a sentence on trouble that is over, with a space before it.
func lastEpisode(g rule.Group) string {
	switch e, found := g.LastEpisode(); {
	case g.LastStorm != nil && g.Known.EachCommit && !observation.ValueOf(g.Schedule).IsJob:
		return fmt.Sprintf(" A rebalance storm ended %s.", g.When(g.LastStorm.Last))
	case g.LastStorm == nil && found && len(g.Behind) == 0:
		return fmt.Sprintf(" A backlog of at least %s cleared %s.", words.Count(e.Peak, "record"), g.When(e.To))
	}
	return ""
}
