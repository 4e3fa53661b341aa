package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
)

var (
	errNoCommit = errors.New("the source has not been fetched")
	// errRendering means that another Sync's render goes on in the background. Its end brings the next round.
	errRendering = errors.New("another Sync is being rendered")
)

// peerSyncs are the Syncs to which a round's objects can move: the others of its
// namespace and, on a hub that manages itself, those that its commit declares. SyncSets count with the Syncs that they give.
type peerSyncs struct {
	pruneGuard
	own     snapshot
	lookups *syncLookups
	home    *v1alpha1.SpokeCluster
	// list is called only if a prune needs it.
	list func() (peerList, error)
}

type peerList struct {
	others []*v1alpha1.Sync
	// parents deliver the round's source to the hub itself.
	parents []*v1alpha1.Sync
	sets    []declaredSet
}

func newPeerSyncs(ctx context.Context, g pruneGuard, s snapshot, lookups *syncLookups) *peerSyncs {
	p := &peerSyncs{pruneGuard: g, own: s, lookups: lookups}
	p.list = sync.OnceValues(func() (list peerList, _ error) {
		var all v1alpha1.SyncList
		err := g.cache.List(ctx, &all, client.InNamespace(s.Sync.Namespace), client.UnsafeDisableDeepCopy)
		slices.SortFunc(all.Items, func(a, b v1alpha1.Sync) int { return cmp.Compare(a.Name, b.Name) })
		p.home = plan.Home(s.Clusters)
		for i := range all.Items {
			other := &all.Items[i]
			if other.Name != s.Sync.Name {
				list.others = append(list.others, other)
			}
			if other.Spec.SourceRef.Is(s.Sync.Spec.SourceRef) && s.Access.Selects(other, p.home) {
				list.parents = append(list.parents, other)
			}
		}
		var stored v1alpha1.SyncSetList
		err = cmp.Or(err, g.cache.List(ctx, &stored, client.InNamespace(s.Sync.Namespace), client.UnsafeDisableDeepCopy))
		for i := range stored.Items {
			if stored.Items[i].DeletionTimestamp == nil {
				list.sets = append(list.sets, declaredSet{SyncSet: &stored.Items[i]})
			}
		}
		return list, err
	})
	return p
}

// mayWant tells, without a render, whether any peer could want something on a cluster.
func (p *peerSyncs) mayWant(ctx context.Context, cluster *v1alpha1.SpokeCluster) (bool, error) {
	list, err := p.list()
	isOn := func(other *v1alpha1.Sync) bool { return p.isOn(ctx, other, cluster) }
	return len(list.parents)+len(list.sets) > 0 || slices.ContainsFunc(list.others, isOn), err
}

// isOn reports whether a Sync selects a cluster, or still has objects there. Its selector may only be mistyped.
func (p *peerSyncs) isOn(ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) bool {
	return p.own.Access.Selects(other, cluster) || p.targetOf(ctx, other, cluster) != nil
}

// targetOf returns another Sync's target on a cluster if that has content which is not being removed, or nil.
func (p *peerSyncs) targetOf(
	ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster,
) *v1alpha1.SyncTarget {
	target := cachedTarget(ctx, p.cache, other, cluster.Name)
	if other.Name == p.own.Sync.Name || target == nil || !target.Spec.HasContent() || target.Spec.Remove != "" {
		return nil
	}
	return target
}

// on returns the peers on a step's cluster, and enters in index why some may be missing. The round's
// own Sync is among them if the commit declares it, since it may do so with another spec.
func (p *peerSyncs) on(ctx context.Context, step plan.Step, index plan.Index) ([]*v1alpha1.Sync, error) {
	list, err := p.list()
	if err != nil {
		return nil, err
	}
	peers, syncSets := slices.Clone(list.others), slices.Clone(list.sets)
	for _, parent := range list.parents {
		declared, err := p.declaredBy(ctx, parent, step, index)
		if err != nil {
			return nil, err
		}
		for key, child := range declared {
			switch {
			case key.Namespace != parent.Namespace:
			case child.Set != nil:
				syncSets = append(syncSets, declaredSet{child.Set, cmp.Or(child.Digest, digest.Of(child.Set.Spec))})
			case child.Sync == nil:
				index.AddUnknown(plan.Peer{Sync: parent}, nil)
			default:
				peers = append(peers, child.Sync)
			}
		}
	}
	peers = slices.DeleteFunc(p.expander.adjust(p.own, peers, syncSets, index), func(other *v1alpha1.Sync) bool {
		// What the commit gives the Sync itself is what a rollback takes away.
		return other.Name == p.own.Sync.Name && (step.Waiting.Reason == v1alpha1.ReasonRolledBack || p.own.isLike(other))
	})
	cluster := p.own.Clusters[step.Cluster]
	peers = slices.DeleteFunc(peers, func(other *v1alpha1.Sync) bool { return !p.isOn(ctx, other, cluster) })
	// The first that cannot be rendered is named in the order, which must not change from round to round.
	slices.SortStableFunc(peers, func(a, b *v1alpha1.Sync) int { return cmp.Compare(a.Name, b.Name) })
	return peers, nil
}

// declaredBy returns the Syncs that a parent delivers at the round's commit. If it
// cannot be rendered, they are those of its newest release, which it still enforces.
func (p *peerSyncs) declaredBy(
	ctx context.Context, parent *v1alpha1.Sync, step plan.Step, index plan.Index,
) (plan.Declarations, error) {
	peer, err := p.render(ctx, parent, p.home, step)
	if err != nil {
		return nil, err
	}
	if peer.Err == nil {
		return p.declarations.inOutput(parent, peer.Result)
	}
	release, err := p.newestRelease(ctx, parent)
	var declared plan.Declarations
	content, unusable := plan.ContentFor(release, p.home)
	if unusable == nil {
		declared, unusable = p.declarations.inBundle(ctx, parent, content.Objects)
	}
	if unusable != nil {
		release = nil
	}
	index.AddUnknown(peer, release)
	return declared, err
}

// index returns what the peers want on a step's cluster.
func (p *peerSyncs) index(ctx context.Context, step plan.Step) (plan.Index, error) {
	index, cluster := plan.NewIndex(), p.own.Clusters[step.Cluster]
	peers, err := p.on(ctx, step, index)
	if err != nil {
		return index, err
	}
	for _, other := range peers {
		peer, err := p.render(ctx, other, cluster, step)
		if err != nil {
			return index, err
		}
		earlier := p.lagging(ctx, other, cluster, step.Waiting.Reason == v1alpha1.ReasonRolledBack)
		if !index.AddPeer(peer) && p.own.Access.Selects(other, cluster) {
			release, err := p.newestRelease(ctx, other)
			if err != nil {
				return index, err
			}
			index.AddUnknown(peer, release)
			if content, unusable := plan.ContentFor(release, cluster); unusable == nil {
				earlier = append(earlier, content.Objects)
			}
		}
		if peer.Err == nil && bundle.HasRecipe(peer.Output.Parts[0]) {
			index.AddAnswered(peer, p.targetOf(ctx, other, cluster))
		}
		for _, content := range earlier {
			refs := plan.Refs{}
			if _, err := p.contents.addRefs(ctx, refs, client.ObjectKeyFromObject(other), content); err != nil {
				return index, err
			}
			index.Add(refs)
		}
	}
	return index, ctx.Err()
}

// lagging returns what a peer has on a cluster that may not have its newest content. A rollback also
// spares what the peer had before: an object that came with the bad release may have moved from there.
func (p *peerSyncs) lagging(
	ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster, rollingBack bool,
) []v1alpha1.Objects {
	if !rollingBack && other.Spec.Rollout == nil &&
		other.Status.Clusters.Waiting+other.Status.Clusters.RolledBack == 0 {
		return nil
	}
	switch target := p.targetOf(ctx, other, cluster); {
	case target == nil:
		return nil
	case rollingBack && target.Spec.LastHealthy != nil:
		return []v1alpha1.Objects{target.Spec.Content.Objects, target.Spec.LastHealthy.Objects}
	default:
		return []v1alpha1.Objects{target.Spec.Content.Objects}
	}
}

// render renders a Sync here, as it may not have got to the commit itself. A step that empties its
// cluster waits for that, since it has no applies to delay and must show exactly what goes.
func (p *peerSyncs) render(
	ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster, step plan.Step,
) (plan.Peer, error) {
	commit := p.own.source.Artifact
	if !other.Spec.SourceRef.Is(p.own.Sync.Spec.SourceRef) {
		commit = p.sources.Get(sourceOf(other)).Artifact
	}
	peer := plan.Peer{Sync: other}
	peer.Job, peer.Err = plan.JobFor(other, cluster)
	job, resolved := peer.Job, peer.Err == nil
	run := func(ctx context.Context) plan.Result { return p.renders.Run(ctx, other, commit, job)[0] }
	switch {
	case commit == nil:
		peer.Err = errNoCommit
	case !resolved:
	case step.Spec.Empties():
		peer.Result = run(ctx)
	default:
		result, known := p.lookups.render(renderKey{other.Name, other.Generation, commit.ID(), job.Input.Key}, run)
		if !known {
			return peer, errRendering
		}
		peer.Output, peer.Err = result.Output, result.Err
	}
	return peer, nil
}

// newestRelease returns nil for a Sync that has none.
func (p *peerSyncs) newestRelease(ctx context.Context, other *v1alpha1.Sync) (*v1alpha1.SyncReleaseSpec, error) {
	releases, err := lister{p.cache, indexed}.releases(ctx, client.ObjectKeyFromObject(other))
	if len(releases) == 0 {
		return nil, err
	}
	return &releases[len(releases)-1].Spec, err
}
