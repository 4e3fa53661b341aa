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
	// suspension, if it has a reason, allows only reads. It ends by itself at suspendedUntil, unless that is zero.
	suspension     deliver.Obstacle
	suspendedUntil time.Time
}

func (p *permit) ready() status.Verdict {
	return status.Get(p.cluster.Status.CommonStatus, v1alpha1.ConditionReady)
}

func (p *permit) allowsWrites() bool {
	return p != nil && p.suspension.Reason == "" && !p.ready().IsFalse()
}

// absence is what to report of a cluster that is not ready. It has no verdict while that is not known.
func (p *permit) absence() deliver.Obstacle {
	if ready := p.ready(); p.suspension.Reason == "" && ready.IsFalse() {
		return deliver.Obstacle{Verdict: status.Unknown(v1alpha1.ReasonUnreachable, ready.Message)}
	}
	return p.suspension
}

// obstacle says why not even a look at the cluster is possible or of use, if so.
func (p *permit) obstacle(target *v1alpha1.SyncTarget) deliver.Obstacle {
	hasObjects := target.Status.Content != "" && target.Spec.Remove == ""
	if p.ready().IsTrue() && hasObjects {
		return deliver.Obstacle{}
	}
	return p.absence()
}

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
	p := &permit{cluster: cluster, user: access.User()}
	if p.suspension, p.suspendedUntil, err = a.suspension(ctx, target, cluster); err != nil {
		return nil, deliver.Obstacle{Err: err}
	}
	return p, deliver.Obstacle{}
}

// suspension also looks for a pause that is not in the target's spec yet. A pause is
// for incidents, so it must not wait for a fetch or a render.
func (a admission) suspension(
	ctx context.Context, target *v1alpha1.SyncTarget, cluster *v1alpha1.SpokeCluster,
) (_ deliver.Obstacle, until time.Time, _ error) {
	if target.Spec.RollingBack && !deliver.Delivered(target) {
		return deliver.Obstacle{}, until, nil
	}
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Spec.SyncName}}
	if err := a.hub.Get(ctx, client.ObjectKeyFromObject(sync), sync, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return deliver.Obstacle{}, until, err
	}
	interventions, err := intervention.For(ctx, a.hub, a.namespace, target.Namespace)
	now := plan.Snapshot{Now: time.Now(), Sync: sync, Interventions: interventions}
	switch why, until := now.Suspension(cluster); {
	case target.Spec.Suspended != "":
		return deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, target.Spec.Suspended)}, until, err
	case why != "":
		// It may end before the planner has written it, and so without an event.
		return deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, why), RetryAt: time.Now().Add(time.Second)}, until, err
	}
	return deliver.Obstacle{}, until, err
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
