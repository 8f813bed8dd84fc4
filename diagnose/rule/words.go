package rule

import (
	"cmp"
	"fmt"
	"strings"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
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

func nameOf(p *measure.Partition) string { return partitionName(p.PartitionID) }

// Partitions names the first few, and counts the rest.
func Partitions(parts []*measure.Partition) string { return series(parts, nameOf) }

func memberName(m observation.Member) string {
	name := quote.Name(cmp.Or(m.InstanceID, m.ClientID, m.ID))
	if m.Host != "" {
		name += " on " + HostName(m.Host)
	}
	return name
}

// HostName drops the slash that Kafka puts before an address.
func HostName(host string) string { return quote.Text(strings.TrimPrefix(host, "/")) }

func ownerName(f *measure.Flow) string {
	if f.Owner == nil {
		return "the reader of " + nameOf(f.Partitions[0])
	}
	return memberName(*f.Owner)
}

func series[T any](items []T, name func(T) string) string {
	return words.Series(list.Map(items, name), fewNames)
}

func firstFew[T any](items []T) []T { return list.First(items, fewNames) }

func records(count int64) string { return words.Count(count, "record") }

// Span spells so many seconds.
func Span(seconds float64) string { return words.Duration(measure.Duration(seconds)) }

// groupTool is Kafka's own for the group, with the flag by which it names a topic.
func groupTool(g Group) (tool, topicFlag string) {
	if g.Type == observation.Streams {
		return clients.StreamsTool, "--input-topic"
	}
	return g.Kind.Live.Tool, "--topic"
}
