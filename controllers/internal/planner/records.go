package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/assume"
	"github.com/nave-gitops/nave/controllers/plan"
)

// records reads and writes the SyncTargets and SyncReleases that Nave keeps for Syncs.
type records struct {
	hub client.Client
	// api bypasses the cache.
	api      client.Reader
	targets  assume.Cache[*v1alpha1.SyncTarget]
	releases assume.Cache[*v1alpha1.SyncRelease]
}

// addTo gives a snapshot the targets and releases of its Sync, with the writes of earlier rounds that the cache still lacks.
func (r *records) addTo(ctx context.Context, s snapshot) (snapshot, error) {
	targets, err := r.inCache().targets(ctx, s.Key())
	if err != nil {
		return s, err
	}
	releases, err := r.inCache().releases(ctx, s.Key())
	if err != nil {
		return s, err
	}
	targets, targetsDue := r.targets.Merge(s.Key(), targets)
	releases, releasesDue := r.releases.Merge(s.Key(), releases)
	s.SetTargets(byCluster(targets))
	s.next = due.Earliest(targetsDue, releasesDue)
	return s.withReleases(byNumber(releases)), nil
}

func (r *records) forget(sync types.NamespacedName) {
	r.targets.Forget(sync)
	r.releases.Forget(sync)
}

// updateRelease gives the newest release other inputs or progress.
func (r *records) updateRelease(ctx context.Context, s snapshot, spec v1alpha1.SyncReleaseSpec) (snapshot, error) {
	release := s.newest().DeepCopy()
	spec.DeepCopyInto(&release.Spec)
	if err := r.hub.Patch(ctx, release, client.MergeFromWithOptions(s.newest(), client.MergeFromWithOptimisticLock{})); err != nil {
		return s, stale(err)
	}
	r.releases.Updated(s.Key(), release)
	return s.withReleases(append(slices.Clone(s.releases[:len(s.releases)-1]), release)), nil
}

// create makes an object that a list by label has not found. If it exists, the
// cache is behind, or somebody has removed the labels.
func (r *records) create(ctx context.Context, obj client.Object) error {
	err := r.hub.Create(ctx, obj)
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	relabel, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Labels: obj.GetLabels()}})
	if err != nil {
		return err
	}
	return cmp.Or(stale(r.hub.Patch(ctx, obj, client.RawPatch(types.MergePatchType, relabel))), errStale)
}

// A lister finds a Sync's records in one place.
type lister struct {
	hub client.Reader
	of  func(sync types.NamespacedName) []client.ListOption
}

func (r *records) inCache() lister  { return lister{r.hub, indexed} }
func (r *records) onServer() lister { return lister{r.api, labelled} }

func indexed(sync types.NamespacedName) []client.ListOption {
	return []client.ListOption{client.InNamespace(sync.Namespace), client.MatchingFields{syncIndex: sync.Name}}
}

func labelled(sync types.NamespacedName) []client.ListOption {
	return []client.ListOption{client.InNamespace(sync.Namespace), client.MatchingLabels{v1alpha1.SyncLabel: sync.Name}}
}

// targets must not be changed.
func (l lister) targets(ctx context.Context, sync types.NamespacedName) (targets []*v1alpha1.SyncTarget, _ error) {
	var list v1alpha1.SyncTargetList
	err := l.hub.List(ctx, &list, append(l.of(sync), client.UnsafeDisableDeepCopy)...)
	for i := range list.Items {
		if target := &list.Items[i]; genuine(target) {
			targets = append(targets, target)
		}
	}
	return targets, err
}

// releases are sorted, the newest last. They must not be changed.
func (l lister) releases(ctx context.Context, sync types.NamespacedName) (releases []*v1alpha1.SyncRelease, _ error) {
	var list v1alpha1.SyncReleaseList
	err := l.hub.List(ctx, &list, l.of(sync)...)
	for i := range list.Items {
		releases = append(releases, &list.Items[i])
	}
	return byNumber(releases), err
}

func byNumber(releases []*v1alpha1.SyncRelease) []*v1alpha1.SyncRelease {
	slices.SortFunc(releases, func(a, b *v1alpha1.SyncRelease) int { return cmp.Compare(a.Spec.Number, b.Spec.Number) })
	return releases
}

func byCluster(targets []*v1alpha1.SyncTarget) map[string]*v1alpha1.SyncTarget {
	named := make(map[string]*v1alpha1.SyncTarget, len(targets))
	for _, target := range targets {
		named[target.Spec.ClusterName] = target
	}
	return named
}

// genuine reports whether a target has the one name that its Sync and cluster give it.
func genuine(t *v1alpha1.SyncTarget) bool {
	return t.Name == plan.TargetName(t.Labels[v1alpha1.SyncLabel], t.Spec.ClusterName) &&
		t.Spec.SyncName == t.Labels[v1alpha1.SyncLabel]
}

// stale turns the ways in which a write finds the cache behind into errStale.
func stale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", errStale, err)
	}
	return err
}
