// Package charts renders a Sync's charts with one cluster's true answers, and keeps the
// result on that cluster. So repair restores exactly that, and a restart renders nothing.
//
// It decides which operation a render is for, draws random values once, and
// gives back those that the cluster's objects already hold.
package charts

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

const (
	// failureStands is how long a failed render is not repeated, and lookupFailureStands the same
	// for a chart that makes lookups. No event tells that what it has missed is there.
	failureStands       = 10 * time.Minute
	lookupFailureStands = 30 * time.Second
	// checkInterval is the least time between two looks for a render that somebody has deleted.
	checkInterval = 5 * time.Minute
)

// ErrBusy means that the render has to wait for its turn.
var ErrBusy = errors.New("too many renders are under way")

// A FailedError is the content's fault. Any other error may pass.
type FailedError struct {
	// Reason is a condition reason.
	Reason string
	Err    error
	// RetryAt is when the render is tried again, though nothing is known to have changed.
	RetryAt time.Time
}

func (e *FailedError) Error() string { return e.Err.Error() }
func (e *FailedError) Unwrap() error { return e.Err }

// A Request is what a render needs from the one who gives the order.
type Request struct {
	// Order has no Set yet.
	Order  apply.Order
	Source *Source
	// KubeVersion is the cluster's, and Reconcile tells one request to look again from another.
	KubeVersion, Reconcile string

	// Secrets returns the secret values, and the keyed digest of those from helm.valuesFrom.
	Secrets func(context.Context) (_ answers.Secrets, digest string, _ error)
	// Decrypt decrypts objects in place. Like Secrets, it fails with a FailedError.
	Decrypt func(context.Context, []*unstructured.Unstructured) error
	// Replay renders the Source's recipe.
	Replay func(context.Context, answers.Cluster, render.Lookup) (render.Result, error)
	// Turn, if set, reports whether a render may begin now. If not, it has the order repeated later.
	Turn func() (release func(), ok bool)
}

// Rendered is a render for the cluster.
type Rendered struct {
	Set *apply.Set
	// Content and Origin are those of the order that it was made for.
	Content v1alpha1.Objects
	Origin  string
	// Confidential are the objects that hold secret values, with whether keys may be among those. A
	// Secret counts only then. They have no namespace.
	Confidential map[v1alpha1.ObjectRef]bool
	// Unmarked says that it is not known in which fields all its random and looked-up values stand.
	Unmarked bool
	// Commit stores it on the cluster, unless that has been done.
	Commit func(context.Context) error
}

// An Installer serves one Sync on one cluster. It is not safe for concurrent use.
type Installer struct {
	// Portable, if it is set before the first call, has it return Sets that can be encoded.
	Portable bool

	cluster Cluster
	applier *apply.Applier
	reader  reader
	store   *secretstore.Store

	// last is the latest render without its objects, which rendered has for settings. Both are nil if there is none.
	last     *record
	rendered *Rendered
	settings string
	// read says that the cluster has been asked for it, and unsaved holds it until the cluster has it.
	read    bool
	unsaved []byte
	// checked is when the cluster was last known to have it.
	checked time.Time
	// reconciled is the last Reconcile that has been acted on.
	reconciled string
	failure    failure
}

// A failure stands while the same would be rendered with the same answers.
type failure struct {
	source *Source
	inputs string
	err    *FailedError
}

// NewInstaller returns an Installer that reads objects as user, as its Applier does.
func NewInstaller(cluster Cluster, applier *apply.Applier, owner apply.Owner, user string) (*Installer, error) {
	client, err := cluster.Client(user)
	store := secretstore.New(cluster.Core(), recordKind, owner.String())
	return &Installer{cluster: cluster, applier: applier, reader: reader{cluster, client}, store: store}, err
}

// Render returns what an order comes to on the cluster. It renders only if the last result does not hold any more.
func (i *Installer) Render(ctx context.Context, req Request) (*Rendered, error) {
	installed, err := i.applier.Installed(ctx, req.Order)
	if err != nil {
		return nil, err
	}
	if err := i.load(ctx, req.Order.Spec.Content.Settings); err != nil {
		return nil, err
	}
	served, err := i.served(ctx, req)
	if err != nil {
		return nil, err
	}
	asked := req.Order.Now && req.Reconcile != i.reconciled
	stands := i.last != nil && i.last.Content.ID() == req.Order.Spec.Content.ID() && (i.unsaved != nil || i.last.isBegun(installed))
	stands = stands && i.isKept(ctx, req.Order)
	answered := stands && i.last.holds(req.KubeVersion, served) && (!asked || !i.last.Questions.Lookups)
	wanted := req.Order.Spec.Content.SecretValues
	if answered && i.last.SecretValues == wanted {
		return i.rendered, nil
	}
	inputs := digest.Of([]any{req.KubeVersion, served})
	if f := i.failure; !asked && f.source == req.Source && f.inputs == inputs && time.Now().Before(f.err.RetryAt) {
		return nil, f.err
	}

	secrets, secretsDigest, err := req.Secrets(ctx)
	// New values come with a release of their own, in the cluster's turn.
	if stands && (err != nil || secretsDigest != wanted && (answered || !req.Order.Spec.RollingBack)) {
		return i.rendered, nil //nolint:nilerr // The planner reports a Secret that is missing.
	} else if err != nil {
		return nil, err
	}
	err = i.renderAnew(ctx, req, installed, secrets, secretsDigest)
	if failed, ok := errors.AsType[*FailedError](err); ok && !errors.Is(err, sops.ErrService) {
		if failed.RetryAt = time.Now().Add(failureStands); req.Source.Recipe.Questions.Lookups || !isFinal(err) {
			failed.RetryAt = time.Now().Add(lookupFailureStands)
		}
		i.failure, i.reconciled = failure{req.Source, inputs, failed}, req.Reconcile
	}
	if err != nil {
		return nil, err
	}
	i.failure, i.reconciled = failure{}, req.Reconcile
	return i.rendered, nil
}

// isKept looks now and then whether the cluster still has the last render. In doubt, it has.
func (i *Installer) isKept(ctx context.Context, order apply.Order) bool {
	if i.unsaved != nil || !order.Now && time.Since(i.checked) < checkInterval {
		return i.unsaved != nil || i.store.Exists()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	secrets := i.cluster.Metadata().Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	_, err := secrets.Namespace(secretstore.Namespace).Get(ctx, i.store.Name(), metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		i.checked = time.Now()
	}
	return !apierrors.IsNotFound(err)
}

// isFinal reports whether the same files and answers would fail again, as they need not after a timeout.
func isFinal(err error) bool {
	_, final := errors.AsType[*render.Error](err)
	return final
}

// served returns the cluster's APIs as they were last seen, if they matter.
func (i *Installer) served(ctx context.Context, req Request) (clusters.APIs, error) {
	if !req.Source.Recipe.Questions.AsksAPIs() && (i.last == nil || !i.last.Questions.AsksAPIs()) {
		return clusters.APIs{}, nil
	}
	i.cluster.WatchAPIs()
	var since time.Time
	if req.Order.Now {
		since = time.Now()
	}
	return i.cluster.APIs(ctx, since)
}

func (i *Installer) renderAnew(
	ctx context.Context, req Request, installed apply.Installed, secrets answers.Secrets, secretsDigest string,
) error {
	if req.Turn != nil {
		release, ok := req.Turn()
		if !ok {
			return ErrBusy
		}
		defer release()
	}
	previous, err := i.whole(ctx)
	if err != nil {
		return err
	}
	served, err := i.cluster.APIs(ctx, time.Now())
	if err != nil {
		return err
	}
	r, err := newRendering(req, i.applier, i.reader, previous, installed)
	if err != nil {
		return err
	}
	next, err := r.run(ctx, served, secrets)
	if err != nil {
		return err
	}
	next.SecretValues = secretsDigest
	if next.Questions.AsksAPIs() {
		i.cluster.WatchAPIs()
	}
	packed, err := next.encode()
	if err != nil {
		return &FailedError{Reason: v1alpha1.ReasonLimitExceeded, Err: fmt.Errorf("the render cannot be kept on the cluster: %w", err)}
	}
	if err := i.use(next, req.Order.Spec.Content.Settings); err != nil {
		return err
	}
	i.unsaved = packed
	return nil
}

// Kept returns the render that the cluster was last given, or nil if it has had other content since.
func (i *Installer) Kept(ctx context.Context, order apply.Order) (*Rendered, error) {
	installed, err := i.applier.Installed(ctx, order)
	if err != nil {
		return nil, err
	}
	if order.Spec.Remove != "" && len(installed.Releases) == 0 {
		return nil, nil
	}
	if i.unsaved != nil {
		i.forget()
	}
	if err := i.load(ctx, order.Spec.Content.Settings); err != nil || i.last == nil {
		return nil, err
	}
	if order.Spec.Remove == "" && (installed.Render != i.last.id() || !i.last.isBegun(installed)) {
		return nil, nil
	}
	return i.rendered, nil
}

// Delete removes the render from a cluster that the Sync has left.
func (i *Installer) Delete(ctx context.Context) error {
	i.forget()
	if _, err := i.store.Read(ctx); err != nil && !i.store.Exists() {
		return err
	}
	return i.store.Delete(ctx)
}

func (i *Installer) forget() { i.last, i.rendered, i.read, i.unsaved = nil, nil, false, nil }

// load reads the last render, unless that is at hand for the settings.
func (i *Installer) load(ctx context.Context, settings v1alpha1.Settings) error {
	if i.read && (i.last == nil || i.settings == digest.Of(settings)) {
		return nil
	}
	i.forget()
	stored, err := i.whole(ctx)
	if err == nil && stored != nil {
		err = i.use(stored, settings)
	}
	i.read = err == nil
	return err
}

// whole returns the render that the cluster keeps, or nil. If that has been deleted, the draws in memory still count.
func (i *Installer) whole(ctx context.Context) (*record, error) {
	packed, err := i.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	if !i.store.Exists() && i.last != nil && i.unsaved == nil {
		return &record{Draws: i.last.Draws, Sites: i.last.Sites, Pins: i.last.Pins}, nil
	} else if !i.store.Exists() {
		return nil, nil
	}
	stored, err := decodeRecord(packed)
	if err != nil {
		return nil, fmt.Errorf("the render in Secret %s/%s cannot be read (deleting it makes Nave render anew): %w",
			secretstore.Namespace, i.store.Name(), err)
	}
	return stored, nil
}

// use makes a record the last one. It takes the objects out of that.
func (i *Installer) use(r *record, settings v1alpha1.Settings) error {
	objects, err := r.objects()
	if err != nil {
		return err
	}
	rendered := &Rendered{
		Content: r.Content, Origin: r.Origin, Unmarked: r.Unmarked, Commit: i.commit, Confidential: map[v1alpha1.ObjectRef]bool{},
	}
	for _, obj := range objects {
		if mark := obj.GetAnnotations()[v1alpha1.DecryptedAnnotation]; mark != "" {
			ref := v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName()}
			rendered.Confidential[ref] = rendered.Confidential[ref] || mark == secretKeys
		}
	}
	if i.Portable {
		rendered.Set, err = apply.NewPortableSet(objects, settings, new(r.rendering()))
	} else {
		rendered.Set, err = apply.NewRenderedSet(objects, settings, r.rendering())
	}
	if err != nil {
		return &FailedError{Reason: v1alpha1.ReasonInvalidSpec, Err: err}
	}
	r.Objects = nil
	i.last, i.rendered, i.settings, i.checked = r, rendered, digest.Of(settings), time.Now()
	return nil
}

func (i *Installer) commit(ctx context.Context) error {
	if i.unsaved == nil {
		return nil
	}
	err := i.store.Write(ctx, i.unsaved)
	if i.unsaved = nil; err != nil {
		i.forget() // The write may have happened, or another's.
		// The cause is not wrapped, or the pass would try again, and find nothing left to store.
		return fmt.Errorf("keeping the render on the cluster: %s", err.Error())
	}
	return nil
}
