package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// maxTrials bounds the dry runs that one refusal may cost.
const maxTrials = 32

// ruledOut returns the fields of live that the manifest lacks and that have made the server refuse it,
// such as a second source of a volume. It asks the server, by creating the manifest with each in a dry run.
func (a *actor) ruledOut(
	ctx context.Context, it *item, live *unstructured.Unstructured, refusal error,
) (found []fields.ExtraField) {
	if live == nil || !apierrors.IsInvalid(refusal) || isImmutable(refusal) {
		return nil
	}
	obj, err := it.object(a.mark)
	if err != nil {
		return nil
	}
	causes := causesOf(refusal)
	exempt := it.exemptions()
	suspects := slices.DeleteFunc(exempt.read(live).ExtraFields(obj.Object, exempt.paths), func(l fields.ExtraField) bool {
		return !slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return l.Near(c.Field) })
	})
	recurs := func(content map[string]any) bool {
		trial := withoutAllocations(&unstructured.Unstructured{Object: content}, live)
		return sharesCause(a.client.create(ctx, it.address(), trial, dryRun), causes)
	}
	if len(suspects) == 0 || recurs(obj.Object) {
		return nil
	}
	for i, l := range suspects {
		holds := slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return l.Holds(c.Field) })
		if holds || i < maxTrials && recurs(l.AddTo(obj.Object)) {
			found = append(found, l)
		}
	}
	return found
}

// sharesCause reports whether err has one of the causes, at any position of its lists.
func sharesCause(err error, causes []metav1.StatusCause) bool {
	return slices.ContainsFunc(causesOf(err), func(a metav1.StatusCause) bool {
		return slices.ContainsFunc(causes, func(b metav1.StatusCause) bool {
			return a.Type == b.Type && fields.WithoutIndexes(a.Field) == fields.WithoutIndexes(b.Field)
		})
	})
}

// emptied returns the fields of a custom resource that its manifest leaves empty, if an apply has been
// refused for dropping them with their last entry, and the manifest has no fault of its own.
func (a *actor) emptied(ctx context.Context, it *item, live *unstructured.Unstructured, refusal error) []fields.Emptied {
	if live == nil || !missesValue(refusal) || !manifest.Custom(manifest.KindOf(it.ref)) {
		return nil
	}
	obj, err := it.objectFor(live, a.mark)
	if err != nil {
		return nil
	}
	emptied := fields.Read(live).Emptied(obj.Object)
	if len(emptied) == 0 {
		return nil
	}
	if _, err := a.checkReplacement(ctx, it, live); err != nil {
		return nil
	}
	return emptied
}
