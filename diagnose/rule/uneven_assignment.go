package rule

import (
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const uneven growthCause = "uneven-assignment"

var unevenAssignment = Rule{
	Code:   string(uneven),
	Signal: "A member falls behind under more than its share of the input, and whole partitions could be moved to others.",
	Unlike: "Too few consumers, where no assignment would be enough.",
	Rivals: uneven.withCommonRivals(),
	Check:  checkUnevenAssignment,
}

func checkUnevenAssignment(g Group) Answer {
	return uneven.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		s := all[0]
		f := newFinding(StatusError, "Member %s has more than its share of the input, while others have room.", ownerName(s.Flow))
		f.note("It receives %s on %s. With a balanced assignment, none of the %s would receive more than %s.",
			g.Rate(s.Demand.Value), words.Count(len(s.Partitions), "partition"), words.Count(s.Members, "member"), g.Rate(s.BestSpread))
		if f.number("best_spread_per_second", g.Figure(s.BestSpread)); s.BestSpread > s.Capacity.Value {
			f.note("That is still more than it commits, so capacity is short as well.")
		}
		const acrossTopics = "Use an assignor that balances across topics: " +
			"the range assignor gives the first partitions of every topic to the same member."
		switch counts := list.Map(g.Owners, observation.Member.PartitionCount); {
		case slices.Max(counts)-slices.Min(counts) <= 1 && (g.Assignor != "range" || len(s.Owner.Assigned) == 1):
			f.advise("No built-in assignor weighs partitions by their input. Spread the keys at the producer, "+
				"or run one consumer for each partition.", "")
		case g.Type == observation.Consumer:
			f.advise(acrossTopics+" Set group.remote.assignor=uniform.", "A redeploy.")
		default:
			f.advise(acrossTopics, "A redeploy.")
			f.Remedies = append(f.Remedies, cooperativePath(g))
		}
		return f
	})
}
