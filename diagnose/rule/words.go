package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// fewNames is how many partitions or members a sentence names before it counts the rest.
const fewNames = 4

// broker stands for the user's own connection flags in a suggested command.
const broker = "--bootstrap-server BROKER"

func partitionName(id observation.PartitionID) string {
	return fmt.Sprintf("%s-%d", quote.Text(id.Topic), id.Index)
}

func nameOf(p *model.Partition) string { return partitionName(p.PartitionID) }

func memberName(m observation.Member) string {
	name := quote.Name(cmp.Or(m.InstanceID, m.ClientID, m.ID))
	if m.Host != "" {
		name += " on " + hostName(m.Host)
	}
	return name
}

// hostName drops the slash that Kafka puts before an address.
func hostName(host string) string { return quote.Text(strings.TrimPrefix(host, "/")) }

func ownerName(a *model.Assignment) string {
	if a.Owner == nil {
		return "the reader of " + nameOf(a.Partitions[0])
	}
	return memberName(*a.Owner)
}

func nameAll(parts []*model.Partition) string { return series(parts, nameOf) }

func series[T any](items []T, name func(T) string) string {
	return words.Series(model.Map(items, name), fewNames)
}

func firstFew[T any](items []T) []T { return slices.Clip(items[:min(len(items), fewNames)]) }

func records[N int64 | float64](count N) string { return words.Count(int64(count), "record") }

func span(seconds float64) string { return words.Duration(model.Duration(seconds)) }

// when gives the clock time of a point on the timeline beside its age. Pastes are in their author's zone, or have no times.
func (q *inquiry) when(at float64) string {
	if q.Snapshots {
		return "between the pastes"
	}
	return words.When(q.Clock(at), q.At)
}

// lasting says for how long something has been so.
func (q *inquiry) lasting(seconds float64) string {
	if !q.Timed {
		return "between the pastes, which have no times"
	}
	return "for " + span(seconds)
}

// rate is a count where there are no times.
func (q *inquiry) rate(perSecond float64) string {
	if !q.Timed {
		return records(perSecond*-q.From+0.5) + " between the pastes"
	}
	return words.Rate(perSecond)
}

// timed sets a number that means nothing without times.
func (q *inquiry) timed(f *Finding, name string, value float64) {
	if q.Timed {
		f.number(name, value)
	}
}
