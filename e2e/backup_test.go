package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// backups returns the copies of an object in the plot's namespace, as manifests. Without a kind, it returns all.
func (p *plot) backups(kind, name string) (manifests []string) {
	p.t.Helper()
	var list corev1.SecretList
	if err := p.spoke.Client.List(p.t.Context(), &list, client.InNamespace(harness.Namespace), client.MatchingFields{"type": "nave.dev/backup"}); err != nil {
		p.t.Fatal(err)
	}
	for _, secret := range list.Items {
		if !strings.Contains(secret.Name, strings.ToLower(kind)+"-"+p.namespace+"-"+name) {
			continue
		}
		r, err := gzip.NewReader(bytes.NewReader(secret.Data["object"]))
		if err != nil {
			p.t.Fatal(err)
		}
		text, err := io.ReadAll(r)
		if err != nil {
			p.t.Fatal(err)
		}
		manifests = append(manifests, string(text))
	}
	return manifests
}

// wantBackup returns the one copy of an object, which must have the text.
func (p *plot) wantBackup(kind, name, text string) string {
	p.t.Helper()
	all := p.backups(kind, name)
	if len(all) != 1 || !strings.Contains(all[0], text) {
		p.t.Fatalf("want one backup of %s %s with %s, got %q", kind, name, text, all)
	}
	return all[0]
}

func TestAWrongTargetNamespaceLosesNoValue(t *testing.T) {
	p := newPlot(t)
	p.kubectl(manifest.Join(manifest.Secret("db", "password", "old"), manifest.ConfigMap("settings", "a", "1", "extra", "2"),
		webWith("env: [{name: BY_HAND, value: x}]")), "create", "-f", "-")
	db, settings, web := p.live("Secret", "db"), p.live("ConfigMap", "settings"), p.live("Deployment", "web")
	wantKept := harness.Objects{db, settings, web}.Remember()
	right := p.f.NewName()
	into := func(namespace string) func(*v1alpha1.Sync) {
		return func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = namespace }
	}

	p.sync(manifest.Join(manifest.Secret("db", "password", "new"), manifest.ConfigMap("settings", "a", "1"), webWith()))
	p.WaitReady()
	p.WaitEvent("BackedUp", "Secret "+p.namespace+"/db", "nave-system/nave-backup-secret-", ".data.password")
	p.WaitEvent("BackedUp", "ConfigMap", ".data.extra")
	db.WantValue("data.password", "bmV3")

	p.Edit(into(right))
	p.Wait(pruneHeld("more than 50%"))
	for _, saved := range []string{p.wantBackup("Secret", "db", "b2xk"), p.wantBackup("ConfigMap", "settings", "extra"), p.wantBackup("Deployment", "web", "BY_HAND")} {
		p.kubectl(saved, "replace", "-f", "-")
	}
	p.WaitReady()
	wantKept()
	db.WantValue("data.password", "b2xk")
	settings.WantValue("data", `{"a":"1","extra":"2"}`)
	web.WantValue(webContainer+".env[*].name", "BY_HAND")

	t.Log("The objects are guarded again when the mistake is repeated.")
	p.Edit(into(p.namespace))
	p.Wait(pruneHeld("more than 50%"))
	db.WaitValue("data.password", "bmV3")
	p.Edit(into(right))
	p.Wait(pruneHeld("(and 2 more)", "restore its backup"))
	wantKept()
}

func TestCorrectingATargetNamespaceLeavesAnotherToolsObjects(t *testing.T) {
	p := newPlot(t)
	all := []string{manifest.Deployment("web", "web:1"), manifest.ConfigMap("a", "k", "1")}
	formerTool{manager: "helm"}.deliver(p, true, all...)
	wantKept := harness.Objects{p.live("Deployment", "web"), p.live("ConfigMap", "a")}.Remember()
	p.App = p.f.NewApp(harness.Files{"all.yaml": manifest.Join(all...)}, harness.Only(p.spoke))
	right := p.WaitReady().Spec.TargetNamespace

	p.Edit(func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = p.namespace })
	p.Wait(pruneHeld("more than 50%"))
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = right })
	p.Wait(pruneHeld("never completed", "nave.dev/prune=keep"))
	p.kubectl("", "annotate", "deployment/web", "configmap/a", "nave.dev/prune=keep")
	p.WaitReady()
	wantKept()
}

func TestRevertingARenameOntoAnObjectMadeByHandIsHeld(t *testing.T) {
	p := newPlot(t)
	p.kubectl(manifest.Deployment("worker", "legacy:1"), "create", "-f", "-")
	p.sync(manifest.Deployment("api", "api:1"))
	p.WaitReady()
	p.push(manifest.Deployment("worker", "api:1"))
	p.WaitReady()
	p.push(manifest.Deployment("api", "api:1"))
	p.Wait(pruneHeld("Deployment "+p.namespace+"/worker", "restore its backup"))
}

func TestAKeyThatAnAppWroteIntoAConfigMapIsNotLost(t *testing.T) {
	p := newPlot(t)
	rest := []string{manifest.ConfigMap("a"), manifest.ConfigMap("b")}
	p.sync(manifest.Join(append(rest, manifest.ConfigMap("x", "k", "1"), manifest.ConfigMap("y", "k", "1"))...))
	p.WaitReady()
	for _, name := range []string{"x", "y"} {
		p.live("ConfigMap", name).Patch("an-app", `{data: {state: mine}}`)
	}
	p.Settle()
	p.push(append(rest, manifest.ConfigMap("x", "k", "1", "state", "git"))...)
	p.Wait(pruneHeld("ConfigMap "+p.namespace+"/y", "a value that is not in Git"))
	p.wantBackup("ConfigMap", "x", "mine")
}

func TestACommitThatOverwritesAValueSetByHandLeavesABackup(t *testing.T) {
	onlyIfAbsent := func(m string) string { return manifest.Annotated(m, "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent") }
	for name, test := range map[string]struct{ kind, before, byHand, after, lost string }{
		"a blank gets a value": {
			"Secret", manifest.Secret("x", "k", ""), `{stringData: {k: mine}}`, manifest.Secret("x", "k", "changeme"), "bWluZQ==",
		},
		"a protective mark goes": {
			"Secret", onlyIfAbsent(manifest.Secret("x", "k", "first")), `{stringData: {k: mine}}`, manifest.Secret("x", "k", "first"), "bWluZQ==",
		},
		"a protective mark leaves a workload": {
			"Deployment", onlyIfAbsent(manifest.Deployment("x", "x:1")), `{spec: {minReadySeconds: 7}}`, manifest.Deployment("x", "x:1"), `"minReadySeconds":7`,
		},
		"an empty ConfigMap gets another key": {
			"ConfigMap", manifest.ConfigMap("x"), `{data: {k: mine}}`, manifest.ConfigMap("x", "other", "1"), "mine",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			p.sync(test.before)
			p.WaitReady()
			p.live(test.kind, "x").Patch("kubectl-patch", test.byHand)
			p.Settle()
			p.push(test.after)
			p.WaitReady()
			p.wantBackup(test.kind, "x", test.lost)
		})
	}
}

func TestRepairKeepsTheLastValueThatItTookFromEachKeyOfASecret(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Secret("x", "a", "git", "b", "git"))
	p.WaitReady()
	for _, edit := range [][2]string{{"a", "one"}, {"a", "two"}, {"b", "three"}} {
		p.kubectl(manifest.Secret("x", edit[0], edit[1]), "apply", "--server-side", "--force-conflicts", "-f", "-")
		p.live("Secret", "x").WaitValue("data", `{"a":"Z2l0","b":"Z2l0"}`)
		p.Settle()
	}
	if all := p.backups("Secret", "x"); len(all) != 2 || !strings.Contains(all[0]+all[1], `"a":"dHdv"`) || !strings.Contains(all[0]+all[1], `"b":"dGhyZWU="`) {
		t.Errorf("want the backups of a: two and b: three, got %q", all)
	}
}

func TestARefusedAdoptionLeavesNoBackup(t *testing.T) {
	p := newPlot(t)
	p.kubectl(manifest.Secret("x", "k", "old")+"immutable: true\n", "create", "-f", "-")
	p.sync(manifest.Secret("x", "k", "new"))
	p.waitRefused(v1alpha1.ReasonInvalidManifest, "immutable")
	// Each retry makes a copy, and deletes it once the apply is refused.
	p.f.Eventually(func() error {
		if all := p.backups("", ""); len(all) > 0 {
			return fmt.Errorf("want no backup, got %q", all)
		}
		return nil
	})
}

func TestAnApplyThatLosesNothingLeavesNoBackup(t *testing.T) {
	p := newPlot(t)
	same := []string{webWith("resources: {requests: {cpu: 0.5}}"), manifest.ConfigMap("settings", "a", "1")}
	p.kubectl(manifest.Join(append(slices.Clone(same), manifest.Secret("db", "a", "1", "extra", "2"))...), "apply", "-f", "-")
	formerTool{manager: "kustomize-controller", serverSide: true}.deliver(p, true, manifest.ConfigMap("from-flux", "a", "1"))
	same = append(same, manifest.ConfigMap("from-flux", "a", "2"))
	p.sync(manifest.Join(append(same, manifest.Secret("db", "a", "1"))...))
	p.WaitReady()
	p.push(append(same, manifest.Secret("db", "a", "changed"))...)
	p.WaitReady()
	if all := p.backups("", ""); len(all) > 0 {
		t.Errorf("want no backup, got %q", all)
	}
}

func TestDiffNamesTheValuesThatAnAdoptionWouldOverwrite(t *testing.T) {
	p := newPlot(t)
	p.App = previewable(t, p.f, mapFiles("a")).NewApp(harness.Only(p.spoke), func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = p.namespace })
	p.WaitReady()
	p.kubectl(manifest.Join(manifest.Secret("db", "password", "old"), manifest.ConfigMap("settings", "a", "1", "extra", "2"),
		webWith("env: [{name: BY_HAND, value: x}]")), "create", "-f", "-")
	p.Source.Draft(harness.Files{"more.yaml": manifest.Join(manifest.Secret("db", "password", "new"), manifest.ConfigMap("settings", "a", "1"), webWith())})
	p.Source.Nave("diff", "--live").Exits(1, "overwrites .data.password, after a backup", "overwrites .data.extra, after a backup",
		`overwrites .spec.template.spec.containers[name="main"].env[name="BY_HAND"], after a backup`)
}
