package diagnose

import (
	"maps"
	"slices"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

var duplicateInstanceID = rule{
	code:     "duplicate-instance-id",
	signal:   "One static id keeps changing member, while its holder is still at work. It is sure where a log shows the fencing, or where hosts alternate, which Apache Kafka does not record at a takeover.",
	unlike:   "One static restart; one static pod in a crash loop, whose commits stop before each return.",
	explains: slices.Concat([]string{"poison-record", "rebalance-storm"}, symptoms),
	check:    checkDuplicateInstanceID,
}

func checkDuplicateInstanceID(f *facts, needs *Needs) *Finding {
	s := f.ragingStorm()
	if fenced := f.loggedFencing(); fenced != nil {
		return f.fencedFinding(fenced)
	}
	// A KIP-848 coordinator refuses the newcomer, which leaves no trace.
	if s == nil || f.Group.Type != Classic || f.exitsOf(s).cause.timedOut() {
		return nil
	}
	byInstance := map[string][]Stay{}
	for _, stay := range s.stays {
		if id := stay.Member.InstanceID; id != "" {
			byInstance[id] = append(byInstance[id], stay)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byInstance)) {
		stays := slices.SortedFunc(slices.Values(byInstance[id]), func(a, b Stay) int { return a.Joined.Compare(b.Joined) })
		var hosts []string
		for _, stay := range stays {
			hosts = append(hosts, stay.Member.Host)
		}
		turns := slices.Compact(hosts)
		distinct := slices.Compact(slices.Sorted(slices.Values(turns)))
		if alternate := len(turns) > len(distinct); len(stays) >= leastRounds && (alternate || len(distinct) <= 2 && !f.diedFirst(stays)) {
			needs.history(f) // it hides the storm, which would have asked
			return f.duplicateFinding(id, stays, distinct, alternate)
		}
	}
	return nil
}

// diedFirst reports whether most holders had fallen silent before the next came. One that is fenced commits to the last.
func (f *facts) diedFirst(stays []Stay) bool {
	cadence := cadenceOf(f.History, f.read)
	silent := only(stays, func(s Stay) bool {
		last := f.lastCommitOf(s)
		return cadence > 0 && last.After(s.Joined) && s.Left.Sub(last) > max(noticeDelay, freshCycles*cadence)
	})
	return 2*len(silent) > len(stays)
}

func (f *facts) duplicateFinding(id string, stays []Stay, hosts []string, alternate bool) *Finding {
	finding := newFinding(f.stormStatus(f.storm), alternate, "The group.instance.id %s keeps changing hands, as it does when two consumers share it and fence each other.", quote.Name(id))
	finding.note("It was taken over %s in %s.", words.Count(len(stays), "time"), words.Duration(f.At.Sub(stays[0].Joined)))
	finding.number("takeovers", float64(len(stays)))
	if alternate {
		finding.note("The hosts %s take turns.", series(hosts, quote.Text))
	} else {
		finding.Alternative = &Alternative{"One static member is in a crash loop.", `Search the consumers' logs for "fenced". With no such line, look at the restart count.`}
	}
	return adviseOwnInstanceIDs(finding)
}

func (f *facts) fencedFinding(fenced *sign) *Finding {
	id := ""
	if last := fenced.events[len(fenced.events)-1]; last.InstanceID != "" {
		id = " " + quote.Name(last.InstanceID)
	}
	finding := newFinding(f.statusWithoutRates(), fenced.sure, "Two consumers share the group.instance.id%s, and fence each other.", id)
	if f.ragingStorm() != nil {
		finding.status, finding.Confidence = f.stormStatus(f.storm), sure
	}
	fenced.noteIn(finding)
	if finding.Confidence == likely {
		finding.Alternative = &Alternative{"A restart or a deploy started the new consumer before the old one was gone.", "See whether two consumers with that id are running now."}
	}
	return adviseOwnInstanceIDs(finding)
}

func adviseOwnInstanceIDs(finding *Finding) *Finding {
	finding.Remedies = []Remedy{{Action: "Give each consumer a group.instance.id of its own that survives a restart, such as a StatefulSet's pod name, or leave the setting out.", Cost: "A redeploy."}}
	finding.Avoid = []string{"Do not change timeouts: none is running out.", neverReset}
	return finding
}
