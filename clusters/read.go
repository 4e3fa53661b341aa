package clusters

import (
	"context"
	"errors"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/json"
)

// Lists and events are decoded here in one go. The dynamic client parses each
// object several times over, which adds up over a fleet.

const pageSize = 250

var errMalformed = errors.New("the server's answer is malformed")

func collection(client rest.Interface, resource schema.GroupVersionResource) *rest.Request {
	if resource.Group == "" {
		return client.Get().AbsPath("/api", resource.Version, resource.Resource)
	}
	return client.Get().AbsPath("/apis", resource.Group, resource.Version, resource.Resource)
}

// readPage visits the objects of the page that token names, or of the first.
func readPage(
	ctx context.Context, request *rest.Request, token string, visit func(*unstructured.Unstructured),
) (metav1.ListMeta, error) {
	request.Param("limit", strconv.Itoa(pageSize))
	if token != "" {
		request.Param("continue", token)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return metav1.ListMeta{}, err
	}
	body, _ := result.Raw() // It has no other error.
	var page struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ListMeta  `json:"metadata"`
		Items           []map[string]any `json:"items"`
	}
	if err := json.UnmarshalCaseSensitivePreserveInts(body, &page); err != nil {
		return metav1.ListMeta{}, err
	}
	// An answer that is no list must not pass for an empty one.
	if page.Items == nil && !strings.HasSuffix(page.Kind, "List") {
		return metav1.ListMeta{}, errMalformed
	}
	for _, item := range page.Items {
		obj := &unstructured.Unstructured{Object: item}
		// The items of a built-in kind lack these.
		if obj.GetKind() == "" {
			obj.SetAPIVersion(page.APIVersion)
			obj.SetKind(strings.TrimSuffix(page.Kind, "List"))
		}
		visit(obj)
	}
	return page.Metadata, nil
}

// readEvents visits the events after position, until the server or ctx ends them.
func readEvents(
	ctx context.Context, request *rest.Request, position string, visit func(watch.EventType, *unstructured.Unstructured),
) error {
	// A watch must not queue behind the work that it supervises.
	body, err := request.Throttle(nil).Param("watch", "true").Param("resourceVersion", position).
		Param("allowWatchBookmarks", "true").Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	for events := json.NewDecoderCaseSensitivePreserveInts(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object map[string]any  `json:"object"`
		}
		err := events.Decode(&event)
		switch obj := (&unstructured.Unstructured{Object: event.Object}); {
		case ctx.Err() != nil:
			return ctx.Err()
		case utilnet.IsProbableEOF(err):
			return nil
		case err != nil:
			return err
		case event.Type == watch.Error:
			return apierrors.FromObject(obj)
		case event.Object == nil:
			return errMalformed
		default:
			visit(event.Type, obj)
		}
	}
}
