package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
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

// withCrowd hands some steps a hub that runs, and has the clusters of agents that have yet to connect.
func (b *bench) withCrowd(ctx context.Context, agents int, steps func(*crowd) error) (err error) {
	r, err := b.newRig(ctx, "crowd", layout{apps: newApps(crowdSyncs, 10), simulated: true})
	if err != nil {
		return err
	}
	defer r.close()
	c := &crowd{nave: &nave{bench: b}}
	var release func()
	if c.gateway, release, err = local.ReserveAddress(ctx); err != nil {
		return err
	}
	defer release()
	if err := errors.Join(c.installHub(ctx, r), c.startHub(ctx)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := c.register(ctx, agents); err != nil {
		return err
	}
	return steps(c)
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

// connect runs all agents at once, until disconnect is called.
func (c *crowd) connect(ctx context.Context) (disconnect func()) {
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	for _, agent := range c.agents {
		running.Go(func() { agent.Run(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

// A serving is the time until all agents have done some orders, and until the hub says so.
type serving struct{ served, reported time.Duration }

// serve calls begin, and waits until each agent has done some more orders.
func (c *crowd) serve(ctx context.Context, orders int64, begin func() error) (s serving, _ error) {
	before, began := figuresOf(c.agents, (*sim.Agent).Done), time.Now()
	if err := begin(); err != nil {
		return s, err
	}
	served := 0
	err := await(ctx, "the agents to be served", func(context.Context) (bool, error) {
		for served < len(c.agents) && c.agents[served].Done() >= before[served]+orders {
			served++
		}
		return served == len(c.agents), c.failure()
	})
	if s.served = time.Since(began); err != nil {
		return s, err
	}
	err = errors.Join(await(ctx, "the commit", c.delivered),
		c.awaitSyncs(ctx, "the agents' reports", func(counts v1alpha1.ClusterCounts) int32 { return counts.Ready }))
	s.reported = time.Since(began)
	log.Printf("  %d agents: served in %s, reported in %s", len(c.agents), span(s.served), span(s.reported))
	return s, err
}

// awaitSyncs waits until each Sync counts all clusters under some heading.
func (c *crowd) awaitSyncs(ctx context.Context, what string, heading func(v1alpha1.ClusterCounts) int32) error {
	return await(ctx, what, func(ctx context.Context) (bool, error) {
		var syncs v1alpha1.SyncList
		err := errors.Join(c.admin.List(ctx, &syncs), c.failure())
		return !slices.ContainsFunc(syncs.Items, func(s v1alpha1.Sync) bool { return int(heading(s.Status.Clusters)) < len(c.agents) }), err
	})
}
