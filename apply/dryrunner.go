package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A dryRunner corrects the steps of wanted objects by what the cluster says.
type dryRunner struct {
	*actor
	prospect Prospect
	owners   *ownership
	// changingGroups are the API groups of the CRDs that are arriving.
	changingGroups sets.Set[string]
}

func newDryRunner(a *actor, prospect Prospect) dryRunner {
	return dryRunner{a, prospect, newOwnership(a), groupsDefinedBy(prospect.Arriving)}
}

func groupsDefinedBy(objects sets.Set[ref]) sets.Set[string] {
	groups := sets.New[string]()
	for r := range objects {
		if manifest.KindOf(r) == manifest.CRD {
			_, group, _ := strings.Cut(r.Name, ".")
			groups.Insert(group)
		}
	}
	return groups
}

// tryAll returns Forecast.Live. A step without an action is that of an object which is only checked for drift.
func (d dryRunner) tryAll(ctx context.Context, steps map[*item]*Step) map[ref]Comparison {
	var mu sync.Mutex
	comparisons := map[ref]Comparison{}
	inParallel(slices.Collect(maps.Keys(steps)), func(it *item) {
		if it.state == failed {
			return
		}
		comparison, err := d.try(ctx, it, steps[it])
		if err != nil {
			steps[it].refuse(it, err)
		} else if comparison != nil {
			mu.Lock()
			defer mu.Unlock()
			comparisons[it.ref] = *comparison
		}
	})
	return comparisons
}

func (d dryRunner) try(ctx context.Context, it *item, step *Step) (_ *Comparison, err error) {
	obstacle := d.obstacle(it)
	if obstacle != "" && step.Action != "" {
		step.Note = "not tried: " + obstacle
		return nil, nil
	}
	if it.mapping, err = d.cluster.Mapping(ctx, it.manifest.GVK, d.started); meta.IsNoMatchError(err) {
		return nil, notServed(it.manifest.GVK)
	} else if err != nil {
		return nil, err
	}
	live, err := d.read(ctx, it)
	if err != nil {
		return nil, err
	}
	if live != nil && step.Action == Create {
		step.Action = Adopt
		if taken, err := d.owners.check(ctx, it); taken || err != nil {
			step.Action = "" // The Namespace is shared, and stays as it is.
			return nil, err
		}
	}
	switch {
	case it.frozen() != "":
		step.Action = "" // Its mark leaves it as it is.
	case step.Action == "":
		return d.tryRepair(ctx, it, step, live, obstacle)
	case live != nil && it.manifest.Hook:
		return nil, d.tryRecreation(ctx, it, step, errEarlierRun)
	default:
		return d.tryApply(ctx, it, step, live)
	}
	return nil, nil
}

// tryRepair gives a step to an object whose manifest is the same, if it has drifted.
func (d dryRunner) tryRepair(
	ctx context.Context, it *item, step *Step, live *unstructured.Unstructured, obstacle string,
) (*Comparison, error) {
	switch {
	case !(driftChecker{actor: d.actor}).drifts(it):
		return nil, nil
	case live == nil:
		step.Action, step.Note = Create, "it was deleted on the cluster"
		return nil, nil
	case obstacle != "" || it.live.decrypted:
		step.Action, step.Note = Update, "it was changed on the cluster"
		return nil, nil
	}
	result, err := d.send(ctx, it, live, dryRun)
	if err != nil {
		return nil, err
	}
	paths := it.exemptions().changedFields(live, result)
	if len(paths) == 0 {
		return nil, nil
	}
	step.Action, step.Note = Update, "it was changed on the cluster at "+firstPaths(paths)
	return comparisonOf(&it.threeWay, live, result), nil
}

func (d dryRunner) tryApply(
	ctx context.Context, it *item, step *Step, live *unstructured.Unstructured,
) (*Comparison, error) {
	result, err := d.send(ctx, it, live, dryRun)
	if isImmutable(err) {
		if admitted, failure := d.sendAsAdmitted(ctx, it, live, dryRun); admitted != nil || failure != nil {
			result, err = admitted, failure
		}
	}
	switch ruledOut := d.ruledOutPaths(ctx, it, live, err); {
	case len(ruledOut) > 0:
		step.Note = "removes " + firstPaths(ruledOut) + ", which the manifest rules out; not tried further"
		return nil, nil
	case apierrors.IsNotFound(err) && d.prospect.Arriving.Has(ref{Kind: "Namespace", Name: it.ref.Namespace}):
		step.Note = "not tried: its Namespace does not exist yet"
		return nil, nil
	case isImmutable(err) && it.irreplaceable(err) == nil:
		step.Note = "an immutable field changes"
		return nil, d.tryRecreation(ctx, it, step, err)
	case isImmutable(err):
		return nil, it.irreplaceable(err)
	case err != nil:
		return nil, err
	}
	step.Note = cmp.Or(losses(&it.threeWay, live, result), step.Note)
	err = scaleGuard{d.actor}.judge(ctx, it)
	if it.removal.scaleDown != nil {
		step.Held, step.Note = true, "it would delete "+it.removal.scaleDown.Objects[0].String()
	}
	// Of an object that is as the last apply left it, the manifests tell all.
	if live == nil || it.atBaseline() {
		return nil, err
	}
	comparison := comparisonOf(&it.threeWay, live, result)
	// No earlier manifest tells what an adoption changes.
	if comparison == nil && step.Action == Adopt {
		isMark := func(path string) bool { return path == ".metadata.annotations."+v1alpha1.GeneratedAnnotation }
		if paths := slices.DeleteFunc(it.exemptions().changedFields(live, result), isMark); len(paths) > 0 {
			step.Note = strings.TrimPrefix(step.Note+"; changes "+firstPaths(paths), "; ")
		}
	}
	return comparison, err
}

// ruledOutPaths names the fields that have to go before an apply that was refused can succeed.
func (d dryRunner) ruledOutPaths(ctx context.Context, it *item, live *unstructured.Unstructured, refusal error) (paths []string) {
	for _, field := range d.emptied(ctx, it, live, refusal) {
		paths = append(paths, field.Path)
	}
	if len(paths) > 0 {
		return paths
	}
	for _, field := range d.ruledOut(ctx, it, live, refusal) {
		paths = append(paths, field.String())
	}
	return paths
}

// losses says what an apply takes from the live object that a comparison of Nave's own fields would not show.
func losses(o *threeWay, live, result *unstructured.Unstructured) string {
	var notes []string
	exempt := o.exemptions()
	backedUp := o.foreignValues(live).WouldBackUp(result, exempt.paths)
	if len(backedUp) > 0 {
		notes = append(notes, "overwrites "+firstPaths(backedUp)+", after a backup")
	}
	if live != nil && o.adopts(live) {
		named := func(path string) bool { return slices.Contains(backedUp, path) }
		if dropped := slices.DeleteFunc(exempt.read(result).Dropped(exempt.paths), named); len(dropped) > 0 {
			notes = append(notes, "removes "+firstPaths(dropped))
		}
	}
	return strings.Join(notes, "; ")
}

func (d dryRunner) tryRecreation(ctx context.Context, it *item, step *Step, cause error) error {
	verdict, err := recreator{d.actor}.judge(ctx, it, cause)
	it.removal.heldRecreation = verdict.Action == deletion.Hold
	step.Action, step.Held = Replace, it.removal.heldRecreation
	return err
}

// obstacle says why a dry run would prove nothing about an object, if so.
func (d dryRunner) obstacle(it *item) string {
	if d.prospect.Masked.Has(it.ref) {
		return "it is encrypted, or holds stand-in answers"
	}
	if d.changingGroups.Has(it.ref.Group) {
		return "a CRD of its group changes too"
	}
	return ""
}

// comparisonOf leaves out the fields of other writers, since those may be secret.
// It is nil for an object with values that were decrypted, or that a chart has generated.
func comparisonOf(o *threeWay, live, result *unstructured.Unstructured) *Comparison {
	if o.live.decrypted || o.live.description().generated || len(o.manifest.Generated)+len(o.manifest.Drawn) > 0 {
		return nil
	}
	before, after := fields.Applied(fields.Read(live), fields.Read(result))
	for _, obj := range []map[string]any{before, after} {
		obj["apiVersion"], obj["kind"] = result.GetAPIVersion(), result.GetKind()
		for _, mark := range ownMarks {
			unstructured.RemoveNestedField(obj, mark...)
		}
		metadata, _ := obj["metadata"].(map[string]any)
		maps.DeleteFunc(metadata, func(_ string, value any) bool { return reflect.DeepEqual(value, map[string]any{}) })
		obj["metadata"] = with(metadata, "name", any(o.ref.Name))
	}
	return &Comparison{before, after}
}

func firstPaths(paths []string) string {
	const most = 3
	if len(paths) > most {
		paths = append(paths[:most:most], fmt.Sprintf("%d more", len(paths)-most))
	}
	return strings.Join(paths, ", ")
}
