package v1alpha1

// Decision is what the planner has decided for one cluster, beyond its order. It
// changes only when that cluster's lot does; how a wave stands is in the Sync's status.
type Decision struct {
	// Release names the SyncRelease with which the objects came that the cluster should have in the end.
	// +optional
	Release string `json:"release,omitempty"`
	// Wave names the cluster's wave, if the Sync has a rollout.
	// +optional
	Wave string `json:"wave,omitempty"`
	// Reason says why the cluster has not been given those objects, why they could
	// not be worked out, or that they have not passed their checks. The Ready condition repeats it.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message goes with the reason.
	// +optional
	Message string `json:"message,omitempty"`
	// RollbackTo names the SyncRelease to which a rollback would return the cluster from those objects.
	// +optional
	RollbackTo string `json:"rollbackTo,omitempty"`
	// Checks says how the objects that the cluster has been given have fared with its wave's checks.
	// +optional
	Checks *CheckRecord `json:"checks,omitempty"`
	// History says what the releases give this cluster, the oldest first. An entry
	// holds until the next, so a release that leaves the cluster alone has none.
	// +listType=atomic
	// +optional
	History []ReleasedObjects `json:"history,omitempty"`
}

// ReleasedObjects is what a release gives a cluster.
type ReleasedObjects struct {
	// Release is its number.
	Release int64 `json:"release"`
	// Objects is absent if it gives the cluster nothing.
	// +optional
	Objects *Objects `json:"objects,omitempty"`
}

// ObjectsIn returns what a release gives the cluster, or nil if that is nothing.
func (d Decision) ObjectsIn(release int64) (objects *Objects) {
	for _, entry := range d.History {
		if entry.Release <= release {
			objects = entry.Objects
		}
	}
	return objects
}

// Wanted returns the objects that the cluster should have in the end, or nil if there are none.
func (d Decision) Wanted() *Objects {
	if len(d.History) == 0 {
		return nil
	}
	return d.History[len(d.History)-1].Objects
}

// AwaitsChecks reports whether the cluster has its objects, and the reason is that they have not passed their checks.
func (d Decision) AwaitsChecks() bool {
	return d.Reason == ReasonChecking || d.Reason == ReasonCheckUnavailable || d.Reason == ReasonCheckFailed
}
