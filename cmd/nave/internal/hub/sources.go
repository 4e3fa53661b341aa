package hub

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Sources lists the GitSources and the OCISources. The result is nil only with an error.
func (c *Client) Sources(ctx context.Context, opts ...client.ListOption) ([]v1alpha1.Source, error) {
	var repositories v1alpha1.GitSourceList
	var registries v1alpha1.OCISourceList
	if err := c.List(ctx, &repositories, opts...); err != nil {
		return nil, err
	}
	if err := c.listIfAble(ctx, OCISource, &registries, opts...); err != nil {
		return nil, err
	}
	all := []v1alpha1.Source{}
	for i := range repositories.Items {
		all = append(all, &repositories.Items[i])
	}
	for i := range registries.Items {
		all = append(all, &registries.Items[i])
	}
	return all, nil
}

// Sets lists the SyncSets.
func (c *Client) Sets(ctx context.Context, opts ...client.ListOption) ([]v1alpha1.SyncSet, error) {
	var list v1alpha1.SyncSetList
	err := c.listIfAble(ctx, SyncSet, &list, opts...)
	return list.Items, err
}

// InterventionsIfAble returns the Interventions of the namespace, or none for a user who may not list them.
func (c *Client) InterventionsIfAble(ctx context.Context) ([]v1alpha1.Intervention, error) {
	var list v1alpha1.InterventionList
	err := c.listIfAble(ctx, "Intervention", &list)
	return list.Items, err
}

// listIfAble takes a kind that the hub lacks, or that the user's role leaves out, for
// one without objects. A team that uses only Git and Syncs needs no right to more.
func (c *Client) listIfAble(ctx context.Context, kind Kind, list client.ObjectList, opts ...client.ListOption) error {
	if _, err := c.nave.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(string(kind)).GroupKind(), v1alpha1.GroupVersion.Version); meta.IsNoMatchError(err) {
		return nil
	}
	if err := c.List(ctx, list, opts...); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}
