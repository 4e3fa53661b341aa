package apply

import (
	"context"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/fields"
)

// sendAsAdmitted follows the refusal of an immutable change. A webhook may have rewritten the field when the
// object was created, in which case Git has not changed it. So this sends what a new object would become.
func (a actor) sendAsAdmitted(
	ctx context.Context, it *item, live *unstructured.Unstructured, m mode, refusal error,
) (*unstructured.Unstructured, error) {
	obj, err := it.objectFor(live, a.mark)
	if err != nil {
		return nil, err
	}
	admitted, err := a.admit(ctx, it, obj)
	switch {
	case isOutage(err):
		return nil, err
	case err != nil, reflect.DeepEqual(admitted.Object, obj.Object):
		return nil, refusal
	}
	result, err := a.sendObject(ctx, it, admitted, m)
	if isImmutable(err) || isInvalid(err) {
		return nil, refusal
	}
	return result, err
}

// admit returns obj with the values that a new object would get outside its metadata.
func (a actor) admit(ctx context.Context, it *item, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// A dry run returns a new object only under a name that is free.
	trial, at := obj.DeepCopy(), it.address()
	at.name = strings.TrimRight(at.name[:min(len(at.name), 40)], "-.") + "-" + it.manifest.Digest[:8]
	trial.SetName(at.name)
	trial.SetResourceVersion(noVersion)
	result, _, err := a.client.apply(ctx, at, trial, dryRun)
	if err != nil {
		return nil, err
	}
	owned := fields.Read(result)
	values, _ := fields.Applied(owned, owned)
	delete(values, "metadata")
	admitted := obj.DeepCopy()
	maps.Copy(admitted.Object, values)
	return admitted, nil
}
