package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// delivered knows which objects a Sync has had on its clusters, from its targets and releases.
type delivered struct {
	snapshot
	contents contents
}

func (d delivered) manifests(ctx context.Context, bundle string) (_ plan.Manifests, found bool, _ error) {
	return d.contents.manifests(ctx, d.Key(), bundle)
}

// addContent adds the objects of some content, and reports whether it could.
func (d delivered) addContent(ctx context.Context, refs plan.Refs, content v1alpha1.Content) (found bool, _ error) {
	return d.contents.addRefs(ctx, refs, d.Key(), content.Objects)
}

// retired returns what a step wants on its cluster, and what else this Sync may have put there.
func (d delivered) retired(ctx context.Context, step plan.Step) (own, retired plan.Refs, known bool, err error) {
	own = plan.Refs{}
	if !step.Spec.Empties() {
		if _, err := d.addContent(ctx, own, step.Spec.Content); err != nil {
			return nil, nil, false, err
		}
	}
	retired, known, err = d.ever(ctx, step)
	return own, retired.Difference(own), known, err
}

// ever returns all that this Sync may have put on a cluster, and whether
// its history is known well enough to say so.
func (d delivered) ever(ctx context.Context, step plan.Step) (_ plan.Refs, known bool, _ error) {
	refs, synced := plan.Refs{}, plan.Condition(step.Target, v1alpha1.ConditionSynced).IsTrue()
	// A held emptying is Synced between orders. If its list shrank then, each order would call for the next.
	if !synced || step.Target.Status.Offered > 0 || step.Spec.Empties() {
		refs.Insert(step.Target.Spec.Handover...)
	}
	known, err := d.addContent(ctx, refs, step.Target.Spec.Content)
	// Once a target is Synced, nothing earlier is left of it but its offers.
	if err != nil || synced {
		return refs, known, err
	}
	if hold := step.Target.Status.Hold; hold != nil {
		for _, ref := range hold.Objects {
			ref.Namespace = cmp.Or(ref.Namespace, "default")
			refs.Insert(ref)
		}
		known = known && int(hold.Count) == len(hold.Objects)
	}
	for i := range d.releases {
		if content, err := plan.ContentFor(&d.releases[i].Spec, d.Clusters[step.Cluster]); err == nil {
			if _, err := d.addContent(ctx, refs, content); err != nil {
				return nil, false, err
			}
		}
	}
	// A hold stands until its cause is resolved, even if no release shows what it was about.
	return refs, known && !unconfirmed(step) && step.Target.Spec.HoldPrune == "", nil
}

// retirement returns what a step takes from its cluster that the last order did
// not, with the releases since that order. It has no objects if that is nothing.
func (d delivered) retirement(ctx context.Context, step plan.Step) (r plan.Retirement, err error) {
	was, is := &step.Target.Spec, step.Spec
	// Until the deletions are ordered, each commit can mark an object of a cluster that is being emptied.
	empties := is.Empties() && (was.Remove == "" || was.DeferPrune != "" || len(was.Skipped) > 0)
	if !empties && !step.ChangesObjects() && !unconfirmed(step) {
		return r, nil
	}
	had, known, err := d.manifests(ctx, was.Content.Bundle)
	if err != nil {
		return r, err
	}
	r.From, r.Had = v1alpha1.ReleaseNumber(was.Release), plan.Record{Manifests: had, Vars: was.Content.Vars}
	if known && !unconfirmed(step) {
		r.Objects, err = d.dropped(ctx, step, had)
	} else {
		// The cluster may have any of the releases.
		_, r.Objects, _, err = d.retired(ctx, step)
		if len(d.releases) > 0 && unconfirmed(step) {
			r.From = min(r.From, d.releases[0].Spec.Number)
		}
	}
	if stale := step.Target.Status.Stale; unconfirmed(step) && len(stale) > 0 {
		r.Objects, r.Unrecorded = r.Objects.Union(sets.New(stale...)), d.commit().Revision
	}
	if err != nil || len(r.Objects) == 0 {
		return r, err
	}
	if empties || was.Leaving != nil {
		r.Head = d.commit().Revision
	}
	r.Records, err = d.recorded(ctx, step, r.From)
	return r, err
}

// dropped returns the objects of the last order that a step does not want.
func (d delivered) dropped(ctx context.Context, step plan.Step, had plan.Manifests) (plan.Refs, error) {
	was, is := step.Target.Spec.Content, step.Spec.Content
	var has plan.Manifests
	if !step.Spec.Empties() {
		var err error
		if has, _, err = d.manifests(ctx, is.Bundle); err != nil {
			return nil, err
		}
	}
	if slices.Equal(had.Refs, has.Refs) && maps.Equal(was.Vars, is.Vars) {
		return nil, nil
	}
	// Content whose names cannot be resolved is never delivered, and so deletes nothing.
	before, after := plan.Refs{}, plan.Refs{}
	_, _ = plan.AddRefs(before, had.Refs, was.Vars), plan.AddRefs(after, has.Refs, is.Vars)
	return before.Difference(after), nil
}

// recorded returns what the releases give a step's cluster, from the ordered one back to from.
// A step that goes to no later release, such as a rollback, starts at the newest.
func (d delivered) recorded(ctx context.Context, step plan.Step, from int64) (records []plan.Record, err error) {
	cluster, to := d.Clusters[step.Cluster], v1alpha1.ReleaseNumber(step.Spec.Release)
	for i := range slices.Backward(d.releases) {
		record := plan.Record{Release: &d.releases[i].Spec}
		if number := record.Release.Number; number < from || number > to && to > from && !step.Spec.Empties() {
			continue
		}
		if in, err := plan.InputFor(record.Release.Template, cluster); err == nil {
			record.Input = in.Key
		}
		if content, unusable := plan.ContentFor(record.Release, cluster); unusable == nil {
			record.Vars = content.Vars
			if record.Manifests, _, err = d.manifests(ctx, content.Bundle); err != nil {
				return nil, err
			}
		}
		records = append(records, record)
	}
	return records, nil
}
