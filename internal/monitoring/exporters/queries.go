package exporters

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Queries writes PromQL about one group. Each result keeps the cluster label, and drops those that tell apart
// the replicas of an exporter or the owners of a partition: neither may count twice, or start a new series.
type Queries struct {
	Exporter
	// GroupID is the group's id as the inside of a string literal: see Escape.
	GroupID string
	// Stale lists the topics on which the group has commits that it no longer moves.
	Stale []string
	// Target holds matchers for every selector, which keep out the series of other clusters.
	Target []string

	offset string
}

// Escape makes text the inside of a PromQL string literal. It also spells out the
// characters that begin a Grafana variable, so that a query means the same there.
func Escape(text string) string {
	quoted := strconv.Quote(text)
	return strings.NewReplacer("$", `\x24`, "[", `\x5b`).Replace(quoted[1 : len(quoted)-1])
}

// AnyOf is the inside of a string literal whose regular expression matches just these names.
func AnyOf(names ...string) string {
	var patterns []string
	for _, name := range names {
		patterns = append(patterns, regexp.QuoteMeta(name))
	}
	return Escape(strings.Join(patterns, "|"))
}

// Duration writes d as Prometheus reads it.
func Duration(d time.Duration) string {
	if d%time.Minute == 0 {
		return fmt.Sprint(int64(d/time.Minute), "m")
	}
	return fmt.Sprint(int64(d.Round(time.Second)/time.Second), "s")
}

// Ago gives the same queries about an earlier time.
func (q Queries) Ago(d time.Duration) Queries {
	q.offset = " offset " + Duration(d)
	return q
}

// Matchers selects the group's series. Those with no topic pass the matcher on stale topics.
func (q Queries) Matchers() string {
	matchers := fmt.Sprintf(`%s="%s"`, q.Group, q.GroupID)
	if len(q.Stale) > 0 {
		matchers += fmt.Sprintf(`,%s!~"%s"`, q.Topic, AnyOf(q.Stale...))
	}
	return matchers
}

// Of selects the group's series of a metric.
func (q Queries) Of(metric string, matchers ...string) string {
	return q.Selector(metric, append([]string{q.Matchers()}, matchers...)...)
}

// Selector selects the series of a metric, whatever their group.
func (q Queries) Selector(metric string, matchers ...string) string {
	if only := q.Only[metric]; only != "" {
		matchers = append(slices.Clip(matchers), only)
	}
	if matchers = slices.Concat(matchers, q.Target); len(matchers) > 0 {
		metric += "{" + strings.Join(matchers, ",") + "}"
	}
	return metric + q.offset
}

// By aggregates to the cluster label and the given ones.
func (q Queries) By(operator, query string, labels ...string) string {
	return fmt.Sprintf("%s by(%s)(%s)", operator, strings.Join(append([]string{q.Cluster}, labels...), ","), query)
}

func (q Queries) byPartition(query string) string {
	if q.Partition == "" {
		return q.By("max", query, q.Topic)
	}
	return q.By("max", query, q.Topic, q.Partition)
}

// Main is the metric that shows on which partitions a group has commits.
func (e Exporter) Main() string { return cmp.Or(e.Lag, e.Committed) }

// LagSeries is the lag as the exporter publishes it, or else the commits.
func (q Queries) LagSeries() string { return q.Of(q.Main()) }

// PartitionLag leaves out a partition with no commit, which exporters give as -1 or NaN.
func (q Queries) PartitionLag() string {
	if q.Lag == "" {
		return fmt.Sprintf("clamp_min(%s - %s,0)", q.Ends(), q.byPartition(q.LagSeries()+" >= 0"))
	}
	return q.byPartition(q.LagSeries() + " >= 0")
}

// TotalLag is the group's lag.
func (q Queries) TotalLag() string { return q.By("sum", q.PartitionLag()) }

// TopicLag is the group's lag on each topic.
func (q Queries) TopicLag() string { return q.By("sum", q.PartitionLag(), q.Topic) }

// Missing has a value while the group has no lag series. Where only one of several
// clusters has lost them, it is known from an earlier sample, and so for a while only.
func (q Queries) Missing() string {
	const remembered = time.Hour
	earlier := q.Ago(remembered).Of(q.Main(), q.Cluster+`!=""`) // series that have since been given the label are not lost
	return fmt.Sprintf("absent(%s) or %s unless on(%s) %[1]s and on() %[1]s", q.LagSeries(), q.By("count", earlier), q.Cluster)
}

// Commits is the committed offset of each partition that has one.
func (q Queries) Commits() string {
	published, derived := q.byPartition(q.Of(q.Committed)+" >= 0"), q.Ends()+" - "+q.PartitionLag()
	switch {
	case q.Committed == "":
		return "(" + derived + ")"
	case q.WithholdsCommits:
		return "(" + published + " or " + derived + ")"
	}
	return published
}

// Ends is the end of the log of every partition in the cluster, or of those that match.
func (q Queries) Ends(matchers ...string) string {
	return q.byPartition(q.Selector(q.End, matchers...))
}

// Starts is the start of every log. The exporter must have Start.
func (q Queries) Starts() string { return q.byPartition(q.Selector(q.Start)) }

// Over gives a query's values during a window, sampled at least as often as Prometheus usually scrapes.
func Over(query string, window time.Duration) string {
	const shortestStep, mostSteps = 15 * time.Second, 20
	return fmt.Sprintf("%s[%s:%s]", query, Duration(window), Duration(max(shortestStep, window/mostSteps)))
}

// Output is the records committed each second. It is not a rate(), which takes a rewind for a restart from zero.
func (q Queries) Output(window time.Duration) string {
	return q.By("sum", "deriv("+Over(q.Commits(), window)+")")
}

// Input is the records written each second to the partitions on which the group has a commit.
func (q Queries) Input(window time.Duration) string {
	return q.By("sum", "deriv("+Over(q.Ends(), window)+") and "+q.PartitionLag())
}

// TopicInput is the records written during a window to each topic on which the group has a commit.
func (q Queries) TopicInput(window time.Duration) string {
	return q.By("sum", q.Ends()+" - "+q.Ago(window).Ends()+" and "+q.PartitionLag(), q.Topic)
}

// TopicOutput is the records committed during a window on each topic.
func (q Queries) TopicOutput(window time.Duration) string {
	return q.By("sum", q.Commits()+" - "+q.Ago(window).Commits(), q.Topic)
}

// TopicAge is each topic's time lag in seconds. The exporter must have Age.
func (q Queries) TopicAge() string {
	age := q.By("max", q.Of(q.Age)+" >= 0", q.Topic)
	if q.AgePerSecond != 1 {
		age += fmt.Sprint(" / ", q.AgePerSecond)
	}
	return age
}

// MemberCount is for an exporter that CountsMembers. From Owner it counts only
// the members that have a partition, and has no value while there are none.
func (q Queries) MemberCount() string {
	if q.Members != "" {
		return q.By("max", q.Of(q.Members))
	}
	return q.By("count", q.owners(q.owned()))
}

// NoMembers is zero while the group is empty, and otherwise has no value.
func (q Queries) NoMembers() string {
	if q.Members != "" {
		return q.MemberCount() + " == 0"
	}
	return fmt.Sprintf("0 * %s unless on(%s) %s", q.By("count", q.Of(q.Empty.Metric, q.Empty.Matcher)), q.Cluster, q.owned())
}

// MemberCountOrZero is MemberCount, also while the group is empty.
func (q Queries) MemberCountOrZero() string {
	if q.Members != "" {
		return q.MemberCount()
	}
	return q.MemberCount() + " or " + q.NoMembers()
}

// Departures has a value if a member was seen to leave during the window.
func (q Queries) Departures(window time.Duration) string {
	if q.Members != "" {
		return q.By("max", fmt.Sprintf("resets(%s[%s])", q.Of(q.Members), Duration(window))) + " > 0"
	}
	return q.By("count", q.owners(fmt.Sprintf("count_over_time(%s[%s])", q.owned(), Duration(window)))+" unless "+q.owners(q.owned()))
}

func (q Queries) owned() string              { return q.Of(q.Lag, q.Owner+`!~"|unknown"`) }
func (q Queries) owners(query string) string { return q.By("count", query, q.Owner) }

// deadLetterSuffix covers Spring Kafka's names, old and new, and the common ones of other frameworks.
const deadLetterSuffix = `[.-](?i:dlt|dlq)`

// DeadLetters is the records written each second to the dead-letter topics that are named after a topic of
// the group, whichever those are by then, and to the others that are named.
func (q Queries) DeadLetters(window time.Duration, others ...string) string {
	written := func(pattern string) string {
		return "deriv(" + Over(q.Ends(fmt.Sprintf(`%s=~"%s"`, q.Topic, pattern)), window) + ")"
	}
	source := func(query, pattern string) string {
		return fmt.Sprintf(`label_replace(%s,"source","$1","%s","%s")`, query, q.Topic, pattern)
	}
	query := fmt.Sprintf("%s and on(%s,source) %s", source(written(".+"+deadLetterSuffix), "(.+)...."), q.Cluster,
		source(q.LagSeries()+" >= 0", "(.+)"))
	if len(others) > 0 {
		query += " or ignoring(source) " + written(AnyOf(others...))
	}
	return q.By("sum", query, q.Topic)
}
