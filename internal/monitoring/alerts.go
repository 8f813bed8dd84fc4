package monitoring

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

const (
	// trendIntervals is for how long lag must grow. A single burst raises it for one.
	trendIntervals = 3
	// jitter is how much work the batches in hand and a pause for garbage collection may leave waiting.
	jitter = 20 * time.Second
	// drainHorizon is how soon a backlog must be gone, at its present slope, to be left alone.
	drainHorizon = time.Hour
	// restartTime is longer than one process takes to be replaced.
	restartTime = 90 * time.Second
	// retentionShare of a log unread leaves a quarter of the retention to act. Under shortRetention that is too little, and half is used.
	retentionShare, shortRetention = 0.75, 8 * time.Hour
	// deadLetterShare of the input, and fewDeadLetters a minute, are what the finding dlq-growing asks for.
	deadLetterShare, fewDeadLetters = 0.01, 5
	// missingTime outlasts a restart of the exporter.
	missingTime = 5 * time.Minute
	// largestRuleFile leaves room for escapes and notes in an answer of 8 KB.
	largestRuleFile = 6400
)

// An alerter writes the alerts on one exporter's metrics.
type alerter struct {
	*planner
	timing
	q exporters.Queries
}

func (p *planner) alerts() {
	a := &alerter{planner: p, timing: p.timing(), q: p.queries()}
	alerts := slices.Concat([]alert{a.lagGrowing(), a.timeLag(), a.partitionStuck(), a.inputStopped()}, a.membership(), a.nearRetention(),
		[]alert{a.deadLetters(), metricsMissing("KafkaLagMetricsMissing", a.q.Missing())})
	heading := fmt.Sprintf("For %s. Committed offsets update every %s, so trends use intervals of %s.", p.exporter.ID, words.Duration(a.timing.commitInterval), exporters.Duration(a.interval))
	file := p.rules("kafka-lag", heading, nil, alerts)
	if len(file) > largestRuleFile {
		file = p.rules("kafka-lag", heading, a.recordSelectors(alerts), alerts)
	}
	p.add("alerts.yml", file)
	p.Summary = fmt.Sprintf("%s on the metrics of %s. Check the file with promtool check rules, then list it under rule_files.",
		words.Count(len(alerts), "Prometheus alert"), p.exporter.ID)
}

// recordSelectors moves what the alerts repeat, such as a long group id, into recording rules.
func (a *alerter) recordSelectors(alerts []alert) []record {
	var records []record
	replace := func(old, name string) (found bool) {
		for i := range alerts {
			found = found || strings.Contains(alerts[i].expr, old)
			alerts[i].expr = strings.ReplaceAll(alerts[i].expr, old, name)
		}
		return found
	}
	// The rules of two exporters may run side by side, as while one replaces the other.
	prefix, lag := fmt.Sprintf("group_%08x:", crc32.ChecksumIEEE([]byte(a.exporter.ID+" "+a.group))), a.q.PartitionLag()
	replace(lag, prefix+"partition_lag")
	for _, metric := range []string{a.q.Lag, a.q.Committed, a.q.Age, a.q.Members, a.q.Empty.Metric} {
		stem := strings.TrimSuffix(metric, "_ratio")
		name, open := prefix+stem[strings.LastIndex(stem, "_")+1:], metric+"{"+a.q.Matchers()
		if metric == "" {
			continue
		}
		if whole, narrowed := replace(open+"}", name), replace(open+",", name+"{"); whole || narrowed {
			records = append(records, record{name, open + "}"})
		}
	}
	return append(records, record{prefix + "partition_lag", strings.Replace(lag, records[0].expr, records[0].name, 1)})
}

// rising is by how much the low point of a sawtooth has risen since the interval before.
func rising(query string, interval time.Duration) string {
	span := exporters.Over(query, interval)
	return fmt.Sprintf("min_over_time(%s) - min_over_time(%s offset %s)", span, span, exporters.Duration(interval))
}

func (a *alerter) lagGrowing() alert {
	growth, why := a.growth(a.interval)
	// Scrapes that drift against the commits turn a sawtooth into slow ramps, which only their height tells from growth.
	sawtooth := max(jitter, 2*a.timing.commitInterval)
	return alert{
		name: "KafkaLagGrowing", severity: critical, command: "diagnose", hold: trendIntervals * a.interval,
		reason: fmt.Sprintf("Minimum lag rises by %.0f records (%s) in each of three intervals, and lag is over %s of work.", growth, why, words.Duration(sawtooth)),
		expr: fmt.Sprintf("%s > %.0f unless %s < %.0f * %s",
			rising(a.q.TotalLag(), a.interval), growth, a.q.TotalLag(), sawtooth.Seconds(), a.q.Output(a.window)),
		summary: "Lag keeps growing",
	}
}

// unlessDraining spares a topic whose backlog is on its way out. In the group's total, a busy topic would hide a quiet one.
func (a *alerter) unlessDraining(byTopic string) string {
	return fmt.Sprintf("%s unless predict_linear(%s,%.0f) < 0", byTopic, exporters.Over(a.q.TopicLag(), a.window), drainHorizon.Seconds())
}

// timeLag needs no metric of time: a commit that is short of where the log ended a while ago has waited that long.
// In either form, a lag of one is no wait, since a transaction marker leaves that for ever.
func (a *alerter) timeLag() alert {
	late := a.q.By("count", a.q.Ago(a.window).Ends()+" - "+a.q.Commits()+" > 1", a.q.Topic)
	if a.q.Age != "" {
		late = fmt.Sprintf("%s > %.0f and %s", a.q.TopicAge(), a.window.Seconds(), a.q.By("max", a.q.LagSeries()+" > 1", a.q.Topic))
	}
	return alert{
		name: "KafkaTimeLagHigh", severity: warning, command: "lag", hold: a.interval,
		reason:  "A record has waited " + exporters.Duration(a.window) + ", and its topic will not drain in an hour.",
		expr:    a.unlessDraining(late),
		summary: fmt.Sprintf("Records of %s wait over %s", a.topic(), exporters.Duration(a.window)),
	}
}

func (a *alerter) topic() string { return "{{ $labels." + a.q.Topic + " }}" }

func (a *alerter) partitionStuck() alert {
	then := a.q.Ago(a.window)
	return alert{
		name: "KafkaPartitionStuck", severity: critical, command: "diagnose", hold: a.interval,
		reason:  "A committed offset has not moved for " + exporters.Duration(a.window) + " despite lag. A lag of 1 may be a transaction marker.",
		expr:    a.q.By("count", fmt.Sprintf("%s == %s and %s > 1", a.q.Commits(), then.Commits(), then.PartitionLag()), a.q.Topic),
		summary: "Stuck partitions of " + a.topic() + ": {{ $value }}",
	}
}

// inputStopped tells the usual input by the group's commits, since a day of every log's end would be far more to read.
func (a *alerter) inputStopped() alert {
	silence := 2 * a.window
	return alert{
		name: "KafkaInputStopped", severity: warning, command: "diagnose", hold: a.interval,
		reason: "No record for " + exporters.Duration(silence) + ", on a topic that had some in nine of ten such spans of the last day.",
		expr: fmt.Sprintf("%s == 0 and quantile_over_time(0.1,%s[1d:%s]) > 0",
			a.q.TopicInput(silence), a.q.TopicOutput(silence), exporters.Duration(silence)),
		summary: "Input to " + a.topic() + " has stopped",
	}
}

func (a *alerter) membership() []alert {
	if why := a.whyNoMembers(); why != "" {
		a.Unsupported = append(a.Unsupported, "Alerts on members: "+why+".")
		return nil
	}
	if a.live.Type == "" {
		a.assume("The group uses the classic protocol. With KIP-848 or manual assignment, delete the three alerts on members.")
	}
	poll, _, _ := a.timeouts()
	cycle, members := stormCycle(poll), a.q.MemberCount()
	return []alert{{
		name: "KafkaNoMembers", severity: critical, command: "diagnose", hold: restartTime + 2*a.q.Refresh,
		reason:  "Empty for longer than a restart, even at lag 0.",
		expr:    a.q.NoMembers(),
		summary: "The group has no members",
	}, {
		name: "KafkaFewerMembers", severity: warning, command: "describe", hold: deploySpan,
		reason:  "Below the last day's usual count, for longer than a deploy.",
		expr:    fmt.Sprintf("0 < %s < floor(quantile_over_time(0.9,%s[1d:10m]))", members, members),
		summary: "Members are down to {{ $value }}",
	}, {
		name: "KafkaMemberChurn", severity: warning, command: "history", hold: cycle + deploySpan + time.Minute,
		reason:  "A member leaves in every poll interval, for longer than a deploy.",
		expr:    a.q.Departures(cycle),
		summary: "Members keep leaving",
	}}
}

// nearRetention goes by offsets, which show a limit of size as well as one of age.
func (a *alerter) nearRetention() []alert {
	if a.q.Start == "" {
		a.Unsupported = append(a.Unsupported, a.whyNoRetention())
		return nil
	}
	share, left := retentionShare, ""
	if kept := a.profile.Retention; kept > 0 {
		if kept < shortRetention {
			share = 0.5
		}
		left = fmt.Sprintf(", which leaves %s of a retention of %s", words.Duration(time.Duration((1-share)*float64(kept))), words.Duration(kept))
	}
	return []alert{{
		name: "KafkaLagNearRetention", severity: critical, command: "diagnose", hold: a.window + a.interval,
		reason:  fmt.Sprintf("%.0f%% of a partition is unread%s, and it is not draining.", 100*share, left),
		expr:    a.unlessDraining(a.q.By("count", fmt.Sprintf("%s > 1 + %v * (%s - %s)", a.q.PartitionLag(), share, a.q.Ends(), a.q.Starts()), a.q.Topic)),
		summary: "Unread records of " + a.topic() + " may soon be deleted",
	}}
}

func (a *alerter) deadLetters() alert {
	limit, why := words.Round(fewDeadLetters/time.Minute.Seconds()), "5 dead letters a minute, so that a rare failure does not alert"
	if share := words.Round(deadLetterShare * a.profile.InputRate); share > limit {
		limit, why = share, "1% of the input"
	}
	if a.q.OnlyReadTopics {
		a.Unsupported = append(a.Unsupported, "Dead letters that no group reads: "+a.exporter.ID+" publishes only topics that have committed offsets.")
	}
	return alert{
		name: "KafkaDeadLettersGrowing", severity: warning, command: "diagnose", hold: a.interval,
		reason:  "Over " + why + ".",
		expr:    fmt.Sprintf("%s > %v", a.q.DeadLetters(a.window, a.otherDeadLetters()...), limit),
		summary: "Records are failing into " + a.topic(),
	}
}

// otherDeadLetters are the group's dead-letter topics whose names are not a topic's with a suffix.
func (p *planner) otherDeadLetters() []string {
	names := list.Distinct(list.Map(p.verdict.Observation.DeadLetters, func(d observation.Partition) string { return d.Topic }))
	return list.Filter(names, func(name string) bool { return p.profile.Topics[name[:max(0, strings.LastIndexAny(name, ".-"))]] == 0 })
}

func metricsMissing(name, query string) alert {
	return alert{
		name: name, severity: warning, command: "diagnose", hold: missingTime,
		reason:  "Absent for longer than a restart. Without these series no other alert can fire.",
		expr:    query,
		summary: "The group's metrics are missing",
	}
}
