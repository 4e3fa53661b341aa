package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func TestABundleOrReleaseThatCannotBeWrittenLeavesTheSummary(t *testing.T) {
	f := harness.Shared(t)
	app, _ := readyOnOneSpoke(f, mapFiles("a", "b", "c"))
	app.Push(nil, "a.yaml", "b.yaml")
	before := app.Wait(pruneHeld()).Status
	denyByPolicy(f, f.Hub, "CREATE, UPDATE", "syncreleases", fmt.Sprintf("object.spec.syncName == %q", app.Name),
		"annotate", "syncrelease", before.Release, "-n", harness.Namespace, "probe=1")
	allowBundles := denyByPolicy(f, f.Hub, "CREATE, UPDATE", "bundles", fmt.Sprintf("object.metadata.?labels[?%q].orValue('') == %q", v1alpha1.SyncLabel, app.Name),
		"annotate", "bundle", app.Bundles()[0].Name, "-n", harness.Namespace, "probe=1")
	wantSummary := func(refused string) {
		t.Helper()
		after := app.Wait(notReady(v1alpha1.ReasonPlanFailed, refused), harness.Is(v1alpha1.ConditionHeld)).Status
		if after.Clusters != before.Clusters {
			t.Errorf("with %s refused, the counts went from %+v to %+v", refused, before.Clusters, after.Clusters)
		}
	}

	app.Push(mapFiles("d"))
	wantSummary("bundles.nave.dev")
	allowBundles()
	wantSummary("syncreleases.nave.dev")
}

func TestAHoldShowsAsHeldUntilItIsApprovedEvenForAClusterThatIsAway(t *testing.T) {
	f := harness.Exclusive(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b", "c"))
	app.Push(nil, "a.yaml", "b.yaml")
	app.Wait(pruneHeld())
	f.Nave("status", app.Name, "-o", "json").OK(`"state": "Held"`)
	console, heldCell := f.StartConsole(t), fmt.Sprintf(`<td data-key="%s" class="Held">`, app.Key())
	if page := console.Wait("/?state=Held&sync="+app.Name, "0/1 ready"); !strings.Contains(page.HTML, heldCell) {
		t.Errorf("the filter Held does not find the cluster: %s", page.Text())
	}
	console.Wait("/?state=Stalled&sync=" + app.Name).Without(heldCell)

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
