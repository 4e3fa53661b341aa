package importer

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pageSize is small, since a release of Helm may take a megabyte.
const pageSize = 100

// ReadCluster returns the tool's objects in all namespaces of a cluster.
func ReadCluster(ctx context.Context, config *rest.Config, tool Tool) (*Catalog, error) {
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	c := NewCatalog(tool)
	c.get = func(ref Ref) (*unstructured.Unstructured, error) {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(ref.Kind))
		switch err := cluster.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, obj); {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && ref.Kind == "Secret":
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("read %s: %w", ref, err)
		}
		return obj, nil
	}
	for _, kind := range tool.Kinds {
		if err := c.list(ctx, cluster, kind, labels.Everything()); err != nil {
			return nil, fmt.Errorf("list the kind %s: %w", kind, err)
		}
	}
	for kind, text := range map[schema.GroupKind]string{{Kind: "Secret"}: tool.Secrets, {Group: "apps", Kind: "Deployment"}: tool.Controllers} {
		selector, err := labels.Parse(text)
		if err == nil && text != "" {
			err = c.list(ctx, cluster, kind, selector)
		}
		if err != nil {
			return nil, fmt.Errorf("list the %ss of %s: %w", kind.Kind, tool.Name, err)
		}
	}
	return c, nil
}

func (c *Catalog) list(ctx context.Context, cluster client.Client, kind schema.GroupKind, selector labels.Selector) error {
	mapping, err := cluster.RESTMapper().RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	for next := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := cluster.List(ctx, &page, &client.ListOptions{LabelSelector: selector, Limit: pageSize, Continue: next}); err != nil {
			return err
		}
		for i := range page.Items {
			if err := c.Add(&page.Items[i], ""); err != nil {
				return err
			}
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}
