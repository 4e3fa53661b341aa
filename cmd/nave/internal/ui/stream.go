package ui

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	eventStream = "text/event-stream"
	// eventPause bounds what one tab costs while the fleet is busy.
	eventPause = 300 * time.Millisecond
	// ageInterval keeps words such as "5m ago" true while it is idle, and a proxy from closing the stream.
	ageInterval = 15 * time.Second
)

func wantsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == eventStream
}

// stream sends a page now, and again whenever it has changed. A tab that reads
// slowly skips to the latest, and holds up nobody else.
func (s *Server) stream(w http.ResponseWriter, r request, show screen) {
	var sent string
	var quiet time.Duration
	for {
		n := s.news.Load()
		p := n.page(show, r)
		html, err := p.render("app", r.visitor)
		if err != nil || r.Context().Err() != nil {
			return // The browser says that it is disconnected, and a reload says why.
		}
		if html == sent {
			html, quiet = "", quiet+p.poll
		} else {
			sent, quiet = html, 0
		}
		if sendEvent(w, html) != nil || p.Still {
			return
		}
		pause, outdated, interval := time.After(eventPause), n.outdated, ageInterval
		if p.poll > 0 {
			outdated, interval = nil, min(p.poll+quiet, ageInterval) // Each poll costs the hub three writes.
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(interval):
		case <-outdated:
			<-pause
		}
	}
}

// sendEvent sends a rendering or, without one, a sign of life.
func sendEvent(w http.ResponseWriter, html string) error {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("X-Accel-Buffering", "no") // Else nginx holds events back.
	if html == "" {
		fmt.Fprint(w, ":\n")
	} else {
		fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(html, "\n", "\ndata: "))
	}
	return http.NewResponseController(w).Flush()
}
