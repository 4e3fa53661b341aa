package apply

import (
	"context"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/fields"
)

// admit follows the refusal of an immutable change. A webhook may have rewritten the field when the object was
// created, in which case Git has not changed it. Admit reports whether a new object would get other values than
// the manifest has. If so, the item's applies send those from now on.
func (a *actor) admit(ctx context.Context, it *item) (bool, error) {
	obj, err := it.object(a.mark)
	if err != nil || it.request.admitted != nil {
		return false, err
	}
	// A dry run returns a new object only under a name that is free.
	at := it.address()
	at.name = strings.TrimRight(at.name[:min(len(at.name), 40)], "-.") + "-" + it.manifest.Digest[:8]
	obj.SetName(at.name)
	obj.SetResourceVersion(noVersion)
	result, _, err := a.client.apply(ctx, at, obj, dryRun)
	if isOutage(err) {
		return false, err
	}
	if result == nil {
		return false, nil
	}
	values := fields.Read(result).Admitted(obj.Object)
	for field, value := range values {
		if !reflect.DeepEqual(value, obj.Object[field]) {
			it.request.admitted = values
		}
	}
	return it.request.admitted != nil, nil
}

// sendAsAdmitted returns nil if the refusal of an immutable change stands.
func (a *actor) sendAsAdmitted(
	ctx context.Context, it *item, live *unstructured.Unstructured, m mode,
) (*unstructured.Unstructured, error) {
	if differs, err := a.admit(ctx, it); !differs {
		return nil, err
	}
	result, err := a.send(ctx, it, live, m)
	if err != nil {
		it.request.admitted = nil
	}
	if isImmutable(err) || isInvalid(err) {
		return nil, nil
	}
	return result, err
}
