package tenancy

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// Share keeps tenants from occupying all the workers of a controller: one gets
// an eighth, and all together three quarters. A key that must wait holds no
// worker, and waiting keys run in the order of their arrival.
//
// It is both the controller's reconciler and one of its sources.
type Share struct {
	trigger.Trigger
	next    reconcile.Reconciler
	own     string
	tenants limiter.Limiter[string]

	mu sync.Mutex
	// queued holds the keys that wait. The value is nil until a slot is reserved for the key, and then releases it.
	queued map[types.NamespacedName]func()
}

// NewShare returns a Share of the workers that run next. Own is Nave's namespace.
func NewShare(next reconcile.Reconciler, own string, workers int) *Share {
	return &Share{
		next:    next,
		own:     own,
		tenants: limiter.Limiter[string]{Total: max(1, workers*3/4), PerKey: max(1, workers/8)},
		queued:  map[types.NamespacedName]func(){},
	}
}

// Reconcile implements reconcile.Reconciler.
func (s *Share) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if req.Namespace != s.own {
		release := s.acquire(req.NamespacedName)
		if release == nil {
			return reconcile.Result{}, nil // A free slot enqueues this key.
		}
		defer release()
	}
	return s.next.Reconcile(ctx, req)
}

// acquire returns nil if the key has to wait.
func (s *Share) acquire(key types.NamespacedName) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	release, queued := s.queued[key]
	if !queued {
		release, _ = s.tenants.AcquireOrQueue(key.Namespace, func(release func()) { s.reserve(key, release) })
	}
	if release == nil {
		s.queued[key] = nil
	} else {
		delete(s.queued, key)
	}
	return release
}

func (s *Share) reserve(key types.NamespacedName, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued[key] = release
	s.Fire(key)
}
