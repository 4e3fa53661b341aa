package main

import (
	"context"
	"io"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// confirmRollback asks first if a commit that deleted as much would be held.
// A script is told but not asked: it must be able to undo a failed release.
func confirmRollback(ctx context.Context, con *console, stdin io.Reader, h *hub.Client, planned fleet.RollbackPlan) error {
	asks := view.IsTerminal(stdin)
	warnings, unknown := planned.Deletions(ctx, h)
	if asks {
		warnings = append(warnings, unknown...)
	}
	for _, line := range warnings {
		con.stderr.Linef("%s", line)
	}
	if !asks || len(warnings) == 0 {
		return nil
	}
	return con.confirm(ctx, stdin, "Roll back?", "nothing was rolled back", "--yes")
}
