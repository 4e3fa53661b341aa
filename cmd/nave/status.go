package main

import (
	"context"
	"errors"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

func newStatusCommand() *cobra.Command {
	var (
		scope                fleet.Scope
		allNamespaces, watch bool
	)
	cmd := &cobra.Command{
		Use:   "status [SYNC]",
		Short: "Show how the fleet, a Sync or a cluster stands",
		Long: `Show sources, clusters and Syncs, problems first. With SYNC, show its waves,
conditions and releases, and each cluster's release, errors, drift and holds.
With --cluster too, list its objects there, with their health.
If the controller hangs or is gone, the first line says so, and since when.

--watch follows until Ctrl-C. It redraws a terminal, and prints only changes to
a pipe; with -o json, one document a line.

The exit code is 0 however the fleet stands; "nave wait" is for scripts.`,
		Example: `  nave status
  nave status shop --watch
  nave status shop --cluster eu-1
  nave status --cluster eu-1 -A`,
		Args: arguments(0, 1),
	}
	con := newConsole(cmd)
	con.addCluster(cmd, &scope.Cluster, "Show only this cluster")
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Show the sources and Syncs of every namespace")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Follow changes until interrupted")
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if scope.Sync = optional(args); scope.Sync != "" && allNamespaces {
			return errors.New("-A does not go with a Sync's name; give its namespace with -n")
		}
		h, err := con.connect(cmd.Context())
		if err != nil {
			return err
		}
		if !allNamespaces {
			scope.Namespace = h.Namespace
		}
		if watch {
			return watchStatus(cmd.Context(), con, h, scope)
		}
		snapshot, err := fleet.ReadStatus(cmd.Context(), h, scope)
		if err != nil {
			return err
		}
		if con.json() {
			return con.result(snapshot.Report())
		}
		con.out.Status(scope, snapshot.Report())
		return nil
	}
	return cmd
}

func watchStatus(ctx context.Context, con *console, h *hub.Client, scope fleet.Scope) error {
	live := con.out.Live(scope)
	var last fleet.Report
	err := h.Follow(ctx, func(ctx context.Context, h *hub.Client) (done bool, _ error) {
		snapshot, err := fleet.ReadStatus(ctx, h, scope)
		if err != nil {
			return false, err
		}
		switch report := snapshot.Report(); {
		case !con.json():
			live.Show(report)
		case !reflect.DeepEqual(report, last):
			last, err = report, view.JSONLine(con.stdout, report)
		}
		return false, err
	}, func(lost error) {
		con.stderr.Linef("%s", hub.DescribeOutage(lost))
		live.Stale()
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil // It is how a watch ends.
	}
	return err
}
