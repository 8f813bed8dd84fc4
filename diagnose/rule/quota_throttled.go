package rule

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

var quotaThrottled = Rule{
	Code:     "quota-throttled",
	Signal:   "The floor of the lag climbs, and the members fetch about as many bytes a second as a quota on their client id or user allows.",
	Unlike:   "A quota that is far above what the members fetch.",
	Measures: []Measure{lagFloor, capacity},
	Explains: shortages,
	Cure:     "Raise the fetch quota: more consumers would only share it.",
	check:    checkQuotaThrottled,
}

// quotaFit is the factor within which a rate of bytes counts as a quota's. A broker averages over its windows, and the size of records is sampled.
// The broker also counts each response's framing and the batch that it cuts short, which for small fetches is up to wastedFetch times the records.
const quotaFit, wastedFetch = 1.5, 2

const throttleCheck = "See whether the consumers' fetch-throttle-time-avg is above zero."

func checkQuotaThrottled(q *inquiry) answer {
	short := model.Filter(q.Working(), func(a *model.Assignment) bool { return a.Trend == model.Grows && a.Owner != nil })
	q.needs.Quotas = q.needs.Quotas || len(short) > 0
	fetch := q.Details.Fetch
	if len(short) == 0 || fetch == nil {
		return ruledOut
	}
	for _, quota := range q.Details.Quotas {
		// Members with one client id share their quota, and all may share a user's. Each leader applies it by itself.
		sharing := model.Filter(q.Working(), func(a *model.Assignment) bool {
			return a.Owner != nil && (a.Owner.ClientID == cmp.Or(quota.ClientID, short[0].Owner.ClientID) || quota.OfUser && quota.ClientID == "")
		})
		fetched := fetch.RecordBytes * model.Sum(sharing, (*model.Assignment).Sustained)
		allowed := quota.BytesPerSecond * float64(max(1, min(fetch.Leaders, len(model.PartitionsIn(sharing)))))
		// A throttled consumer works in bursts, so its measured rate is far from exact.
		doubt := fetch.RecordBytes * model.Sum(sharing, func(a *model.Assignment) float64 { return a.Capacity.High - a.Capacity.Value })
		if (fetched+doubt)*wastedFetch < allowed || fetched-doubt > allowed*quotaFit || !slices.ContainsFunc(short, func(a *model.Assignment) bool { return slices.Contains(sharing, a) }) {
			continue
		}
		f := newFinding(StatusError, "A fetch quota of %s bytes/s for %s throttles the consumers to less than the input rate.", words.Number(quota.BytesPerSecond), quota.Entity)
		f.note("The consumers commit %s of about %s bytes each, which is %s bytes/s. The quota allows %s bytes/s.", words.Rate(model.Sum(sharing, (*model.Assignment).Sustained)), words.Number(fetch.RecordBytes), words.Number(fetched), words.Number(allowed))
		needed := quota.BytesPerSecond * model.Demand(sharing).Value / model.Sum(sharing, (*model.Assignment).Sustained) / model.PlannedLoad
		f.number("quota_bytes_per_second", quota.BytesPerSecond)
		f.number("needed_bytes_per_second", needed)
		f.rival("Processing is slow, and only happens to match the quota.", throttleCheck, "slow-processing", "too-few-consumers")
		f.Remedies = []Remedy{{
			Action:  fmt.Sprintf("Input is %s. Ask the cluster's operator to raise consumer_byte_rate to %s bytes/s. The quota applies to each broker; the command shows it.", words.Rate(model.Demand(sharing).Value), words.Number(needed)),
			Command: "kafka-configs.sh " + broker + " --describe --entity-type " + map[bool]string{true: "users", false: "clients"}[quota.OfUser],
			Cost:    "More load on the brokers, which the quota is there to bound.",
		}}
		f.avoid("Do not add consumers that fall under the same quota: they share it.", neverReset)
		return holds(f)
	}
	return ruledOut
}

// noteQuotas names the fetch quotas that could not be compared with what the members fetch.
func (q *inquiry) noteQuotas(f *Finding) {
	if len(q.Details.Quotas) == 0 || q.Details.Fetch != nil {
		return
	}
	f.note("Fetches are capped for %s.", series(q.Details.Quotas, func(quota observation.Quota) string {
		return quota.Entity + " at " + words.Number(quota.BytesPerSecond) + " bytes/s a broker"
	}))
	f.rival("The fetch quota throttles them.", throttleCheck, "quota-throttled")
}
