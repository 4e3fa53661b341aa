package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/await"
)

var commitHash = regexp.MustCompile(`^(sha256:)?[0-9a-fA-F]{7,64}$`)

func newWaitCommand() *cobra.Command {
	var (
		revision, wave string
		timeout        = 10 * time.Minute
	)
	cmd := &cobra.Command{
		Use:   "wait [SYNC...]",
		Short: "Wait until a commit is delivered",
		Long: `Wait until Syncs are ready at a commit, on every cluster that they select.

Without SYNC, wait for all Syncs in the namespace; with --revision, for those
whose source has seen it, and for the Syncs without a source that these deliver.
Without --revision, have the source fetch, and wait for what it finds. If a newer
commit overtakes the revision, wait for that; with --wave, fail if it has changed
the Sync. A user who may not patch sources waits out one poll instead of the fetch.

The Syncs that a SyncSet has yet to make count too, and its name stands for all of its own.

A rollout's waves are printed as they advance. The wait goes on through soak,
windows and approval, and for as long as the hub or the controller is down, or
a source that must fetch is suspended.

With --wave it ends once that wave has passed, with its soak and its checks, so
that CI can test a stage and then run "nave approve".

Exit codes: 0 on success; 1 on an error, and at once if a Sync is stalled, as
by a broken commit, a held prune, a failed wave or a rollback; 2 on timeout.`,
		Example: `  nave wait --revision "$(git rev-parse HEAD)"
  nave wait shop --wave staging
  nave wait shop platform --for synced --timeout 3m`,
		Args: arguments(0, math.MaxInt),
	}
	con := newConsole(cmd)
	condition := addChoice(cmd, "for", "", "Wait until applied and healthy, or only until applied", "ready", "synced")
	cmd.Flags().Var((*nonEmpty)(&revision), "revision", "Commit hash or sha256:DIGEST, or its first 7 or more digits")
	cmd.Flags().Var((*nonEmpty)(&wave), "wave", "Wait only until the wave with this `NAME` has passed")
	completeFlag(cmd, "wave", con.completeOfSync(waveNames))
	cmd.Flags().Var((*period)(&timeout), "timeout", "How long to wait")
	cmd.ValidArgsFunction = con.completeSyncs(math.MaxInt)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if revision != "" && !commitHash.MatchString(revision) {
			return fmt.Errorf("--revision %q is not a commit hash, or 7 or more characters of one", revision)
		}
		if wave != "" && cmd.Flags().Changed("for") {
			return errors.New("--wave does not go with --for")
		}
		goal := await.Goal{
			Wave:      wave,
			Syncs:     slices.Compact(slices.Sorted(slices.Values(args))),
			Revision:  strings.ToLower(revision),
			Condition: map[string]string{"ready": v1alpha1.ConditionReady, "synced": v1alpha1.ConditionSynced}[condition.value],
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		return runWait(ctx, con, goal)
	}
	return cmd
}

func runWait(ctx context.Context, con *console, goal await.Goal) error {
	h, err := con.connect(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", await.ErrTimeout, err)
	}
	if err != nil {
		return err
	}
	result, err := await.Run(ctx, h, goal, func(line string) { con.out.Linef("%s", line) })
	if result == nil {
		return err
	}
	for _, sync := range result.Syncs {
		if sync.Outcome == await.Failed || result.Outcome == await.TimedOut {
			con.out.Next(sync.Next)
		}
	}
	return errors.Join(err, con.result(result))
}
