package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

// fewNames is how many partitions or members a sentence names before it counts the rest.
const fewNames = 4

// broker stands for the user's own connection flags in a suggested command.
const broker = "--bootstrap-server BROKER"

func (id PartitionID) name() string {
	return fmt.Sprintf("%s-%d", quote.Text(id.Topic), id.Index)
}

func (m Member) name() string {
	name := quote.Name(cmp.Or(m.InstanceID, m.ClientID, m.ID))
	if m.Host != "" {
		name += " on " + quote.Text(m.Host)
	}
	return name
}

func nameAll(parts []*Partition) string {
	return series(parts, func(p *Partition) string { return p.name() })
}

func series[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return words.Series(names, fewNames)
}

func idsOf(parts []*Partition) []PartitionID {
	ids := make([]PartitionID, len(parts))
	for i, p := range parts {
		ids[i] = p.PartitionID
	}
	return ids
}

// only gives the items that keep accepts, and leaves items alone.
func only[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func firstFew[T any](items []T) []T {
	return slices.Clip(items[:min(len(items), fewNames)])
}

// duration caps a forecast, which a rate near zero would take past what a Duration holds.
func duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(seconds, century) * float64(time.Second))
}
