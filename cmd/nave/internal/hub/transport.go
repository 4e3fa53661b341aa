package hub

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// transport notes when the hub last sent anything, and what time it is there.
type transport struct {
	next        http.RoundTripper
	lastAnswer  atomic.Pointer[time.Time]
	clockOffset atomic.Int64
}

func newTransport(next http.RoundTripper) *transport {
	t := &transport{next: next}
	t.noteAnswer()
	return t
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.noteAnswer()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.clockOffset.Store(int64(time.Until(date)))
	}
	response.Body = observedBody{response.Body, t}
	return response, nil
}

// WrappedRoundTripper lets client-go cancel a request through this transport.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) noteAnswer() { t.lastAnswer.Store(new(time.Now())) }

func (t *transport) lastHeard() time.Time { return *t.lastAnswer.Load() }

// hubTime reads the hub's clock, to within a second or so.
func (t *transport) hubTime() time.Time { return time.Now().Add(time.Duration(t.clockOffset.Load())) }

func (t *transport) closeIdleConnections() { utilnet.CloseIdleConnectionsFor(t.next) }

type observedBody struct {
	io.ReadCloser
	transport *transport
}

func (b observedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.transport.noteAnswer()
	}
	return n, err
}
