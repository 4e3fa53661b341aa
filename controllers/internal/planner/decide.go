package planner

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/plan"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=bundles.nave.dev;gitsources.nave.dev;interventions.nave.dev;spokeclusters.nave.dev;syncreleases.nave.dev;syncs.nave.dev;synctargets.nave.dev;tenants.nave.dev

var resources = []string{"bundles", "gitsources", "interventions", "spokeclusters", "syncreleases", "syncs", "synctargets", "tenants"}

// decide plans from the cache. If that would empty a cluster or take a rollout
// further, it plans again from what the API server says now.
func (n *round) decide(ctx context.Context) (p plan.Plan, err error) {
	n.Answers = n.answers()
	if p = plan.Decide(n.World); p.Question != nil {
		n.ask(ctx, *p.Question)
		n.Now, n.Answers = time.Now(), n.answers()
		p = plan.Decide(n.World)
	}
	empties := slices.ContainsFunc(p.Steps, plan.Step.OrdersDeletion)
	advances := n.Sync.Spec.Rollout != nil && (len(p.Rollbacks) > 0 || slices.ContainsFunc(p.Steps, plan.Step.ChangesObjects))
	if empties {
		err = n.reread(ctx)
	}
	if advances && err == nil {
		err = n.rereadRollout(ctx)
	}
	if err != nil {
		return plan.Plan{}, err
	}
	if empties || advances {
		p = plan.Decide(n.World)
	}
	if !empties && slices.ContainsFunc(p.Steps, plan.Step.OrdersDeletion) {
		return plan.Plan{}, errStale // That order has not had its checks.
	}
	if p.Question != nil {
		n.due(n.Now) // Things have moved on since the last question.
	}
	return p, nil
}

// rereadRollout keeps a cache that lacks the last round's writes from admitting
// a cluster too many, from forgetting a rollback, or from passing a gate that is new.
func (n *round) rereadRollout(ctx context.Context) (err error) {
	releases, err := n.onServer().releases(ctx, n.key)
	if err != nil {
		return err
	}
	if len(releases) == 0 || releases[len(releases)-1].ResourceVersion != n.releases[len(n.releases)-1].ResourceVersion {
		return errStale
	}
	if n.Targets, err = n.onServer().targets(ctx, n.key); err != nil {
		return err
	}
	if n.Interventions, err = intervention.For(ctx, n.uncached, n.Namespace, n.key.Namespace); err != nil {
		return err
	}
	// Last, since one who adds a gate and then ends a pause counts on that order.
	return n.checkSync(ctx)
}

// checkSync fails with errStale unless the round has the Sync's present spec.
func (n *round) checkSync(ctx context.Context) error {
	var sync v1alpha1.Sync
	if err := n.uncached.Get(ctx, n.key, &sync); err != nil {
		return stale(err)
	}
	if sync.UID != n.Sync.UID || sync.Generation != n.Sync.Generation {
		return errStale
	}
	return nil
}

func (n *round) reread(ctx context.Context) (err error) {
	if n.Dismantling, err = n.dismantling(ctx); err != nil || n.Dismantling {
		return err
	}
	if err := n.checkSync(ctx); err != nil {
		return err
	}
	var clusters v1alpha1.SpokeClusterList
	if err := n.uncached.List(ctx, &clusters); err != nil {
		return err
	}
	fresh := map[string]*v1alpha1.SpokeCluster{}
	for i, cluster := range clusters.Items {
		if cached := n.Clusters[cluster.Name]; cached != nil && n.Access.Selects(n.Sync, cached) != n.Access.Selects(n.Sync, &cluster) {
			return errStale
		} else if cached != nil {
			fresh[cluster.Name] = &clusters.Items[i]
		}
	}
	n.Clusters = fresh
	n.Interventions, err = intervention.For(ctx, n.uncached, n.Namespace, n.key.Namespace)
	return err
}

// dismantling reports whether the Sync is going only because Nave is: deleting a
// CRD or a namespace deletes the Syncs in it, and nobody means the fleet by that.
func (n *round) dismantling(ctx context.Context) (bool, error) {
	gone := func(gvk schema.GroupVersionKind, name string) (bool, error) {
		obj := &metav1.PartialObjectMetadata{}
		obj.SetGroupVersionKind(gvk)
		err := n.uncached.Get(ctx, client.ObjectKey{Name: name}, obj)
		return apierrors.IsNotFound(err) || obj.DeletionTimestamp != nil, client.IgnoreNotFound(err)
	}
	for _, namespace := range slices.Compact([]string{n.key.Namespace, n.Namespace}) {
		if is, err := gone(schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, namespace); is || err != nil {
			return is, err
		}
	}
	crd := schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
	for _, resource := range resources {
		if is, err := gone(crd, resource+"."+v1alpha1.GroupVersion.Group); is || err != nil {
			return is, err
		}
	}
	return false, nil
}
