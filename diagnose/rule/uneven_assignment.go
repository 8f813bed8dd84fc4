package rule

import (
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var unevenAssignment = Rule{
	Code:     "uneven-assignment",
	Signal:   "A member falls behind under more than its share of the input, and whole partitions could be moved to others.",
	Unlike:   "Too few consumers, where no assignment would be enough.",
	Measures: []Measure{lagFloor, demand, capacity},
	check:    checkUnevenAssignment,
}

func checkUnevenAssignment(q *inquiry) answer {
	return q.judgeShortfalls("uneven-assignment", func(all []shortfall) *Finding {
		s := all[0]
		worst := s.short[0]
		f := newFinding(StatusError, "Member %s has more than its share of the input, while others have room.", ownerName(worst))
		f.note("It receives %s on %s. With a balanced assignment, none of the %s would receive more than %s.",
			q.rate(worst.Demand.Value), words.Count(len(worst.Partitions), "partition"), words.Count(s.Members, "member"), q.rate(s.bestSpread))
		if q.timed(f, "best_spread_per_second", s.bestSpread); s.bestSpread > worst.Capacity.Value {
			f.note("That is still more than it commits, so capacity is short as well.")
		}
		fewest, most := countRange(q.Members(), observation.Member.PartitionCount)
		const acrossTopics = "Use an assignor that balances across topics: the range assignor gives the first partitions of every topic to the same member."
		switch {
		case most-fewest <= 1 && (q.Group.Assignor != "range" || len(worst.Owner.Assigned) == 1):
			f.advise("No built-in assignor weighs partitions by their input. Spread the keys at the producer, or run one consumer for each partition.", "")
		case q.Group.Type == observation.Consumer:
			f.advise(acrossTopics+" Set group.remote.assignor=uniform.", "A redeploy.")
		default:
			f.advise(acrossTopics, "A redeploy.")
			f.Remedies = append(f.Remedies, q.cooperativePath(q.LikelyClient()))
		}
		return f
	})
}
