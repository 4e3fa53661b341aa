package charts

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/source/render/answers"
)

const requestTimeout = 45 * time.Second

// Cluster is what an Installer needs of a connection.
type Cluster interface {
	// Core has the cluster's own credentials, for the kept render.
	Core() typedcorev1.CoreV1Interface
	Metadata() metadata.Interface
	// Client speaks JSON as user, or with the cluster's own credentials if user is empty.
	Client(user string) (rest.Interface, error)
	Mapping(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (*meta.RESTMapping, error)
	APIs(ctx context.Context, since time.Time) (clusters.APIs, error)
	// WatchAPIs has orders repeated when the APIs change.
	WatchAPIs()
}

// A reader reads objects with the rights of the Sync.
type reader struct {
	cluster Cluster
	client  rest.Interface
}

// request returns nil for what the cluster cannot have.
func (r reader) request(ctx context.Context, what answers.Lookup) (*rest.Request, error) {
	gvk := schema.FromAPIVersionAndKind(what.APIVersion, what.Kind)
	if len(rest.IsValidPathSegmentName(what.Name))+len(rest.IsValidPathSegmentName(what.Namespace)) > 0 || gvk.Version == "" {
		return nil, nil
	}
	// The render has begun with a discovery.
	mapping, err := r.cluster.Mapping(ctx, gvk, time.Time{})
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	prefix := path.Join("/apis", gvk.Group, gvk.Version)
	if gvk.Group == "" {
		prefix = path.Join("/api", gvk.Version)
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	if namespaced && what.Namespace == "" && what.Name != "" {
		return nil, nil
	}
	request := r.client.Get().AbsPath(prefix).NamespaceIfScoped(what.Namespace, namespaced && what.Namespace != "")
	if request.Resource(mapping.Resource.Resource); what.Name != "" {
		request.Name(what.Name)
	}
	return request, nil
}

// get returns an object or a list, or nil if there is none.
func (r reader) get(ctx context.Context, what answers.Lookup, labelSelector string) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := r.request(ctx, what)
	if request == nil {
		return nil, err
	}
	if labelSelector != "" {
		request.Param("labelSelector", labelSelector).
			SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	}
	result := request.Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", describe(what), err)
	}
	body, _ := result.Raw() // It has no other error.
	obj := &unstructured.Unstructured{}
	if utiljson.Unmarshal(body, &obj.Object) != nil {
		return nil, fmt.Errorf("reading %s: the answer is malformed", describe(what))
	}
	// The items of a built-in kind lack these, and Helm gives them.
	items, _ := obj.Object["items"].([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok && what.Name == "" {
			fields["apiVersion"], fields["kind"] = what.APIVersion, what.Kind
		}
	}
	return obj, nil
}

// getIfAllowed takes what the Sync may not read for absent. It could not write that either.
func (r reader) getIfAllowed(ctx context.Context, what answers.Lookup) (*unstructured.Unstructured, error) {
	obj, err := r.get(ctx, what, "")
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return obj, err
}

// describe leaves out the name, which a chart may have made from a secret value.
func describe(what answers.Lookup) string {
	if what.Namespace == "" {
		return "a " + what.Kind
	}
	return "a " + what.Kind + " in " + what.Namespace
}

// helmRevision returns the last revision that Helm has recorded for a release, or zero.
func (r reader) helmRevision(ctx context.Context, release answers.Release) (revision int, _ error) {
	secrets := answers.Lookup{APIVersion: "v1", Kind: "Secret", Namespace: release.Namespace}
	list, err := r.get(ctx, secrets, "owner=helm,status!=uninstalled,name="+release.Name)
	if list == nil {
		if apierrors.IsForbidden(err) {
			return 0, nil
		}
		return 0, err
	}
	items, _ := list.Object["items"].([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		version, _, _ := unstructured.NestedString(fields, "metadata", "labels", "version")
		n, _ := strconv.Atoi(version) // One that is no number is not Helm's.
		revision = max(revision, n)
	}
	return revision, nil
}
