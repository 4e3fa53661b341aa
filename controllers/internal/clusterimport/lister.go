package clusterimport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=list;watch
// +kubebuilder:rbac:groups=multicluster.x-k8s.io,resources=clusterprofiles,verbs=list;watch

var errSelector = errors.New("spec.selector is malformed")

// A lister reads other projects' kinds, whose CRDs may come and go. It never uses a
// cache, since an informer keeps its last objects while its lists fail.
type lister struct {
	api    client.Reader
	mapper meta.RESTMapper
	// watch is called once for each kind, when that is first served.
	watch   func(schema.GroupVersionKind) error
	watched sync.Map
}

// list returns all that an import matches, or an error.
func (l *lister) list(ctx context.Context, spec v1alpha1.ClusterImportSpec) ([]unstructured.Unstructured, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errSelector, err)
	}
	kind := kinds[spec.From]
	mapping, err := l.mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the hub does not serve %s", kind)
	} else if err != nil {
		return nil, fmt.Errorf("finding %s: %w", kind, err)
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := l.api.List(ctx, list, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind, err)
	}
	if _, known := l.watched.LoadOrStore(mapping.GroupVersionKind, true); !known {
		if err := l.watch(mapping.GroupVersionKind); err != nil {
			return nil, fmt.Errorf("watching %s: %w", kind, err)
		}
	}
	return slices.DeleteFunc(list.Items, func(member unstructured.Unstructured) bool {
		return len(spec.Namespaces) > 0 && !slices.Contains(spec.Namespaces, member.GetNamespace())
	}), nil
}
