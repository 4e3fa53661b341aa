// Package shard divides delivery among replicas, and reports the clusters whose
// share nobody has taken up.
package shard

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const leasePrefix = "nave-shard-"

// Name names a shard. The empty Name is that of the replicas that also plan.
type Name string

// Of returns the shard of a SpokeCluster or a SyncTarget.
func Of(obj client.Object) Name { return Name(obj.GetLabels()[v1alpha1.ShardLabel]) }

// Lease returns the name of the shard's Lease.
func (n Name) Lease() string {
	if n == "" {
		return v1alpha1.ControllerLease
	}
	return leasePrefix + string(n)
}

func ofLease(lease client.Object) Name {
	if name, ok := strings.CutPrefix(lease.GetName(), leasePrefix); ok {
		return Name(name)
	}
	return ""
}

// Changed passes the updates that move a SpokeCluster or a SyncTarget, and those
// that report its shard as not running. A shard that has come back meanwhile
// has to put that right.
var Changed = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return Of(e.ObjectOld) != Of(e.ObjectNew) || reported(e.ObjectNew)
}}

func reported(obj client.Object) bool {
	return status.Get(*statusOf(obj), v1alpha1.ConditionReady).Reason == v1alpha1.ReasonShardNotRunning
}

func statusOf(obj client.Object) *v1alpha1.CommonStatus {
	if target, ok := obj.(*v1alpha1.SyncTarget); ok {
		return &target.Status.CommonStatus
	}
	return &obj.(*v1alpha1.SpokeCluster).Status.CommonStatus
}
