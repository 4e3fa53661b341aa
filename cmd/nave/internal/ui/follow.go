package ui

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const followRetry = 2 * time.Second

// news is all that is known at one moment. It never changes.
type news struct {
	// survey is nil until the hub has been read. It works only if a page needs it.
	survey  func() *survey
	version string
	// refusal says why not even Syncs may be read, and outage why the hub is lost.
	refusal, outage string
	// outdated is closed when there is later news.
	outdated chan struct{}
}

// Follow keeps the server up to date until ctx ends, through one set of watches.
// It shows the first of the namespaces that the user may read; "" stands for all.
func (s *Server) Follow(ctx context.Context, h *hub.Client, namespaces []string) error {
	refresh := func(ctx context.Context, h *hub.Client) (bool, error) { return false, s.refresh(ctx, h, namespaces) }
	for {
		// It fails if the hub is lost before every watch has begun.
		s.setOutage(h.Follow(ctx, refresh, s.setOutage))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followRetry):
		}
	}
}

func (s *Server) refresh(ctx context.Context, h *hub.Client, namespaces []string) error {
	var refusal string
	for _, namespace := range namespaces {
		snapshot, err := fleet.ReadAll(ctx, h, namespace)
		if err == nil {
			s.show(snapshot)
		}
		if !apierrors.IsForbidden(err) {
			return err
		}
		refusal = err.Error()
	}
	s.publish(news{refusal: refusal})
	return nil
}

func (s *Server) show(snapshot *fleet.Snapshot) {
	s.publish(news{version: snapshot.Version(), survey: sync.OnceValue(func() *survey { return newSurvey(snapshot, s.shell) })})
}

// setOutage keeps what was last seen. The next refresh ends the outage.
func (s *Server) setOutage(cause error) {
	if cause != nil {
		n := *s.news.Load()
		n.outage = cause.Error()
		s.publish(n)
	}
}

// publish is for one goroutine only.
func (s *Server) publish(next news) {
	last := s.news.Load()
	if next.version == last.version && next.refusal == last.refusal && next.outage == last.outage {
		return
	}
	next.outdated = make(chan struct{})
	s.news.Store(&next)
	close(last.outdated)
}
