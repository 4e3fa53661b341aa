package apply

import (
	"context"
	"errors"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/apply/internal/fields"
)

// requestTimeout leaves room for a chain of slow admission webhooks.
const requestTimeout = 45 * time.Second

// client makes the requests for objects. The dynamic client would hide whether
// an apply created its object, and whether a deletion has finished.
type client struct {
	rest rest.Interface
}

// address locates an object.
type address struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (a address) collection(r *rest.Request) *rest.Request {
	prefix := path.Join("/apis", a.resource.Group, a.resource.Version)
	if a.resource.Group == "" {
		prefix = path.Join("/api", a.resource.Version)
	}
	return r.AbsPath(prefix).NamespaceIfScoped(a.namespace, a.namespace != "").Resource(a.resource.Resource)
}

func (a address) object(r *rest.Request) *rest.Request { return a.collection(r).Name(a.name) }

type mode bool

const (
	forReal mode = false
	dryRun  mode = true
)

// send returns the object in the response, and whether the request created it.
func send(
	ctx context.Context, r *rest.Request, body map[string]any, m mode,
) (_ *unstructured.Unstructured, created bool, _ error) {
	if body != nil {
		raw, err := json.Marshal(body)
		if err != nil {
			return nil, false, err
		}
		r.Body(raw)
	}
	if m == dryRun {
		r.Param("dryRun", metav1.DryRunAll)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := r.Do(ctx).WasCreated(&created)
	if err := result.Error(); err != nil {
		return nil, false, err
	}
	raw, err := result.Raw()
	if err != nil {
		return nil, false, err
	}
	obj := &unstructured.Unstructured{}
	return obj, created, json.Unmarshal(raw, &obj.Object)
}

// absent reports whether the server says that an object does not exist. It also
// answers 404 for a version that it no longer serves, which says no such thing.
func absent(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// get returns nil for an object that is absent.
func (c client) get(ctx context.Context, a address) (*unstructured.Unstructured, error) {
	obj, _, err := send(ctx, a.object(c.rest.Get()), nil, forReal)
	if absent(err) {
		return nil, nil
	}
	return obj, err
}

func (c client) apply(
	ctx context.Context, a address, obj *unstructured.Unstructured, m mode,
) (_ *unstructured.Unstructured, created bool, _ error) {
	request := func() *rest.Request {
		return a.object(c.rest.Patch(types.ApplyPatchType)).Param("fieldManager", fields.Manager).Param("force", "true")
	}
	result, created, err := send(ctx, request(), obj.Object, m)
	// Any other write would have dropped the nulls that the schema does not allow, and only the server knows that.
	if refused := refusedNulls(err); len(refused) > 0 {
		if obj = obj.DeepCopy(); fields.DropNulls(obj.Object, refused.Has) {
			return send(ctx, request(), obj.Object, m)
		}
	}
	return result, created, err
}

// empty gives fields of the object their empty values, if that is still at version.
func (c client) empty(
	ctx context.Context, a address, version string, all []fields.Emptied,
) (*unstructured.Unstructured, error) {
	patch := []map[string]any{{"op": "replace", "path": "/metadata/resourceVersion", "value": version}}
	for _, field := range all {
		patch = append(patch, map[string]any{"op": "replace", "path": field.Path, "value": field.Empty})
	}
	raw, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	r := a.object(c.rest.Patch(types.JSONPatchType)).Param("fieldManager", fields.Manager)
	obj, _, err := send(ctx, r.Body(raw), nil, forReal)
	return obj, err
}

func (c client) create(ctx context.Context, a address, obj *unstructured.Unstructured, m mode) error {
	r := a.collection(c.rest.Post()).Param("fieldManager", fields.Manager)
	r.Param("fieldValidation", metav1.FieldValidationStrict)
	_, _, err := send(ctx, r.SetHeader("Content-Type", "application/json"), obj.Object, m)
	return err
}

// anyVersion makes patchMetadata unconditional.
const anyVersion = "any"

// patchMetadata merges metadata into the object, if that is still at version.
func (c client) patchMetadata(
	ctx context.Context, a address, version string, metadata map[string]any,
) (*unstructured.Unstructured, error) {
	if version != anyVersion {
		metadata["resourceVersion"] = version
	}
	r := a.object(c.rest.Patch(types.MergePatchType)).Param("fieldManager", fields.Manager)
	obj, _, err := send(ctx, r, map[string]any{"metadata": metadata}, forReal)
	return obj, err
}

// delete removes the object that was checked: its name may have been reused, or
// its mark changed, since then. It returns the object if that lingers.
func (c client) delete(
	ctx context.Context, a address, uid types.UID, version string, propagation metav1.DeletionPropagation,
) (*unstructured.Unstructured, error) {
	options := map[string]any{
		"preconditions": map[string]any{"uid": uid, "resourceVersion": version},
		// The default depends on the kind: a Job's is to orphan its Pods.
		"propagationPolicy": propagation,
	}
	obj, _, err := send(ctx, a.object(c.rest.Delete()).SetHeader("Content-Type", "application/json"), options, forReal)
	switch {
	case absent(err):
		return nil, nil
	case err != nil, obj.GetDeletionTimestamp() == nil:
		return nil, err
	}
	return c.get(ctx, a) // The response cannot tell an object that lingers from one that has just gone.
}

func namespaceAt(name string) address {
	return address{resource: schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, name: name}
}

// createNamespace makes a Namespace that Nave does not own, unless it exists.
func (c client) createNamespace(ctx context.Context, name string) error {
	ns, err := c.get(ctx, namespaceAt(name))
	// One who may not read Namespaces can still fill one that is there.
	if ns != nil || apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return err
	}
	ns = &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	ns.SetName(name)
	if err := c.create(ctx, namespaceAt(name), ns, forReal); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}
