// Package notifier announces the entries of Syncs' histories.
//
// The histories are its queue, and a Notifier's status says how far it has
// come. So a restart loses nothing, and nothing waits for a receiver. A message
// is recorded after it is sent, and repeats only if that record is lost.
package notifier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/chat"
	"github.com/nave-gitops/nave/source/egress"
)

type reconciler struct {
	Options
	// api bypasses the cache.
	cache, api client.Reader
	notifiers  *publish.Writer[v1alpha1.Notifier, *v1alpha1.Notifier, v1alpha1.NotifierStatus]
	events     publish.Recorder
	chat       chat.Client
	pacer      pacer

	mu       sync.Mutex
	memories map[types.NamespacedName]*memory
}

// A memory is what this process knows of one Notifier. Only the worker that has its key uses it.
type memory struct {
	uid types.UID
	// status is ahead of the hub's until a write has succeeded.
	status   v1alpha1.NotifierStatus
	attempts attempts
	// receiver is that of attempts.inputs, unless unusable says why there is none.
	receiver chat.Receiver
	unusable status.Verdict
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	stored, err := r.notifiers.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	known, err := r.recall(ctx, req.NamespacedName, stored)
	if known == nil {
		return ctrl.Result{}, err
	}
	n := stored.DeepCopy()
	n.Status = *known.status.DeepCopy()
	n.Status.ObservedGeneration, n.Status.LastHandledReconcileAt = n.Generation, trigger.Requested(n)
	next, err := r.announce(ctx, n, known)
	if err != nil {
		return ctrl.Result{}, err
	}
	known.status = *n.Status.DeepCopy()
	if err := r.notifiers.Write(ctx, stored, n); err != nil {
		return ctrl.Result{}, err
	}
	r.events.Ready(ctx, n, stored.Status.CommonStatus, n.Status.CommonStatus)
	return requeue.At(next), nil
}

// recall returns nil for a Notifier that is gone.
func (r *reconciler) recall(ctx context.Context, key types.NamespacedName, n *v1alpha1.Notifier) (*memory, error) {
	r.mu.Lock()
	known := r.memories[key]
	if n == nil {
		delete(r.memories, key)
	}
	r.mu.Unlock()
	switch {
	case n == nil:
		return nil, nil
	case known != nil && known.uid == n.UID:
		return known, nil
	}
	// The cache may lack what the last leader has sent.
	var fresh v1alpha1.Notifier
	if err := r.api.Get(ctx, key, &fresh); err != nil || fresh.UID != n.UID {
		return nil, client.IgnoreNotFound(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memories[key] = &memory{uid: n.UID, status: fresh.Status}
	return r.memories[key], nil
}

// announce sends one message at most, and says so in the Notifier's status. It returns when to go on, or the zero time.
func (r *reconciler) announce(ctx context.Context, n *v1alpha1.Notifier, known *memory) (time.Time, error) {
	if err := r.connect(ctx, n, known); err != nil {
		return time.Time{}, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&n.Spec.SyncSelector)
	if err != nil {
		refuse(n, status.False(v1alpha1.ReasonInvalidSpec, "syncSelector: "+err.Error()))
		return time.Time{}, nil //nolint:nilerr // No retry mends a spec.
	}
	namespace := n.Namespace
	if n.Spec.AllNamespaces && namespace != r.Namespace {
		refuse(n, status.False(v1alpha1.ReasonNotPermitted, "allNamespaces is allowed only in Nave's own namespace, "+r.Namespace))
		return time.Time{}, nil
	} else if n.Spec.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	var syncs v1alpha1.SyncList
	if err := r.cache.List(ctx, &syncs, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return time.Time{}, err
	}
	backlog := backlogOf(n, selector, syncs.Items)
	n.Status.Pending = int32(len(backlog.pending))
	next := backlog.advance(n, time.Now())
	if known.unusable.IsFalse() {
		refuse(n, known.unusable)
		return next, nil
	}
	s := sender{to: known.receiver, words: r.writerFor(n), pacer: &r.pacer, attempts: &known.attempts}
	return due.Earliest(next, s.sendNext(ctx, n, backlog.pending)), nil
}

// connect reads the Secret, if that or anything else that the receiver depends on has changed.
func (r *reconciler) connect(ctx context.Context, n *v1alpha1.Notifier, known *memory) error {
	allowed, err := tenancy.EgressOf(ctx, r.cache, r.Namespace, n.Namespace)
	if err != nil {
		return err
	}
	key := types.NamespacedName{Namespace: n.Namespace, Name: n.Spec.SecretRef.Name}
	cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	_ = r.cache.Get(ctx, key, cached) // One that is missing has no version.
	inputs := fmt.Sprintln(n.Generation, trigger.Requested(n), cached.ResourceVersion, allowed)
	if inputs == known.attempts.inputs {
		return nil
	}
	var secret corev1.Secret
	missing := r.api.Get(ctx, key, &secret)
	if client.IgnoreNotFound(missing) != nil {
		return missing
	}
	known.receiver, err = r.chat.Receiver(n.Spec.Type, secret.Data, allowed)
	known.attempts, known.unusable = attempts{inputs: inputs, refused: map[string]*refusal{}}, status.Verdict{}
	switch {
	case apierrors.IsNotFound(missing):
		known.unusable = status.False(v1alpha1.ReasonSecretUnavailable, "the Secret "+key.Name+" does not exist")
	case errors.Is(err, egress.ErrNotAllowed):
		known.unusable = status.False(v1alpha1.ReasonNotPermitted, err.Error())
	case err != nil:
		known.unusable = status.False(v1alpha1.ReasonInvalidSpec, err.Error())
	}
	return nil
}

// refuse says why a Notifier can send nothing. That also answers a test.
func refuse(n *v1alpha1.Notifier, why status.Verdict) {
	status.SetReady(&n.Status.CommonStatus, why, slices.Contains([]string{v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonNotPermitted}, why.Reason))
	if request := testRequest(n); request != "" {
		n.Status.Test = &v1alpha1.NotifierTest{Request: request, Failure: status.Text(why.Message)}
	}
}
