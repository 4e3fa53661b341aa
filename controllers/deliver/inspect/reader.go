package inspect

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
)

const (
	pageSize = "250"
	maxPages = 20
)

type ref = v1alpha1.ObjectRef

// A reader reads objects with the rights of the Sync.
type reader struct {
	cluster charts.Cluster
	client  rest.Interface
}

// collection returns a request for the objects of a kind in a namespace, which counts only if the kind has them.
func (r reader) collection(ctx context.Context, of ref) (*rest.Request, schema.GroupVersionKind, error) {
	mapping, err := r.cluster.Mapping(ctx, schema.GroupVersionKind{Group: of.Group, Kind: of.Kind}, time.Time{})
	if err != nil {
		return nil, schema.GroupVersionKind{}, err
	}
	resource := mapping.Resource
	prefix := path.Join("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		prefix = path.Join("/api", resource.Version)
	}
	request := r.client.Get().AbsPath(prefix).NamespaceIfScoped(of.Namespace, mapping.Scope.Name() == meta.RESTScopeNameNamespace)
	return request.Resource(resource.Resource), mapping.GroupVersionKind, nil
}

func (r reader) get(ctx context.Context, object ref) (*unstructured.Unstructured, error) {
	request, _, err := r.collection(ctx, object)
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{}
	return obj, decode(ctx, request.Name(object.Name), &obj.Object)
}

// list visits the objects of a kind in a namespace that have some fields.
func (r reader) list(ctx context.Context, of ref, fieldSelector string, visit func(*unstructured.Unstructured)) error {
	var token string
	for range maxPages {
		request, kind, err := r.collection(ctx, of)
		if err != nil {
			return err
		}
		var page map[string]any
		if err := decode(ctx, request.Param("limit", pageSize).Param("continue", token).Param("fieldSelector", fieldSelector), &page); err != nil {
			return err
		}
		items, _ := page["items"].([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			obj := &unstructured.Unstructured{Object: fields}
			obj.SetGroupVersionKind(kind) // The items of a built-in kind lack it.
			visit(obj)
		}
		if token, _, _ = unstructured.NestedString(page, "metadata", "continue"); token == "" {
			return nil
		}
	}
	return fmt.Errorf("there are more than %d pages of them", maxPages)
}

func decode(ctx context.Context, request *rest.Request, into *map[string]any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	// The parser's own error can quote a Secret.
	if body, _ := result.Raw(); json.Unmarshal(body, into) != nil {
		return errors.New("the cluster's answer is malformed")
	}
	return nil
}
