package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// hook annotates a manifest as a Bundle of format 1 or 2 has the hooks of a chart with some output.
func hook(stage, output, m string) string {
	return inStage(stage, manifest.Annotated(m, v1alpha1.HookAnnotation, output))
}

func generating(pointers, m string) string {
	return manifest.Annotated(m, v1alpha1.GeneratedAnnotation, pointers)
}

func TestHooksRunAgainInOrderAndAFailureStopsLaterStages(t *testing.T) {
	p := newPlot(t)
	output := func(name, image string) string {
		return manifest.Join(
			hook("-2", name, manifest.ConfigMap("script")), hook("-1", name, batchJob("migrate", image)),
			manifest.ConfigMap("app", "output", name), hook("1", name, batchJob("notify", "job:1")))
	}
	migrate, app := p.live("Job", "migrate"), p.live("ConfigMap", "app")
	// A mark that no inventory backs must not make it pass for an earlier run.
	p.kubectl(manifest.Annotated(batchJob("migrate", "job:0"), v1alpha1.OwnerAnnotation, "other/team/batch"), "create", "-f", "-")
	p.sync(output("one", "job:1"))
	p.waitRefused(v1alpha1.ReasonApplyFailed, "migrate", "is no hook")
	migrate.Patch("helm", `metadata: {annotations: {helm.sh/hook: pre-install}}`)
	p.WaitReady()
	p.wantQuiet()

	since := p.spoke.Mark()
	p.push(output("two", "job:1"))
	p.WaitReady()
	var order []string
	for _, r := range since().In(p.namespace).Verb("delete", "patch") {
		order = append(order, r.Verb+" "+r.Name)
	}
	if want := []string{"delete migrate", "patch migrate", "patch app", "delete notify", "patch notify"}; !slices.Equal(slices.Compact(order), want) {
		t.Errorf("the order was %q, want %q", order, want)
	}

	// Neither a lost inventory nor the deletion of a finished hook runs one again.
	wantKept := harness.Objects{migrate, p.live("Job", "notify")}.Remember()
	p.spoke.Object("Secret", harness.Namespace, p.target().Inventories()[0].Name).Delete()
	p.Settle()
	p.WaitReady()
	wantKept()
	p.Settle()
	migrate.Delete()
	p.wantQuiet()
	migrate.WantAbsent()

	wantKept = harness.Objects{p.live("Job", "notify")}.Remember()
	p.push(output("three", "broken"))
	p.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnhealthy, "migrate", "BackoffLimitExceeded"))
	failed := migrate.UID()
	p.Settle()
	if migrate.UID() != failed {
		t.Error("the failed hook ran again unasked")
	}
	migrate.Delete()
	migrate.WaitValue("status.failed", "1")
	app.WantValue("data.output", "two")
	wantKept()

	p.push(output("four", "job:2"))
	p.WaitReady()
	app.WantValue("data.output", "four")
}

// hookPod runs until finish is called for it.
func hookPod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec: {restartPolicy: Never, containers: [{name: main, image: web}]}\n"
}

func (p *plot) finish(pod string) {
	p.t.Helper()
	p.live("Pod", pod).WaitValue("status.phase", "Running")
	p.live("Pod", pod).Patch("process", `metadata: {annotations: {example.com/exit: "true"}}`)
}

func TestRepairWaitsForTheHooks(t *testing.T) {
	p := newPlot(t)
	app := manifest.Join(manifest.Deployment("worker", "worker:1"), manifest.ConfigMap("settings"))
	p.sync(app)
	p.WaitReady()
	worker := p.live("Deployment", "worker")
	wantLeftFor := func(hook string) {
		t.Helper()
		p.live("Pod", hook).WaitValue("status.phase", "Running")
		p.Settle()
		worker.WantValue("spec.replicas", "0")
	}

	p.push(app, hook("-2", "one", hookPod("drain")), hook("-1", "one", hookPod("migrate")))
	p.live("Pod", "drain").WaitExists()
	worker.Patch("kubectl", `spec: {replicas: 0}`)
	p.live("ConfigMap", "settings").Delete()
	p.live("ConfigMap", "settings").WaitExists()
	wantLeftFor("drain")
	p.finish("drain")
	wantLeftFor("migrate")
	p.finish("migrate")
	worker.WaitValue("spec.replicas", "1")
	p.WaitReady()
}

func TestAPodHookMustFinishAndIsThenReplaced(t *testing.T) {
	p := newPlot(t)
	pod := hookPod("check")
	running := func() string {
		t.Helper()
		p.live("Pod", "check").WaitValue("status.phase", "Running")
		p.Settle()
		p.target().Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonProgressing, "check", "has not finished"))
		p.live("ConfigMap", "app").WantAbsent()
		return string(p.live("Pod", "check").UID())
	}
	p.sync(manifest.Join(hook("-1", "one", pod), manifest.ConfigMap("app")))
	first := running()
	p.push(hook("-1", "two", pod), manifest.ConfigMap("app"))
	p.waitRefused(v1alpha1.ReasonProgressing)
	p.Settle()
	p.live("Pod", "check").WantValue("metadata.uid", first)
	p.finish("check")
	p.live("Pod", "check").WaitFor(func(obj *unstructured.Unstructured) error {
		if string(obj.GetUID()) == first {
			return errors.New("it is the first run")
		}
		return nil
	})
	running()
}

func TestGeneratedFieldsAreSetOnlyWhereTheyAreMissing(t *testing.T) {
	p := newPlot(t)
	login := p.live("Secret", "login")
	p.kubectl(manifest.Secret("login", "user", "shop", "password", "from-helm", "old", "x"), "create", "--field-manager=helm", "-f", "-")
	p.sync(generating(`["/stringData/password"]`, manifest.Secret("login", "user", "shop", "password", "one")))
	p.WaitReady()
	login.WantValue("data.password", inBase64("from-helm"))
	login.WantValue("data.old", inBase64("x"))

	p.push(generating(`["/stringData/password","/stringData/token"]`, manifest.Secret("login", "user", "admin", "password", "three", "token", "three")))
	p.WaitReady()
	login.WantValue("data.user", inBase64("admin"))
	login.WantValue("data.password", inBase64("from-helm"))
	login.WantValue("data.token", inBase64("three"))

	login.Patch("kubectl-edit", `stringData: {password: by-hand}`)
	p.wantQuiet()
	login.WantValue("data.password", inBase64("by-hand"))
	login.Patch("kubectl-edit", `data: {token: null}`)
	login.WaitValue("data.token", inBase64("three"))
	login.WantValue("data.password", inBase64("by-hand"))
	login.Delete()
	login.WaitValue("data.password", inBase64("three"))
}

func TestAFailedHookThatDeletesItselfRunsAgainOnlyWhenAsked(t *testing.T) {
	p := newPlot(t)
	since := p.spoke.Mark()
	wantRuns := func(want int) {
		t.Helper()
		p.f.Eventually(func() error {
			if runs := since().In(p.namespace).Verb("patch"); len(runs) != want {
				return fmt.Errorf("want %d runs, got:%s", want, runs)
			}
			return nil
		})
		p.live("Job", "notify").WaitValue("status.failed", "1")
		p.target().Wait(harness.Synced, harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "BackoffLimitExceeded"))
		p.live("Job", "notify").Delete() // As the cluster would, an hour later.
		p.target().Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "failed, and has been deleted"))
	}
	p.sync(hook("1", "one", batchJob("notify", "broken", "ttlSecondsAfterFinished: 3600")))
	wantRuns(1)
	p.SettlePlan()
	wantRuns(2)
}
