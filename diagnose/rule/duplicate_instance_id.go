package rule

import (
	"maps"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var duplicateInstanceID = Rule{
	Code:     "duplicate-instance-id",
	Signal:   "One static id keeps changing member while its holder still commits, or a log shows it fenced again and again.",
	Unlike:   "One static restart; one static pod in a crash loop, whose commits stop before each return.",
	Measures: []Measure{memberLifetime},
	Explains: slices.Concat([]string{"poison-record", "rebalance-storm", "no-consumers"}, symptoms),
	Cure:     "Give each member an instance id of its own.",
	check:    checkDuplicateInstanceID,
}

func checkDuplicateInstanceID(q *inquiry) answer {
	storm, ongoing := q.Storm()
	ongoing = ongoing && (storm.Log == nil || q.Followed)
	var f *Finding
	if id, fenced, goesOn := q.Fencing(); goesOn || ongoing && fenced.Rounds > 0 && (q.Brief() || fenced.Last > storm.Start) {
		if id != "" {
			id = " " + quote.Name(id)
		}
		f = newFinding(q.stormStatus(storm), "Two consumers share the group.instance.id%s, and fence each other.", id)
		if noteLogged(f, fenced, "a fenced member"); !fenced.Sure && !ongoing {
			f.rival("A restart or a deploy started the new consumer before the old one was gone.", "See whether two consumers with that id are running now.", healthy)
		}
	} else if f = q.takeovers(storm); !ongoing || f == nil {
		return ruledOut
	}
	q.watchMembers() // it hides the storm, which would have asked
	f.advise("Give each consumer a group.instance.id of its own that survives a restart, such as a StatefulSet's pod name, or leave the setting out.", "A redeploy.")
	f.avoid("Do not change timeouts: none is expiring.", neverReset)
	return holds(f)
}

// takeovers is nil unless one id changes hands on one host, or among hosts that take turns. A KIP-848 coordinator refuses the newcomer, which leaves no trace.
func (q *inquiry) takeovers(storm model.Churn) *Finding {
	if q.Group.Type != observation.Classic || storm.End >= model.Silent {
		return nil
	}
	byInstance := map[string][]model.Lifetime{}
	for _, l := range model.Filter(storm.Lifetimes, func(l model.Lifetime) bool { return l.Member.InstanceID != "" && l.Joined > model.Never }) {
		byInstance[l.Member.InstanceID] = append(byInstance[l.Member.InstanceID], l)
	}
	for _, id := range slices.Sorted(maps.Keys(byInstance)) {
		holders := byInstance[id]
		turns := slices.Compact(model.Map(holders, func(l model.Lifetime) string { return l.Member.Host }))
		hosts := slices.Compact(slices.Sorted(slices.Values(turns)))
		// One that is fenced commits to the last.
		diedFirst := model.Filter(holders, func(l model.Lifetime) bool { return !l.CommittedToTheEnd })
		atOnce := model.Median(model.Map(holders, model.Lifetime.Length)) < model.ShortestFault // it restarts, and fences the other
		if alternate := len(turns) > len(hosts); len(holders) >= 2 && (alternate || len(hosts) == 1 && atOnce && model.Several*len(diedFirst) < len(holders)) {
			f := newFinding(q.stormStatus(storm), "The group.instance.id %s keeps changing hands, as it does when two consumers share it and fence each other.", quote.Name(id))
			f.note("It was taken over %s in %s.", words.Count(len(holders), "time"), span(-holders[0].Joined))
			if f.number("takeovers", float64(len(holders))); alternate {
				f.note("The hosts %s take turns.", series(hosts, hostName))
			} else {
				f.rival("One static member is in a crash loop.", `Search the consumers' logs for "fenced". With no such line, look at the restart count.`, "rebalance-storm")
			}
			return f
		}
	}
	return nil
}
