// Package syncset keeps a Sync for each item of a SyncSet.
//
// Only a listing that has succeeded can tell that an item has gone. Its Sync is then marked, and leaves its
// clusters by the planner's rules. It is deleted only once it has, so an item that returns before then loses nothing.
package syncset

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan/expand"
)

// +kubebuilder:rbac:groups=nave.dev,resources=syncsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncsets/status,verbs=patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncs;gitsources,verbs=get;list;watch;create;patch;delete

type reconciler struct {
	Options
	hub    client.Client
	sets   *publish.Writer[v1alpha1.SyncSet, *v1alpha1.SyncSet, v1alpha1.SyncSetStatus]
	pulls  *pullLister
	writer writer
	events publish.Recorder
	// requests are those of the reconcile annotation.
	requests trigger.Requests
}

// A listing is what a set's items are now.
type listing struct {
	expand.Expansion
	// failure, if set, says why that is not known.
	failure status.Verdict
	// revision is that of the folders' source, and repository the GitSource of the pull requests.
	revision   string
	repository *v1alpha1.GitSource
	// overLimit counts the pull requests that get no Sync.
	overLimit int
	// began is when the listing, or the fetch that it rests on, did. Next is when another is due, or zero.
	began, next time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	set, err := r.sets.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	syncs, err := r.syncsIn(ctx, req.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	if set == nil || set.DeletionTimestamp != nil {
		return ctrl.Result{}, r.finalize(ctx, req.NamespacedName, set, syncs)
	}
	if err := r.patchFinalizer(ctx, set, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	before, asked := set.DeepCopy(), r.asked(set)
	l := r.list(ctx, set, syncs, asked)
	changes, failure := r.carryOut(ctx, set, l, syncs)
	if errors.Is(failure, errOutdated) {
		return ctrl.Result{}, nil
	}
	describe(set, l, changes, syncs, failure)
	if !l.began.Before(asked) {
		set.Status.LastHandledReconcileAt = trigger.Requested(set)
	}
	if err := r.sets.Write(ctx, before, set); err != nil {
		return ctrl.Result{}, err
	}
	r.events.Ready(ctx, set, before.Status.CommonStatus, set.Status.CommonStatus)
	if failure != nil {
		return ctrl.Result{}, failure
	}
	// No event says that the hub would now take what it has refused.
	if len(changes.Problems) > len(l.Problems) && l.next.IsZero() {
		l.next = time.Now().Add(time.Minute)
	}
	return requeue.At(l.next), nil
}

// carryOut changes no Sync for a listing that has failed.
func (r *reconciler) carryOut(
	ctx context.Context, set *v1alpha1.SyncSet, l listing, syncs map[string]*v1alpha1.Sync,
) (changes expand.Changes, err error) {
	if l.failure == (status.Verdict{}) {
		changes, err = r.writer.carryOut(ctx, set, expand.Decide(set, l.Expansion, syncs), syncs, l.repository)
	}
	if err != nil {
		return changes, err
	}
	return changes, r.writer.collect(ctx, client.ObjectKeyFromObject(set), syncs, l.Expansion)
}

// syncsIn returns the cache's own copies, by name.
func (r *reconciler) syncsIn(ctx context.Context, namespace string) (map[string]*v1alpha1.Sync, error) {
	var list v1alpha1.SyncList
	err := r.hub.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	byName := make(map[string]*v1alpha1.Sync, len(list.Items))
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	return byName, err
}

// asked returns when the reconcile annotation was first seen, or the zero time if it has been handled.
func (r *reconciler) asked(set *v1alpha1.SyncSet) time.Time {
	if trigger.Requested(set) == set.Status.LastHandledReconcileAt {
		return time.Time{}
	}
	since, isNew := r.requests.Since(client.ObjectKeyFromObject(set), trigger.Requested(set))
	if isNew && set.Spec.Paths != nil {
		r.Sources.Refresh(sources.KeyOf(set.Namespace, set.Spec.SourceRef()))
	}
	return since
}

func (r *reconciler) list(ctx context.Context, set *v1alpha1.SyncSet, syncs map[string]*v1alpha1.Sync, asked time.Time) listing {
	ref := set.Spec.SourceRef()
	key, source := sources.KeyOf(set.Namespace, ref), ref.NewSource()
	if !ref.IsZero() && r.hub.Get(ctx, key.Name(), source) != nil {
		return listing{failure: status.False(v1alpha1.ReasonSourceNotReady, "the "+ref.String()+" does not exist"), began: time.Now()}
	}
	if set.Spec.PullRequests != nil {
		return r.pulls.list(ctx, set, source.(*v1alpha1.GitSource), syncs, asked)
	}
	state := r.Sources.Get(key)
	l := listing{began: state.Attempted}
	switch {
	case state.Attempted.IsZero():
		l.failure = status.False(v1alpha1.ReasonProgressing, ref.String()+" is being fetched")
	case state.Artifact == nil:
		l.failure = status.False(v1alpha1.ReasonSourceNotReady, ref.String()+": "+state.Ready.Message)
	default:
		var err error
		l.revision = state.Artifact.Revision()
		if l.Expansion, err = r.Expansions.Of(set, state.Artifact); errors.Is(err, expand.ErrPattern) {
			l.failure = status.False(v1alpha1.ReasonInvalidSpec, err.Error())
		} else if err != nil {
			l.failure = status.False(v1alpha1.ReasonListFailed, err.Error())
		}
	}
	return l
}

// finalize unlists the Syncs of a set that is being deleted. It goes on collecting them once that is gone, when set is nil.
func (r *reconciler) finalize(ctx context.Context, key types.NamespacedName, set *v1alpha1.SyncSet, syncs map[string]*v1alpha1.Sync) error {
	r.Expansions.forget(key)
	r.pulls.forget(key)
	r.requests.Forget(key)
	if set != nil && controllerutil.ContainsFinalizer(set, v1alpha1.Finalizer) {
		// The cache may lack a Sync that has just been made, and nothing would mark it later.
		var list v1alpha1.SyncList
		err := r.writer.api.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.SetLabel: key.Name})
		// When Nave is uninstalled, the kind Sync goes first.
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for i := range list.Items {
			syncs[list.Items[i].Name] = &list.Items[i]
		}
		if _, err := r.writer.carryOut(ctx, set, expand.Decide(set, expand.Expansion{}, syncs), syncs, nil); err != nil {
			return err
		}
		if err := r.patchFinalizer(ctx, set, controllerutil.RemoveFinalizer); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return r.writer.collect(ctx, key, syncs, expand.Expansion{})
}

func (r *reconciler) patchFinalizer(ctx context.Context, set *v1alpha1.SyncSet, change func(client.Object, string) bool) error {
	before := set.DeepCopy()
	if !change(set, v1alpha1.Finalizer) {
		return nil
	}
	return r.hub.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
