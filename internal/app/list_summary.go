package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// fewOfEach is how many names a list offers in place of an unknown one, and how many kinds of gap it repeats of its groups'.
const fewOfEach = 4

func (t *ranking) describeNone(args ListArgs) string {
	const unlisted = " Groups that this user lacks Describe on are not listed, nor are those whose coordinator is down."
	switch {
	case len(t.groups) == 0 && args.Filter != "":
		return "No group id contains " + quote.Name(args.Filter) + "." + unlisted
	case len(t.groups) == 0:
		return "No consumer groups were found." + unlisted
	}
	text := fmt.Sprintf("Of %s, none is seen to read topic %s.", words.Count(len(t.groups), "group"), quote.Name(args.Topic))
	read := slices.Concat(list.Map(t.groups, func(g rankedGroup) []string { return g.Case.Topics })...)
	if slices.Sort(read); len(read) > 0 {
		nearest := quote.Nearest(args.Topic, slices.Compact(read))
		text += " The nearest that they read: " + words.Series(nearest[:min(len(nearest), fewOfEach)], fewOfEach) + "."
	}
	return text + unlisted
}

// lacksStatus is false of a dormant group, which is not worth one.
func (g rankedGroup) lacksStatus() bool {
	return !g.dormant() && (g.Status == "" || g.Status == rule.StatusUnknown)
}

func summariseGroups(to ref.Audience, groups []rankedGroup, causes []triage.SharedCause, topic string) string {
	count := words.Count(len(groups), "group")
	if topic != "" {
		count += " on topic " + quote.Name(topic)
	}
	flagged, undiagnosed, dormant := list.Filter(groups, rankedGroup.NeedsAttention), list.Filter(groups, rankedGroup.lacksStatus), list.Filter(groups, rankedGroup.dormant)
	var text string
	switch {
	case len(flagged) > 0:
		text = fmt.Sprintf("%s, %s in need of attention. The most urgent is %s: %s", count, words.Number(len(flagged)), quote.Name(flagged[0].Group.ID), flagged[0].Concern)
	case len(undiagnosed) > 0:
		text = to.Sprintf("%s. One snapshot shows no fault, but cannot prove health. Run %s, starting with %s.", count, ref.DiagnoseGroup, quote.Name(undiagnosed[0].Group.ID))
	case len(dormant) == 0:
		text = count + ", all OK."
	case len(dormant) < len(groups):
		text = fmt.Sprintf("%s, %s OK.", count, words.Number(len(groups)-len(dormant)))
	default:
		text = count + "."
	}
	if len(causes) > 0 {
		sharing := list.Sum(causes, func(s triage.SharedCause) int { return s.GroupCount })
		text += fmt.Sprintf(" The trouble of %s looks like %s.", words.Count(sharing, "group"), words.Count(len(causes), "incident"))
	}
	abandoned := list.Count(dormant, rankedGroup.abandoned)
	if idle := len(dormant) - abandoned; idle > 0 {
		text += fmt.Sprintf(" Idle, with no members and no input: %s.", words.Count(idle, "group"))
	}
	if abandoned > 0 {
		text += fmt.Sprintf(" Abandoned, and listed last: %s with no members, left by Kafka's tools or a day behind.", words.Count(abandoned, "group"))
	}
	return text
}

func (t *ranking) skipped(to ref.Audience, listed []rankedGroup, topic string) []observation.Gap {
	gaps := append(skipped(t.gaps), gapsOfTopics(listed)...)
	blind := list.Filter(t.groups, func(g rankedGroup) bool {
		return len(g.Case.Topics) == 0 && g.Group.ReadsTopics() && !g.abandoned()
	})
	if topic != "" && len(blind) > 0 {
		gaps = append(gaps, observation.Gap{
			Part:   observation.PartTopics,
			Reason: fmt.Sprintf("The topics of %s are unknown, starting with %s.", words.Count(len(blind), "group"), quote.Name(blind[0].Group.ID)),
			Remedy: to.Sprintf("Run %s on them.", ref.DiagnoseGroup),
		})
	}
	if undiagnosed := list.Count(listed, rankedGroup.lacksStatus); undiagnosed > 0 {
		gaps = append(gaps, observation.Gap{
			Part:   observation.PartHistory,
			Reason: fmt.Sprintf("No status is known for %s. %s", words.Count(undiagnosed, "group"), cmp.Or(t.historyLimit.Reason, "That takes a watch, which a list does not make.")),
			Remedy: strings.TrimSpace(to.Sprintf("Run %s on them. %s", ref.DiagnoseGroup, t.historyLimit.Remedy)),
		})
	}
	return gaps
}

var quotedName = lazy.Regexp(`"[^"]*"`)

// ofOneGroup are the gaps that a row shows by what it lacks, or that matter only to a diagnosis.
var ofOneGroup = []observation.Part{
	observation.PartMembers, observation.PartCommits, observation.PartLag, observation.PartTopics, observation.PartAge, observation.PartHistory, observation.PartTimeouts,
}

// gapsOfTopics gives one of each kind of the other gaps, however many topics have it.
func gapsOfTopics(groups []rankedGroup) (gaps []observation.Gap) {
	seen, kinds := map[observation.Gap]bool{}, map[string]int{}
	for _, g := range groups {
		for _, gap := range g.Gaps {
			if seen[gap] || slices.Contains(ofOneGroup, gap.Part) {
				continue
			}
			seen[gap] = true
			const others = " Other topics have the same gap."
			kind := quotedName().ReplaceAllString(gap.Reason, "")
			if i, known := kinds[kind]; known {
				gaps[i].Reason = strings.TrimSuffix(gaps[i].Reason, others) + others
			} else if len(gaps) < fewOfEach {
				kinds[kind], gaps = len(gaps), append(gaps, gap)
			}
		}
	}
	return gaps
}
