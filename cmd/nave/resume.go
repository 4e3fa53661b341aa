package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// resumption is the output of `nave resume -o json`.
type resumption struct {
	Lifted    []fleet.Suspension `json:"lifted"`
	Remaining []fleet.Suspension `json:"remaining"`
}

func newResumeCommand() *cobra.Command {
	var cluster string
	cmd := &cobra.Command{
		Use:   "resume [SYNC]",
		Short: "Undo a suspend",
		Long: `Lift the suspensions of exactly this Sync, this cluster, or this Sync on this
cluster, and name any others that still hold.`,
		Example: `  nave resume shop
  nave resume --cluster eu-1
  nave resume shop --cluster eu-1`,
		Args: arguments(0, 1),
	}
	con := newConsole(cmd)
	con.addCluster(cmd, &cluster, "The cluster that was suspended")
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, scope, err := connectToScope(cmd.Context(), con, optional(args), cluster)
		if err != nil {
			return err
		}
		return runResume(cmd.Context(), con, h, scope)
	}
	return cmd
}

func runResume(ctx context.Context, con *console, h *hub.Client, scope fleet.Scope) error {
	lifted, err := con.actor(h).Resume(ctx, scope)
	if err != nil {
		return err
	}
	if len(lifted) == 0 {
		// Only now, so that a suspension which outlived its subject can be lifted.
		if err := checkScope(ctx, h, scope); err != nil {
			return err
		}
		con.out.Linef("There is no suspension of exactly %s to lift.", scope)
	} else {
		con.out.Linef("Lifted the suspension of %s.", scope)
	}

	result := resumption{Lifted: lifted, Remaining: []fleet.Suspension{}}
	snapshot, err := fleet.Read(ctx, h, scope)
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		con.stderr.Warning("cannot tell whether something else suspends it: " + err.Error())
	default:
		result.Remaining = snapshot.Suspensions()
		if len(snapshot.Forbidden) > 0 {
			con.stderr.Warning("you may not read " + strings.Join(snapshot.Forbidden, "s, ") + "s, so a suspension may be missing here; nave status shows its effect")
		}
	}
	for _, suspension := range result.Remaining {
		con.out.Linef("Still suspended: %s", con.out.Suspension(suspension))
	}
	return con.result(result)
}
