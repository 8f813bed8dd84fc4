// Package offsetslog rebuilds a group's past from its partition of __consumer_offsets.
package offsetslog

import (
	"math"
	"unicode/utf16"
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
