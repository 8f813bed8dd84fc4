package rule

import (
	"cmp"
	"maps"
	"slices"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var clientMetrics = Rule{
	Code:   "client-metrics",
	Signal: "A scrape of the consumers, or librdkafka's statistics, was given. It shows their speed even where they have no backlog.",
	Unlike: "A lag exporter's scrape, which counts as a paste.",
	Check:  checkClientMetrics,
}

func checkClientMetrics(g Group) Answer {
	m := g.Metrics
	if m == nil {
		return ruledOut
	}
	f := newFinding(StatusOK, "The consumers measured these themselves. Where they differ, the figure is that of the one worst off.")
	for _, figure := range []struct {
		value      *float64
		name, text string
	}{
		{m.RecordMs, "ms_per_record", "The listener takes %s ms for a record, on average since it started."},
		{m.IdleRatio, "poll_idle_ratio", "The poll idle ratio is %s: at 1 it only waits for records, and at 0 it is always in the handler."},
		{m.BetweenPollsMs, "time_between_polls_max_ms", "The longest recent time between two polls is %s ms."},
		{m.SincePollMs, "last_poll_ms_ago", "The last poll was %s ms before the scrape."},
		{m.CommitMs, "commit_latency_ms", "A commit takes %s ms."},
		{m.ThrottleMs, "throttle_ms", "Brokers delay a fetch by %s ms for a quota."},
		{m.Prefetched, "prefetched_records", "%s records are fetched, and wait for the service to take them."},
	} {
		if figure.value == nil {
			continue
		}
		if f.number(figure.name, *figure.value); *figure.value > 0 || figure.value == m.IdleRatio || figure.value == m.Prefetched {
			f.note(figure.text, words.Number(*figure.value))
		}
	}
	if noteFailures(g, f); len(f.Evidence) == 0 {
		return ruledOut
	}
	if m.RecordMs != nil {
		f.advise(g.Sprintf("To size batches and consumers, pass %s to %s as %s.", words.Number(*m.RecordMs), ref.TuneConsumer, ref.MsPerRecord),
			"")
	}
	return holds(f)
}

// noteFailures names the commonest exceptions of a listener.
func noteFailures(g Group, f *Finding) {
	if g.Metrics == nil || len(g.Metrics.Failures) == 0 {
		return
	}
	counts := g.Metrics.Failures
	classes := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	f.note("The listener's metrics count %s.",
		series(classes, func(class string) string { return words.Count(counts[class], "failure") + " with " + quote.Text(class) }))
}
