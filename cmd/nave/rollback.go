package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/cmd/nave/internal/await"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// rolledBack is the output of `nave rollback -o json`.
type rolledBack struct {
	Rollback fleet.Rollback `json:"rollback"`
	fleet.RollbackPlan
	Replaced []fleet.Rollback `json:"replaced"`
	Outcome  await.Outcome    `json:"outcome,omitempty"`
}

// retried is the output of `nave rollback --retry -o json`.
type retried struct {
	Lifted    []fleet.Rollback `json:"lifted"`
	Remaining []fleet.Rollback `json:"remaining"`
	Outcome   await.Outcome    `json:"outcome,omitempty"`
}

type rollbackOptions struct {
	fleet.Scope
	to, reason       string
	retry, wait, yes bool
	timeout          time.Duration
	stdin            io.Reader
}

func newRollbackCommand() *cobra.Command {
	o := rollbackOptions{timeout: 5 * time.Minute}
	cmd := &cobra.Command{
		Use:   "rollback SYNC",
		Short: "Take the newest release back, or try it again",
		Long: `Return the clusters that have a Sync's newest release to their last healthy
content, or to the release that --to names, and wait until they are healthy.
A rollback passes every gate and suspension, and works while Git is down.
On a terminal it asks first if it would delete more than a commit may unasked.

The release is held back until a commit changes it, or until --retry, which
also lifts an automatic rollback. Repeating the command replaces the rollback.

It restores manifests only: no data, no migration and no setting of the Sync. It
deletes what the release created, unless that is guarded. An unreachable cluster
is rolled back when it returns.

Exit codes: 0 on success; 1 on an error; 2 on timeout, with the rollback in force.`,
		Example: `  nave rollback shop --reason "checkout is slow"
  nave rollback shop --cluster eu-1 --to 12
  nave rollback shop --retry`,
		Args: arguments(1, 1),
	}
	con := newConsole(cmd)
	con.addCluster(cmd, &o.Cluster, "Roll back, or retry, on this cluster only")
	cmd.Flags().Var((*nonEmpty)(&o.to), "to", "Return to this `RELEASE`: a number, a name or the start of a commit hash")
	cmd.Flags().StringVar(&o.reason, "reason", "", "Why; shown by nave status")
	cmd.Flags().BoolVar(&o.retry, "retry", false, "Lift the rollbacks, so that the release rolls out again")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask, however much is deleted")
	cmd.Flags().BoolVar(&o.wait, "wait", true, "Wait until the clusters have the content and are healthy")
	cmd.Flags().Var((*period)(&o.timeout), "timeout", "How long to wait")
	completeFlag(cmd, "to", con.completeOfSync(earlierReleases))
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case o.retry && (o.to != "" || o.reason != ""):
			return errors.New("--retry does not go with --to or --reason")
		case utf8.RuneCountInString(o.reason) > fleet.MaxReason:
			return fmt.Errorf("--reason is longer than %d characters", fleet.MaxReason)
		}
		o.Sync, o.stdin = args[0], cmd.InOrStdin()
		return o.run(cmd.Context(), con)
	}
	return cmd
}

func (o *rollbackOptions) run(ctx context.Context, con *console) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	o.Namespace = h.Namespace
	snapshot, err := fleet.Read(ctx, h, o.Scope)
	if err != nil {
		return err
	}
	if err := snapshot.Require("SyncRelease", "SyncTarget", "Intervention"); err != nil {
		return err
	}
	if o.retry {
		return o.tryAgain(ctx, con, h, snapshot)
	}
	return o.rollBack(ctx, con, h, snapshot)
}

func (o *rollbackOptions) rollBack(ctx context.Context, con *console, h *hub.Client, snapshot *fleet.Snapshot) (err error) {
	var to fleet.ReleaseRef
	if releases := snapshot.History(); o.to != "" && len(releases) > 0 {
		if to, err = fleet.FindRelease(releases, o.to); err != nil {
			con.stderr.Releases(releases)
			return err
		}
	}
	planned, err := snapshot.PlanRollback(to.Name)
	if err != nil {
		return err
	}
	if !o.yes {
		if err := confirmRollback(ctx, con, o.stdin, h, planned); err != nil {
			return err
		}
	}
	rollback, replaced, err := con.actor(h).RollBack(ctx, snapshot, planned, to.Name, o.reason)
	if rollback != nil {
		con.out.RollbackPlan(o.Scope, planned)
	}
	if err != nil {
		return err
	}
	result := rolledBack{Rollback: *rollback, RollbackPlan: planned, Replaced: replaced}
	for _, r := range result.Replaced {
		con.out.Linef("This replaces the rollback of %s", con.out.Rollback(r))
	}
	con.out.Linef("Release %d is held back until it changes, or until: %s", planned.From.Number, result.Rollback.RetryCommand())
	if o.wait {
		ctx, cancel := context.WithTimeout(ctx, o.timeout)
		defer cancel()
		result.Outcome, err = await.Rollback(ctx, h, result.Rollback, planned.Moves, func(line string) { con.out.Linef("%s", line) })
	}
	return errors.Join(err, con.result(result))
}

func (o *rollbackOptions) tryAgain(ctx context.Context, con *console, h *hub.Client, snapshot *fleet.Snapshot) error {
	lifted, remaining := snapshot.Retriable()
	err := con.actor(h).Retry(ctx, snapshot)
	if err != nil {
		return err
	}
	result := retried{Lifted: lifted, Remaining: remaining}
	if len(lifted) == 0 {
		con.out.Linef("There is no rollback of exactly %s to lift.", o.Scope)
	}
	for _, r := range lifted {
		con.out.Linef("Lifted the rollback of %s", con.out.Rollback(r))
	}
	for _, r := range remaining {
		con.out.Linef("Cluster %s is still held by the rollback of %s", o.Cluster, con.out.Rollback(r))
		con.out.Linef("To lift that for all its clusters: %s", r.RetryCommand())
	}
	if len(lifted) == 0 || len(remaining) > 0 {
		return con.result(result)
	}
	if o.wait {
		ctx, cancel := context.WithTimeout(ctx, o.timeout)
		defer cancel()
		result.Outcome, err = await.Retry(ctx, h, &snapshot.Syncs[0], o.Cluster)
	}
	con.out.Linef("Follow %s with: nave wait %s -n %s", snapshot.Newest(), o.Sync, o.Namespace)
	return errors.Join(err, con.result(result))
}

func earlierReleases(s *fleet.Snapshot) (words []cobra.Completion) {
	for _, r := range s.History() {
		if r.Name != s.Syncs[0].Status.Release {
			// The subject is left out: a shell would print it as it is.
			words = append(words, cobra.CompletionWithDesc(fmt.Sprint(r.Number), fleet.Short(r.Revision)))
		}
	}
	return words
}
