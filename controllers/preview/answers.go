package preview

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trial"
)

// answer puts the cluster's true answers in place of stand-ins, if it can. It reports whether the wanted objects have them.
// A preview has no secret values, and must not show those that the cluster keeps.
func (fc forecaster) answer(ctx context.Context, f *fleet, s *site, o *outcome, wanted *content) (bool, error) {
	if s.spoke == nil || s.spoke.err != nil || wanted.stored.Recipe.Questions.Secrets || len(wanted.masked) > 0 {
		return false, nil //nolint:nilerr // The dry run reports a cluster that cannot be reached.
	}
	question := &trial.Render{Subject: fc.spokes.subject(f, o.sync), Spec: o.Spec, Stored: wanted.stored}
	answer, err := s.spoke.Ask(ctx, trial.Question{Render: question})
	if err != nil || answer.Wanted == nil {
		return false, err
	}
	if o.Wanted = answer.Wanted.Objects(s.scopes); answer.Kept != nil {
		o.Had = answer.Kept.Objects(s.scopes)
		o.Whole.Objects = maps.Clone(o.Had)
	}
	return true, nil
}

// qualify deals with wanted objects that hold stand-in answers.
func (fc forecaster) qualify(ctx context.Context, f *fleet, s *site, o *outcome, wanted *content) {
	answered, err := fc.answer(ctx, f, s, o, wanted)
	recipe := wanted.stored.Recipe
	if failed, ok := errors.AsType[*trial.FailureError](err); ok && failed.Reason != "" {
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
