package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/bench/internal/sim"
	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local"
)

const crowdCluster = `apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata: {name: %s, annotations: {nave.dev/agent-key: %q}}
spec: {agent: {}}
`

const crowdSyncs = 2

// A crowd is simulated agents on a real hub.
type crowd struct {
	*nave
	gateway string
	agents  []*sim.Agent
}

// reconnect measures how long a crowd of agents takes to be served, when all come at once.
func (b *bench) reconnect(ctx context.Context) (_ *table, err error) {
	r, err := b.newRig(ctx, "crowd", layout{apps: newApps(crowdSyncs, 10), simulated: true})
	if err != nil {
		return nil, err
	}
	defer r.close()
	c := &crowd{nave: &nave{bench: b}}
	var release func()
	if c.gateway, release, err = local.ReserveAddress(ctx); err != nil {
		return nil, err
	}
	defer release()
	if err := errors.Join(c.installHub(ctx, r), c.startHub(ctx)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := errors.Join(c.register(ctx, b.clusters), c.request(ctx), c.declare(ctx, rarely)); err != nil {
		return nil, err
	}

	t := newTable(fmt.Sprintf("%d simulated agents with %d Syncs each, which connect at once", b.clusters, crowdSyncs), "All have their orders", "The hub reports all as delivered")
	for _, round := range []struct {
		name    string
		prepare func(context.Context) error
	}{
		{"For the first time", func(context.Context) error { return nil }},
		{"To a controller that has just restarted", func(ctx context.Context) error { return errors.Join(c.stop(), c.startHub(ctx)) }},
		{"After the hub has found all silent", c.awaitSilence},
	} {
		if err := round.prepare(ctx); err != nil {
			return nil, err
		}
		served, reported, err := c.rush(ctx)
		if err != nil {
			return nil, err
		}
		t.show(round.name, span(served), span(reported))
		t.want(served < time.Minute, "served within a minute")
	}
	return t, nil
}

func (c *crowd) startHub(ctx context.Context) error {
	return c.replicas[0].Start(ctx, "--pprof-bind-address="+c.pprof, "--gateway-bind-address="+c.gateway)
}

func (c *crowd) register(ctx context.Context, n int) error {
	secret := &unstructured.Unstructured{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := c.admin.Get(ctx, client.ObjectKey{Namespace: provider.Namespace, Name: agentproto.GatewaySecret}, secret); err != nil {
		return err
	}
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", corev1.TLSCertKey)
	ca, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	var clusters []string
	for i := range n {
		keys, err := agentproto.NewKeys()
		if err != nil {
			return err
		}
		settings := agentproto.Settings{Cluster: fmt.Sprint("simulated-", i), Gateway: "https://" + c.gateway, GatewayCA: string(ca)}
		c.agents, clusters = append(c.agents, sim.NewAgent(settings, keys)), append(clusters, fmt.Sprintf(crowdCluster, settings.Cluster, keys.Public()))
	}
	return c.apply(ctx, clusters...)
}

// rush connects all agents, and disconnects them once the hub has all their reports.
func (c *crowd) rush(ctx context.Context) (served, reported time.Duration, _ error) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var waiting atomic.Int64
	waiting.Store(int64(len(c.agents)))
	began := time.Now()
	for _, agent := range c.agents {
		running.Go(func() { agent.Run(ctx, crowdSyncs, func() { waiting.Add(-1) }) })
	}
	if err := await(ctx, "the agents to be served", func(context.Context) (bool, error) { return waiting.Load() == 0, c.failure() }); err != nil {
		return 0, 0, err
	}
	served = time.Since(began)
	err := c.awaitSyncs(ctx, "the agents' reports", func(counts v1alpha1.ClusterCounts) int32 { return counts.Ready })
	log.Printf("  served in %s, reported in %s", span(served), span(time.Since(began)))
	return served, time.Since(began), err
}

func (c *crowd) awaitSilence(ctx context.Context) error {
	return errors.Join(
		c.awaitSyncs(ctx, "the silence to be reported", func(counts v1alpha1.ClusterCounts) int32 { return counts.Unreachable }),
		(&trial{rig: c.rig}).rest(ctx))
}

// awaitSyncs waits until each Sync counts all clusters under some heading.
func (c *crowd) awaitSyncs(ctx context.Context, what string, heading func(v1alpha1.ClusterCounts) int32) error {
	return await(ctx, what, func(ctx context.Context) (bool, error) {
		var syncs v1alpha1.SyncList
		err := errors.Join(c.admin.List(ctx, &syncs), c.failure())
		return !slices.ContainsFunc(syncs.Items, func(s v1alpha1.Sync) bool { return int(heading(s.Status.Clusters)) < len(c.agents) }), err
	})
}
