package diagnose

import "kafkalag/internal/words"

var slowProcessing = rule{
	code:   "slow-processing",
	signal: "Members commit steadily, slower than their input, and more of them would buy nothing: each busy partition has its own, or each member's rate has fallen.",
	unlike: "A fetch quota, which is named where visible; fetch or poll settings that are too low.",
	check:  checkSlowProcessing,
}

func checkSlowProcessing(f *facts, needs *Needs) *Finding {
	g := f.gauge()
	all := g.shortfalls(slowWork, needs)
	if len(all) == 0 {
		return nil
	}
	s := all[0]
	each := *sumFlows(s.short).out / float64(len(s.short))
	finding := g.shortfallFinding(s.short, false, "Each record takes too long for the input, and more consumers would buy nothing.")
	if g.timed() {
		finding.note("A record takes about %s ms.", words.Number(1000/each))
		finding.number("ms_per_record", 1000/each)
	}
	if before := s.before; before != nil {
		finding.note("Each member's rate has fallen to %s from %s, which %s did %s ago. Unless the code changed, something that they share is saturated.",
			words.Rate(each), words.Rate(before.perMember), words.Count(before.members, "member"), words.Duration(f.At.Sub(before.at)))
	} else if f.manual {
		finding.Message = "The job reads its partitions more slowly than they are written."
	} else {
		finding.note("Every partition with input has a consumer of its own.")
	}
	finding.Alternative = &Alternative{"Fetch or poll settings so low that they cap throughput.", "tune_consumer checks the service's config file."}
	finding.Remedies = append(finding.Remedies,
		Remedy{Action: "Look at the consumers' CPU and the sink's latency. If they wait, batch the writes or scale the sink."},
		Remedy{Action: "Only if they compute, add partitions and as many consumers: the input takes " + words.Number(s.consumersNeeded()) + ".", Cost: partitionCost})
	f.noteQuotas(finding, needs)
	if !f.manual {
		finding.Avoid = append(finding.Avoid, "Do not add consumers alone: they would sit idle, or press harder on the sink.")
	}
	return finding
}

// noteQuotas names the fetch quotas that could be what holds the members back.
func (f *facts) noteQuotas(finding *Finding, needs *Needs) {
	needs.Quotas = true
	if len(f.Details.Quotas) == 0 {
		return
	}
	finding.note("Fetches are capped for %s.", series(f.Details.Quotas, func(q Quota) string {
		return q.Entity + " at " + words.Number(q.BytesPerSecond) + " bytes/s a broker"
	}))
	finding.Alternative = &Alternative{"The fetch quota throttles them.", "See whether the consumers' fetch-throttle-time-avg is above zero."}
}
