// Package offsetslog rebuilds a group's past from its partition of __consumer_offsets.
package offsetslog

import (
	"math"
	"unicode/utf16"

	"github.com/cespare/xxhash/v2"
)

// Topic is where the coordinator records every commit and every rebalance.
const Topic = "__consumer_offsets"

// PartitionFor gives the partition that holds a group: Java's String.hashCode, made positive as Kafka does it.
func PartitionFor(group string, partitions int) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % int32(partitions)
}

// RedpandaPartitionFor is PartitionFor as Redpanda does it: Lamping and Veach's jump consistent hash of the id's XXH64.
func RedpandaPartitionFor(group string, partitions int) int32 {
	const multiplier = 2862933555777941757 // of the paper's random number generator
	state, partition := xxhash.Sum64String(group), 0
	for {
		state = state*multiplier + 1
		next := float64(partition+1) * (1 << 31 / float64(state>>33+1))
		if next >= float64(partitions) {
			return int32(partition)
		}
		partition = int(next)
	}
}
