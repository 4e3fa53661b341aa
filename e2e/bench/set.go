package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/bench/internal/meter"
)

const setFolders = 1000

const naveSet = `apiVersion: nave.dev/v1alpha1
kind: SyncSet
metadata: {name: apps, namespace: nave-system}
spec:
  paths: {sourceRef: {name: fleet}, pattern: "apps/{app}"}
  template:
    metadata: {name: "${item.app}"}
    spec: {sourceRef: {name: fleet}, path: "${item.path}", clusterSelector: {}}
`

// idleShard is the Lease of a shard that does nothing. Without one, the planner would report each target as unserved.
const idleShard = `apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: nave-shard-idle, namespace: nave-system}
spec: {holderIdentity: bench, leaseDurationSeconds: 3600}
`

// set measures the planning of a SyncSet alone: its spoke is in an idle shard, so nothing is delivered.
func (b *bench) set(ctx context.Context) (_ *table, err error) {
	r, err := b.newRig(ctx, "set", layout{apps: newApps(setFolders, 4), spokes: 1})
	if err != nil {
		return nil, err
	}
	defer r.close()
	n := &nave{bench: b}
	t := &trial{rig: r, who: n}
	if t.meter, err = meter.Start(r.contends); err != nil {
		return nil, err
	}
	defer t.meter.Close()
	if err := n.install(ctx, r); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, n.stop()) }()
	sharded := fmt.Sprintf(naveCluster, r.spokes[0].Name(), v1alpha1.ShardLabel+": idle")
	if err := errors.Join(n.start(ctx), r.apply(ctx, idleShard), r.apply(ctx, sharded), t.rest(ctx)); err != nil {
		return nil, err
	}
	c, err := t.count("planning", func(began time.Time) (time.Duration, error) {
		if err := errors.Join(n.request(ctx), r.apply(ctx, naveSet)); err != nil {
			return 0, err
		}
		// A list of all targets is costly, so it waits for a calm.
		err := await(ctx, "an order for each folder", func(ctx context.Context) (bool, error) {
			var targets v1alpha1.SyncTargetList
			err := errors.Join(t.rest(ctx), r.admin.List(ctx, &targets), n.failure())
			return len(slices.DeleteFunc(targets.Items, func(t v1alpha1.SyncTarget) bool { return !t.Spec.HasContent() })) == setFolders, err
		})
		return time.Since(began) - calm, err
	})
	if err != nil {
		return nil, err
	}
	table := newTable(fmt.Sprintf("A SyncSet of %d folders, until each has its order", setFolders), "Nave")
	table.show("Time", span(c.took))
	table.show("Writes to the hub", fmt.Sprint(c.hubWrites))
	table.show("CPU", span(c.cpu))
	table.want(c.cpu < 10*time.Second, "under 10 s")
	return table, nil
}
