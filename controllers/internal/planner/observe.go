package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/gitsource"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
)

const firstFetchPatience = 5 * time.Second

// genuine reports whether a target has the one name that its Sync and cluster give it.
func genuine(t *v1alpha1.SyncTarget) bool {
	return t.Name == plan.TargetName(t.Labels[v1alpha1.SyncLabel], t.Spec.ClusterName) && t.Spec.SyncName == t.Labels[v1alpha1.SyncLabel]
}

func sourceOf(sync *v1alpha1.Sync) types.NamespacedName {
	return types.NamespacedName{Namespace: sync.Namespace, Name: sync.Spec.SourceRef.Name}
}

// observe reads from the cache all that the round rests on. Clusters and
// targets are the cache's own copies, and must not be changed.
func (n *round) observe(ctx context.Context, sync *v1alpha1.Sync) (err error) {
	n.World = plan.World{Now: time.Now(), Sync: sync, Clusters: map[string]*v1alpha1.SpokeCluster{}}
	if n.Access, err = tenancy.AccessOf(ctx, n.hub, n.Namespace, sync.Namespace); err != nil {
		return err
	}
	if err := n.Access.Check(); err != nil {
		n.blocked = status.False(v1alpha1.ReasonNotPermitted, err.Error())
	}
	if err := n.observeSource(ctx); err != nil {
		return err
	}
	if n.Interventions, err = intervention.For(ctx, n.hub, n.Namespace, sync.Namespace); err != nil {
		return err
	}
	var clusters v1alpha1.SpokeClusterList
	if err := n.hub.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i, cluster := range clusters.Items {
		n.Clusters[cluster.Name] = &clusters.Items[i]
	}
	if n.Targets, err = n.inCache().targets(ctx, n.key); err != nil {
		return err
	}
	releases, err := n.inCache().releases(ctx, n.key)
	n.setReleases(releases)
	return err
}

func (n *round) setReleases(releases []v1alpha1.SyncRelease) {
	n.releases, n.Release, n.Earlier = releases, nil, nil
	for i := range slices.Backward(releases) {
		if n.Release == nil {
			n.Release = &releases[i].Spec
		} else {
			n.Earlier = append(n.Earlier, &releases[i].Spec)
		}
	}
}

func (n *round) observeSource(ctx context.Context) error {
	key := sourceOf(n.Sync)
	err := n.hub.Get(ctx, key, &v1alpha1.GitSource{})
	if !apierrors.IsNotFound(err) {
		n.source = n.Sources.Get(key)
		return err
	}
	missing := status.False(v1alpha1.ReasonSourceNotReady, fmt.Sprintf("the GitSource %s does not exist", key.Name))
	n.source, n.blocked = gitsource.State{Ready: missing, Attempted: n.Now}, cmp.Or(n.blocked, missing)
	return nil
}

// awaitSource returns how much longer to wait for the source's first fetch in
// this process. A round without it holds prunes for no reason; but a suspension
// must not wait for a Git server that hangs.
func (n *round) awaitSource() time.Duration {
	if !n.source.Attempted.IsZero() || n.Sync.DeletionTimestamp != nil {
		return 0
	}
	return firstFetchPatience - time.Since(n.started())
}

// stale turns the ways in which a write finds the cache behind into errStale.
func stale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", errStale, err)
	}
	return err
}
