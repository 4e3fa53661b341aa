// Package outage keeps an outage of the hub's API server from outlasting itself.
//
// Informers and work queues back off for up to a minute, and would sit that out after the
// hub is back. While the hub is down they retry at a short, fixed interval instead. That adds
// no load to a hub that is merely slow or throttles, since neither counts as an outage.
package outage

import (
	"net/http"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Monitor knows when a request last found the hub down. The zero Monitor is ready for concurrent use.
type Monitor struct {
	lastFailure atomic.Pointer[time.Time]
}

// DownWithin reports whether a request has found the hub down in the last period.
func (m *Monitor) DownWithin(period time.Duration) bool {
	last := m.lastFailure.Load()
	return last != nil && time.Since(*last) <= period
}

// Observe returns a transport whose failures the Monitor sees.
func (m *Monitor) Observe(next http.RoundTripper) http.RoundTripper { return transport{m, next} }

type transport struct {
	monitor *Monitor
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if isDown(response, err) && request.Context().Err() == nil {
		t.monitor.lastFailure.Store(new(time.Now()))
	}
	return response, err
}

func isDown(response *http.Response, err error) bool {
	if err != nil {
		return !utilnet.IsTimeout(err)
	}
	// A load balancer gives these answers when no API server is behind it.
	return response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusServiceUnavailable
}
