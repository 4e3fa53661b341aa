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
	// ageInterval keeps words such as "5m ago" true while it is idle.
	ageInterval = 15 * time.Second
)

// stream sends a page now, and again whenever it has changed. A tab that reads
// slowly skips to the latest, and holds up nobody else.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, show screen) {
	w.Header().Set("Content-Type", eventStream)
	var sent string
	for {
		n := s.news.Load()
		html, err := n.page(show, r).render("app")
		if err != nil {
			return // The browser says that it is disconnected, and a reload says why.
		}
		if html != sent {
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(s.token.addTo(html), "\n", "\ndata: "))
			if sent = html; http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		pause := time.After(eventPause)
		select {
		case <-r.Context().Done():
			return
		case <-time.After(ageInterval):
		case <-n.outdated:
			<-pause
		}
	}
}
