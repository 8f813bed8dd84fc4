package timeline

import (
	"cmp"
	"slices"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// A Log is the lines of the consumers, or those of the coordinator.
type Log struct {
	ByBroker bool
	// Events are in the order of the lines.
	Events []Event
	// EndedAtLeast and EndedAtMost bound how long before the present its last line was written. They differ where a time zone is unknown.
	EndedAtLeast, EndedAtMost float64
}

// An Event is a line that was recognised.
type Event struct {
	observation.LogEvent
	// BeforeEnd is how long before the log's last line it was written. Lines without times are put a nominal time apart.
	BeforeEnd float64
}

// Timed reports whether the line has a time.
func (e Event) Timed() bool { return !e.At.IsZero() }

func (t *Timeline) addLogs(o *observation.Observation) {
	if t.BrokerLog.ByBroker, t.Pods = true, o.Pods; o.Logs == nil {
		return
	}
	t.ConsumerLog, t.BrokerLog = t.logOf(o, false, o.Logs.ClientsEnd), t.logOf(o, true, o.Logs.BrokersEnd)
	t.LogShapes = list.Filter(o.Logs.Shapes, func(s observation.LogShape) bool {
		return t.foreign || t.Now.IsZero() || s.Last.IsZero() || t.Now.Sub(s.Last) <= observation.LogLookBack
	})
	t.LogDigest, t.LogClient, t.Client = t.digest(o.Logs), o.Logs.Client, cmp.Or(t.Client, o.Logs.Client)
}

func (t *Timeline) logOf(o *observation.Observation, byBroker bool, end time.Time) Log {
	l := Log{ByBroker: byBroker}
	l.EndedAtLeast, l.EndedAtMost = t.since(o, end)
	untimed := map[observation.LogKind]int{}
	for _, e := range slices.Backward(o.Logs.Events) {
		switch age := end.Sub(e.At).Seconds(); {
		case e.ByBroker != byBroker:
		case e.At.IsZero():
			l.Events = append(l.Events, Event{e, float64(untimed[e.Kind]) * nominalGap})
			untimed[e.Kind]++
		case t.foreign || t.Now.IsZero() || age+l.EndedAtLeast <= observation.LogLookBack.Seconds(): // the cluster's record goes no further
			l.Events = append(l.Events, Event{e, age})
		}
	}
	slices.Reverse(l.Events)
	return l
}

// since bounds the age of a logged time. Beside a paste it is exact only where both have a date and a zone.
func (t *Timeline) since(o *observation.Observation, logged time.Time) (atLeast, atMost float64) {
	const day = 24 * time.Hour
	switch since := t.Now.Sub(logged); {
	case t.Now.IsZero() || logged.IsZero():
		return 0, 0
	case !t.foreign:
		return since.Seconds(), since.Seconds()
	case t.Now.Year() == observation.UndatedYear || logged.Year() == observation.UndatedYear:
		return 0, max(0, (since - since.Round(day)).Seconds()) // a time of day is taken for the nearest
	case o.Logs.Zoned && o.Pastes[len(o.Pastes)-1].Zoned:
		return max(0, since.Seconds()), max(0, since.Seconds())
	default:
		return 0, max(0, since.Seconds())
	}
}

// troubles are the kinds worth telling even where they make no finding.
var troubles = []struct {
	kind observation.LogKind
	text string
}{
	{observation.LogPollTimeout, "a member that left because a batch outlasted max.poll.interval.ms"},
	{observation.LogSessionTimeout, "a session that ran out for want of heartbeats"},
	{observation.LogNoAnswer, "a coordinator that did not answer heartbeats, which points to its broker or the network"},
	{observation.LogMissedRebalance, "a member that was too busy to rejoin within the rebalance timeout"},
	{observation.LogEvicted, "a member that was refused, as it was no longer in the group"},
	{observation.LogFenced, "a member that was fenced by another with its group.instance.id"},
	{observation.LogOtherProtocol, "a consumer that could not join, having no assignor in common with the members"},
	{observation.LogBadTimeout, "a consumer that could not join, its session.timeout.ms being outside the broker's range"},
	{observation.LogBadCredentials, "a consumer whose authentication failed"},
	{observation.LogBadTLS, "a TLS handshake that failed"},
	{observation.LogGroupDenied, "a consumer that was not authorized to use the group"},
	{observation.LogTopicDenied, "a consumer that was not authorized to read a topic"},
	{observation.LogUnresolved, "a broker's name that could not be resolved"},
	{observation.LogUnreachable, "a broker that could not be reached"},
	{observation.LogSinkFailed, "a call to the sink that failed"},
	{observation.LogPoolExhausted, "a connection pool that was exhausted"},
	{observation.LogOutOfMemory, "a process that ran out of memory"},
	{observation.LogSlowHandler, "a handler that is slower than sarama's Consumer.MaxProcessingTime, which only pauses fetching"},
	{observation.LogRestoring, "a state store that was being restored"},
	{observation.LogBadRecord, "a record that could not be read or handled"},
	{observation.LogRetried, "a record that was retried"},
	{observation.LogBatchRetried, "a batch that was retried"},
	{observation.LogSkipped, "a record that failed and was skipped"},
	{observation.LogUnconverted, "a record that Connect could not convert or transform"},
	{observation.LogUnacknowledged, "a record that was not acknowledged in time"},
	{observation.LogTaskKilled, "a Connect task that was killed"},
	{observation.LogNoCoordinator, "a broker that refused to coordinate the group"},
	{observation.LogUnstored, "an assignment that the coordinator could not store"},
	{observation.LogOutOfRange, "a position that was out of range"},
}

// namedTroubles is how many kinds a sentence names before it counts the rest.
const namedTroubles = 4

func (t *Timeline) digest(logs *observation.Logs) string {
	var told, quoted []string
	for _, trouble := range troubles {
		if when, found := t.lastLogged(trouble.kind); found {
			told = append(told, trouble.text+when)
		} else if slices.Contains(logs.Quoted, trouble.kind) {
			quoted = append(quoted, trouble.text)
		}
	}
	var digest string
	if len(told) > 0 {
		digest = " The logs show " + words.Series(told, namedTroubles) + "."
	}
	if len(quoted) > 0 {
		digest += " A message that is quoted tells of " + words.Series(quoted, namedTroubles) + "; only whole log lines show when and how often."
	}
	if digest == "" && len(logs.Shapes) == 0 {
		return " The logs show no timeout, eviction, warning or error."
	}
	return digest
}

// lastLogged says when a kind last came, with a space before it. That is blank for the last minute.
func (t *Timeline) lastLogged(kind observation.LogKind) (when string, found bool) {
	const recent = 60
	for _, l := range []Log{t.ConsumerLog, t.BrokerLog} {
		if events := list.Filter(l.Events, func(e Event) bool { return e.Kind == kind }); len(events) > 0 {
			e := events[len(events)-1]
			switch age := words.Duration(Duration(e.BeforeEnd + l.EndedAtMost)); {
			case !e.Timed():
			case t.foreign && l.EndedAtMost > l.EndedAtLeast && e.BeforeEnd+l.EndedAtMost >= recent:
				when = " (last " + age + " before the latest paste, if both are in one time zone)"
			case t.foreign && l.EndedAtMost > 0 && e.BeforeEnd+l.EndedAtMost >= recent:
				when = " (last " + age + " before the latest paste)"
			case e.BeforeEnd >= recent:
				when = " (last " + words.Duration(Duration(e.BeforeEnd)) + " before their end)"
			}
			return when, true
		}
	}
	return "", false
}
