// Package due combines the times at which work must be taken up again. The zero time is never.
package due

import (
	"time"
)

// Earliest returns the first of some times.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
