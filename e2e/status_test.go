package e2e

import (
	"fmt"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func TestAReleaseThatCannotBeWrittenLeavesTheSummary(t *testing.T) {
	f := harness.Shared(t)
	app, _ := readyOnOneSpoke(f, mapFiles("a", "b", "c"))
	app.Push(nil, "a.yaml", "b.yaml")
	before := app.Wait(pruneHeld()).Status
	denyByPolicy(f, f.Hub, "CREATE, UPDATE", "syncreleases", fmt.Sprintf("object.spec.syncName == %q", app.Name),
		"annotate", "syncrelease", before.Release, "-n", harness.Namespace, "probe=1")

	app.Push(mapFiles("d"))
	after := app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonPlanFailed), harness.Is(v1alpha1.ConditionHeld)).Status
	if after.Clusters != before.Clusters {
		t.Errorf("the counts went from %+v to %+v", before.Clusters, after.Clusters)
	}
}

func TestAHoldShowsAsHeldUntilItIsApprovedEvenForAClusterThatIsAway(t *testing.T) {
	f := harness.Exclusive(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b", "c"))
	app.Push(nil, "a.yaml", "b.yaml")
	app.Wait(pruneHeld())
	f.Nave("status", app.Name, "-o", "json").OK(`"state": "Held"`)

	spoke.Stop()
	app.Target(spoke).Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable))
	approveHolds(f, app, "--yes").OK()
	app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonApproved))
	app.Wait(harness.Not(v1alpha1.ConditionHeld))
	f.Nave("status", app.Name).OK("approved, and runs on the cluster's return")
	f.Nave("approve", app.Name).OK("Nothing is held")

	spoke.Restart()
	mapsOn(app, spoke, "a", "b").WaitGone()
}
