package hub

import (
	"context"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Kind is the name of one of Nave's kinds.
type Kind string

// The kinds that people name on the command line.
const (
	Sync         Kind = "Sync"
	GitSource    Kind = "GitSource"
	OCISource    Kind = "OCISource"
	SyncSet      Kind = "SyncSet"
	SpokeCluster Kind = "SpokeCluster"
	Notifier     Kind = "Notifier"
)

func kindOf(obj runtime.Object) Kind {
	return Kind(reflect.TypeOf(obj).Elem().Name())
}

// Names lists the names of the objects of a kind, in order. A tenant gets the
// names of clusters from its SyncTargets.
func (c *Client) Names(ctx context.Context, kind Kind) ([]string, error) {
	items, err := c.listMetadata(ctx, kind)
	name := func(obj metav1.PartialObjectMetadata) string { return obj.Name }
	if kind == SpokeCluster && apierrors.IsForbidden(err) {
		items, err = c.listMetadata(ctx, "SyncTarget")
		name = func(obj metav1.PartialObjectMetadata) string { return obj.Labels[v1alpha1.ClusterLabel] }
	}
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *Client) listMetadata(ctx context.Context, kind Kind) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(kind) + "List"))
	err := c.List(ctx, &list)
	return list.Items, err
}
