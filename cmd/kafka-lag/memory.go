package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// spareBytes of garbage are always allowed, which is more than a small call makes: it then needs no collection.
	spareBytes = 12 << 20
	// Beyond that, garbage may reach leastPercent of the live heap. Go's default of 100 takes a diagnosis of 10,000 partitions past 100 MB.
	leastPercent = 50
	// smallestHeap is the size from which Go's collector counts its first target.
	smallestHeap = 4 << 20
)

// paceCollector sets the garbage collector's target, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*spareBytes/max(smallestHeap, live[0].Value.Uint64()))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
