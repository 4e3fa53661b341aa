package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func TestBrokenCommitIsNamedAndDeletesNothing(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"apps/a.yaml": manifest.ConfigMap("a", "colour", "red"), "apps/b.yaml": manifest.ConfigMap("b")})
	app.WaitReady()
	wantKept, since := app.Everywhere("ConfigMap", "a", "b").Remember(), f.Mark()

	app.Push(harness.Files{"apps/a.yaml": manifest.ConfigMap("a", "colour", "blue"), "apps/b.yaml": "kind: ConfigMap\n  metadata: [\n"})
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed, "apps/b.yaml"), harness.Is(v1alpha1.ConditionStalled))
	app.WaitEvent(v1alpha1.ReasonRenderFailed, "apps/b.yaml")
	app.Settle()
	since().In(app.Namespace).Writes().WantNone(t)

	app.Push(harness.Files{"apps/b.yaml": manifest.ConfigMap("b")})
	app.WaitReady()
	app.Everywhere("ConfigMap", "a").WantValue("data.colour", "blue")
	wantKept()
}

func TestWrongGitPasswordIsNamedAndDeletesNothing(t *testing.T) {
	f := harness.Shared(t)
	source := f.NewRepo(gitserver.Options{Username: "reader", Password: "sesame"}, colour("red"))
	app := source.Register(source.Credentials(map[string]string{"username": "reader", "password": "sesame"})).NewApp()
	app.WaitReady()
	wantKept, since := app.Everywhere("ConfigMap", "settings").Remember(), f.Mark()

	secret := f.Hub.Object("Secret", source.Namespace, source.Name)
	secret.Patch(harness.Manager, "stringData: {password: barley}")
	source.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonAuthFailed))
	app.Wait(harness.Not(v1alpha1.ConditionSourceReady).Because("", "authentication failed"))
	source.Commit(colour("blue"))
	app.Settle()
	since().In(app.Namespace).Writes().WantNone(t)

	secret.Patch(harness.Manager, "stringData: {password: sesame}")
	app.Wait(harness.Ready, harness.Is(v1alpha1.ConditionSourceReady))
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "blue")
	wantKept()
}

func TestWrongSpokeTokenIsNamedAndDeletesNothing(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0].Dial()
	app := f.NewApp(colour("red"))
	app.WaitReady()
	wantKept := app.Everywhere("ConfigMap", "settings").Remember()

	secret := f.Hub.Object("Secret", harness.Namespace, spoke.Name)
	right := secret.Value("data.value")
	wrong := strings.ReplaceAll(string(spoke.Kubeconfig()), spoke.Config().BearerToken, "stale")
	secret.Patch(harness.Manager, fmt.Sprintf("stringData: {value: %q}", wrong))
	spoke.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonAuthFailed, "credentials"))
	app.Target(spoke).Wait(harness.Unknown(v1alpha1.ConditionReady).Because("", "credentials"))
	app.Push(colour("blue"))

	secret.Patch(harness.Manager, "data: {value: "+right+"}")
	app.WaitReady()
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "blue")
	wantKept()
}

func TestUnreachableSpokeIsNamedAndHoldsUpNoOther(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 2})
	up, down := f.Spokes[0], f.Spokes[1]
	app := f.NewApp(colour("red"))
	app.WaitReady()
	wantKept := app.Everywhere("ConfigMap", "settings").Remember()

	down.Stop()
	down.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, "connection refused"))
	down.WaitEvent(v1alpha1.ReasonUnreachable)
	app.Push(colour("blue"))
	app.Object(up, "ConfigMap", "settings").WaitValue("data.colour", "blue")
	app.Target(down).Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, "connection refused"))
	sync := app.Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, down.Name))
	if sync.Status.Clusters.Unreachable != 1 {
		t.Errorf("the counts are %+v, want one unreachable cluster", sync.Status.Clusters)
	}

	down.Restart()
	app.WaitReady()
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "blue")
	wantKept()
}

func TestASyncIsNotReadyForASourceThatWasNeverFetched(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), harness.Only(f.Spokes[0]))
	app.WaitReady()
	wantKept := harness.Objects{app.Object(f.Spokes[0], "ConfigMap", "settings")}.Remember()

	other := f.NewSource(colour("blue"), func(s *v1alpha1.GitSource) { s.Spec.Ref = &v1alpha1.GitRef{Branch: "missing"} })
	other.Wait(harness.Not(v1alpha1.ConditionReady))
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.SourceRef.Name = other.Name })
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSourceNotReady, "missing"))
	wantKept()
}

func TestTargetsAndReleasesThatLoseTheirLabelAreFoundAgain(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), harness.Only(f.Spokes[0]))
	app.WaitReady()
	f.Hub.Kubectl("label", "synctargets,syncreleases", "-n", harness.Namespace, "-l", v1alpha1.SyncLabel+"="+app.Name, v1alpha1.SyncLabel+"-").OK()
	app.Push(colour("blue"))
	app.WaitReady()
	app.Object(f.Spokes[0], "ConfigMap", "settings").WantValue("data.colour", "blue")
}
