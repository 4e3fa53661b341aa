package charts

import (
	"context"
	"crypto/rand"
	"maps"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/source/render/answers"
)

// operations are by the keys of their releases.
type operations map[string]hook.Operation

func newOperation(kind hook.Kind, revision int) hook.Operation {
	return hook.Operation{ID: rand.Text(), Kind: kind, Revision: revision}
}

// seen returns what the charts see of them.
func (all operations) seen() map[string]answers.Operation {
	seen := map[string]answers.Operation{}
	for key, op := range all {
		seen[key] = answers.Operation{Upgrade: op.Kind != hook.Install, Revision: op.Revision}
	}
	return seen
}

// asUpgrades returns them with an upgrade in place of each install, and whether there was any.
func (all operations) asUpgrades() (_ operations, installs bool) {
	upgrades := maps.Clone(all)
	for key, op := range all {
		if op.Kind == hook.Install {
			upgrades[key], installs = hook.Operation{Kind: hook.Upgrade, Revision: op.Revision + 1}, true
		}
	}
	return upgrades, installs
}

// standing returns the operations that the releases are at, and the keys of those that
// the cluster has had. Such a release gets another operation only if it changes.
func (r *rendering) standing(ctx context.Context) (_ operations, existing []string, _ error) {
	all := operations{}
	for _, release := range r.Source.Recipe.Releases {
		last, known := r.installed.Releases[release.Key]
		if !known || last.Operation.Kind == hook.Delete {
			revision, err := r.revisionFound(ctx, release)
			if err != nil {
				return nil, nil, err
			}
			if revision == 0 {
				all[release.Key] = newOperation(hook.Install, 1)
				continue
			}
			last.Operation = newOperation(hook.Adopt, max(revision, last.Operation.Revision))
		}
		all[release.Key], existing = last.Operation, append(existing, release.Key)
	}
	return all, existing, nil
}

// revisionFound returns the revision of a release that somebody has installed before, or zero. Most of its
// objects must be there: a removal leaves some, and Helm's record outlasts one that Nave has made.
func (r *rendering) revisionFound(ctx context.Context, release answers.Release) (int, error) {
	samples, err := r.samples(ctx, release.Key)
	if err != nil {
		return 0, err
	}
	found := 0
	for i, sample := range samples {
		if 2*found > len(samples) || 2*(i-found) >= len(samples) {
			break
		}
		obj, err := r.past.live(ctx, sample)
		if err != nil {
			return 0, err
		}
		if obj != nil && obj.GetDeletionTimestamp() == nil {
			found++
		}
	}
	if len(samples) > 0 && 2*found <= len(samples) {
		return 0, nil
	}
	revision, err := r.reader.helmRevision(ctx, release)
	return max(revision, min(found, 1)), err
}

// samples returns some objects of a release. If stand-ins may have given them other names, that takes a render.
func (r *rendering) samples(ctx context.Context, key string) ([]answers.Lookup, error) {
	if recipe := r.Source.Recipe; !recipe.Questions.Secrets && !recipe.Questions.Variables && recipe.Failure == "" {
		return r.Source.samples[key], nil
	}
	installs := operations{}
	for _, release := range r.Source.Recipe.Releases {
		installs[release.Key] = newOperation(hook.Install, 1)
	}
	result, err := r.render(ctx, installs)
	if isRefusal(err) {
		return r.Source.samples[key], nil
	} else if err != nil {
		return nil, err
	}
	return samplesOf(result.Objects, nil)[key], nil
}

// next returns the operation that follows one, for a release that changes.
func (r *rendering) next(key string, last hook.Operation) hook.Operation {
	switch {
	case last.Kind == hook.Install && !r.installed.Releases[key].Installed:
		return newOperation(hook.Install, last.Revision)
	case r.Order.Spec.RollingBack && r.previous.Content.ID() != r.Order.Spec.Content.ID():
		return newOperation(hook.Rollback, last.Revision+1)
	}
	return newOperation(hook.Upgrade, last.Revision+1)
}
