package diagnose

import "kafkalag/internal/words"

var unevenAssignment = rule{
	code:   "uneven-assignment",
	signal: "A member falls behind under more than its share of the input, and whole partitions could be moved to others.",
	unlike: "Too few consumers, where no assignment would be much better.",
	check:  checkUnevenAssignment,
}

func checkUnevenAssignment(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	all := g.shortfalls(unevenInput, needs)
	if len(all) == 0 {
		return nil
	}
	s := all[0]
	worst, best := s.short[0], s.bestSpread
	finding := g.shortfallFinding(s.short, true, "Member %s has more than its share of the input, while others have room.", worst.owner.name())
	finding.note("It takes %s on %s. Spread well over the %s, none would take more than %s.",
		g.rate(*worst.flow.in), words.Count(len(worst.parts), "partition"), words.Count(len(s.members), "member"), g.rate(best))
	if g.timed() {
		finding.number("best_spread_per_second", best)
	}
	if best > *worst.flow.out {
		finding.note("That is still more than it commits, so capacity is short as well.")
	}
	spread := Remedy{Action: "No built-in assignor weighs partitions by their input. Add consumers until each busy partition has its own, or spread the keys at the producer."}
	if fewest, most := countRange(s.members, Member.PartitionCount); most-fewest > 1 || f.Group.Assignor == "range" && len(worst.owner.Assigned) > 1 {
		spread = Remedy{Action: "Use an assignor that balances across topics: the range assignor gives the first partitions of every topic to the same member.", Cost: "A redeploy."}
		if f.Group.Type == Consumer {
			spread.Action += " Set group.remote.assignor=uniform."
		} else {
			finding.Remedies, spread = append(finding.Remedies, spread), cooperativePath(f.LikelyClient())
		}
	}
	finding.Remedies = append(finding.Remedies, spread)
	return finding
}
