package preview

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

// plans are those of the Syncs that use the repository.
type plans map[key]*syncPlan

// syncPlan is where a Sync's rollout of a commit would end.
type syncPlan struct {
	plan.Snapshot
	// results are those of its jobs, and latest is its newest release before the change, or nil.
	results []plan.Result
	latest  *v1alpha1.SyncReleaseSpec
	// refusal says why the Sync as a whole cannot be delivered, and held why it would not be planned at the commit.
	refusal, held status.Verdict
	// unforeseen says why there are no orders, although the Sync may change.
	unforeseen string
	// unlisted is set if the plan stands for a SyncSet of which some Syncs are not known.
	unlisted *v1alpha1.SyncSet
	// orders are by cluster.
	orders map[string]order
}

// order is what one cluster would be told in the end.
type order struct {
	// spec is nil if the cluster is left as it is.
	spec *v1alpha1.SyncTargetSpec
	// failure says why it gets nothing, and obstacle what it would wait for besides its wave.
	failure, obstacle status.Verdict
}

// checkSpec says why the controller would not plan a Sync at a commit, if the Sync that delivers it to the hub is the cause.
// Known holds what has been read of the parents.
func (all plans) checkSpec(graph plan.Graph, name key, tree Tree, known map[key]plan.Parentage) status.Verdict {
	lineage := graph.Lineage(all[name].Snapshot)
	for i := len(lineage) - 2; i >= 0; i-- {
		// A SyncSet has given its Syncs their specs by now.
		ancestor, isSync := lineage[i+1].(*v1alpha1.Sync)
		if !isSync {
			continue
		}
		parent := all[client.ObjectKeyFromObject(ancestor)]
		if parent == nil || parent.unforeseen != "" || all[name].Sync.Leaves() {
			continue
		}
		p, ok := known[parent.Key()]
		if !ok {
			p = parent.parentage(tree)
			known[parent.Key()] = p
		}
		// A preview looks past the time that the parent takes to apply a spec, unless it cannot.
		p.Child = lineage[i]
		if p.Failure != nil {
			p.Applied = p.Child.GetAnnotations()[v1alpha1.SpecAnnotation]
		}
		if why := p.Check(); why.IsFalse() {
			return why
		}
	}
	return status.Verdict{}
}

// parentage returns what the Sync declares on the hub.
func (p *syncPlan) parentage(tree Tree) plan.Parentage {
	peer := p.on(plan.Home(p.Clusters))
	objects, err := []*unstructured.Unstructured(nil), peer.Err
	if err == nil {
		objects, err = peer.Output.Objects()
	} else {
		objects, _ = renders.DocumentsIn(tree, peer.Input.Path) // The render's error says more.
	}
	declared := plan.DeclarationsOf(objects, p.Sync.Namespace)
	return plan.Parentage{Parent: p.Sync, Revision: tree.ID(), Declared: declared, Failure: err}
}

// holdBack leaves the Sync's clusters as they are.
func (p *syncPlan) holdBack(why status.Verdict) {
	p.orders = nil
	if reasons.Of(why.Reason).Final {
		p.refusal = cmp.Or(p.refusal, why)
	} else {
		p.held = why
	}
}

// on returns the Sync's render for a cluster that it selects.
func (p *syncPlan) on(cluster *v1alpha1.SpokeCluster) plan.Peer {
	job, err := plan.JobFor(p.Sync, p.Clusters[cluster.Name])
	peer := plan.Peer{Sync: p.Sync, Result: plan.Result{Job: job, Err: cmp.Or(err, errNotRendered)}}
	if i := slices.IndexFunc(p.results, func(r plan.Result) bool { return r.Input.Key == job.Input.Key }); err == nil && i >= 0 {
		peer.Output, peer.Err = p.results[i].Output, p.results[i].Err
	}
	return peer
}

var errNotRendered = errors.New("it has not been rendered")

// orderFor sorts out what a step says: the order, and what stands in its way.
func (p *syncPlan) orderFor(step plan.Step) order {
	switch {
	case step.Failure.IsFalse():
		return order{failure: step.Failure}
	case step.Waiting.Reason == v1alpha1.ReasonRolledBack:
		return order{obstacle: step.Waiting}
	case !step.Selected:
		return p.removal(step)
	}
	// The spec's holds, handovers and approvals are left out, since those of the present say nothing of this change.
	next := step.Spec
	return order{obstacle: cmp.Or(step.Waiting, p.absence(p.Clusters[step.Cluster])), spec: &v1alpha1.SyncTargetSpec{
		SyncName: next.SyncName, ClusterName: next.ClusterName,
		Content: next.Content, Origin: next.Origin, Suspended: next.Suspended, Keep: next.Keep,
	}}
}

// removal is the order for a cluster that the Sync does not select.
func (p *syncPlan) removal(step plan.Step) order {
	was := step.Target.Spec
	if was.Remove != "" || was.Leaving != nil && (was.Leaving.SyncDeleted || p.Sync.DeletionTimestamp == nil) {
		return order{} // It is none of this change's doing.
	}
	if step.Spec == nil {
		return order{obstacle: status.False("Abandoned", "the objects are left as they are: "+step.Abandoned)}
	}
	step.Spec.HoldPrune = step.Spec.Leaving.Cause
	return order{spec: step.Spec, obstacle: p.absence(p.Clusters[step.Cluster])}
}

// absence says why nothing would be written to a cluster for now, if so.
func (p *syncPlan) absence(cluster *v1alpha1.SpokeCluster) status.Verdict {
	if why, _ := p.Suspension(cluster); why != "" {
		return status.False(v1alpha1.ReasonSuspended, why)
	}
	if ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady); ready.IsFalse() {
		return status.False(v1alpha1.ReasonUnreachable, "the cluster is not ready ("+ready.Reason+")")
	}
	return status.Verdict{}
}

// warnOfEmptySelectors names the Syncs that would stall for lack of a cluster. No change to a cluster shows those.
func (all plans) warnOfEmptySelectors(w *warnings) {
	for name, p := range all {
		if p.orders != nil && !p.Sync.Leaves() && len(p.Selected()) == 0 {
			w.addAbout(name, "the clusterSelector of Sync "+name.String()+" selects no cluster that its namespace may reach")
		}
	}
}
