package dependents

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/manifest"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

const (
	listTimeout   = time.Minute
	parallelLists = 8
)

// listing is the objects of one kind, in one namespace or in all.
type listing struct {
	kind      schema.GroupKind
	namespace string
}

type node struct {
	deletion.Dependent
	owners []metav1.OwnerReference
}

// index holds the objects that have been listed.
type index struct {
	cluster Cluster
	began   time.Time
	// listed holds the outcome of each listing.
	listed        map[listing]error
	nodes         []*node
	byUID         map[types.UID]*node
	namespaceUIDs map[string]types.UID
}

func newIndex(cluster Cluster) *index {
	return &index{
		cluster: cluster, began: time.Now(), listed: map[listing]error{},
		byUID: map[types.UID]*node{}, namespaceUIDs: map[string]types.UID{},
	}
}

// list adds the listings that it has not made yet, and returns the outcome of each.
func (x *index) list(ctx context.Context, wanted []listing) []error {
	errs, results := make([]error, len(wanted)), make([][]*node, len(wanted))
	var lists errgroup.Group
	lists.SetLimit(parallelLists)
	for i, l := range wanted {
		var done bool
		if errs[i], done = x.listed[l]; !done {
			lists.Go(func() error {
				results[i], errs[i] = x.fetch(ctx, l)
				return nil
			})
		}
	}
	_ = lists.Wait() // The errors are in errs.
	for i, l := range wanted {
		x.listed[l] = errs[i]
		for _, n := range results[i] {
			x.add(n)
		}
	}
	return errs
}

func (x *index) add(n *node) {
	if x.byUID[n.UID] != nil {
		return
	}
	x.byUID[n.UID], x.nodes = n, append(x.nodes, n)
	if manifest.KindOf(n.Ref) == manifest.Namespace {
		x.namespaceUIDs[n.Ref.Name] = n.UID
	}
}

// fetch returns no objects for a kind that the cluster does not serve.
func (x *index) fetch(ctx context.Context, l listing) (nodes []*node, _ error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	mapping, err := x.cluster.Mapping(ctx, l.kind.WithVersion(""), x.began)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !namespaced(mapping) {
		l.namespace = ""
	}
	page := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return x.cluster.Metadata().Resource(mapping.Resource).Namespace(l.namespace).List(ctx, options)
	}
	err = pager.New(page).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj := item.(*metav1.PartialObjectMetadata)
		nodes = append(nodes, &node{owners: obj.OwnerReferences, Dependent: deletion.Dependent{
			Ref: v1alpha1.ObjectRef{Group: l.kind.Group, Kind: l.kind.Kind, Namespace: obj.Namespace, Name: obj.Name},
			UID: obj.UID, Keep: marks.Of(obj).Keep,
			Managed: len(obj.OwnerReferences) > 0 || obj.Annotations[v1alpha1.OwnerAnnotation] != "",
		}})
		return nil
	})
	return nodes, err
}

func namespaced(m *meta.RESTMapping) bool { return m.Scope.Name() == meta.RESTScopeNameNamespace }
