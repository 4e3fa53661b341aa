package planner

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
)

const (
	keptReleases = 5
	// bundleGrace covers the time between storing a Bundle and naming it.
	bundleGrace = 10 * time.Second
	// orphanGrace gives a restore the time to bring back the Sync.
	orphanGrace = 10 * time.Minute
)

// collect deletes old releases, and the Bundles that nothing names.
func (n *round) collect(ctx context.Context) error {
	var kept []v1alpha1.SyncRelease
	inUse := n.InUse()
	for i, release := range n.releases {
		if i >= len(n.releases)-keptReleases || inUse.Has(release.Spec.Number) {
			kept = append(kept, release)
		} else if err := n.delete(ctx, &release); err != nil {
			return err
		}
	}
	named := namedBundles(kept, n.Targets)
	for _, render := range n.refused {
		named.Insert(render.Bundle) // The next round would only store it again.
	}
	stored, err := n.Bundles.List(ctx, indexed(n.key)...)
	if err != nil {
		return err
	}
	unused := slices.DeleteFunc(stored, func(part metav1.PartialObjectMetadata) bool {
		if named.Has(part.Annotations[bundles.HeadAnnotation]) {
			return true
		}
		ripe := part.CreationTimestamp.Add(bundleGrace)
		if ripe.After(n.Now) {
			n.due(ripe)
		}
		return ripe.After(n.Now)
	})
	if len(unused) == 0 {
		return nil
	}
	return n.deleteUnnamed(ctx, unused)
}

// deleteUnnamed deletes Bundles, once the API server agrees that nothing names them.
func (n *round) deleteUnnamed(ctx context.Context, unused []metav1.PartialObjectMetadata) error {
	releases, err := n.onServer().releases(ctx, n.key)
	if err != nil {
		return err
	}
	targets, err := n.onServer().targets(ctx, n.key)
	if err != nil {
		return err
	}
	named := namedBundles(releases, targets)
	for i, part := range unused {
		if !named.Has(part.Annotations[bundles.HeadAnnotation]) {
			if err := n.delete(ctx, &unused[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func namedBundles(releases []v1alpha1.SyncRelease, targets map[string]*v1alpha1.SyncTarget) sets.Set[string] {
	named := sets.New[string]()
	for _, release := range releases {
		for _, render := range release.Spec.Renders {
			named.Insert(render.Bundle)
		}
	}
	for _, target := range targets {
		if named.Insert(target.Spec.Content.Bundle); target.Spec.LastHealthy != nil {
			named.Insert(target.Spec.LastHealthy.Bundle)
		}
	}
	return named
}

// collectOrphans cleans up after a Sync that went without its finalizer. That
// touches no spoke.
func (r *reconciler) collectOrphans(ctx context.Context, key types.NamespacedName) (ctrl.Result, error) {
	r.Renders.Retain(key, r.pilots.retain(key, nil).Has)
	r.requested.Forget(key)
	r.unconfirmed.Forget(key)
	r.retried.Forget(key)
	r.stopwatches.Forget(key)
	r.forgetAnswers(key)
	if err := r.uncached.Get(ctx, key, &v1alpha1.Sync{}); !apierrors.IsNotFound(err) {
		return ctrl.Result{}, err
	}
	young, err := r.sweep(ctx, key, orphanGrace)
	if err != nil || !young {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Minute}, nil
}

// sweep deletes all that Nave wrote for a Sync, unless any of it is younger than grace.
func (r *reconciler) sweep(ctx context.Context, key types.NamespacedName, grace time.Duration) (young bool, _ error) {
	var all []metav1.PartialObjectMetadata
	for _, kind := range []string{"SyncTarget", "SyncRelease", "Bundle"} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := r.uncached.List(ctx, &list, labelled(key)...); client.IgnoreNotFound(err) != nil {
			return false, err
		}
		for _, obj := range list.Items {
			if grace > 0 && time.Since(obj.CreationTimestamp.Time) < grace {
				return true, nil
			}
			obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
			all = append(all, obj)
		}
	}
	for i := range all {
		if err := r.delete(ctx, &all[i]); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (r *reconciler) delete(ctx context.Context, obj client.Object) error {
	err := r.hub.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	if apierrors.IsConflict(err) {
		return nil // The name has been reused.
	}
	return client.IgnoreNotFound(err)
}
