package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Decide gives every selected cluster the content that it is cleared for, and winds down the others.
func Decide(w Snapshot) (p Plan) {
	fleet := candidatesOf(w, w.Selected())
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
		c.expire(w.Now)
		c.noteOrigin()
		p.Steps = append(p.Steps, recorder{w}.step(c))
	}
	removals, removalsDue := windDown(w, len(fleet))
	p.Steps = append(p.Steps, removals...)
	p.Next = w.sooner(w.sooner(p.Next, approvalsDue), removalsDue)
	return finish(w, p)
}

// Outlook returns the steps that Decide comes to in the end, if nothing fails. It
// looks past what only takes time: waves, dependencies and grace periods. A step's Waiting is what takes a person.
func Outlook(w Snapshot) (steps []Step) {
	halted := map[string]status.Verdict{}
	for _, step := range Decide(w).Steps {
		if step.Waiting.Reason == v1alpha1.ReasonRolloutHalted {
			halted[step.Cluster] = step.Waiting
		}
	}
	fleet := candidatesOf(w, w.Selected())
	rollbacks{w, fleet}.run()
	for _, c := range fleet {
		if unmet := w.dependencies().unmet(c); c.rollback == nil && unmet.Reason != v1alpha1.ReasonDependencyNotReady {
			c.Waiting = unmet
		}
		if c.due() {
			c.Waiting = cmp.Or(c.Waiting, halted[c.Cluster])
			c.update()
		}
		c.noteOrigin()
		steps = append(steps, c.Step)
	}
	removals, _ := windDown(w, len(fleet))
	for _, step := range removals {
		if step.Spec != nil {
			step.Spec.Remove = cmp.Or(step.Spec.Remove, w.DeletionPolicy())
		}
	}
	return append(steps, removals...)
}

// Keep is the plan for a Sync that cannot be read: every cluster keeps its order,
// and only Interventions, rollbacks among them, come and go.
func Keep(w Snapshot) (p Plan) {
	var staying []*v1alpha1.SpokeCluster
	for name, target := range w.Targets {
		if cluster := w.Clusters[name]; w.Access.Reaches(cluster) && target.Spec.Leaving == nil && target.Spec.Remove == "" {
			staying = append(staying, cluster)
		} else if cluster != nil {
			p.Steps = append(p.Steps, Step{Cluster: name, Target: target, Spec: carryOver(w.Sync, cluster, target, w.inForceOn(cluster))})
		}
	}
	fleet := candidatesOf(w, staying)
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

// deliverAll decides for a Sync without a rollout, where only dependencies make a cluster wait.
func deliverAll(w Snapshot, fleet []*candidate) (p Plan) {
	for _, c := range fleet {
		if c.rollback != nil {
			continue
		}
		// A dependency that cannot be met is reported even if no content waits for it.
		switch unmet := w.dependencies().unmet(c); {
		case c.due() && unmet == status.Verdict{}:
			c.update()
		case c.due(), unmet.Reason != v1alpha1.ReasonDependencyNotReady:
			c.Waiting = unmet
		}
	}
	if w.Release != nil && !complete(w.Release) && w.Sync.DeletionTimestamp == nil {
		p.Progress = &v1alpha1.ReleaseProgress{Complete: true} // The Sync has lost its rollout halfway.
	}
	return p
}
