package diagnose

import "kafkalag/internal/words"

var unownedPartitions = rule{
	code:   "unowned-partitions",
	signal: "The group is Stable, yet a partition of a subscribed topic has no owner.",
	unlike: "Blank assignments in the middle of a rebalance, or between the two rounds of a cooperative one.",
	check:  checkUnownedPartitions,
}

func checkUnownedPartitions(f *facts, needs *Needs) *Finding {
	unowned := f.unowned()
	if f.Group.State != Stable || !f.Group.consumes() || !f.Group.showsSubscriptions() || len(unowned) == 0 {
		return nil
	}
	settled, since := f.quiet >= minOverdue, "for at least "+words.Duration(f.quiet)
	if f.pasted() {
		m := f.movement()
		settled, since = m.span >= minOverdue || !m.timed() && m.total(f.read).out > 0, "between the pastes"
	}
	if !settled {
		needs.watch(f, ShortWatch)
		return nil
	}
	status := StatusWarn
	if backlog(unowned) > 0 {
		status = StatusError
	}
	finding := newFinding(status, !f.pasted(), "No member owns %s, so nothing there is read.", nameAll(unowned))
	finding.note("The group has not rebalanced %s, and %s wait there.", since, words.Count(backlog(unowned), "record"))
	finding.number("partitions", float64(len(unowned)))
	finding.Remedies = []Remedy{{
		Action: "If the partitions are new, the members notice them within metadata.max.age.ms, five minutes by default; restarting the group's leader is quicker. " +
			"If they are not, check the assignor, and that the members may describe the topic.",
		Cost: "With auto.offset.reset=latest, a new partition's first owner skips what it already holds: set earliest first.",
	}}
	finding.Avoid = []string{neverReset}
	return finding
}
