package syncset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/plan/expand"
)

const (
	manager = client.FieldOwner("nave-set")
	// parallelWrites is as many as the planner makes for one Sync.
	parallelWrites = 16
)

// errOutdated means that the cache lags. The event that it lacks brings another reconcile.
var errOutdated = errors.New("a Sync has changed meanwhile")

// A writer makes a set's changes on the hub.
type writer struct {
	hub client.Client
	// api has no cache, so that a name which was just taken does not pass for free.
	api    client.Reader
	events publish.Recorder
}

// A refusalError concerns one item, and holds up no other.
type refusalError struct {
	problem string
	// exists says that the set has a Sync of that name all the same.
	exists bool
}

func (e *refusalError) Error() string { return e.problem }

// carryOut returns the changes with what the hub has refused among their problems. Repository is nil except for pull
// requests. Removals come first: if a later pass counted the new Syncs, it would not see that most of the set has gone.
func (w writer) carryOut(
	ctx context.Context, set *v1alpha1.SyncSet, c expand.Changes, syncs map[string]*v1alpha1.Sync, repository *v1alpha1.GitSource,
) (expand.Changes, error) {
	if err := w.remove(ctx, set, c); err != nil {
		return c, err
	}
	failures := make([]error, len(c.Apply))
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, wanted := range c.Apply {
		writes.Go(func() error {
			failures[i] = w.put(ctx, set, wanted, syncs[wanted.Name], repository)
			return nil
		})
	}
	_ = writes.Wait() // The failures have it.
	for _, err := range failures {
		refusal, refused := errors.AsType[*refusalError](err)
		if refused {
			c.Problems = append(c.Problems, refusal.problem)
		} else if err != nil {
			return c, err
		}
		if refused && !refusal.exists {
			c.Listed--
		}
	}
	return c, w.refreshSources(ctx, set, c, syncs, repository)
}

// put makes or changes one Sync, of which have is the cache's copy or nil.
func (w writer) put(ctx context.Context, set *v1alpha1.SyncSet, wanted, have *v1alpha1.Sync, repository *v1alpha1.GitSource) error {
	exists := have != nil && !have.Leaves()
	refuse := func(kind string, err error) error {
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
			return &refusalError{fmt.Sprintf("the hub refuses %s %s: %v", kind, wanted.Name, err), exists}
		}
		return err
	}
	source := expand.SourceFor(wanted, cmp.Or(repository, &v1alpha1.GitSource{}))
	if have == nil {
		if err := w.checkName(ctx, set, wanted, &v1alpha1.Sync{}); err != nil {
			return err
		}
	}
	if source != nil {
		if err := w.checkName(ctx, set, source, &v1alpha1.GitSource{}); err != nil {
			return err
		}
		if err := w.apply(ctx, source); err != nil {
			return refuse("GitSource", err)
		}
	}
	if err := w.replaceSpec(ctx, have, wanted); err != nil {
		return refuse("Sync", err)
	}
	// The planner would otherwise add these with a write of its own.
	registered := wanted.DeepCopy()
	registered.Finalizers, registered.Annotations[v1alpha1.FormatAnnotation] = []string{v1alpha1.Finalizer}, v1alpha1.SyncFormat
	if err := w.apply(ctx, registered); err != nil || have == nil {
		return refuse("Sync", err)
	}
	if !have.Leaves() {
		return nil
	}
	return w.hub.Patch(ctx, have.DeepCopy(), patch.For(have).RemoveAnnotation(v1alpha1.UnlistedAnnotation), manager)
}

// replaceSpec removes what others have put in a Sync's spec, which an apply would keep. A suspension stays.
// The digest then matches no commit, so nothing is planned until the apply has brought the metadata too.
func (w writer) replaceSpec(ctx context.Context, have, wanted *v1alpha1.Sync) error {
	if have == nil {
		return nil
	}
	spec := wanted.Spec
	spec.Suspend = have.Spec.Suspend
	if equality.Semantic.DeepEqual(spec, have.Spec) {
		return nil
	}
	change := patch.For(have).IfGeneration().Set("/spec", spec).Annotate(v1alpha1.SpecAnnotation, "replacing")
	// Only this ties the spec of a pull request to its commit. A Sync that was just handed over may have no annotations.
	if commit := wanted.Annotations[v1alpha1.RevisionAnnotation]; commit != "" && len(have.Annotations) > 0 {
		change = change.Annotate(v1alpha1.RevisionAnnotation, commit)
	}
	err := w.hub.Patch(ctx, have.DeepCopy(), change, manager)
	if patch.Outdated(err) {
		return errOutdated
	}
	return err
}

// checkName refuses to replace an object that is not the set's.
func (w writer) checkName(ctx context.Context, set *v1alpha1.SyncSet, wanted, live client.Object) error {
	err := w.api.Get(ctx, client.ObjectKeyFromObject(wanted), live)
	if err == nil && live.GetLabels()[v1alpha1.SetLabel] != set.Name {
		return &refusalError{problem: expand.Taken(wanted.GetObjectKind().GroupVersionKind().Kind, live, set)}
	}
	return client.IgnoreNotFound(err)
}

func (w writer) apply(ctx context.Context, obj client.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	delete(fields, "status")
	applied := client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: fields})
	return w.hub.Apply(ctx, applied, manager, client.ForceOwnership)
}

// refreshSources keeps the GitSources of unchanged pull requests like that of their repository.
func (w writer) refreshSources(
	ctx context.Context, set *v1alpha1.SyncSet, c expand.Changes, syncs map[string]*v1alpha1.Sync, repository *v1alpha1.GitSource,
) error {
	if repository == nil {
		return nil
	}
	for name, sync := range syncs {
		wanted := expand.SourceFor(sync, repository)
		if wanted == nil || sync.Labels[v1alpha1.SetLabel] != set.Name || sync.Leaves() ||
			slices.ContainsFunc(c.Apply, func(s *v1alpha1.Sync) bool { return s.Name == name }) {
			continue
		}
		var have v1alpha1.GitSource
		err := w.hub.Get(ctx, client.ObjectKeyFromObject(wanted), &have)
		differs := have.Labels[v1alpha1.SetLabel] == set.Name && !equality.Semantic.DeepEqual(have.Spec, wanted.Spec)
		if apierrors.IsNotFound(err) || differs {
			if err = w.checkName(ctx, set, wanted, &v1alpha1.GitSource{}); err == nil {
				err = w.apply(ctx, wanted)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w writer) remove(ctx context.Context, set *v1alpha1.SyncSet, c expand.Changes) error {
	var errs []error
	for _, sync := range c.Unlist {
		mark := patch.For(sync).Annotate(v1alpha1.UnlistedAnnotation, c.Mark)
		errs = append(errs, client.IgnoreNotFound(w.hub.Patch(ctx, sync.DeepCopy(), mark, manager)))
	}
	for _, sync := range c.Release {
		released := sync.DeepCopy()
		delete(released.Labels, v1alpha1.SetLabel)
		errs = append(errs, client.IgnoreNotFound(w.hub.Patch(ctx, released, client.MergeFrom(sync), manager)))
	}
	for _, sync := range c.Delete {
		errs = append(errs, client.IgnoreNotFound(w.hub.Delete(ctx, sync.DeepCopy(), client.Preconditions{UID: &sync.UID})))
	}
	for _, sync := range slices.Concat(c.Unlist, c.Delete) {
		w.events.NormalAbout(set, v1alpha1.ObjectRef{Kind: "Sync", Namespace: sync.Namespace, Name: sync.Name},
			"Unlisted", "Sync "+sync.Name+" is no longer listed, and leaves its clusters")
	}
	return errors.Join(errs...)
}

// collect deletes a set's Syncs that have left their clusters, and the GitSources whose Syncs have gone.
func (w writer) collect(ctx context.Context, set types.NamespacedName, syncs map[string]*v1alpha1.Sync, wanted expand.Expansion) error {
	var going []client.Object
	for name, sync := range syncs {
		if sync.Labels[v1alpha1.SetLabel] == set.Name && wanted.Syncs[name] == nil && expand.Emptied(sync) {
			going = append(going, sync.DeepCopy())
		}
	}
	var copies v1alpha1.GitSourceList
	if err := w.hub.List(ctx, &copies, client.InNamespace(set.Namespace), client.MatchingLabels{v1alpha1.SetLabel: set.Name}); err != nil {
		return err
	}
	for i, source := range copies.Items {
		sync := cmp.Or(wanted.Syncs[source.Name], syncs[source.Name])
		if sync == nil || !sync.Spec.SourceRef.Is(source.View().Ref) {
			going = append(going, &copies.Items[i])
		}
	}
	for _, obj := range going {
		err := w.hub.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
