package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/compare"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

// reportOn gathers the clusters' outcomes by Sync.
func reportOn(f *fleet, plans plans, byCluster map[string]outcomes, scope scope) *Report {
	report, clusters := &Report{Syncs: []Sync{}, Unchanged: []string{}}, slices.Sorted(maps.Keys(byCluster))
	for _, name := range sorted(plans) {
		g := &gathering{groups: map[group]int{}, differences: map[pair]difference{}, changed: sets.New[string]()}
		for _, cluster := range clusters {
			if o := byCluster[cluster][name]; o != nil {
				g.add(cluster, o)
			}
		}
		sync := g.finish(plans[name], f.sourceOf(plans[name].Sync))
		takesFromShown := func(c Change) bool {
			return c.From != "" && scope.shows(key{Namespace: name.Namespace, Name: c.From})
		}
		switch {
		case !scope.shows(name) && !slices.ContainsFunc(sync.Changes, takesFromShown):
		case len(sync.Changes)+len(sync.Problems)+len(sync.Waits) == 0 && sync.Unforeseen == "":
			report.Unchanged = append(report.Unchanged, name.String())
		default:
			report.Syncs = append(report.Syncs, sync)
		}
	}
	return report
}

// gathering groups the clusters of one Sync to which the same happens.
type gathering struct {
	Sync
	// groups holds indices of Changes.
	groups      map[group]int
	differences map[pair]difference
	changed     sets.Set[string]
}

// group is what the clusters of a Change have in common.
type group struct {
	apply.Step
	from, difference string
}

// pair is an object, with its digests before and after.
type pair struct {
	ref
	had, wanted string
}

type difference struct {
	compare.Result
	// id is the same for manifests that change alike, whatever else they hold.
	id string
}

func (g *gathering) add(cluster string, o *outcome) {
	steps := slices.DeleteFunc(slices.Clone(o.Steps), func(step apply.Step) bool { return o.given.Has(step.Object) })
	for moved := range o.moved {
		if !slices.ContainsFunc(steps, func(step apply.Step) bool { return step.Object == moved }) {
			steps = append(steps, apply.Step{Object: moved, Action: apply.Update})
		}
	}
	for _, step := range steps {
		g.addStep(cluster, o, step)
	}
	if len(steps) == 0 {
		g.Unforeseen = cmp.Or(g.Unforeseen, o.unforeseen)
	}
	g.Problems = remark(g.Problems, cluster, o.failure)
	if o.Hold != "" {
		g.Holds = remark(g.Holds, cluster, status.False(v1alpha1.ReasonPruneHeld, o.Hold))
	}
	// A pause is no news to a cluster that would get nothing anyway.
	if g.changed.Has(cluster) || !o.ordered {
		g.Waits = remark(g.Waits, cluster, o.obstacle)
	}
}

func (g *gathering) addStep(cluster string, o *outcome, step apply.Step) {
	change, d := Change{Object: step.Object, Action: step.Action, Held: step.Held, Hook: step.Hook, Note: step.Note}, g.difference(o, step)
	if from, ok := o.moved[step.Object]; ok {
		if change.From = from.Name; step.Action == apply.Update {
			change.Action = Move
		}
	}
	if change.Action == apply.Update && len(d.Fields) == 0 && change.Note == "" {
		return // It is only spelt otherwise.
	}
	id := group{step, change.From, d.id}
	if _, ok := g.groups[id]; !ok {
		change.Summary, change.Diff = d.Summary, d.Diff
		for _, field := range d.Fields {
			change.Fields = append(change.Fields, Field(field))
		}
		g.groups[id], g.Changes = len(g.Changes), append(g.Changes, change)
	}
	alike := &g.Changes[g.groups[id]]
	alike.Clusters = append(alike.Clusters, cluster)
	g.changed.Insert(cluster)
}

func (g *gathering) difference(o *outcome, step apply.Step) difference {
	if live, ok := o.Live[step.Object]; ok {
		return differenceOf(live.Before, live.After)
	}
	had, wanted := o.Had[step.Object], o.Wanted[step.Object]
	manifests := pair{step.Object, had.Digest(), wanted.Digest()}
	d, ok := g.differences[manifests]
	if !ok {
		d = differenceOf(had.Content(), wanted.Content())
		g.differences[manifests] = d
	}
	return d
}

// differenceOf takes nil for an object that is absent.
func differenceOf(before, after map[string]any) (d difference) {
	if after != nil {
		d.Result = compare.Manifests(before, after)
	}
	d.id = digest.Of(d.Fields)
	if len(d.Fields) == 0 {
		d.id = digest.Of(d.Diff)
	}
	return d
}

// remark adds a cluster to the remark that says the same, unless there is nothing to say.
func remark(all []Remark, cluster string, v status.Verdict) []Remark {
	if v == (status.Verdict{}) {
		return all
	}
	i := slices.IndexFunc(all, func(r Remark) bool { return r.Reason == v.Reason && r.Message == v.Message })
	if i < 0 {
		return append(all, Remark{Clusters: []string{cluster}, Reason: v.Reason, Message: v.Message})
	}
	all[i].Clusters = append(all[i].Clusters, cluster)
	return all
}

// byWeight has first what a reviewer must not miss.
var byWeight = []apply.Action{apply.Fail, apply.Conflict, apply.Delete, apply.Replace, apply.Release, Move, apply.Update, apply.Adopt, apply.Create}

func (g *gathering) finish(p *syncPlan, source v1alpha1.Source) Sync {
	s, spec, selected := g.Sync, p.Sync.Spec, p.Selected()
	s.Namespace, s.Name, s.Source, s.Revision = p.Sync.Namespace, p.Sync.Name, spec.SourceRef.Name, p.Sync.Status.Revision
	s.SourceKind = spec.SourceRef.Explicit().Kind
	s.Selected, s.Changed, s.Unforeseen = len(selected), g.changed.Len(), cmp.Or(p.unforeseen, s.Unforeseen)
	if p.held.IsFalse() {
		s.Waits = append(s.Waits, Remark{Reason: p.held.Reason, Message: p.held.Message})
	}
	if p.refusal.IsFalse() {
		s.Problems = append(s.Problems, Remark{Reason: p.refusal.Reason, Message: p.refusal.Message})
	}
	if source != nil {
		if s.Ref = refOf(source); source.View().Suspend && s.Changed > 0 {
			s.Waits = append(s.Waits, Remark{
				Reason: v1alpha1.ReasonSuspended, Message: "the " + string(source.View().Ref.Kind) + " is suspended, and fetches no commit",
			})
		}
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int {
		return cmp.Or(
			slices.Index(byWeight, a.Action)-slices.Index(byWeight, b.Action),
			cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group, b.Object.Group),
			len(b.Clusters)-len(a.Clusters))
	})
	if s.Changed == 0 {
		return s
	}
	for _, dependency := range spec.DependsOn {
		s.DependsOn = append(s.DependsOn, dependency.Name)
	}
	if spec.Rollout != nil {
		waves, members := plan.Waves(spec.Rollout, selected)
		for _, wave := range waves {
			if all := members[wave.Name]; len(all) > 0 || wave.Name != v1alpha1.LastWave {
				s.Waves = append(s.Waves, Wave{
					Wave: wave, Total: len(all), Clusters: sets.List(g.changed.Intersection(sets.New(all...))),
				})
			}
		}
	}
	return s
}

func refOf(source v1alpha1.Source) string {
	if registry, isOCI := source.(*v1alpha1.OCISource); isOCI {
		ref := ptr.Deref(registry.Spec.Ref, v1alpha1.OCIRef{})
		return cmp.Or(ref.Digest, ref.SemVer, ref.Tag, "latest")
	}
	switch ref := source.(*v1alpha1.GitSource).Spec.Ref; {
	case ref == nil:
		return ""
	case ref.Commit != "":
		return "commit " + ref.Commit
	case ref.SemVer != "":
		return "tags " + ref.SemVer
	case ref.Tag != "":
		return "tag " + ref.Tag
	case ref.Branch != "":
		return "branch " + ref.Branch
	}
	return ""
}
