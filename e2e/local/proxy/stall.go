package proxy

import (
	"context"
	"net/http"
)

// Stall lets the requests that match through, and keeps back the bodies of their answers until
// release. A watch so opens, and then lags behind. Stalled reports whether one has been answered.
func (p *Proxy) Stall(match func(*http.Request) bool) (stalled func() bool, release func()) {
	answered, answer := context.WithCancel(context.Background())
	released, release := context.WithCancel(context.Background())
	p.follow(func(w http.ResponseWriter, r *http.Request) bool {
		if !match(r) {
			return true
		}
		p.upstream.ServeHTTP(stalledWriter{w, answer, released.Done(), r.Context().Done()}, r)
		return false
	})
	return func() bool { return answered.Err() != nil }, release
}

type stalledWriter struct {
	http.ResponseWriter
	answer              func()
	released, abandoned <-chan struct{}
}

func (w stalledWriter) WriteHeader(code int) {
	w.ResponseWriter.WriteHeader(code)
	_ = http.NewResponseController(w.ResponseWriter).Flush() // It fails only if the client has left.
	w.answer()
}

func (w stalledWriter) Write(body []byte) (int, error) {
	select {
	case <-w.released:
	case <-w.abandoned:
	}
	return w.ResponseWriter.Write(body)
}

// Unwrap lets the reverse proxy flush each event of a watch.
func (w stalledWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
