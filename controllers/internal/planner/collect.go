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

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	keptReleases = 5
	// bundleGrace covers the time between storing a Bundle and naming it.
	bundleGrace = 10 * time.Second
	// orphanGrace gives a restore the time to bring back the Sync.
	orphanGrace = 10 * time.Minute
)

// A collector deletes the records and Bundles that nothing needs any more.
type collector struct {
	records *records
	bundles *bundles.Store
}

// collect deletes old releases, and the Bundles that nothing names but for those of refused renders, which
// the next round would only store again. It returns when a Bundle that is too young will be old enough, or the zero time.
func (c collector) collect(ctx context.Context, s snapshot, refused []v1alpha1.Render) (next time.Time, _ error) {
	var kept []*v1alpha1.SyncRelease
	inUse := plan.InUse(s.Snapshot)
	for i, release := range s.releases {
		if i >= len(s.releases)-keptReleases || inUse.Has(release.Spec.Number) {
			kept = append(kept, release)
		} else if err := c.delete(ctx, release); err != nil {
			return next, err
		}
	}
	named := namedBundles(kept, s.Targets)
	for _, render := range refused {
		named.Insert(render.Bundle)
	}
	stored, err := c.bundles.List(ctx, indexed(s.Key())...)
	if err != nil {
		return next, err
	}
	unused := sets.New[types.UID]()
	for _, part := range bundles.Unused(stored, named) {
		if graceEnd := part.CreationTimestamp.Add(bundleGrace); graceEnd.After(s.Now) {
			next = due.Earliest(next, graceEnd)
		} else {
			unused.Insert(part.UID)
		}
	}
	if len(unused) == 0 {
		return next, nil
	}
	return next, c.deleteUnnamed(ctx, s.Key(), unused)
}

// deleteUnnamed deletes Bundles, once the API server agrees that nothing names them.
func (c collector) deleteUnnamed(ctx context.Context, sync types.NamespacedName, unused sets.Set[types.UID]) error {
	releases, err := c.records.onServer().releases(ctx, sync)
	if err != nil {
		return err
	}
	targets, err := c.records.onServer().targets(ctx, sync)
	if err != nil {
		return err
	}
	stored, err := c.bundles.ListOnServer(ctx, labelled(sync)...)
	if err != nil {
		return err
	}
	for _, part := range bundles.Unused(stored, namedBundles(releases, byCluster(targets))) {
		if part.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Bundle")); unused.Has(part.UID) {
			if err := c.delete(ctx, &part); err != nil {
				return err
			}
		}
	}
	return nil
}

func namedBundles(releases []*v1alpha1.SyncRelease, targets map[string]*v1alpha1.SyncTarget) sets.Set[string] {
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

// collectAll deletes all that is left of a Sync whose targets have gone.
func (c collector) collectAll(ctx context.Context, s snapshot) error {
	// The cache may not have the target that was created last.
	left, err := c.records.onServer().targets(ctx, s.Key())
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if slices.ContainsFunc(left, func(target *v1alpha1.SyncTarget) bool { return target.DeletionTimestamp == nil }) {
		return errStale
	}
	// A successor of the same name counts its releases from one again.
	aboutReleases := slices.DeleteFunc(slices.Clone(s.Interventions), func(iv v1alpha1.Intervention) bool {
		return iv.Namespace != s.Sync.Namespace || !intervention.AboutReleases(iv) ||
			iv.Spec.SyncRef.Name != s.Sync.Name
	})
	if err := deleteInterventions(ctx, c.records.hub, aboutReleases); err != nil {
		return err
	}
	_, err = c.sweep(ctx, s.Key(), 0)
	return err
}

// collectOrphans cleans up after a Sync that went without its finalizer. That
// touches no spoke.
func (c collector) collectOrphans(ctx context.Context, key types.NamespacedName) (ctrl.Result, error) {
	if err := c.records.api.Get(ctx, key, &v1alpha1.Sync{}); !apierrors.IsNotFound(err) {
		return ctrl.Result{}, err
	}
	young, err := c.sweep(ctx, key, orphanGrace)
	if err != nil || !young {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Minute}, nil
}

// sweep deletes all that Nave wrote for a Sync, unless any of it is younger than grace.
func (c collector) sweep(ctx context.Context, key types.NamespacedName, grace time.Duration) (young bool, _ error) {
	var all []metav1.PartialObjectMetadata
	for _, kind := range []string{"SyncTarget", "SyncRelease", "Bundle"} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := c.records.api.List(ctx, &list, labelled(key)...); client.IgnoreNotFound(err) != nil {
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
		if err := c.delete(ctx, &all[i]); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (c collector) delete(ctx context.Context, obj client.Object) error {
	err := c.records.hub.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	if apierrors.IsConflict(err) {
		return nil // The name has been reused.
	}
	return client.IgnoreNotFound(err)
}
