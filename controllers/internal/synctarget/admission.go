package synctarget

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/plan"
)

// admission decides, from the hub's cache, whether a target may be delivered now.
type admission struct {
	hub client.Reader
	// namespace is Nave's own.
	namespace string
	shard     shard.Name
}

// permit says which cluster a target may reach, and as whom.
type permit struct {
	cluster *v1alpha1.SpokeCluster
	user    string
	// suspension, if it has a reason, allows only reads.
	suspension deliver.Obstacle
}

func (p *permit) allowsWrites() bool { return p != nil && p.suspension.Reason == "" }

// admit returns a permit, or nil and an obstacle. That has no verdict if there is nothing to report.
// The user follows from the target's namespace, whoever wrote its spec.
func (a admission) admit(ctx context.Context, target *v1alpha1.SyncTarget) (*permit, deliver.Obstacle) {
	refuse := func(v status.Verdict) (*permit, deliver.Obstacle) { return nil, deliver.Obstacle{Verdict: v} }
	if target.Name != plan.TargetName(target.Spec.SyncName, target.Spec.ClusterName) {
		return refuse(status.False(v1alpha1.ReasonInvalidSpec, "Nave did not write this SyncTarget"))
	}
	if !target.Spec.HasContent() {
		return refuse(status.Decided(target.Spec.Decision))
	}
	access, err := tenancy.AccessOf(ctx, a.hub, a.namespace, target.Namespace)
	if err != nil {
		return nil, deliver.Obstacle{Err: err}
	}
	cluster := &v1alpha1.SpokeCluster{}
	if err := a.hub.Get(ctx, types.NamespacedName{Name: target.Spec.ClusterName}, cluster); client.IgnoreNotFound(err) != nil {
		return nil, deliver.Obstacle{Err: err}
	} else if err != nil || !access.Reaches(cluster) {
		return refuse(status.False(v1alpha1.ReasonNotPermitted, "the cluster is not registered, or not open to this namespace"))
	}
	if shard.Of(cluster) != a.shard {
		return nil, deliver.Obstacle{} // The planner is about to move the target too.
	}
	suspension, err := a.suspension(ctx, target, cluster)
	ready := status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady)
	hasObjects := target.Status.Content != "" && target.Spec.Remove == ""
	switch suspended := suspension.Reason != ""; {
	case err != nil:
		return nil, deliver.Obstacle{Err: err}
	case suspended && (!ready.IsTrue() || !hasObjects):
		return nil, suspension
	case ready.IsFalse():
		return refuse(status.Unknown(v1alpha1.ReasonUnreachable, ready.Message))
	}
	return &permit{cluster, access.User(), suspension}, deliver.Obstacle{}
}

// suspension also looks for a pause that is not in the target's spec yet. A pause is
// for incidents, so it must not wait for a fetch or a render.
func (a admission) suspension(
	ctx context.Context, target *v1alpha1.SyncTarget, cluster *v1alpha1.SpokeCluster,
) (deliver.Obstacle, error) {
	switch {
	case target.Spec.RollingBack && !deliver.Delivered(target):
		return deliver.Obstacle{}, nil
	case target.Spec.Suspended != "":
		return deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, target.Spec.Suspended)}, nil
	}
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Spec.SyncName}}
	if err := a.hub.Get(ctx, client.ObjectKeyFromObject(sync), sync, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return deliver.Obstacle{}, err
	}
	interventions, err := intervention.For(ctx, a.hub, a.namespace, target.Namespace)
	why := plan.Snapshot{Now: time.Now(), Sync: sync, Interventions: interventions}.Suspension(cluster)
	if why == "" {
		return deliver.Obstacle{}, err
	}
	// It may end before the planner has written it, and so without an event.
	return deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, why), RetryAt: time.Now().Add(time.Second)}, err
}

// withdrawn reports whether the order that a pass works on has been replaced or suspended since.
func (a admission) withdrawn(ctx context.Context, target *v1alpha1.SyncTarget) bool {
	if latest := a.latest(ctx, target); latest == nil || latest.Generation > target.Generation {
		return true
	}
	permit, _ := a.admit(ctx, target)
	return !permit.allowsWrites()
}

// superseded reports whether a later order has other objects, and will be carried out at once.
func (a admission) superseded(ctx context.Context, target *v1alpha1.SyncTarget) bool {
	latest := a.latest(ctx, target)
	if latest == nil || latest.Generation <= target.Generation ||
		latest.Spec.ObjectsGeneration == target.Spec.ObjectsGeneration {
		return false
	}
	permit, _ := a.admit(ctx, latest)
	return permit.allowsWrites()
}

// latest returns the cache's own copy of a target, or nil if it is gone.
func (a admission) latest(ctx context.Context, target *v1alpha1.SyncTarget) *v1alpha1.SyncTarget {
	var latest v1alpha1.SyncTarget
	if a.hub.Get(ctx, client.ObjectKeyFromObject(target), &latest, client.UnsafeDisableDeepCopy) != nil ||
		latest.UID != target.UID {
		return nil
	}
	return &latest
}
