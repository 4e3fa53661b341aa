package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func TestASecondHubOfTheSameNameWritesNothingUntilItTakesOver(t *testing.T) {
	old := harness.NewFleet(t, harness.Options{Spokes: 1})
	next, spoke := old.NewHub(), old.Spokes[0]
	next.Nave("join", spoke.Name, "--spoke-kubeconfig", spoke.KubeconfigPath()).OK()
	named := func(name string) func(*v1alpha1.Sync) {
		return func(s *v1alpha1.Sync) { s.Name, s.Spec.TargetNamespace = name, name }
	}
	otherHub := harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonOtherHub, "nave approve --takeover")
	shop, blog := old.NewApp(mapFiles("a", "b", "old"), named("shop")), old.NewApp(mapFiles("a"), named("blog"))
	shop.WaitReady()
	blog.WaitReady()
	wantKept := append(mapsOn(shop, spoke, "a", "b"), mapsOn(blog, spoke, "a")...).Remember()
	since := spoke.Mark()

	t.Log("Neither the second hub's Sync nor its deletion writes anything.")
	stray := next.NewApp(mapFiles("new"), named("shop"))
	stray.Wait(otherHub, harness.Not(v1alpha1.ConditionReady))
	stray.Remove()
	stray.WaitGone()
	nextShop := next.NewApp(mapFiles("a", "b", "new"), named("shop"))
	nextShop.Wait(otherHub)
	since().Where(func(r harness.Request) bool { return r.Resource != "serviceaccounts" }).Writes().WantNone(t)

	t.Log("One approval covers the Syncs that come later, and the old hub stops.")
	next.Nave("approve", "--takeover").Exits(1, "shop on "+spoke.Name, "nothing was approved")
	next.Nave("approve", "--takeover", "--yes").OK()
	nextShop.WaitReady()
	next.NewApp(mapFiles("a"), named("blog")).WaitReady()
	shop.Wait(otherHub)
	mapsOn(shop, spoke, "old").WantAbsent()

	t.Log("The identity outlasts the deletion of its ConfigMap under a running controller.")
	identity := next.Hub.Object("ConfigMap", harness.Namespace, v1alpha1.IdentityConfigMap)
	id := identity.Value("data.id")
	identity.Delete()
	identity.WaitValue("data.id", id)
	wantKept()
}
