package main

import (
	"context"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/sops"
	"github.com/nave-gitops/nave/source/vars"
)

// confirmRollback asks first if a commit that deleted as much would be held. The controller
// lets a rollback through without that hold, so this is the only chance to notice a slip.
// A script is told but not asked: it must be able to undo a failed release.
func confirmRollback(ctx context.Context, con *console, stdin io.Reader, h *hub.Client, moves []fleet.Move) error {
	const most = 10
	var seen [][2]string
	asks, doubtful := view.IsTerminal(stdin), false
	for _, move := range moves {
		bundles := [2]string{move.Before.Content.Bundle, move.After.Bundle}
		if move.Course != plan.Returns || slices.Contains(seen, bundles) {
			continue
		}
		seen = append(seen, bundles)
		deleted, cause, err := unheldDeletions(ctx, h, move)
		switch {
		case err != nil && asks:
			con.stderr.Linef("What this deletes on %s is not known: %s", move.Cluster, err)
		case len(deleted) > 0:
			con.stderr.Linef("On %s and the clusters like it, this deletes %s: %s",
				move.Cluster, fleet.Some(deleted, most), cause)
			con.stderr.Linef("What the release created goes at once, unless it is guarded; anything older may be held")
		default:
			continue
		}
		doubtful = true
	}
	if !asks || !doubtful {
		return nil
	}
	return con.confirm(ctx, stdin, "Roll back?", "nothing was rolled back", "--yes")
}

// unheldDeletions returns what a move deletes only because prune.maxPercent does not count for it.
func unheldDeletions(ctx context.Context, h *hub.Client, move fleet.Move) (deleted []string, cause string, _ error) {
	content, origin := move.Before.Content, move.Before.Origin
	had, err := readObjects(ctx, h, content.Objects, content.Settings)
	if err != nil {
		return nil, "", err
	}
	wanted, err := readObjects(ctx, h, move.After, content.Settings)
	if err != nil {
		return nil, "", err
	}
	prospect := apply.Prospect{
		Spec: v1alpha1.SyncTargetSpec{Content: content, Origin: origin},
		Had:  had, Wanted: wanted, Whole: apply.Whole{Objects: had, Origin: origin},
	}
	asCommit := apply.Diff(prospect)
	prospect.Spec.Content.Prune.MaxPercent = new(int32(100))
	for _, step := range apply.Diff(prospect).Steps {
		if step.Action == apply.Delete && !step.Held && !slices.Contains(asCommit.Steps, step) {
			deleted = append(deleted, step.Object.String())
		}
	}
	return deleted, asCommit.Hold, nil
}

func readObjects(ctx context.Context, h *hub.Client, content v1alpha1.Objects, settings v1alpha1.Settings) (apply.Objects, error) {
	stored, err := bundle.Read(content.Bundle, func(name string) (v1alpha1.BundleSpec, error) {
		var part v1alpha1.Bundle
		err := h.Get(ctx, name, &part)
		return part.Spec, err
	})
	if err != nil {
		return nil, err
	}
	objects := stored.Objects
	if err := vars.Values(content.Vars).Substitute(objects); err != nil {
		return nil, err
	}
	for _, obj := range objects {
		sops.Mask(obj) // Ciphertext would not pass for a Secret's data.
	}
	set, err := apply.NewSet(objects, settings)
	if err != nil {
		return nil, err
	}
	return set.Objects(func(schema.GroupVersionKind) (_, known bool) { return false, false }), nil
}
