package preview

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

// answer puts the cluster's true answers in place of stand-ins, if it can. It reports whether the wanted objects have them.
// A preview has no secret values, and must not show those that the cluster keeps.
func (fc forecaster) answer(ctx context.Context, f *fleet, s *site, o *outcome, wanted *content) (bool, error) {
	if s.spoke == nil || s.spoke.err != nil || wanted.stored.Recipe.Questions.Secrets || len(wanted.masked) > 0 {
		return false, nil //nolint:nilerr // The dry run reports a cluster that cannot be reached.
	}
	owner := apply.Owner{Hub: fc.spokes.hubName, Namespace: o.sync.Namespace, Sync: o.sync.Name}
	user := f.access(o.sync.Namespace).User()
	applier, err := apply.New(s.spoke, owner, user)
	if err != nil {
		return false, err
	}
	installer, err := charts.NewInstaller(s.spoke, applier, owner, user)
	if err != nil {
		return false, err
	}
	order := apply.Order{Spec: o.Spec, Hub: apply.Hub{Any: true}}
	kept, err := installer.Kept(ctx, order)
	if err != nil || kept != nil && (len(kept.Confidential) > 0 || kept.Unmarked) {
		return false, err
	}
	of := renders.Replay{Sync: o.sync, Bundle: o.Spec.Content.Bundle, Cluster: s.cluster.Name, Recipe: wanted.stored.Recipe}
	rendered, err := installer.Render(ctx, charts.Request{
		Order: order, Source: charts.NewSource(wanted.stored, o.Spec.Content.Vars), KubeVersion: s.spoke.version,
		Secrets: func(context.Context) (answers.Secrets, string, error) { return answers.Secrets{}, "", nil },
		Decrypt: func(_ context.Context, objects []*unstructured.Unstructured) error {
			for _, obj := range objects {
				sops.Mask(obj)
			}
			return nil
		},
		Replay: func(ctx context.Context, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
			return fc.runner.Replay(ctx, of, given, lookup)
		},
	})
	if err != nil || rendered.Unmarked {
		return false, err
	}
	if o.Wanted = rendered.Set.Objects(s.scopes); kept != nil {
		o.Had = kept.Set.Objects(s.scopes)
		o.Whole.Objects = maps.Clone(o.Had)
	}
	return true, nil
}

// qualify deals with wanted objects that hold stand-in answers.
func (fc forecaster) qualify(ctx context.Context, f *fleet, s *site, o *outcome, wanted *content) {
	answered, err := fc.answer(ctx, f, s, o, wanted)
	recipe := wanted.stored.Recipe
	if failed, ok := errors.AsType[*charts.FailedError](err); ok {
		o.refuse(status.False(failed.Reason, err.Error()))
		return
	} else if err != nil {
		o.refuse(status.False(reasonNotTried, "no dry run was made: "+err.Error()))
		return
	}
	if answered || !o.changes || !recipe.Questions.CanFail() && !recipe.Questions.Operation {
		return
	}
	hint := "--live uses the clusters' own"
	if recipe.Questions.Secrets || len(wanted.masked) > 0 {
		hint = "a preview reads no secret value"
	} else if s.spoke != nil {
		hint = "the clusters' own could not be had, or would show secret values"
	}
	if s.spoke != nil {
		o.Masked = sets.KeySet(o.Wanted)
	}
	o.unforeseen = "its files change in ways that stand-in answers do not show; " + hint
	if recipe.Failure != "" {
		o.refuse(status.Verdict{})
		o.unforeseen = "it fails with stand-in answers, and may succeed with a cluster's (" + hint + "): " + recipe.Failure
		return
	}
	if fc.live == (s.spoke != nil) {
		fc.warnings.addAbout(o.sync, "Sync "+o.sync.String()+" is shown with stand-in answers for "+recipe.Questions.String()+"; "+hint)
	}
}

// refuse leaves the cluster as it is.
func (o *outcome) refuse(why status.Verdict) {
	o.failure, o.ordered, o.changes, o.Wanted = why, false, false, maps.Clone(o.Had)
}
