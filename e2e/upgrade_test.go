package e2e

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// The README beside the sample says what each of its Syncs was doing.
const firstRelease = "testdata/first-release"

var (
	firstReleaseCaptured = time.Date(2026, 12, 31, 7, 57, 4, 0, time.UTC)
	firstReleaseSyncs    = []string{"blog", "cart", "db", "edge", "login", "reports", "shop"}
)

// upgrade is a hub and a spoke that hold what the first release stored.
type upgrade struct {
	*harness.Fleet
	spoke *harness.Cluster
	apps  map[string]*harness.App
	// delivered are the objects that the first release delivered to the spoke.
	delivered harness.Objects
}

// loadFirstRelease leaves the controller stopped.
func loadFirstRelease(t *testing.T) upgrade {
	t.Helper()
	f := harness.NewFleet(t, harness.Options{})
	f.Controller.Stop()
	// The first release made no identity.
	f.Hub.Kubectl("delete", "configmap", v1alpha1.IdentityConfigMap, "-n", harness.Namespace, "--ignore-not-found").OK()
	u := upgrade{Fleet: f, spoke: f.NewCluster(true), apps: map[string]*harness.App{}}
	u.spoke.Name = "spoke-1"

	sample := f.OpenSample(firstRelease, firstReleaseCaptured)
	source := sample.Serve("commits.yaml", "fleet")
	sample.Load(u.spoke, "spoke-setup.yaml")
	u.delivered = sample.Load(u.spoke, "spoke-delivered.yaml")

	token := u.spoke.Kubectl("create", "token", "nave-spoke", "-n", harness.Namespace, "--duration=720h").OK().Stdout
	sample.Bind("RENEWED_TOKEN", strings.TrimSpace(token))
	sample.Bind("SPOKE_SERVER", u.spoke.Config().Host)
	sample.Bind("SPOKE_CA", base64.StdEncoding.EncodeToString(u.spoke.Config().CAData))
	sample.Bind("GIT_URL", source.Repo.URL())
	for _, file := range []string{"hub-clusters.yaml", "hub-syncs.yaml", "hub-deliveries.yaml"} {
		sample.Load(f.Hub, file)
	}
	sample.Load(u.spoke, "spoke-inventories.yaml")

	for _, name := range firstReleaseSyncs {
		u.apps[name] = source.App(name)
	}
	// Until they have rolled out, the Deployments' own controller changes their resourceVersions.
	for _, namespace := range []string{"cart", "shop"} {
		u.spoke.Kubectl("rollout", "status", "deployment", "-n", namespace).OK("successfully rolled out")
	}
	return u
}

func (u upgrade) object(sync, kind, name string) harness.Object {
	return u.apps[sync].Object(u.spoke, kind, name)
}

// The steps share one fleet, and the first must come before any that changes it.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	u := loadFirstRelease(t)
	u.startChangesNothing(t)
	u.holdsStay(t)
	u.theOldDefaultGoesOnce(t)
	u.aClusterWithinItsGraceIsHeld(t)
	u.rollbackGoesOn(t)
	u.pruningGoesOn(t)
	u.thePasswordStays(t)
	u.emptyingIsHeld(t)
}

func (u upgrade) startChangesNothing(t *testing.T) {
	t.Helper()
	t.Log("Today's controller rewrites no object, and goes on with the renewed token.")
	t.Log("It makes a release only for the chart that draws a password, and applies that Secret as it is.")
	untouched := append(slices.Clone(u.delivered), u.Hub.Object("Secret", harness.Namespace, "spoke-1-token"))
	state := func() map[string]string {
		state := map[string]string{
			"releases": u.Hub.Kubectl("get", "syncreleases,bundles", "-n", harness.Namespace, "-o", "name", "-l", v1alpha1.SyncLabel+"!=login").OK().Stdout,
		}
		for _, o := range untouched {
			state[o.String()] = o.Get().GetResourceVersion()
		}
		return state
	}
	before, since := state(), u.spoke.Mark()

	u.Controller.Start()
	for _, name := range firstReleaseSyncs {
		u.apps[name].Settle()
	}
	// The kubeconfig's own token is not valid, so only the renewed one can have reached the spoke.
	u.spoke.Wait(harness.Ready, tokenRenewed)
	for _, name := range []string{"cart", "login", "shop"} {
		u.apps[name].WaitReady()
	}
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("the upgrade changed resourceVersions or releases (-before +after):\n%s", diff)
	}
	since().Writes().Where(func(r harness.Request) bool {
		return r.Namespace != "login" && !strings.HasPrefix(r.Name, "nave-render-") &&
			(r.Verb != "update" || !strings.HasPrefix(r.Name, "nave-inventory-"))
	}).WantNone(t)
}

func (u upgrade) holdsStay(t *testing.T) {
	t.Helper()
	t.Log("What was held or rolled back stays so, and an approval still lets it go.")
	u.apps["blog"].Wait(harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonRolledBack))
	u.object("blog", "ConfigMap", "post").WantValue("data.key", "first")
	u.apps["db"].Wait(pruneHeld("PersistentVolumeClaim db/data"))

	reports := u.apps["reports"]
	reports.Wait(pruneHeld("and 5 more", "more than 50% of the 7 objects"))
	approveHolds(u.Fleet, reports, "--yes").OK()
	mapsOn(reports, u.spoke, "mon", "tue", "wed", "thu", "fri", "sat").WaitGone()
	reports.WaitReady()
}

func (u upgrade) theOldDefaultGoesOnce(t *testing.T) {
	t.Helper()
	t.Log("The stored maxClusters of 1 has become 0, but a 1 that somebody chooses now stays.")
	const maxClusters = "spec.unselect.maxClusters"
	for _, name := range firstReleaseSyncs {
		u.Hub.Object("Sync", harness.Namespace, name).WantValue(maxClusters, "0")
	}
	u.apps["reports"].Edit(oneMayLeave)
	u.Controller.Restart()
	u.apps["reports"].SettlePlan()
	u.Hub.Object("Sync", harness.Namespace, "reports").WantValue(maxClusters, "1")
}

func (u upgrade) aClusterWithinItsGraceIsHeld(t *testing.T) {
	t.Helper()
	t.Log("The first release would have emptied this cluster at the end of its grace.")
	edge, wantKept := u.apps["edge"], harness.Objects{u.object("edge", "ConfigMap", "routes")}.Remember()
	edge.Edit(unselectGrace(0))
	edge.Settle()
	edge.Wait(harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonRemovalHeld, "maxClusters lets 0 a day"))
	wantKept()
}

func (u upgrade) rollbackGoesOn(t *testing.T) {
	t.Helper()
	t.Log("A rollback to a stored release undoes the rename of the only workload, and asks nobody.")
	u.Nave("rollback", "cart", "-n", harness.Namespace, "--to", "1").OK()
	u.object("cart", "Deployment", "cart").WaitExists()
	u.object("cart", "Deployment", "cart-api").WaitGone()
}

func (u upgrade) pruningGoesOn(t *testing.T) {
	t.Helper()
	t.Log("A removal and a rename of the only workload are pruned unasked.")
	shop := u.apps["shop"]
	shop.Push(harness.Files{
		"shop/kustomization.yaml": manifest.Kustomization("web.yaml") +
			"configMapGenerator: [{name: settings, literals: [colour=red]}]\n",
		"shop/web.yaml": manifest.Deployment("storefront", "web:2"),
	}, "shop/banner.yaml")
	shop.WaitReady()
	u.object("shop", "Deployment", "storefront").WaitExists()
	harness.Objects{u.object("shop", "Deployment", "web"), u.object("shop", "ConfigMap", "banner")}.WaitGone()
}

func (u upgrade) thePasswordStays(t *testing.T) {
	t.Helper()
	t.Log("A change of values renders the chart anew, and keeps the password that the first release generated.")
	secret := u.object("login", "Secret", "login")
	u.apps["login"].Push(harness.Files{"login/values.yaml": "user: bob\n"})
	u.apps["login"].WaitReady()
	secret.WantValue("data.user", inBase64("bob"))
	secret.WantValue("data.password", inBase64("GURrU1HxMbCO"))
}

func (u upgrade) emptyingIsHeld(t *testing.T) {
	t.Helper()
	t.Log("Neither a mistyped selector nor the deletion of a stored Sync empties the cluster.")
	login, db := u.apps["login"], u.apps["db"]
	wantKept := harness.Objects{
		u.object("login", "Secret", "login"),
		u.object("db", "ConfigMap", "settings"), u.object("db", "PersistentVolumeClaim", "data"),
	}.Remember()

	login.Edit(func(s *v1alpha1.Sync) {
		harness.Selecting("env", "pord")(s)
		unselectGrace(0)(s)
	})
	db.Delete()
	login.Wait(removalHeld)
	db.Wait(deletionHeld)
	login.Settle()
	db.Settle()
	wantKept()
}
