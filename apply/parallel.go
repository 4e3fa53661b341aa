package apply

import (
	"slices"
)

const (
	// parallelism is how many requests one pass has in flight at most.
	parallelism = 16
	// The passes of one cluster share clusterParallelism for their applies, but each has at least leastParallelism.
	// More would only queue in the API server, and cost the memory of their goroutines.
	clusterParallelism, leastParallelism = 32, 4
)

// shareOf returns how many applies one of some passes may have in flight.
func shareOf(passes int) int {
	return min(max(clusterParallelism/max(passes, 1), leastParallelism), parallelism)
}

// inParallel calls f for each item.
func inParallel(list []*item, f func(*item)) { within(func() int { return parallelism }, list, f) }

// inOrder is within for the items of each rank, the lowest rank first.
func inOrder(limit func() int, list []*item, rank func(*item) int, f func(*item)) {
	slices.SortStableFunc(list, func(a, b *item) int { return rank(a) - rank(b) })
	for len(list) > 0 {
		n := 1
		for n < len(list) && rank(list[n]) == rank(list[0]) {
			n++
		}
		within(limit, list[:n], f)
		list = list[n:]
	}
}

// within calls f for each item, with no more calls under way than limit allows at the time.
func within(limit func() int, list []*item, f func(*item)) {
	ended, running := make(chan struct{}, parallelism), 0
	for _, it := range list {
		for ; running >= limit(); running-- {
			<-ended
		}
		running++
		go func() {
			f(it)
			ended <- struct{}{}
		}()
	}
	for range running {
		<-ended
	}
}
