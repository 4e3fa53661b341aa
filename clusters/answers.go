package clusters

import (
	"net/http"
	"sync/atomic"
	"time"
)

// answers notes when a cluster last answered.
type answers struct {
	next http.RoundTripper
	// last is the time of any answer, and lastOK that of a success. A balancer gives errors with no cluster behind it.
	last, lastOK moment
}

func (a *answers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	a.last.Store(&now)
	if response.StatusCode < http.StatusMultipleChoices {
		a.lastOK.Store(&now)
	}
	return response, nil
}

// A moment is a time that goroutines share. It begins as the zero time.
type moment struct{ atomic.Pointer[time.Time] }

func (m *moment) time() time.Time {
	if t := m.Load(); t != nil {
		return *t
	}
	return time.Time{}
}
