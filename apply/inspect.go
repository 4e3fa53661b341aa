package apply

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/health"
)

// HealthOf judges a live object by the built-in rules, and says why it is not healthy.
func HealthOf(obj *unstructured.Unstructured) (_ v1alpha1.ObjectHealth, message string) {
	// Without knowing what Git says, nothing counts as halted on purpose.
	switch verdict := health.Of(obj, func(...string) bool { return false }); verdict.State {
	case health.Healthy:
		return v1alpha1.ObjectHealthy, ""
	case health.Failed:
		return v1alpha1.ObjectFailed, verdict.Message
	default:
		return v1alpha1.ObjectProgressing, verdict.Message
	}
}

// WithoutGenerated returns a live object with "(generated)" for what a chart has drawn or looked up. It returns nil
// if that cannot be found for sure, as in a list, whose items a webhook may have moved.
func WithoutGenerated(obj *unstructured.Unstructured) map[string]any {
	generated, err := fields.Generated(obj.Object)
	isIndex := func(token string) bool {
		_, err := strconv.Atoi(token)
		return err == nil
	}
	if err != nil || slices.ContainsFunc(generated, func(p fields.Pointer) bool { return slices.ContainsFunc(p, isIndex) }) {
		return nil
	}
	return fields.Replaced(obj.Object, generated, "(generated)")
}

// Compare returns the fields that a manifest sets, as its live object has them and as a dry run leaves them.
// It returns nil for an object that holds decrypted or generated values. No error quotes a Secret's value.
func (a *Applier) Compare(ctx context.Context, spec v1alpha1.SyncTargetSpec, wanted Object) (*Comparison, error) {
	prospect := Prospect{Spec: spec, Wanted: Objects{wanted.ref: wanted}}
	act := a.actorFor(prospect.order())
	it := prospect.item(wanted.ref, wanted.manifest, act.mark)
	comparison, err := act.compare(ctx, it)
	if err != nil {
		return nil, errors.New(it.explain(err))
	}
	return comparison, nil
}

func (a *actor) compare(ctx context.Context, it *item) (_ *Comparison, err error) {
	if it.manifest.Invalid != nil {
		return nil, it.manifest.Invalid
	}
	if it.mapping, err = a.cluster.Mapping(ctx, it.manifest.GVK, a.started); err != nil {
		return nil, err
	}
	live, err := a.read(ctx, it)
	if err != nil {
		return nil, err
	} else if live == nil {
		return nil, errors.New("it has just been deleted")
	}
	result, err := a.send(ctx, it, live, dryRun)
	if err != nil {
		return nil, err
	}
	return comparisonOf(&it.threeWay, live, result), nil
}
