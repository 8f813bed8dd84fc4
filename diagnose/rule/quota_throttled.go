package rule

import (
	"cmp"
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var quotaThrottled = Rule{
	Code:     "quota-throttled",
	Signal:   "The floor of the lag climbs, and the members fetch about as many bytes a second as a quota on their client id or user allows.",
	Unlike:   "A quota that is far above what the members fetch.",
	Explains: capacityCodes,
	Cure:     "Raise the fetch quota: more consumers would only share it.",
	Rivals: []Rival{{
		Cause: "Processing is slow, and only happens to match the quota.", Check: throttleCheck,
		Codes: codes("slow-processing", "too-few-consumers"),
	}},
	Check: checkQuotaThrottled,
}

const (
	// quotaFit is the factor within which a rate of bytes counts as a quota's. A broker averages over its
	// windows, and record sizes are sampled.
	quotaFit = 1.5
	// wastedFetch is up to how many times the records a broker counts in small fetches, with each one's
	// framing and the batch that it cuts short.
	wastedFetch = 2

	throttleCheck = "See whether the consumers' fetch-throttle-time-avg is above zero."
)

func checkQuotaThrottled(g Group) Answer {
	owned := list.Filter(g.Working, func(a *measure.Assignment) bool { return a.Owner != nil })
	short, fetch := measure.WithTrend(owned, measure.Grows), g.Details.Fetch
	needs := observation.Needs{Quotas: len(short) > 0}
	if len(short) == 0 || fetch == nil {
		return ruledOut.needing(needs)
	}
	for _, quota := range g.Details.Quotas {
		// Members with one client id share their quota, and all may share a user's. Each leader applies it by itself.
		sharing := list.Filter(owned, func(a *measure.Assignment) bool {
			return a.Owner.ClientID == cmp.Or(quota.ClientID, short[0].Owner.ClientID) || quota.OfUser && quota.ClientID == ""
		})
		committed := list.Sum(sharing, func(a *measure.Assignment) float64 { return a.Sustained })
		fetched := fetch.RecordBytes * committed
		allowed := quota.BytesPerSecond * float64(max(1, min(fetch.Leaders, len(measure.PartitionsIn(sharing)))))
		// A throttled consumer works in bursts, so its measured rate is far from exact.
		doubt := fetch.RecordBytes * list.Sum(sharing, func(a *measure.Assignment) float64 { return a.Capacity.High - a.Capacity.Value })
		if (fetched+doubt)*wastedFetch < allowed || fetched-doubt > allowed*quotaFit || len(measure.WithTrend(sharing, measure.Grows)) == 0 {
			continue
		}
		f := newFinding(StatusError, "A fetch quota of %s bytes/s for %s throttles the consumers to less than the input rate.",
			words.Number(quota.BytesPerSecond), quota.Entity)
		f.note("The consumers commit %s of about %s bytes each, which is %s bytes/s. The quota allows %s bytes/s.",
			words.Rate(committed), words.Number(fetch.RecordBytes), words.Number(fetched), words.Number(allowed))
		demand := measure.Demand(sharing).Value
		needed := quota.BytesPerSecond * demand / committed / measure.PlannedLoad
		f.number("quota_bytes_per_second", quota.BytesPerSecond)
		f.number("needed_bytes_per_second", needed)
		f.Remedies = []Remedy{{
			Action: fmt.Sprintf("Input is %s. Ask the cluster's operator to raise consumer_byte_rate to %s bytes/s. "+
				"The quota applies to each broker; the command shows it.", words.Rate(demand), words.Number(needed)),
			Command:  "kafka-configs.sh " + broker + " --describe --entity-type " + map[bool]string{true: "users", false: "clients"}[quota.OfUser],
			ReadOnly: true,
			Cost:     "More load on the brokers, which the quota is there to bound.",
		}}
		f.avoid("Do not add consumers that fall under the same quota: they share it.", neverReset)
		return holds(f).needing(needs)
	}
	return ruledOut.needing(needs)
}
