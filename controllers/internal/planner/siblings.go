package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/source/vars"
)

var (
	errNoCommit  = errors.New("the source has not been fetched")
	errNoVersion = errors.New("the cluster's version is not known")
)

// siblings are the Syncs to which a round's objects can move: the others of its
// namespace and, on a hub that manages itself, those that its commit declares.
type siblings struct {
	*round
	others []*v1alpha1.Sync
	// parents deliver the round's source to the hub itself, as the cluster home.
	parents []*v1alpha1.Sync
	home    *v1alpha1.SpokeCluster
	// declared returns the Syncs that the parents deliver, and why some may be missing.
	declared func() (_ []*v1alpha1.Sync, doubt string)
}

func (n *round) siblings(ctx context.Context) (*siblings, error) {
	var all v1alpha1.SyncList
	if err := n.hub.List(ctx, &all, client.InNamespace(n.key.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	slices.SortFunc(all.Items, func(a, b v1alpha1.Sync) int { return cmp.Compare(a.Name, b.Name) })
	s := &siblings{round: n}
	for _, cluster := range n.Clusters {
		// A second registration of the hub is refused, and gets no ID.
		if cluster.Spec.Local && (s.home == nil || cluster.Status.ID != "") {
			s.home = cluster
		}
	}
	for i := range all.Items {
		other := &all.Items[i]
		if other.Name != n.key.Name {
			s.others = append(s.others, other)
		}
		if other.Spec.SourceRef == n.Sync.Spec.SourceRef && n.Access.Selects(other, s.home) {
			s.parents = append(s.parents, other)
		}
	}
	s.declared = sync.OnceValues(func() (declared []*v1alpha1.Sync, doubt string) {
		for _, parent := range s.parents {
			children, err := s.declaredBy(ctx, parent)
			declared, doubt = append(declared, children...), cmp.Or(doubt, doubtAbout(parent, err))
		}
		return declared, doubt
	})
	return s, nil
}

// mayWant tells, without a render, whether any sibling could want something on a cluster.
func (s *siblings) mayWant(ctx context.Context, cluster *v1alpha1.SpokeCluster) bool {
	return len(s.parents) > 0 || slices.ContainsFunc(s.others, func(other *v1alpha1.Sync) bool {
		return s.Access.Selects(other, cluster) || s.lingers(ctx, other, cluster)
	})
}

// lingers reports whether a Sync that does not select a cluster is still on it.
// Its selector may only be mistyped.
func (s *siblings) lingers(ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) bool {
	var target v1alpha1.SyncTarget
	key := client.ObjectKey{Namespace: other.Namespace, Name: plan.TargetName(other.Name, cluster.Name)}
	return other.Name != s.key.Name && s.hub.Get(ctx, key, &target, client.UnsafeDisableDeepCopy) == nil && target.Spec.Remove == ""
}

// wanted returns what the siblings want on a cluster, and why that may not be
// all. They are rendered here, as they may not have got to the commit themselves.
func (s *siblings) wanted(ctx context.Context, cluster *v1alpha1.SpokeCluster, rollingBack bool) (_ plan.Refs, doubt string, _ error) {
	wanted := plan.Refs{}
	declared, doubt := s.declared()
	for _, other := range slices.Concat(s.others, declared) {
		selects := s.Access.Selects(other, cluster)
		if !selects && !s.lingers(ctx, other, cluster) {
			continue
		}
		if err := s.addLagging(ctx, wanted, other, cluster, rollingBack); err != nil {
			return nil, "", err
		}
		output, values, failure := s.output(ctx, other, cluster)
		if failure == nil {
			failure = plan.Resolve(wanted, output.Refs, values)
		}
		if failure == nil || !selects {
			continue
		}
		// Another repository's fault holds nothing up.
		if other.Spec.SourceRef == s.Sync.Spec.SourceRef {
			doubt = cmp.Or(doubt, doubtAbout(other, failure))
		}
		if err := s.addNewestRelease(ctx, wanted, other, cluster); err != nil {
			return nil, "", err
		}
	}
	return wanted, doubt, ctx.Err()
}

// addLagging adds what a sibling wants on a cluster that may not have its newest
// content. A rollback also spares what the sibling had before: an object that
// came with the bad release may have moved from there.
func (s *siblings) addLagging(ctx context.Context, wanted plan.Refs, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster, rollingBack bool) error {
	var target v1alpha1.SyncTarget
	key := client.ObjectKey{Namespace: other.Namespace, Name: plan.TargetName(other.Name, cluster.Name)}
	lags := rollingBack || other.Spec.Rollout != nil || other.Status.Clusters.Waiting+other.Status.Clusters.RolledBack > 0
	if !lags || other.Name == s.key.Name {
		return nil
	}
	if err := s.hub.Get(ctx, key, &target, client.UnsafeDisableDeepCopy); err != nil || target.Spec.Remove != "" {
		return client.IgnoreNotFound(err)
	}
	_, err := s.addContent(ctx, wanted, target.Spec.Content)
	if past := target.Spec.LastHealthy; err == nil && rollingBack && past != nil {
		_, err = s.addContent(ctx, wanted, v1alpha1.Content{Objects: past.Objects})
	}
	return err
}

func doubtAbout(other *v1alpha1.Sync, failure error) string {
	if failure == nil {
		return ""
	}
	return plan.Doubt(other.Name)
}

// output renders a Sync for a cluster, at the round's commit if they share a source.
func (s *siblings) output(ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) (*renders.Output, vars.Values, error) {
	commit := s.source.Snapshot
	if other.Spec.SourceRef != s.Sync.Spec.SourceRef {
		commit = s.Sources.Get(sourceOf(other)).Snapshot
	}
	if commit == nil {
		return nil, nil, errNoCommit
	}
	in, err := plan.InputFor(other.Spec.Template, cluster)
	if err != nil {
		return nil, nil, err
	}
	version := plan.KubeVersion(cluster)
	o := s.outcomes(ctx, other, commit, in, version)[version]
	if o == (outcome{}) {
		o.err = errNoVersion
	}
	return o.output, in.Values, o.err
}

func (s *siblings) addNewestRelease(ctx context.Context, wanted plan.Refs, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) error {
	content, err := s.newestContent(ctx, other, cluster)
	if content != nil {
		_, err = s.addContent(ctx, wanted, *content)
	}
	return err
}

// newestContent returns what a Sync's newest release gives a cluster, or nil.
func (s *siblings) newestContent(ctx context.Context, other *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) (*v1alpha1.Content, error) {
	releases, err := s.inCache().releases(ctx, client.ObjectKeyFromObject(other))
	if len(releases) > 0 {
		if content, unusable := plan.ContentFor(&releases[len(releases)-1].Spec, cluster); unusable == nil {
			return &content, err
		}
	}
	return nil, err
}

// declaredBy returns the Syncs of the round's namespace that a parent is about
// to create or change, or has. The round's own Sync may be among them. With an
// error, they are those of the parent's newest release, which it still enforces.
func (s *siblings) declaredBy(ctx context.Context, parent *v1alpha1.Sync) ([]*v1alpha1.Sync, error) {
	objects, failure := s.deliveredHome(ctx, parent)
	var declared []*v1alpha1.Sync
	for i, ref := range plan.RefsOf(objects) {
		if !s.isSync(ref) {
			continue
		}
		child := &v1alpha1.Sync{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, child); err != nil {
			failure = err
			continue
		}
		child.Namespace = ref.Namespace
		declared = append(declared, child)
	}
	return declared, failure
}

func (s *siblings) isSync(ref v1alpha1.ObjectRef) bool {
	return ref.Group == v1alpha1.GroupVersion.Group && ref.Kind == "Sync" && ref.Namespace == s.key.Namespace
}

// deliveredHome returns a parent's objects, unless it is known that no Sync is among them.
func (s *siblings) deliveredHome(ctx context.Context, parent *v1alpha1.Sync) ([]*unstructured.Unstructured, error) {
	output, _, failure := s.output(ctx, parent, s.home)
	if failure != nil {
		content, err := s.newestContent(ctx, parent, s.home)
		if content == nil {
			return nil, errors.Join(failure, err)
		}
		objects, err := s.Bundles.Read(ctx, parent.Namespace, content.Bundle)
		return objects, errors.Join(failure, err)
	}
	if !slices.ContainsFunc(output.Refs, s.isSync) {
		return nil, nil
	}
	return output.Objects()
}
