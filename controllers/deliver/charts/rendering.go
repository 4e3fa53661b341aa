package charts

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/vars"
)

// A rendering makes the renders that one order needs.
type rendering struct {
	Request
	applier   *apply.Applier
	reader    reader
	installed apply.Installed

	// previous is the render that the cluster keeps, or an empty one. Current says that it has had no other content since.
	previous *record
	current  bool
	past     past

	answers answers.Cluster
	lookup  render.Lookup
	// latest is the last render with true answers, and latestFor what it saw of the operations.
	latest    *render.Result
	latestFor map[string]answers.Operation
}

func newRendering(
	req Request, applier *apply.Applier, reader reader, previous *record, installed apply.Installed,
) (*rendering, error) {
	r := &rendering{Request: req, applier: applier, reader: reader, installed: installed, previous: cmp.Or(previous, &record{})}
	r.current = installed.Render == r.previous.id() && r.previous.isBegun(installed)
	r.past = past{
		reader: reader, installed: sets.New[string](), read: map[answers.Lookup]*unstructured.Unstructured{},
		owner: applier.Owner().String(), releases: req.Source.Recipe.Releases,
	}
	if r.current {
		kept, err := r.previous.objects()
		if err != nil {
			return nil, err
		}
		r.past.kept = byIdentity(kept)
	}
	for key, release := range installed.Releases {
		if release.Installed {
			r.past.installed.Insert(key)
		}
	}
	r.lookup = r.past.lookups()
	return r, nil
}

// run returns the render for the order. It tries each release at the operation that it is at, and begins another only for one that changes.
func (r *rendering) run(ctx context.Context, served clusters.APIs, secrets answers.Secrets) (*record, error) {
	r.answers = answers.Cluster{
		KubeVersion: r.KubeVersion, APIs: slices.Clone(served.Served), Vars: r.Order.Spec.Content.Vars, Secrets: secrets,
		Draws: answers.Draws{},
	}
	maps.Copy(r.answers.Draws, r.previous.Draws)
	for api, was := range r.previous.Questions.APIs {
		if was && served.Failed(api) {
			r.answers.APIs = append(r.answers.APIs, api)
		}
	}
	ops, existing, err := r.standing(ctx)
	if err != nil {
		return nil, err
	}
	var next *record
	changed := existing
	if len(existing) > 0 {
		next, changed, err = r.try(ctx, ops, existing)
		// A chart may refuse to be installed a second time.
		if _, failed := errors.AsType[*FailedError](err); failed && r.Source.Recipe.Questions.Operation {
			next, changed = nil, existing
		} else if err != nil {
			return nil, err
		}
	}
	for _, key := range changed {
		ops[key] = r.next(key, ops[key])
	}
	if next == nil || len(changed) > 0 && next.Questions.Operation {
		if next, err = r.complete(ctx, ops); err != nil {
			return nil, err
		}
	}
	next.Content, next.Origin, next.Operations = r.Order.Spec.Content.Objects, r.Order.Spec.Origin, ops
	next.KubeVersion, next.APIs = r.KubeVersion, next.digestOf(served)
	return next, nil
}

// try returns the releases that would change, and the whole render if finding them has taken or spared it.
func (r *rendering) try(ctx context.Context, ops operations, existing []string) (_ *record, changed []string, _ error) {
	if r.current {
		result, err := r.render(ctx, ops)
		if err != nil {
			return nil, nil, err
		}
		digests := digestsOf(result.Objects)
		if err := r.addUpgradeOnly(ctx, ops, digests); err != nil {
			return nil, nil, err
		}
		if maps.Equal(digests, r.previous.Digests) {
			same := *r.previous
			same.Questions, same.Questions.Draws = result.Questions, nil
			return &same, nil, nil
		}
		if !slices.ContainsFunc(existing, func(key string) bool { return ops[key].ID != r.previous.Operations[key].ID }) {
			return nil, slices.DeleteFunc(existing, func(key string) bool { return digests[key] == r.previous.Digests[key] }), nil
		}
	}
	next, err := r.complete(ctx, ops)
	if err != nil {
		return nil, nil, err
	}
	changed, err = r.changedOnCluster(ctx, next, existing)
	return next, changed, err
}

// addUpgradeOnly spoils the digest of a release that is at its install, if an order changes what only an upgrade renders.
func (r *rendering) addUpgradeOnly(ctx context.Context, ops operations, digests map[string]string) error {
	if r.previous.Content.ID() == r.Order.Spec.Content.ID() || !maps.Equal(digests, r.previous.Digests) {
		return nil
	}
	upgraded, err := r.upgraded(ctx, ops)
	for key, now := range digestsOf(upgraded) {
		if ops[key].Kind == hook.Install && r.past.installed.Has(key) && now != r.previous.UpgradeDigests[key] {
			digests[key] = now + "+"
		}
	}
	return err
}

// upgraded returns the objects that an upgrade would give in place of each install, or none if they are the same or it would fail.
func (r *rendering) upgraded(ctx context.Context, ops operations) ([]*unstructured.Unstructured, error) {
	upgrades, installs := ops.asUpgrades()
	if !installs || !r.latest.Questions.Operation {
		return nil, nil
	}
	result, err := r.replay(ctx, upgrades, answers.Alteration{})
	if isRefusal(err) {
		return nil, nil
	}
	maps.Copy(r.answers.Draws, result.Questions.Draws)
	return result.Objects, err
}

// changedOnCluster asks the cluster about the releases of which no render is known.
func (r *rendering) changedOnCluster(ctx context.Context, next *record, existing []string) (changed []string, _ error) {
	objects, err := next.objects()
	if err != nil {
		return nil, err
	}
	order := r.Order
	if order.Set, err = apply.NewRenderedSet(objects, order.Spec.Content.Settings, next.rendering()); err != nil {
		return nil, &FailedError{Reason: v1alpha1.ReasonInvalidSpec, Err: err}
	}
	for _, key := range existing {
		changes := next.Digests[key] != r.previous.Digests[key]
		if !r.current || r.previous.Digests[key] == "" {
			if changes, err = r.applier.Changes(ctx, order, key); err != nil {
				return nil, err
			}
		}
		if changes {
			changed = append(changed, key)
		}
	}
	return changed, nil
}

// complete renders for some operations, and makes the result ready to be applied.
func (r *rendering) complete(ctx context.Context, ops operations) (*record, error) {
	g := generated{rendering: r, ops: ops}
	if err := g.recover(ctx); err != nil {
		return nil, err
	}
	result := *r.latest
	next := &record{
		Digests: digestsOf(result.Objects), Draws: r.answers.Draws, Sites: result.Questions.Draws.Sites(), Questions: result.Questions,
	}
	next.Questions.Draws = nil

	objects := make([]*unstructured.Unstructured, len(result.Objects))
	for i, obj := range result.Objects {
		objects[i] = obj.DeepCopy()
	}
	upgraded, err := r.upgraded(ctx, ops)
	if err := cmp.Or(err, r.markConfidential(ctx, ops, objects)); err != nil {
		return nil, err
	}
	markInstallOnly(objects, upgraded)
	next.UpgradeDigests, next.Unmarked = digestsOf(upgraded), g.unmarked
	if next.Pins, err = g.pin(ctx, objects); err != nil {
		return nil, err
	}
	g.mark(objects)
	if err := r.Decrypt(ctx, objects); err != nil {
		return nil, err
	}
	return next, next.setObjects(objects)
}

// render returns the render with true answers. It keeps what that has drawn.
func (r *rendering) render(ctx context.Context, ops operations) (*render.Result, error) {
	if r.latest != nil && (!r.latest.Questions.Operation || maps.Equal(r.latestFor, ops.seen())) {
		return r.latest, nil
	}
	result, err := r.replay(ctx, ops, answers.Alteration{})
	if err != nil {
		return nil, err
	}
	maps.Copy(r.answers.Draws, result.Questions.Draws)
	r.latest, r.latestFor = &result, ops.seen()
	return r.latest, nil
}

func (r *rendering) replay(ctx context.Context, ops operations, alter answers.Alteration) (render.Result, error) {
	given := r.answers
	given.Operations, given.Alter = ops.seen(), alter
	result, err := r.Replay(ctx, given, r.lookup)
	if _, outage := errors.AsType[clusterError](err); outage || ctx.Err() != nil {
		return result, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		return result, &FailedError{Reason: v1alpha1.ReasonRenderFailed, Err: err}
	}
	if err := vars.Values(given.Vars).Substitute(result.Objects); err != nil {
		return result, &FailedError{Reason: v1alpha1.ReasonVariableFailed, Err: err}
	}
	return result, nil
}

// variant returns the objects of a render with other answers, by identity. It is nil if the chart refuses those.
func (r *rendering) variant(
	ctx context.Context, ops operations, alter answers.Alteration,
) (map[identity]*unstructured.Unstructured, error) {
	result, err := r.replay(ctx, ops, alter)
	if isRefusal(err) {
		return nil, nil
	}
	return byIdentity(result.Objects), err
}

// redrawn returns the objects of a render that draws anew at some sites, by identity. It keeps none of those draws.
func (r *rendering) redrawn(
	ctx context.Context, ops operations, sites []string,
) (map[identity]*unstructured.Unstructured, error) {
	trial := *r
	trial.answers.Draws = maps.Clone(r.answers.Draws)
	for _, site := range sites {
		delete(trial.answers.Draws, site)
	}
	return trial.variant(ctx, ops, answers.Alteration{})
}

// isRefusal reports whether a render has failed for the sake of its answers.
func isRefusal(err error) bool {
	failed, ok := errors.AsType[*FailedError](err)
	return ok && (isFinal(err) || failed.Reason == v1alpha1.ReasonVariableFailed)
}

func digestsOf(objects []*unstructured.Unstructured) map[string]string {
	byRelease := map[string][]map[string]any{}
	for _, obj := range objects {
		byRelease[releaseOf(obj)] = append(byRelease[releaseOf(obj)], obj.Object)
	}
	digests := map[string]string{}
	for key, contents := range byRelease {
		digests[key] = digest.Of(contents)
	}
	return digests
}
