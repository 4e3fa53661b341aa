// Package pacer tunes the garbage collector for processes that may hold large manifests.
//
// A collection costs only as much as the heap has pointers. Go lets all of the heap grow by a share
// before the next one, so megabytes of text would be paid for twice, and buy no time.
package pacer

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// usualText is how many bytes without pointers count all the same.
	usualText = 8 << 20
	// leastPercent keeps the collections of a heap that is nearly all text from following each other at once.
	leastPercent = 20
)

// Start lets the heap grow, between two collections, by some percent of what those have to scan. It lasts as long as the process.
func Start(percent int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(adjusted(percent, samples[0].Value.Uint64(), samples[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), Start, percent) // The next collection finds it unreachable.
}

func adjusted(percent int, live, scanned uint64) int {
	if scanned+usualText >= live {
		return percent
	}
	return max(leastPercent, int(uint64(percent)*(scanned+usualText)/live))
}
