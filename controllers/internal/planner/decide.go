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
	"github.com/nave-gitops/nave/controllers/internal/checks"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/plan"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=bundles.nave.dev;gitsources.nave.dev;interventions.nave.dev;ocisources.nave.dev;syncsets.nave.dev;spokeclusters.nave.dev;syncreleases.nave.dev;syncs.nave.dev;synctargets.nave.dev;tenants.nave.dev

var resources = []string{
	"bundles", "gitsources", "interventions", "ocisources", "spokeclusters", "syncreleases", "syncs", "syncsets", "synctargets", "tenants",
}

// A decider calls plan.Decide, and makes sure that no harmful step rests on the cache alone.
type decider struct {
	// api bypasses the cache.
	cache, api client.Reader
	extension  reviewer
	prober     *checks.Prober
}

// decide plans from the cache. If that would empty a cluster or take a rollout
// further, it plans again from what the API server says now.
func (d decider) decide(ctx context.Context, s snapshot) (_ snapshot, p plan.Plan, err error) {
	if s, err = withDependencies(ctx, d.cache, d.api, s); err != nil {
		return s, p, err
	}
	// A hold would keep the namespace or the CRD from going, and nobody would come to approve it.
	if s.Sync.Leaves() && s.DeletionPolicy() == v1alpha1.DeletionDelete {
		// Every round asks, and a CRD is costly to read from etcd. Before a cluster is emptied, it is asked again.
		fromWatchCache := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}}
		if s.Uninstalling, err = d.uninstalling(ctx, s, fromWatchCache); err != nil {
			return s, p, err
		}
	}
	s.Answers, s.Readings = d.extension.answers(s), d.prober.Readings(s.Key())
	if p = plan.Decide(s.Snapshot); p.Question != nil {
		d.extension.ask(ctx, s, *p.Question)
		s.Now, s.Answers = time.Now(), d.extension.answers(s)
		p = plan.Decide(s.Snapshot)
	}
	empties := slices.ContainsFunc(p.Steps, plan.Step.OrdersDeletion)
	advances := s.Sync.Spec.Rollout != nil &&
		(len(p.Rollbacks) > 0 || slices.ContainsFunc(p.Steps, plan.Step.ChangesObjects))
	if empties {
		s, err = d.rereadSelection(ctx, s)
	}
	if advances && err == nil {
		s, err = d.rereadRollout(ctx, s)
	}
	if err != nil {
		return s, plan.Plan{}, err
	}
	if empties || advances {
		p = plan.Decide(s.Snapshot)
	}
	if !empties && slices.ContainsFunc(p.Steps, plan.Step.OrdersDeletion) {
		return s, plan.Plan{}, errStale // That order has not had its checks.
	}
	if p.Question != nil {
		p.Next = s.Now // Things have moved on since the last question.
	}
	return s, p, nil
}

// rereadRollout keeps a cache that lags from admitting a cluster too many,
// from forgetting a rollback, or from passing a gate that is new.
func (d decider) rereadRollout(ctx context.Context, s snapshot) (_ snapshot, err error) {
	onServer := lister{d.api, labelled}
	releases, err := onServer.releases(ctx, s.Key())
	if err != nil {
		return s, err
	}
	if len(releases) == 0 || releases[len(releases)-1].ResourceVersion != s.newest().ResourceVersion {
		return s, errStale
	}
	targets, err := onServer.targets(ctx, s.Key())
	if err != nil {
		return s, err
	}
	s.SetTargets(byCluster(targets))
	if s.Interventions, err = intervention.For(ctx, d.api, s.graph.Namespace, s.Sync.Namespace); err != nil {
		return s, err
	}
	// Last, since one who adds a gate and then ends a pause counts on that order.
	return s, d.checkSync(ctx, s)
}

// rereadSelection fails with errStale unless the Sync still selects the same clusters.
func (d decider) rereadSelection(ctx context.Context, s snapshot) (_ snapshot, err error) {
	if s.Uninstalling, err = d.uninstalling(ctx, s); err != nil || s.Uninstalling {
		return s, err
	}
	if err := d.checkSync(ctx, s); err != nil {
		return s, err
	}
	var clusters v1alpha1.SpokeClusterList
	if err := d.api.List(ctx, &clusters); err != nil {
		return s, err
	}
	fresh := map[string]*v1alpha1.SpokeCluster{}
	for i, cluster := range clusters.Items {
		cached := s.Clusters[cluster.Name]
		if cached == nil {
			continue
		}
		if s.Access.Selects(s.Sync, cached) != s.Access.Selects(s.Sync, &cluster) {
			return s, errStale
		}
		fresh[cluster.Name] = &clusters.Items[i]
	}
	s.Clusters = fresh
	s.Interventions, err = intervention.For(ctx, d.api, s.graph.Namespace, s.Sync.Namespace)
	return s, err
}

// checkSync fails with errStale unless the snapshot has the Sync's present spec, and knows whether to run its delete hooks.
func (d decider) checkSync(ctx context.Context, s snapshot) error {
	var sync v1alpha1.Sync
	if err := d.api.Get(ctx, s.Key(), &sync); err != nil {
		return stale(err)
	}
	if sync.UID != s.Sync.UID || sync.Generation != s.Sync.Generation || sync.Leaves() != s.Sync.Leaves() ||
		sync.Annotations[v1alpha1.DeleteHooksAnnotation] != s.Sync.Annotations[v1alpha1.DeleteHooksAnnotation] {
		return errStale
	}
	return nil
}

// uninstalling reports whether the Sync is going only because Nave is: deleting a
// CRD or a namespace deletes the Syncs in it, and nobody means the fleet by that.
func (d decider) uninstalling(ctx context.Context, s snapshot, opts ...client.GetOption) (bool, error) {
	gone := func(gvk schema.GroupVersionKind, name string) (bool, error) {
		obj := &metav1.PartialObjectMetadata{}
		obj.SetGroupVersionKind(gvk)
		err := d.api.Get(ctx, client.ObjectKey{Name: name}, obj, opts...)
		return apierrors.IsNotFound(err) || obj.DeletionTimestamp != nil, client.IgnoreNotFound(err)
	}
	for _, namespace := range slices.Compact([]string{s.Sync.Namespace, s.graph.Namespace}) {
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
