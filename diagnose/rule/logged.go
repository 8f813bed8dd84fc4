package rule

import (
	"cmp"
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// ofBrokenConsumer are what follows where a consumer cannot work at all.
var ofBrokenConsumer = slices.Concat(
	codes("short-lived-consumers", "rebalance-storm", "no-consumers", "rebalance-blocked", "unowned-partitions", "eager-rebalancing"),
	Symptoms)

func kinds(all ...observation.LogKind) []observation.LogKind { return all }

// linesUsed gives the kinds of log lines that a finding accounts for.
var linesUsed = map[string][]observation.LogKind{
	"coordinator-unavailable": kinds(observation.LogNoCoordinator, observation.LogUnstored),
	"data-expired":            kinds(observation.LogOutOfRange),
	"client-refused":          refusalKinds,
	"broker-unreachable":      kinds(observation.LogUnresolved, observation.LogUnreachable, observation.LogNoAnswer),
	"task-failed":             kinds(observation.LogTaskKilled, observation.LogUnconverted),
	"sink-failing":            kinds(observation.LogSinkFailed),
	"sink-saturated":          kinds(observation.LogPoolExhausted),
	"duplicate-instance-id":   kinds(observation.LogFenced),
	"poison-record":           kinds(observation.LogBadRecord, observation.LogRetried, observation.LogBatchRetried),
	"consumer-died":           kinds(observation.LogOutOfMemory, observation.LogStopped),
	"rebalance-storm":         kinds(observation.LogPollTimeout, observation.LogPolled, observation.LogSessionTimeout, observation.LogEvicted),
	"partition-stalled":       kinds(observation.LogUnacknowledged),
	"poll-interval-exceeded":  kinds(observation.LogPollTimeout, observation.LogPolled, observation.LogEvicted),
}

// Explains reports whether the finding accounts for the lines of a shape.
func (fi Finding) Explains(s observation.LogShape) bool {
	return list.Any(s.Kinds, func(kind observation.LogKind) bool { return slices.Contains(linesUsed[fi.Code], kind) })
}

// LogLine says where a line stands.
func LogLine(p observation.LogPlace) string {
	if p.File == "" {
		return fmt.Sprintf("line %d of the text", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, quote.Name(p.File))
}

// brokenStatus is that of a group of which some consumer cannot work.
func brokenStatus(g Group) Status {
	switch {
	case g.State == observation.Empty && !g.Manual:
		return StatusStop
	case g.Known.History && len(g.Members) > 0 && g.Copes():
		return StatusWarn
	}
	return StatusError
}

// noteTrouble says how often an error came, and where to read it.
func (fi *Finding) noteTrouble(t measure.Trouble) {
	often := "once"
	if count := len(t.Events); count > 1 {
		often = "at least " + words.Count(count, "time")
	}
	if t.Lasted >= 1 {
		often += " in " + Span(t.Lasted)
	}
	fi.note("The log shows that error %s, last at %s, and no recovery after it.", often, LogLine(t.Last().LogPlace))
	var failure observation.Failure
	for _, e := range t.Events {
		failure = *cmp.Or(e.Failure, &failure)
	}
	fi.noteFailure(failure)
}

// mended is the rival of a fault that a log shows, where the log may be older than its cure.
func mended(troubles func(Group) []measure.Trouble) Rival {
	return Rival{
		Cause: "It has been mended since, and the client does not log that.", Check: "See whether the committed offsets move.",
		Codes: codes(Healthy),
		RuledOut: func(g Group) bool {
			return list.Any(troubles(g), func(t measure.Trouble) bool {
				return t.Recurs && t.Lasted >= measure.ShortestFault || t.Stopped || g.Known.History && !g.Copes()
			})
		},
	}
}
