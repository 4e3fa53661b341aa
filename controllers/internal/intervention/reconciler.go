// Package intervention finds Interventions, and deletes those that are spent.
// Nothing depends on the deletion: an expired one is ignored.
package intervention

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=interventions,verbs=get;list;watch;delete

// approvalGrace lets a restored hub find its holds again, and leaves a record for a while.
const approvalGrace = 10 * time.Minute

type reconciler struct {
	hub client.Client
}

// Setup adds the reconciler to mgr.
func Setup(mgr trigger.Manager) error {
	return mgr.NewController("intervention", 1).
		For(&v1alpha1.Intervention{}).
		Complete(&reconciler{mgr.GetClient()})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var iv v1alpha1.Intervention
	if err := r.hub.Get(ctx, req.NamespacedName, &iv); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	spent, next, err := r.judge(ctx, &iv)
	if err != nil || !spent {
		return ctrl.Result{RequeueAfter: next}, err
	}
	// Somebody may have extended it since it was read.
	return ctrl.Result{}, client.IgnoreNotFound(r.hub.Delete(ctx, &iv, client.Preconditions{ResourceVersion: &iv.ResourceVersion}))
}

// judge says whether an Intervention is spent and, if not, when to ask again.
func (r *reconciler) judge(ctx context.Context, iv *v1alpha1.Intervention) (spent bool, next time.Duration, _ error) {
	if until := iv.Spec.Until; until != nil {
		if next = time.Until(until.Time); next <= 0 {
			return true, 0, nil
		}
	}
	// A takeover stays for the clusters that return later.
	if iv.Spec.Action == v1alpha1.ActionSuspend || iv.Spec.Action == v1alpha1.ActionTakeover {
		return false, next, nil
	}
	if next == 0 || next > approvalGrace {
		next = approvalGrace
	}
	if time.Since(iv.CreationTimestamp.Time) < approvalGrace {
		return false, next, nil
	}
	if iv.Spec.SyncRef == nil {
		return true, 0, nil // It only records, and every Sync has had time to see it.
	}
	if AboutReleases(*iv) || iv.Spec.Action.OnlyRecords() {
		// While the Sync exists, its planner knows when.
		err := r.hub.Get(ctx, client.ObjectKey{Namespace: iv.Namespace, Name: iv.Spec.SyncRef.Name}, &v1alpha1.Sync{})
		return apierrors.IsNotFound(err), next, client.IgnoreNotFound(err)
	}
	var targets v1alpha1.SyncTargetList
	if err := r.hub.List(ctx, &targets, client.InNamespace(iv.Namespace), client.MatchingLabels{v1alpha1.SyncLabel: iv.Spec.SyncRef.Name}); err != nil {
		return false, 0, err
	}
	return !slices.ContainsFunc(targets.Items, func(t v1alpha1.SyncTarget) bool {
		return t.Status.Hold != nil && slices.Contains(iv.Spec.Holds, t.Status.Hold.ID) ||
			t.Spec.Leaving != nil && slices.Contains(iv.Spec.Holds, t.Spec.Leaving.Hold)
	}), next, nil
}
