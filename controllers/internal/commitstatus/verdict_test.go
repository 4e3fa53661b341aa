package commitstatus

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/forge"
)

func TestVerdictGivesCountsAndAReasonButNoMessage(t *testing.T) {
	type counts = v1alpha1.ClusterCounts
	source := &v1alpha1.GitSource{Status: v1alpha1.SourceStatus{Revision: "new", PreviousRevisions: []string{"old"}}}
	for _, c := range []struct {
		reason      string
		stalled     bool
		counts      counts
		state       forge.State
		description string
	}{
		{v1alpha1.ReasonSucceeded, false, counts{Total: 1, Ready: 1}, forge.Success, "1/1 cluster ready"},
		{v1alpha1.ReasonProgressing, false, counts{Total: 3, Ready: 1}, forge.Pending, "1/3 clusters ready"},
		{v1alpha1.ReasonUnreachable, false, counts{Total: 3, Ready: 2, Unreachable: 1}, forge.Pending, "2/3 clusters ready, 1 unreachable (Unreachable)"},
		{v1alpha1.ReasonPruneHeld, true, counts{Total: 3, Held: 3}, forge.Pending, "0/3 clusters ready (PruneHeld)"},
		{v1alpha1.ReasonUnhealthy, false, counts{Total: 9, Failed: 1, Waiting: 6}, forge.Pending, "0/9 clusters ready, 1 failed (Unhealthy)"},
		{v1alpha1.ReasonApplyFailed, false, counts{Total: 3, Ready: 2, Failed: 1}, forge.Failure, "2/3 clusters ready, 1 failed (ApplyFailed)"},
		{v1alpha1.ReasonRolledBack, true, counts{Total: 3, RolledBack: 1, Waiting: 2}, forge.Failure, "0/3 clusters ready, 1 rolled back (RolledBack)"},
	} {
		sync := &v1alpha1.Sync{Status: v1alpha1.SyncStatus{Revision: "old", Clusters: c.counts}}
		ready := status.False(c.reason, "eu-1: a message")
		if c.state == forge.Success {
			ready = status.True(c.reason, ready.Message)
		}
		status.SetReady(&sync.Status.CommonStatus, ready, c.stalled)
		if got, known := verdict(sync, source); !known || got != (report{"old", c.state, c.description}) {
			t.Errorf("%s gives %+v, want %s: %s", c.reason, got, c.state, c.description)
		}
	}
}

func TestThereIsNoVerdictOnAStaleStatusOrAForeignCommit(t *testing.T) {
	source := &v1alpha1.GitSource{Status: v1alpha1.SourceStatus{Revision: "new"}}
	stale := &v1alpha1.Sync{Status: v1alpha1.SyncStatus{Revision: "new"}}
	stale.Generation = 2
	for _, sync := range []*v1alpha1.Sync{stale, {}, {Status: v1alpha1.SyncStatus{Revision: "foreign"}}} {
		if got, known := verdict(sync, source); known {
			t.Errorf("%+v gives %+v", sync.Status, got)
		}
	}
}
