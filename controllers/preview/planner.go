package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/artifact"
)

// A planner takes Syncs through the steps of package plan, as the controller does.
type planner struct {
	Options
	focus    focus
	now      time.Time
	renders  *renders.Cache
	library  *library
	warnings *warnings
}

// planAll plans the Syncs that use the repository. Origins, which may be nil, are those of the Syncs before the change.
func (p planner) planAll(ctx context.Context, f *fleet, commit Commit, origins map[key]string) (plans, error) {
	graph, failures := f.graph(p.HubName), p.expandSets(f, commit)
	all, trees := plans{}, map[key]Tree{}
	var rendering errgroup.Group
	rendering.SetLimit(parallelism)
	for name, sync := range f.syncs {
		if was, is := origins[name], f.originOf(sync); was != "" && is != "" && was != is {
			all[name] = &syncPlan{Snapshot: p.snapshot(f, graph, sync)}
			all[name].unforeseen = fmt.Sprintf("its source changes from %s to %s; "+
				"preview that commit with --revision, in a checkout of that repository", was, is)
		} else if p.concerns(f, sync) && p.focus.includes(f, name) {
			s, tree := &syncPlan{Snapshot: p.snapshot(f, graph, sync)}, p.treeOf(f, sync, commit)
			all[name], trees[name] = s, tree
			rendering.Go(func() error {
				p.plan(ctx, s, graph, tree, plan.Commit{Revision: tree.ID(), Source: plan.SourceOf(f.sourceOf(sync))})
				return ctx.Err()
			})
		}
	}
	if err := rendering.Wait(); err != nil {
		return nil, err
	}
	declared := map[key]plan.Parentage{}
	for name, tree := range trees {
		if why := all.checkSpec(graph, name, tree, declared); why.IsFalse() {
			all[name].holdBack(why)
		}
	}
	for name, failure := range failures {
		set := f.sets[name]
		// No Sync has a name like this, and the Report has a place for the faults of each.
		name.Name = "SyncSet/" + name.Name
		sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
		all[name] = &syncPlan{Snapshot: plan.Snapshot{Sync: sync}, refusal: failure, unlisted: set}
	}
	return all, nil
}

// concerns reports whether a Sync uses the repository. One without a source counts once the change has touched it.
func (p planner) concerns(f *fleet, sync *v1alpha1.Sync) bool {
	if sync.Spec.SourceRef.IsZero() {
		return f.touched.Has(plan.RefTo(sync))
	}
	// It follows a pull request's commit, whatever the checkout holds.
	return sync.Annotations[v1alpha1.RevisionAnnotation] == "" && p.Uses(sync.Namespace, sync.Spec.SourceRef, f.sourceOf(sync))
}

// treeOf returns the files that a commit has for a Sync, or nil if it does not concern that.
func (p planner) treeOf(f *fleet, sync *v1alpha1.Sync, commit Commit) Tree {
	switch {
	case !p.concerns(f, sync):
		return nil
	case sync.Spec.SourceRef.IsZero():
		return artifact.None
	}
	return commit.treeFor(f.sourceOf(sync))
}

// treeFor takes a source that may be nil.
func (c Commit) treeFor(source v1alpha1.Source) Tree {
	repository, isGit := source.(*v1alpha1.GitSource)
	return c.Tree(isGit && repository.Spec.Submodules)
}

func (p planner) snapshot(f *fleet, graph plan.Graph, sync *v1alpha1.Sync) plan.Snapshot {
	name := client.ObjectKeyFromObject(sync)
	s := plan.Snapshot{
		Now: p.now, Sync: sync, Access: f.access(sync.Namespace), Clusters: f.clusters,
		Targets: f.targets[name], Cycle: graph.Route(name, name),
	}
	if releases := f.releases[name]; len(releases) > 0 {
		s.Release, s.Earlier = releases[0], releases[1:]
	}
	for _, iv := range f.interventions {
		if iv.Spec.SyncRef != nil || iv.Namespace == f.own() {
			s.Interventions = append(s.Interventions, iv)
		}
	}
	for _, on := range plan.DependenciesOf(sync) {
		s.Dependencies = append(s.Dependencies, plan.Dependency{
			Name: plan.NameFor(sync, on), Sync: f.syncs[on], Access: f.access(on.Namespace),
		})
	}
	return s
}

// plan renders a Sync, and decides for each of its clusters.
func (p planner) plan(ctx context.Context, s *syncPlan, graph plan.Graph, tree Tree, commit plan.Commit) {
	// First, since even a Sync that is refused keeps others from pruning what it wants.
	jobs, failures := s.Resolve()
	s.results, s.latest = p.render(ctx, s.Snapshot, tree, jobs), s.Release
	if err := s.Access.Check(); err != nil {
		s.refusal = status.False(v1alpha1.ReasonNotPermitted, err.Error())
		return
	}
	if s.refusal = graph.Validate(s.Sync); s.refusal.IsFalse() {
		return
	}
	proposal := s.Propose(commit, s.results)
	maps.Copy(failures, proposal.Failures)
	if s.latest != nil && proposal.Release.Number != s.latest.Number {
		s.Earlier = append([]*v1alpha1.SyncReleaseSpec{s.latest}, s.Earlier...)
	}
	s.Release, s.Failures, s.orders = proposal.Release, failures, map[string]order{}
	for _, step := range plan.Outlook(s.Snapshot) {
		s.orders[step.Cluster] = s.orderFor(step)
	}
}

// render takes the secret values for unchanged, since a preview reads none.
func (p planner) render(ctx context.Context, s plan.Snapshot, tree Tree, jobs []plan.Job) []plan.Result {
	for i, job := range jobs {
		if !slices.ContainsFunc(job.Clusters, func(c *v1alpha1.SpokeCluster) bool { return c.Status.KubernetesVersion != "" }) {
			jobs[i].Input.KubeVersion = p.KubeVersion
		}
	}
	results := p.renders.Run(ctx, s.Sync, tree, jobs...)
	for i, r := range results {
		if r.Err != nil {
			continue
		}
		p.library.add(s.Sync.Namespace, r.Output)
		for _, released := range cmp.Or(s.Release, &v1alpha1.SyncReleaseSpec{}).Renders {
			if released.Input == r.Input.Key {
				results[i].SecretValues = released.SecretValues
			}
		}
	}
	return results
}
