package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Decide gives every selected cluster the content that it is cleared for, and winds down the others.
func Decide(w Snapshot) (p Plan) {
	fleet := w.candidates(w.Selected())
	back := rollbacks{w, fleet}.run()
	if w.Sync.Spec.Rollout != nil && w.Release != nil {
		p = rollout{w, fleet}.run(back.restarted)
	} else {
		p = deliverAll(w, fleet)
	}
	spent, approvalsDue := spentApprovals(w, fleet, back.restarted)
	p.Unpinned, p.Spent = back.unpinned, slices.Concat(back.spent, spent)

	p.Steps = slices.Grow(p.Steps, len(fleet))
	for _, c := range fleet {
		w.expire(c)
		w.noteOrigin(c)
		p.Steps = append(p.Steps, recorder{w}.step(c))
	}
	removals, removalsDue := windDown(w, len(fleet))
	p.Steps = append(p.Steps, removals...)
	p.Next = w.sooner(w.sooner(p.Next, approvalsDue), removalsDue)
	return finish(w, p)
}

// Keep is the plan for a Sync that cannot be read: every cluster keeps its order,
// and only Interventions, rollbacks among them, come and go.
func Keep(w Snapshot) (p Plan) {
	var staying []*v1alpha1.SpokeCluster
	for name, target := range w.Targets {
		if cluster := w.Clusters[name]; w.Access.Reaches(cluster) && target.Spec.Leaving == nil && target.Spec.Remove == "" {
			staying = append(staying, cluster)
		} else if cluster != nil {
			p.Steps = append(p.Steps, Step{Cluster: name, Target: target, Spec: w.carryOver(cluster, target)})
		}
	}
	fleet := w.candidates(staying)
	back := rollbacks{w, fleet}.run()
	p.Unpinned = back.unpinned // It takes a selector to tell which are spent.
	unstarted := &v1alpha1.ReleaseProgress{}
	if back.restarted && w.Sync.Spec.Rollout != nil && !equality.Semantic.DeepEqual(w.Release.Progress, unstarted) {
		p.Progress = unstarted
	}
	for _, c := range fleet {
		p.Steps = append(p.Steps, recorder{w}.step(c))
	}
	return finish(w, p)
}

func finish(w Snapshot, p Plan) Plan {
	for _, iv := range w.Interventions {
		if iv.Spec.Until != nil {
			p.Next = w.sooner(p.Next, iv.Spec.Until.Time)
		}
	}
	slices.SortFunc(p.Steps, func(a, b Step) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return p
}
