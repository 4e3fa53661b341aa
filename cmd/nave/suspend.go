package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

func newSuspendCommand() *cobra.Command {
	var (
		cluster, reason string
		duration        time.Duration
	)
	cmd := &cobra.Command{
		Use:        "suspend [SYNC]",
		SuggestFor: []string{"pause"},
		Short:      "Stop delivery and drift repair for a Sync or a cluster",
		Long: `Stop delivery, removal and drift repair for a Sync, for a cluster, or for one Sync
on one cluster. What is there keeps running.

The suspension is an Intervention, so Git does not revert it. It lasts until
"nave resume", or for as long as --for says. Repeating the command replaces it.

Drift and health are still reported, and a rollback still arrives. To pause from
Git, set spec.suspend on the Sync or the SpokeCluster.`,
		Example: `  nave suspend shop --for 2h --reason "database migration"
  nave suspend --cluster eu-1 --reason "node upgrade"
  nave suspend shop --cluster eu-1`,
		Args: arguments(0, 1),
	}
	con := newConsole(cmd)
	con.addCluster(cmd, &cluster, "Suspend on this cluster only")
	cmd.Flags().Var((*period)(&duration), "for", "Resume by itself after this long, such as 1h")
	cmd.Flags().StringVar(&reason, "reason", "", "Why; shown by nave status")
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		h, scope, err := connectToScope(ctx, con, optional(args), cluster)
		if err != nil {
			return err
		}
		if err := checkScope(ctx, h, scope); err != nil {
			return err
		}
		suspension, err := con.actor(h).Suspend(ctx, scope, reason, duration)
		if err != nil {
			return err
		}
		con.out.Linef("Suspended %s", con.out.Suspension(suspension))
		if away := silentAgents(ctx, h, scope); len(away) > 0 {
			con.stderr.Warning("an agent that is not connected goes on repairing drift until it hears of this: " + strings.Join(away, ", "))
		}
		return con.result(suspension)
	}
	return cmd
}

func connectToScope(ctx context.Context, con *console, sync, cluster string) (*hub.Client, fleet.Scope, error) {
	if sync == "" && cluster == "" {
		return nil, fleet.Scope{}, errors.New("name a Sync, a cluster with --cluster, or both")
	}
	h, err := con.connect(ctx)
	if err != nil {
		return nil, fleet.Scope{}, err
	}
	return h, fleet.Scope{Namespace: h.Namespace, Sync: sync, Cluster: cluster}, nil
}

// checkScope refuses a scope in which a suspension would do nothing.
func checkScope(ctx context.Context, h *hub.Client, scope fleet.Scope) error {
	if scope.Sync != "" {
		if err := h.Get(ctx, scope.Sync, &v1alpha1.Sync{}); err != nil {
			return err
		}
	} else if home, err := h.IsHome(ctx, scope.Namespace); err != nil {
		return err
	} else if !home {
		return fmt.Errorf("a whole cluster can be suspended only in Nave's own namespace, not in %s; name a Sync, or change -n", scope.Namespace)
	}
	if scope.Cluster == "" {
		return nil
	}
	return h.CheckCluster(ctx, scope.Cluster)
}

// silentAgents names the clusters in a scope whose agent is not connected, as far as the user may know.
func silentAgents(ctx context.Context, h *hub.Client, scope fleet.Scope) (names []string) {
	var clusters v1alpha1.SpokeClusterList
	targets, err := h.Targets(ctx, scope.Namespace, scope.Sync, scope.Cluster)
	if err != nil || h.List(ctx, &clusters) != nil {
		return nil
	}
	inScope := sets.New(scope.Cluster)
	for _, target := range targets {
		inScope.Insert(target.Spec.ClusterName)
	}
	for _, cluster := range clusters.Items {
		if agent := cluster.Status.Agent; agent != nil && !agent.Connected && inScope.Has(cluster.Name) {
			names = append(names, cluster.Name)
		}
	}
	return names
}
