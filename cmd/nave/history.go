package main

import (
	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// syncHistory is the output of `nave history -o json`.
type syncHistory struct {
	fleet.Scope
	Events []fleet.Event `json:"events"`
}

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history SYNC",
		Short: "Show which commit reached which wave, and who decided what",
		Long: `Show a Sync's last 100 events, the oldest first: each release with its commit,
when it reached and passed each wave, its failures, and who approved, paused,
resumed or rolled back.

The history is in the Sync's status, so a restore without statuses begins a new
one. To keep events for longer, send them to a webhook with a Notifier.`,
		Example: `  nave history shop
  nave history shop -o json`,
		Args: arguments(1, 1),
	}
	con := newConsole(cmd)
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := con.connect(cmd.Context())
		if err != nil {
			return err
		}
		var sync v1alpha1.Sync
		if err := h.Get(cmd.Context(), args[0], &sync); err != nil {
			return err
		}
		result := syncHistory{fleet.Scope{Namespace: sync.Namespace, Sync: sync.Name}, fleet.EventsOf(&sync)}
		if len(result.Events) == 0 {
			con.out.Linef("Nothing has been recorded for %s yet.", result.Scope)
		} else if !con.json() {
			con.out.History(result.Events)
		}
		return con.result(result)
	}
	return cmd
}
