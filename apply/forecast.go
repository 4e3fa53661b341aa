package apply

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// An Action is what becomes of an object.
type Action string

// Actions.
const (
	Create Action = "Create"
	// Adopt is for an object that the cluster has, and that is nobody's.
	Adopt  Action = "Adopt"
	Update Action = "Update"
	// Replace deletes an object, and creates it anew.
	Replace Action = "Replace"
	Delete  Action = "Delete"
	// Release leaves an object on the cluster, and stops managing it.
	Release Action = "Release"
	// Conflict and Fail leave an object as it is.
	Conflict Action = "Conflict"
	Fail     Action = "Fail"
)

// A Step is what an order does to one object.
type Step struct {
	Object v1alpha1.ObjectRef
	Action Action
	// Held says that a deletion waits for a person.
	Held bool
	// Hook says that it is the first run of a chart's hook, which an adoption without a change skips.
	Hook bool `json:",omitempty"`
	// Note gives a cause, and holds no value of a Secret.
	Note string
}

// A Forecast is what passes would come to, if all that they apply became healthy.
type Forecast struct {
	// Steps leave out the objects that stay as they are.
	Steps []Step
	// Hold says why the held deletions wait.
	Hold string
	// Live holds the objects whose change the manifests would not show. Only a dry run finds those.
	Live map[v1alpha1.ObjectRef]Comparison
}

// A Comparison holds the fields that a manifest sets, as an object has them and as it would.
type Comparison struct{ Before, After map[string]any }

// Diff works out a Prospect without its cluster, by the diff that a pass makes. It makes no request.
func Diff(prospect Prospect, now time.Time) Forecast {
	p := policy{order: new(prospect.order()), mark: "owner", started: now}
	all := prospect.items(p.mark)
	steps := prospect.steps(p.diff(all.wanted))
	decision := deletion.Decide(prospect.deletion(p, all, prospect.Whole.header()))
	forecast := prospect.forecast(steps, all.stale, decision)
	for i, step := range forecast.Steps {
		custom := manifest.Custom(manifest.KindOf(step.Object))
		if step.Action == Delete && !step.Held && custom && prospect.Had[step.Object].manifest.Prune == "" {
			forecast.Steps[i].Note = "held if it has a finalizer or owns a claim or a Secret, which only --live can tell"
		}
	}
	return forecast
}

// steps says what the changes do to the wanted objects. It fails the items that cannot be applied, which holds the prune.
func (p Prospect) steps(changes []change) map[*item]*Step {
	steps := map[*item]*Step{}
	for _, c := range changes {
		had, owner := p.Had[c.ref], p.Conflicts[c.ref]
		same := p.Wanted[c.ref].Digest() == had.Digest()
		if owner != "" || c.manifest.Invalid != nil || same && p.Failing.Has(c.ref) {
			c.state = failed
		}
		step := &Step{Object: c.ref, Action: Update}
		switch {
		case same:
			continue
		case c.manifest.Invalid != nil:
			step.refuse(c.item, c.manifest.Invalid)
		case owner != "":
			step.Action, step.Note = Conflict, owner
		case c.operation != applyManifest:
			continue
		case !c.live.exists():
			step.Action = Create
		case had.manifest.Invalid != nil:
			step.Note = "it could not be applied before"
		case c.manifest.Hook:
			step.Action, step.Note = Replace, "the hook runs again"
		}
		steps[c.item] = step
	}
	return steps
}

// refuse fails the step of a wanted object.
func (s *Step) refuse(it *item, err error) {
	it.state = failed
	s.Action, s.Note = Fail, it.explain(err)
	if r, ok := errors.AsType[reasonedError](err); ok && r.reason == v1alpha1.ReasonConflict {
		s.Action = Conflict
	}
}

// deletion describes the prune, as a pass does.
func (p Prospect) deletion(by policy, all items, last inventory.Header) deletion.Change {
	prune := by.deletionOf(all.stale, all.wanted, last)
	prune.Staying = append(prune.Staying, p.Kept...)
	return prune
}

// forecast joins the steps of the wanted objects with the decision for the stale ones.
func (p Prospect) forecast(steps map[*item]*Step, stale []*item, decision deletion.Decision) (f Forecast) {
	if p.NewNamespace != "" {
		namespace := ref{Kind: "Namespace", Name: p.NewNamespace}
		f.Steps = append(f.Steps, Step{Object: namespace, Action: Create, Note: "unless it exists"})
	}
	for _, step := range steps {
		if step.Action != "" {
			f.Steps = append(f.Steps, *step)
		}
	}
	for i, verdict := range decision.Verdicts {
		step := Step{Object: stale[i].ref, Action: Delete, Held: verdict.Action == deletion.Hold}
		if verdict.Action == deletion.Orphan || verdict.Action == deletion.Offer {
			step.Action, step.Note = Release, verdict.Cause
		}
		f.Steps = append(f.Steps, step)
	}
	f.Steps = append(f.Steps, p.hookSteps(f.Steps)...)
	if decision.Hold != nil {
		f.Hold = decision.Hold.Cause
	}
	slices.SortFunc(f.Steps, func(a, b Step) int { return inventory.CompareRefs(a.Object, b.Object) })
	return f
}

// hookSteps returns those of the Helm hooks that run because their release changes with some other steps, or in itself.
func (p Prospect) hookSteps(others []Step) (steps []Step) {
	changed, installed := sets.New[string](), sets.New[string]()
	for _, step := range others {
		if m := cmp.Or(p.Wanted[step.Object].manifest, p.Had[step.Object].manifest); m != nil {
			changed.Insert(m.Release)
		}
	}
	for r, o := range p.Wanted {
		if p.Had[r].applied() {
			installed.Insert(o.manifest.Release)
		} else if o.isHook() && o.Digest() != p.Had[r].Digest() {
			changed.Insert(o.manifest.Release)
		}
	}
	for r, o := range p.Wanted {
		if !o.isHook() || !changed.Has(o.manifest.Release) {
			continue
		}
		kind, h := hook.Install, o.manifest.Helm
		if installed.Has(o.manifest.Release) {
			kind = hook.Upgrade
		}
		switch _, had := p.Had[r]; {
		case !h.On(kind.Pre(), kind.Post()):
		case !had:
			steps = append(steps, Step{Object: r, Action: Create, Hook: true})
		case o.manifest.Hook:
			steps = append(steps, Step{Object: r, Action: Replace, Note: "the hook runs again"})
		case o.Digest() != p.Had[r].Digest():
			steps = append(steps, Step{Object: r, Action: Update})
		}
	}
	return steps
}
