// Package retryafter reads how long an HTTP server has asked to be left alone.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// In returns the pause that a header asks for, in seconds or as a date, or zero if it asks for none.
// It is at least a second, since the server's clock may be behind, and at most longest, since the header may be wrong.
func In(header http.Header, longest time.Duration) time.Duration {
	var pause time.Duration
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		pause = time.Until(date)
	} else if reset, spent := rateLimitReset(header); spent {
		pause = time.Until(reset)
	} else {
		return 0
	}
	return min(max(pause, time.Second), longest)
}

// rateLimitReset reads GitHub's headers, or GitLab's.
func rateLimitReset(header http.Header) (_ time.Time, spent bool) {
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64)
		if err == nil && header.Get(prefix+"Remaining") == "0" {
			return time.Unix(reset, 0), true
		}
	}
	return time.Time{}, false
}
