//go:build servers

package servers

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// Gitea takes seconds to start, so one serves all.
func TestWithGitea(t *testing.T) {
	f, started := harness.Shared(t), startGitea(t)
	for name, test := range map[string]func(*harness.Fleet, *gitea){
		"a token fetches over HTTPS until it is replaced": fetchWithToken,
		"a push arrives by webhook through nginx":         pushByWebhook,
		"a commit shows how it fares":                     commitStatus,
		"a pull request has a preview until it closes":    previewPullRequests,
		"a chart that Helm pushed is delivered":           chartFromRegistry,
	} {
		t.Run(name, func(t *testing.T) {
			g := *started
			g.t = t
			test(f.For(t), &g)
		})
	}
}

func fetchWithToken(f *harness.Fleet, g *gitea) {
	repo := g.newRepository(f, colour("red"))
	secret, ref := repo.Secret(g.login(g.token("read:repository")))
	app := repo.Register(repo.onGitea, func(s *v1alpha1.GitSource) { s.Spec.SecretRef = ref }).NewApp(harness.Only(f.Spokes[0]))
	app.WaitReady()
	settings := app.Object(f.Spokes[0], "ConfigMap", "settings")

	pinned := repo.Commit(colour("blue"))
	repo.Commit(colour("green"))
	repo.Git("tag", "--message", "Release", "v1.0.0")
	repo.Commit(colour("black"))
	repo.publish("main", "v1.0.0")
	for want, ref := range map[string]v1alpha1.GitRef{"blue": {Commit: pinned}, "green": {SemVer: "1.x"}, "black": {Branch: "main"}} {
		repo.Edit(func(s *v1alpha1.GitSource) { s.Spec.Ref = &ref })
		settings.WaitValue("data.colour", want)
	}

	secret.Patch("test", "stringData: {password: wrong}")
	repo.Wait(harness.Not(v1alpha1.ConditionReady).Because("", "refused the credentials"))
}

func pushByWebhook(f *harness.Fleet, g *gitea) {
	repo, front := g.newRepository(f, colour("red")), startNginx(g.t, f.Controller.WebhookURL(), "")
	_, token := repo.Secret(map[string]string{"token": "sesame"})
	// The source polls once an hour.
	app := repo.Register(repo.onGitea, repo.Credentials(g.login(g.admin)), func(s *v1alpha1.GitSource) { s.Spec.WebhookSecretRef = token }).
		NewApp(harness.Only(f.Spokes[0]))
	app.WaitReady()
	for i, encoding := range []string{"json", "form"} {
		var hook struct{ ID int }
		g.call(http.MethodPost, repo.api+"/hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["push"],
			"config": {"url": %q, "content_type": %q, "secret": "sesame"}}`, front.url(), encoding), &hook)
		repo.Commit(colour(fmt.Sprint(i)))
		repo.publish("main")
		app.WaitReady()
		g.call(http.MethodDelete, fmt.Sprint(repo.api, "/hooks/", hook.ID), "", nil)
	}
	app.Object(f.Spokes[0], "ConfigMap", "settings").WantValue("data.colour", "1")
}

func commitStatus(f *harness.Fleet, g *gitea) {
	repo := g.newRepository(f, colour("red"))
	repo.Register(repo.onGitea, repo.Credentials(g.login(g.token("write:repository"))), func(s *v1alpha1.GitSource) {
		s.Spec.CommitStatus = &v1alpha1.CommitStatus{Provider: v1alpha1.ProviderGitea}
	}).NewApp(harness.Only(f.Spokes[0]))
	repo.waitStatus(f, "success", "1/1")
	for _, step := range []struct{ manifest, state, words string }{
		{manifest.Deployment("web", "broken"), "pending", "0/1"}, {"{", "failure", ""},
	} {
		repo.Commit(harness.Files{"web.yaml": step.manifest})
		repo.publish("main")
		repo.Fetch()
		repo.waitStatus(f, step.state, step.words)
	}
}

func chartFromRegistry(f *harness.Fleet, g *gitea) {
	source := f.NewSource(harness.Files{
		"shop/Chart.yaml":       "apiVersion: v2\nname: shop\nversion: 1.0.0+build.7\n",
		"shop/templates/a.yaml": manifest.ConfigMap("shop", "colour", "{{ .Values.colour }}"),
		"values/values.yaml":    "colour: red\n",
	})
	dir, registry := g.t.TempDir(), "oci://"+g.address+"/"+owner
	helm := func(args ...string) {
		g.t.Helper()
		harness.Run(g.t, os.Getenv("HELM"), append(args, "--registry-config", filepath.Join(dir, "logins.json"))...).OK()
	}
	helm("package", filepath.Join(source.Repo.Dir(), "shop"), "--destination", dir)
	helm("push", filepath.Join(dir, "shop-1.0.0+build.7.tgz"), registry, "--ca-file", g.path("tls.crt"), "--username", owner, "--password", g.admin)

	secret, ref := source.Secret(g.login("wrong"))
	app := source.NewApp(harness.Only(f.Spokes[0]), harness.Path("values"), func(s *v1alpha1.Sync) {
		s.Spec.Helm = &v1alpha1.Helm{
			Chart: &v1alpha1.HelmChart{URL: registry, Name: "shop", Version: "1.0.0+build.7", SecretRef: ref}, ValuesFiles: []string{"values.yaml"},
		}
	})
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed, "401"))
	secret.Patch("test", fmt.Sprintf("stringData: {password: %q}", g.token("read:package")))
	app.Reconcile()
	app.WaitReady()
	app.Object(f.Spokes[0], "ConfigMap", "shop").WantValue("data.colour", "red")
}
