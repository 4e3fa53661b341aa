package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// bystanders keep what a test removes below the share that is held anyway.
var bystanders = manifest.Join(manifest.ConfigMap("a"), manifest.ConfigMap("b"), manifest.Deployment("other", "other:1"))

// createOwned creates an object as a controller does for its owner.
func (p *plot) createOwned(owner harness.Object, kind, name, text string) harness.Object {
	p.t.Helper()
	p.kubectl(text, "create", "-f", "-")
	o := owner.Get()
	p.live(kind, name).Patch("operator", fmt.Sprintf(`{metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]}}`,
		o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID()))
	return p.live(kind, name)
}

func (p *plot) installGadgets() {
	p.t.Helper()
	p.spoke.Apply(p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")))
	// `kubectl wait` fails on a new CRD whose conditions are still null.
	p.live("CustomResourceDefinition", "gadgets."+p.group()).WaitValue(`status.conditions[?(@.type=="Established")].status`, "True")
}

// claimingStatefulSet has the claim data-db-0, which goes with it.
func claimingStatefulSet(size string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: "db:1"}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}
`, size)
}

func TestWhateverTakesAClaimAlongIsHeldAndNamesIt(t *testing.T) {
	p := newPlot(t)
	p.installGadgets()
	p.sync(manifest.Join(bystanders, p.gadget("v1", ""), claimingStatefulSet("1Gi")))
	p.Wait(harness.Synced)
	between := p.createOwned(p.liveGadget(), "ConfigMap", "between", manifest.ConfigMap("between"))
	claims := harness.Objects{p.createOwned(between, "PersistentVolumeClaim", "far", prunableClaim("far")), p.live("PersistentVolumeClaim", "data-db-0")}
	claims[1].WaitValue("metadata.ownerReferences[0].kind", "StatefulSet")
	wantKept := claims.Remember()

	p.push(bystanders)
	p.Wait(pruneHeld("and 1 more", "and with it PersistentVolumeClaim"))
	approveHolds(p.f, p.App).Exits(1, "/far, with Gadget", "/data-db-0, with StatefulSet", "/between, with Gadget", "1 Pod")

	t.Log("A claim that has come since voids the approval.")
	shown := p.target().Get().Status.Hold.ID
	late := p.createOwned(between, "PersistentVolumeClaim", "late", prunableClaim("late"))
	approveHolds(p.f, p.App, "--hold", shown).OK()
	p.target().WaitFor(func(target *v1alpha1.SyncTarget) error {
		if hold := target.Status.Hold; hold == nil || hold.ID == shown {
			return fmt.Errorf("the hold is %+v", hold)
		}
		return nil
	})
	wantKept()
	approveHolds(p.f, p.App, "--yes").OK("/late")
	harness.Objects{p.liveGadget(), p.live("StatefulSet", "db"), claims[1]}.WaitGone()
	late.WaitGone()
}

func TestAResourceThatOwnsASecretIsHeld(t *testing.T) {
	p := newPlot(t)
	p.installGadgets()
	p.sync(manifest.Join(bystanders, p.gadget("v1", "")))
	p.WaitReady()
	key := p.createOwned(p.liveGadget(), "Secret", "key", manifest.Secret("key", "drawn", "at random"))
	wantKept := harness.Objects{p.liveGadget(), key}.Remember()

	p.push(bystanders)
	p.Wait(pruneHeld("takes Secret " + p.namespace + "/key along"))
	wantKept()
	p.f.Nave("approve", p.Name, "--yes").OK()
	p.liveGadget().WaitGone()
}

func TestAResourceWithAFinalizerIsHeldUnlessItsKindIsAllowed(t *testing.T) {
	p := newPlot(t)
	p.installGadgets()
	needy := manifest.Annotated(p.gadget("v1", ""), "config.kubernetes.io/depends-on", "/namespaces/"+p.namespace+"/ConfigMap/needed")
	p.sync(manifest.Join(bystanders, needy, manifest.ConfigMap("needed")))
	p.WaitReady()
	p.liveGadget().Patch("operator", `{metadata: {finalizers: [example.com/cloud]}}`)
	wantKept, wantNeededKept := harness.Objects{p.liveGadget()}.Remember(), harness.Objects{p.live("ConfigMap", "needed")}.Remember()

	p.push(bystanders)
	p.Wait(pruneHeld("has a finalizer"))
	wantKept()
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Prune.Allow = []v1alpha1.GroupKind{{Group: p.group(), Kind: "Gadget"}} })
	p.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonProgressing, "Gadget"))
	p.Settle()
	wantNeededKept()
	p.liveGadget().Patch("operator", `{metadata: {finalizers: null}}`)
	p.WaitReady()
	p.live("ConfigMap", "needed").WantAbsent()
}

func TestAnObjectOutlastsWhatDependsOnItOrIsInALaterStage(t *testing.T) {
	p := newPlot(t)
	slow := manifest.Annotated(manifest.ConfigMap("slow"), "config.kubernetes.io/depends-on", "/namespaces/"+p.namespace+"/Secret/needed")
	early := manifest.Annotated(manifest.ConfigMap("early"), v1alpha1.StageAnnotation, "-1")
	p.sync(manifest.Join(bystanders, slow, manifest.Secret("needed"), early))
	p.WaitReady()
	p.live("ConfigMap", "slow").Patch("operator", `{metadata: {finalizers: [example.com/slow]}}`)
	later := harness.Objects{p.live("Secret", "needed"), p.live("ConfigMap", "early")}
	wantKept := later.Remember()

	p.push(bystanders)
	p.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonProgressing, "slow"))
	p.Settle()
	wantKept()
	p.live("ConfigMap", "slow").Patch("operator", `{metadata: {finalizers: null}}`)
	p.WaitReady()
	later.WantAbsent()
}

// syncClaimingStatefulSet delivers one that may be recreated, and returns the claim that it owns.
func (p *plot) syncClaimingStatefulSet() harness.Object {
	p.sync(recreating(claimingStatefulSet("1Gi")))
	p.Wait(harness.Synced)
	claim := p.live("PersistentVolumeClaim", "data-db-0")
	claim.WaitValue("metadata.ownerReferences[0].kind", "StatefulSet")
	return claim
}

func TestARecreatedStatefulSetKeepsItsClaims(t *testing.T) {
	p := newPlot(t)
	claim := p.syncClaimingStatefulSet()
	wantKept := harness.Objects{claim}.Remember()

	p.push(recreating(claimingStatefulSet("2Gi")))
	db := p.live("StatefulSet", "db")
	db.WaitValue("spec.volumeClaimTemplates[0].spec.resources.requests.storage", "2Gi")
	claim.WaitValue("metadata.ownerReferences[0].uid", string(db.UID()))
	wantKept()
}

func TestRecreatingAGuardedObjectIsHeld(t *testing.T) {
	p := newPlot(t)
	typed := func(kind string) string {
		return recreating(manifest.Secret("keys", "a", "1") + "type: example.com/" + kind + "\n")
	}
	p.sync(typed("old"))
	p.WaitReady()
	keys := p.live("Secret", "keys")
	keys.Patch("kubectl-patch", `{stringData: {password: by-hand}}`)
	wantKept := harness.Objects{keys}.Remember()

	p.push(typed("new"))
	p.Wait(pruneHeld("replacing Secret", "not in Git"), harness.Not(v1alpha1.ConditionReady))
	wantKept()
	approveHolds(p.f, p.App, "--yes").OK("delete and create anew 1 object")
	p.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	keys.WantValue("type", "example.com/new")
}

func TestANamespaceShowsWhatItHoldsAndNeverTakesAKeepAlong(t *testing.T) {
	f := harness.Shared(t)
	name := f.NewName()
	app, spoke := readyOnOneSpoke(f, harness.Files{
		"ns.yaml": manifest.Namespace(name), "a.yaml": manifest.In("default", manifest.ConfigMap(name)),
	}, harness.AsWritten)
	spoke.Apply(manifest.In(name, prunableClaim("data")))
	claim := spoke.Object("PersistentVolumeClaim", name, "data")
	wantKept := harness.Objects{spoke.Object("Namespace", "", name), claim}.Remember()

	app.Push(nil, "ns.yaml")
	app.Wait(pruneHeld("PersistentVolumeClaim " + name + "/data"))
	claim.Patch("kubectl-annotate", `{metadata: {annotations: {helm.sh/resource-policy: keep}}}`)
	approveHolds(f, app, "--yes").OK("PersistentVolumeClaim " + name + "/data, with Namespace " + name)
	app.WaitReady()
	wantKept()
}

func TestOtherToolsMarksProtectFromDeletion(t *testing.T) {
	p := newPlot(t)
	const options = "argocd.argoproj.io/sync-options"
	p.sync(manifest.Join(bystanders, manifest.ConfigMap("live"),
		manifest.Annotated(manifest.ConfigMap("flux"), "kustomize.toolkit.fluxcd.io/prune", "disabled"),
		manifest.Labelled(manifest.ConfigMap("flux-label"), "kustomize.toolkit.fluxcd.io/prune", "disabled"),
		manifest.Annotated(manifest.ConfigMap("argo"), options, "Replace=true,Prune=false"),
		manifest.Annotated(manifest.ConfigMap("argo-delete"), options, "Delete=false"),
		manifest.Annotated(manifest.ConfigMap("helm"), "helm.sh/resource-policy", "keep"),
		manifest.Annotated(manifest.ConfigMap("confirm"), options, "Prune=confirm"),
	))
	p.WaitReady()
	p.kubectl("", "label", "configmap/live", "kustomize.toolkit.fluxcd.io/prune=disabled")
	p.wantQuiet()
	kept := mapsOn(p.App, p.spoke, "live", "flux", "flux-label", "argo", "argo-delete", "helm")
	wantKept := kept.Remember()

	p.push(bystanders)
	p.Wait(pruneHeld("/confirm is held", "Prune=confirm"))
	approveHolds(p.f, p.App, "--yes").OK()
	p.WaitReady()
	p.live("ConfigMap", "confirm").WantAbsent()
	wantReleased(kept...)
	wantKept()
}

func TestOtherToolsMarksProtectFromChange(t *testing.T) {
	p := newPlot(t)
	const ssa, reconcile = "kustomize.toolkit.fluxcd.io/ssa", "kustomize.toolkit.fluxcd.io/reconcile"
	content := func(value string) string {
		return manifest.Join(
			manifest.Annotated(manifest.Secret("adopted", "password", value), ssa, "IfNotPresent"),
			manifest.Annotated(manifest.Secret("created", "password", value), ssa, "IfNotPresent"),
			manifest.Annotated(manifest.ConfigMap("ignored"), ssa, "Ignore"),
			manifest.Annotated(manifest.ConfigMap("merged", "key", value), ssa, "Merge"),
			manifest.ConfigMap("paused", "key", value),
		)
	}
	p.kubectl(manifest.Secret("adopted", "password", "rotated"), "create", "-f", "-")
	p.kubectl(manifest.Annotated(manifest.ConfigMap("paused", "key", "by hand"), reconcile, "disabled"), "create", "-f", "-")
	p.sync(content("first"))
	p.WaitReady()
	p.live("Secret", "created").Patch("kubectl-patch", `{stringData: {password: rotated}}`)
	p.live("ConfigMap", "merged").Patch("kubectl-patch", `{data: {extra: stays}}`)

	p.push(content("second"))
	p.WaitReady()
	p.wantQuiet()
	harness.Objects{p.live("Secret", "adopted"), p.live("Secret", "created")}.WantValue("data.password", "cm90YXRlZA==")
	p.live("ConfigMap", "merged").WantValue("data", `{"extra":"stays","key":"second"}`)
	p.live("ConfigMap", "paused").WantValue("data.key", "by hand")
	p.live("ConfigMap", "ignored").WantAbsent()
	if protected := p.target().Get().Status.Protected; len(protected) != 4 {
		t.Errorf("the status names %v as protected, want all but the merged one", protected)
	}

	p.kubectl("", "annotate", "configmap/paused", reconcile+"-")
	p.live("ConfigMap", "paused").WaitValue("data.key", "second")
	p.live("Secret", "created").Delete()
	p.live("Secret", "created").WaitValue("data.password", "c2Vjb25k")
}

func TestHooksForDeletionsAndFailuresDoNotRunAtADelivery(t *testing.T) {
	p := newPlot(t)
	all := []string{manifest.ConfigMap("a")}
	var jobs harness.Objects
	for event, key := range map[string]string{"PostDelete": "argocd.argoproj.io/hook", "SyncFail": "argocd.argoproj.io/hook", "pre-delete": "helm.sh/hook"} {
		name := strings.ToLower(event)
		all, jobs = append(all, manifest.Annotated(batchJob(name, "job:1"), key, event)), append(jobs, p.live("Job", name))
	}
	p.sync(manifest.Join(all...))
	p.WaitReady()
	jobs.WantAbsent()
}

func TestAStatefulSetThatWouldNotAdoptItsPodsIsRecreatedOnlyWithAnApproval(t *testing.T) {
	p := newPlot(t)
	claim := p.syncClaimingStatefulSet()
	wantKept := harness.Objects{claim, p.live("StatefulSet", "db")}.Remember()

	p.push(recreating(strings.ReplaceAll(claimingStatefulSet("1Gi"), "app: db", "app: postgres")))
	p.Wait(pruneHeld("replacing StatefulSet", "data-db-0"))
	wantKept()
}

func TestIgnoringAllDataMakesNoKeyOfASecretNaves(t *testing.T) {
	p := newPlot(t)
	login := func(version string) string {
		return manifest.Labelled(manifest.Secret("login", "user", "shop"), "version", version)
	}
	p.sync(manifest.Join(manifest.ConfigMap("a"), login("one")), func(s *v1alpha1.Sync) {
		s.Spec.Drift.Ignore = []v1alpha1.IgnoreRule{{Paths: []string{"/data"}}}
	})
	p.WaitReady()
	live := p.live("Secret", "login")
	live.Patch("kubectl-patch", `{stringData: {password: by-hand}}`)
	p.push(manifest.ConfigMap("a"), login("two"))
	live.WaitValue("metadata.labels.version", "two")

	p.push(manifest.ConfigMap("a"))
	p.Wait(pruneHeld("not in Git"))
	live.WantValue("data.password", inBase64("by-hand"))
}

func TestAScaleDownThatDeletesClaimsIsHeld(t *testing.T) {
	p := newPlot(t)
	scaled := func(replicas int) string {
		set := strings.Replace(claimingStatefulSet("1Gi"), "whenDeleted", "whenScaled", 1)
		return set + fmt.Sprintf("  podManagementPolicy: Parallel\n  replicas: %d\n", replicas)
	}
	p.sync(scaled(2))
	first, second := p.live("PersistentVolumeClaim", "data-db-0"), p.live("PersistentVolumeClaim", "data-db-1")
	harness.Objects{first, second}.WaitExists()
	wantFirstKept, wantSecondKept := harness.Objects{first}.Remember(), harness.Objects{second}.Remember()

	p.push(scaled(1))
	p.Wait(pruneHeld("data-db-1", "whenScaled"))
	p.live("StatefulSet", "db").WantValue("spec.replicas", "2")
	wantSecondKept()
	approveHolds(p.f, p.App, "--yes").OK("data-db-1")
	p.live("StatefulSet", "db").WaitValue("spec.replicas", "1")

	first.Patch("kubectl-annotate", `{metadata: {annotations: {nave.dev/prune: keep}}}`)
	p.push(scaled(0))
	p.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonApplyFailed, "not scaled down", "data-db-0"))
	wantFirstKept()
}

func TestAConfigMapThatWasFilledByHandIsGuarded(t *testing.T) {
	p := newPlot(t)
	empty := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: state}\n"
	p.sync(manifest.Join(manifest.ConfigMap("a"), empty))
	p.WaitReady()
	state := p.live("ConfigMap", "state")
	state.Patch("kubectl-patch", `{data: {key: by-hand}}`)

	p.push(manifest.ConfigMap("a"))
	p.Wait(pruneHeld("not in Git"))
	state.WantValue("data.key", "by-hand")
}
