// Package commitstatus reports how each Sync fares on the commit that it delivers.
//
// It follows the Syncs' statuses from a queue of its own, and nothing waits for
// it, so a provider's outage cannot delay delivery. What it last sent is kept
// in an annotation of the Sync, so a new leader sends nothing again.
package commitstatus

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/source/forge"
)

// Why a pending status gets no outcome.
const (
	deleted   = "The Sync was deleted"
	abandoned = "The Sync no longer reports here"
)

type reconciler struct {
	Options
	hub     client.Client
	secrets client.Reader
	events  publish.Recorder
	forge   forge.Client
	limits  rateLimits

	mu     sync.Mutex
	states map[types.NamespacedName]*syncState
}

// syncState is what this process knows of one Sync's statuses. It is ahead of the
// annotation, and outlasts the Sync until a pending status is ended.
type syncState struct {
	history
	retries retryState
	// sync is the Sync as last seen, and source its last GitSource with a commitStatus. They must not be changed.
	sync   *v1alpha1.Sync
	source *v1alpha1.GitSource
	// stored is what the annotation holds, whatever the cache says.
	stored record
}

func newReconciler(opts Options, hub client.Client, secrets client.Reader, events publish.Recorder) *reconciler {
	return &reconciler{
		Options: opts, hub: hub, secrets: secrets, events: events,
		limits: rateLimits{until: map[account]time.Time{}}, states: map[types.NamespacedName]*syncState{},
	}
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sync := &v1alpha1.Sync{}
	if err := r.hub.Get(ctx, req.NamespacedName, sync); apierrors.IsNotFound(err) {
		return after(r.forget(ctx, req.NamespacedName)), nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	source := &v1alpha1.GitSource{} // One that is missing asks for no statuses.
	sourceKey := types.NamespacedName{Namespace: sync.Namespace, Name: sync.Spec.SourceRef.Name}
	if sync.Spec.SourceRef.Explicit().Kind == v1alpha1.GitSourceKind {
		if err := r.hub.Get(ctx, sourceKey, source); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
	}
	s := r.stateOf(ctx, sync, source)
	if s == nil {
		return ctrl.Result{}, nil
	}
	var due time.Time
	switch want, known := verdict(sync, source); {
	case sync.Leaves():
		due = r.endPending(ctx, s, deleted)
	case source.Spec.CommitStatus == nil:
		due = r.endPending(ctx, s, abandoned)
	case known:
		due = r.sendDue(ctx, s, want)
	}
	if err := r.store(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	return after(due), nil
}

func after(due time.Time) ctrl.Result {
	if due.IsZero() {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(time.Until(due), time.Millisecond)}
}

// stateOf returns nil for a Sync whose source has not asked this process for statuses.
func (r *reconciler) stateOf(ctx context.Context, sync *v1alpha1.Sync, source *v1alpha1.GitSource) *syncState {
	key, annotated := client.ObjectKeyFromObject(sync), parseRecord(sync.Annotations[v1alpha1.CommitStatusAnnotation])
	r.mu.Lock()
	s := r.states[key]
	if s == nil && source.Spec.CommitStatus != nil {
		s = &syncState{history: history{record: annotated}, stored: annotated, sync: sync}
		r.states[key] = s
	}
	r.mu.Unlock()
	if s == nil {
		return nil
	}
	if s.sync.UID != sync.UID {
		s.stored = annotated
	}
	s.sync = sync
	if source.Spec.CommitStatus == nil {
		return s
	}
	if to := destination(source, r.contextOf(key)); s.To != to {
		if s.source != nil {
			r.endPending(ctx, s, abandoned) // Once: the old address may be gone, and must not hold up the new one.
		}
		s.history = history{record: record{To: to}}
	}
	s.source = source
	return s
}

// forget drops the state of a Sync that is gone, once its pending status is ended.
func (r *reconciler) forget(ctx context.Context, key types.NamespacedName) (due time.Time) {
	r.mu.Lock()
	s := r.states[key]
	r.mu.Unlock()
	if s != nil {
		due = r.endPending(ctx, s, deleted)
	}
	if due.IsZero() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.states, key)
	}
	return due
}

func (r *reconciler) store(ctx context.Context, s *syncState) error {
	if s.record == s.stored || s.Commit == "" {
		return nil
	}
	annotate := patch.For(s.sync).Annotate(v1alpha1.CommitStatusAnnotation, s.String())
	err := r.hub.Patch(ctx, s.sync.DeepCopy(), annotate, client.FieldOwner("nave-commit-status"))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("recording the commit status: %w", err)
	}
	s.stored = s.record
	return nil
}
