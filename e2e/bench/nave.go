package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

const naveCluster = `apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata: {name: %[1]s, labels: {%[2]s}}
spec: {kubeconfigRef: {name: %[1]s, namespace: nave-system, key: value}}
`

const naveSource = `apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata: {name: fleet, namespace: nave-system, annotations: {nave.dev/reconcile-requested-at: %q}}
spec: {url: %q, interval: 1m}
`

// No Deployment becomes ready here, and its timeout would fall into some measurement.
const naveSync = `apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: %s, namespace: nave-system}
spec: {sourceRef: {name: fleet}, path: %s, clusterSelector: {}, drift: {interval: %s}, health: {timeout: 24h}}
`

const naveProgram = "nave"

type nave struct {
	*bench
	// shards share the spokes between them, if there are any.
	shards []string

	*rig
	// replicas has the one that plans, and then one for each shard.
	replicas []provider.Controller
}

func (n *nave) name() string { return "nave" }

func (n *nave) installHub(ctx context.Context, r *rig) error {
	if err := r.unpack(n.nave, naveProgram); err != nil {
		return err
	}
	planner, err := r.local.Install(ctx, r.hub, n.config)
	if err != nil {
		return err
	}
	n.rig, n.replicas = r, []provider.Controller{planner}
	for range n.shards {
		replica, err := r.local.NewReplica(ctx, r.hub)
		if err != nil {
			return err
		}
		n.replicas = append(n.replicas, replica)
	}
	return nil
}

func (n *nave) install(ctx context.Context, r *rig) error {
	if err := n.installHub(ctx, r); err != nil {
		return err
	}
	var clusters []string
	for i, s := range r.spokes {
		var label string
		if len(n.shards) > 0 {
			label = v1alpha1.ShardLabel + ": " + n.shards[i%len(n.shards)]
		}
		clusters = append(clusters, fmt.Sprintf(naveCluster, s.Name(), label))
	}
	return errors.Join(r.storeKubeconfigs(ctx, provider.Namespace), r.apply(ctx, clusters...))
}

func (n *nave) start(ctx context.Context) error {
	err := n.replicas[0].Start(ctx, "--pprof-bind-address="+n.pprof)
	for i, shard := range n.shards {
		err = errors.Join(err, n.replicas[i+1].Start(ctx, "--shard="+shard))
	}
	if err != nil {
		return err
	}
	return n.awaitSpokes(ctx)
}

func (n *nave) awaitSpokes(ctx context.Context) error {
	return await(ctx, "the spokes to be Ready", func(ctx context.Context) (bool, error) {
		var clusters v1alpha1.SpokeClusterList
		err := errors.Join(n.admin.List(ctx, &clusters), n.failure())
		return !slices.ContainsFunc(clusters.Items, func(c v1alpha1.SpokeCluster) bool {
			return !meta.IsStatusConditionTrue(c.Status.Conditions, v1alpha1.ConditionReady)
		}), err
	})
}

func (n *nave) stop() (err error) {
	for _, replica := range n.replicas {
		err = errors.Join(err, replica.Stop())
	}
	return err
}

func (n *nave) failure() (err error) {
	for _, replica := range n.replicas {
		err = errors.Join(err, replica.Err())
	}
	return err
}

func (n *nave) request(ctx context.Context) error {
	return n.apply(ctx, fmt.Sprintf(naveSource, time.Now().Format(time.RFC3339Nano), n.repo.URL()))
}

func (n *nave) declare(ctx context.Context, driftInterval time.Duration) error {
	var syncs []string
	for _, a := range n.apps {
		syncs = append(syncs, fmt.Sprintf(naveSync, a.name, a.folder(), driftInterval))
	}
	return n.apply(ctx, syncs...)
}

func (n *nave) delivered(ctx context.Context) (bool, error) {
	var syncs v1alpha1.SyncList
	if err := errors.Join(n.admin.List(ctx, &syncs), n.failure()); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(syncs.Items, func(s v1alpha1.Sync) bool {
		synced := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionSynced)
		return s.Status.Revision != n.revision || synced == nil || synced.Status != metav1.ConditionTrue || synced.ObservedGeneration != s.Generation
	}), nil
}
