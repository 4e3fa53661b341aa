package ui

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	followRetry = 2 * time.Second
	// idleRefresh serves what time alone changes, such as the end of a pause.
	idleRefresh = 30 * time.Second
)

// news is all that is known at one moment. It never changes.
type news struct {
	// reading is nil until the hub has been read.
	*reading
	version string
	// refusal says why not even Syncs may be read, and outage why the hub is lost.
	refusal, outage string
	// outdated is closed when there is later news.
	outdated chan struct{}
}

// A reading is a snapshot, and what has been worked out from it. It works only if a page needs it.
type reading struct {
	snapshot   *fleet.Snapshot
	shell      shell
	namespaces []string

	mu sync.Mutex
	// surveys are by the key of a sight, so those with the same rights share one.
	surveys map[string]func() *survey
}

// surveyFor returns what may be seen with a sight, or all without one.
func (r *reading) surveyFor(s sight) *survey {
	r.mu.Lock()
	survey, known := r.surveys[s.key()]
	if !known {
		survey = sync.OnceValue(r.describe(s))
		r.surveys[s.key()] = survey
	}
	r.mu.Unlock()
	return survey()
}

func (r *reading) describe(s sight) func() *survey {
	return func() *survey {
		if s == nil {
			return newSurvey(r.snapshot, r.shell)
		}
		return newSurvey(s.restrict(r.snapshot), r.shell)
	}
}

// Follow keeps the server up to date until ctx ends, through one set of watches.
// It shows the first of the namespaces that the user may read; "" stands for all.
func (s *Server) Follow(ctx context.Context, h *hub.Client, namespaces []string) error {
	var last struct {
		changes    uint64
		controller fleet.Controller
		at, rest   time.Time
	}
	refresh := func(ctx context.Context, h *hub.Client) (bool, error) {
		controller, err := fleet.ReadController(ctx, h)
		unchanged := h.Changes() == last.changes && controller == last.controller && time.Since(last.at) < idleRefresh
		// A large fleet is costly to read, and never stops changing.
		if err != nil || s.news.Load().outage == "" && (unchanged || time.Now().Before(last.rest)) {
			return false, err
		}
		last.changes, last.controller, last.at = h.Changes(), controller, time.Now()
		err = s.refresh(ctx, h, namespaces)
		last.rest = time.Now().Add(min(2*time.Since(last.at), followRetry))
		return false, err
	}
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
	s.publish(news{version: snapshot.Version(), reading: &reading{
		snapshot: snapshot, shell: s.shell, namespaces: snapshot.Namespaces(), surveys: map[string]func() *survey{},
	}})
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
