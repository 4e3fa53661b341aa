package controllers

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/controllers/internal/agent"
)

// agentLease is the lock of the agent's replicas, in its namespace.
const agentLease = "nave-agent"

// RunAgent delivers to a spoke on the orders of its hub, until ctx ends and the work under way has finished, or the Lease is
// lost. It reads only those options that `nave agent` has flags for. A program may call it once, after render.RunIfChild.
func RunAgent(ctx context.Context, spoke *rest.Config, opts Options) error {
	opts.Namespace = secretstore.Namespace
	return run(ctx, spoke, opts, role{lease: agentLease, setup: setupAgent})
}

func setupAgent(ctx context.Context, r *replica, opts Options) error {
	guarded := rest.CopyConfig(r.hub)
	guarded.Wrap(r.election.Guard)
	return agent.Setup(ctx, r, agent.Options{
		Version: opts.Version, Cluster: guarded, ProbeInterval: opts.ProbeInterval, QPS: opts.ClusterQPS, Render: opts.Render,
	})
}
