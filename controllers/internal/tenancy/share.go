package tenancy

import (
	"context"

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
	tenants limiter.Turns[string, types.NamespacedName]
}

// NewShare returns a Share of the workers that run next. Own is Nave's namespace.
func NewShare(next reconcile.Reconciler, own string, workers int) *Share {
	s := &Share{next: next, own: own}
	s.tenants.Total, s.tenants.PerKey = max(1, workers*3/4), max(1, workers/8)
	return s
}

// Reconcile implements reconcile.Reconciler.
func (s *Share) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if req.Namespace != s.own {
		release, ok := s.tenants.Take(req.Namespace, req.NamespacedName, func() { s.Fire(req.NamespacedName) })
		if !ok {
			return reconcile.Result{}, nil // A free slot enqueues this key.
		}
		defer release()
	}
	return s.next.Reconcile(ctx, req)
}
