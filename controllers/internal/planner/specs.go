package planner

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/artifact"
)

// ancestorRecheck is how often a Sync looks whether its parent has got its spec. No event tells it of that.
const ancestorRecheck = time.Second

// A specGate tells whether the Syncs of SyncSets, and those that a hub delivers to itself, have the specs that one commit gives them.
type specGate struct {
	cache        client.Reader
	renders      *renders.Cache
	declarations declarations
	expander     setExpander
}

// check says why a Sync may not be planned at the source's commit yet, if so, and when to ask again.
func (g specGate) check(ctx context.Context, s snapshot) (why status.Verdict, recheck time.Time) {
	lineage := s.graph.Lineage(s.Snapshot)
	if s.source.Artifact == nil {
		if len(lineage) > 1 && s.Release != nil &&
			!equality.Semantic.DeepEqual(s.Release.Template, s.Sync.Spec.Template) {
			why = status.False(v1alpha1.ReasonSourceNotReady, "its spec has changed, and the commit that goes with that cannot be fetched")
		}
		return why, recheck
	}
	// What a parent declares counts only once it has its own spec.
	for i := len(lineage) - 2; i >= 0; i-- {
		if why = g.checkParent(ctx, s, lineage[i], lineage[i+1]); why.IsFalse() && i > 0 {
			return why, s.Now.Add(ancestorRecheck)
		}
	}
	return cmp.Or(why, plan.CheckRevision(s.Sync, s.commit().Revision)), recheck
}

func (g specGate) checkParent(ctx context.Context, s snapshot, child, parent metav1.Object) status.Verdict {
	if set, isSet := parent.(*v1alpha1.SyncSet); isSet {
		files := g.expander.filesFor(s, set)
		if files == nil || s.Sync.Spec.SourceRef.IsZero() || set.Spec.Paths != nil && !set.Spec.SourceRef().Is(s.Sync.Spec.SourceRef) {
			return status.Verdict{} // Its items do not come with this commit.
		}
		x, err := g.expander.expansions.Of(set, files)
		return plan.SetParentage(child, set, s.commit().Revision, x, err).Check()
	}
	p, home := plan.Parentage{Child: child, Parent: parent, Revision: s.commit().Revision}, plan.Home(s.Clusters)
	p.Declared, p.Failure = g.declared(ctx, parent.(*v1alpha1.Sync), home, s.source.Artifact)
	p.Applied = g.applied(ctx, child, parent.(*v1alpha1.Sync), home)
	return p.Check()
}

// declared returns Parentage.Declared and Parentage.Failure.
func (g specGate) declared(
	ctx context.Context, parent *v1alpha1.Sync, home *v1alpha1.SpokeCluster, commit artifact.Artifact,
) (plan.Declarations, error) {
	job, err := plan.JobFor(parent, home)
	if err != nil {
		return nil, err
	}
	result := g.renders.Run(ctx, parent, commit, job)[0]
	if result.Err != nil {
		return g.declarations.inFiles(parent, commit, job.Input), result.Err
	}
	return g.declarations.inOutput(parent, result)
}

// applied returns Parentage.Applied.
func (g specGate) applied(ctx context.Context, child metav1.Object, parent *v1alpha1.Sync, home *v1alpha1.SpokeCluster) string {
	if applied := child.GetAnnotations()[v1alpha1.SpecAnnotation]; applied != "" {
		return applied
	}
	// The annotation comes with the first change to its manifest. Until then, what the hub last had tells.
	target := cachedTarget(ctx, g.cache, parent, home.Name)
	if target == nil {
		return ""
	}
	had := target.Spec.Content.Objects
	if past := target.Spec.LastHealthy; past != nil && !plan.Condition(target, v1alpha1.ConditionSynced).IsTrue() {
		had = past.Objects
	}
	declared, _ := g.declarations.inBundle(ctx, parent, had) // Without the Bundle, it is not known.
	return declared[plan.RefTo(child)].Digest
}
