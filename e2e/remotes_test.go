package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func renderFailed(words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed, words...)
}

// opening is a change that gives a Sync a new Secret for the addresses under a URL.
func opening(f *harness.Fleet, url string, data map[string]string) func(*v1alpha1.Sync) {
	ref := newSecretRef(f, data)
	return func(s *v1alpha1.Sync) {
		s.Spec.Credentials = append(s.Spec.Credentials, v1alpha1.RemoteCredentials{URL: url, SecretRef: ref})
	}
}

func newSecretRef(f *harness.Fleet, data map[string]string) v1alpha1.LocalRef {
	name := f.NewName()
	f.Hub.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: harness.Namespace}, StringData: data})
	return v1alpha1.LocalRef{Name: name}
}

func remoteBase(name, value string) harness.Files {
	return harness.Files{name + "/kustomization.yaml": manifest.Kustomization("a.yaml"), name + "/a.yaml": manifest.ConfigMap(name, "colour", value)}
}

func TestRemoteBasesAndFilesAreDeliveredFromAllowedHostsAlone(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0]
	web := f.NewRepo(gitserver.Options{Username: "reader", Password: "sesame"}, remoteBase("moving", "red"))
	pinned := f.NewRepo(gitserver.Options{BearerToken: "other"}, remoteBase("pinned", "red"))
	loose := chartserver.StartRepository(chartserver.Options{})
	defer loose.Close()
	loose.Put("/loose.yaml", []byte(manifest.ConfigMap("loose", "colour", "red")))
	// The same server, under a name that the controller's flag does not allow.
	detour := httptest.NewServer(http.RedirectHandler(strings.Replace(loose.URL(), "127.0.0.1", "localhost", 1)+"/loose.yaml", http.StatusFound))
	defer detour.Close()
	f.Expose(loose.URL())
	f.Expose(detour.URL)

	listing := func(file string) harness.Files {
		return harness.Files{"kustomization.yaml": manifest.Kustomization(web.Repo.URL()+"//moving?ref=main", pinned.Repo.URL()+"//pinned?ref="+pinned.Revision, file)}
	}
	app := f.NewApp(listing(loose.URL()+"/loose.yaml"), harness.Only(spoke),
		opening(f, pinned.Repo.URL(), map[string]string{"bearerToken": "other"}))
	app.Wait(renderFailed("kustomization.yaml:", web.Repo.URL(), "401"))

	app.Edit(opening(f, web.Server.URL(), map[string]string{"username": "reader", "password": "sesame"}))
	app.WaitReady()
	moving := app.Object(spoke, "ConfigMap", "moving")
	all := harness.Objects{moving, app.Object(spoke, "ConfigMap", "pinned"), app.Object(spoke, "ConfigMap", "loose")}
	all.WantValue("data.colour", "red")
	wantKept := all.Remember()

	renders, asked := app.Renders(), pinned.Server.Requests()
	app.Push(harness.Files{"README.md": "Hello"})
	app.WaitReady()
	if app.Renders() != renders || pinned.Server.Requests() != asked {
		t.Errorf("a README cost %d renders and %d requests for the pinned base", app.Renders()-renders, pinned.Server.Requests()-asked)
	}

	web.Commit(remoteBase("moving", "blue"))
	f.Nave("reconcile", app.Name).OK()
	moving.WaitValue("data.colour", "blue")
	web.Commit(remoteBase("moving", "green"))
	f.Nave("wait", app.Name, "--revision", app.Push(harness.Files{"README.md": "The base is green."})).OK()
	moving.WantValue("data.colour", "green")

	asked = loose.Requests()
	app.Push(listing(detour.URL + "/loose.yaml"))
	app.Wait(renderFailed("localhost", "--allow-remote-host"))
	if n := loose.Requests() - asked; n > 0 {
		t.Errorf("the host that is not allowed had %d requests", n)
	}
	wantKept()
}

// smallChart has one ConfigMap, named after the chart.
func smallChart(name, version, extra string) harness.Files {
	return harness.Files{
		"Chart.yaml":       fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", name, version, extra),
		"values.yaml":      "colour: red\n",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\ndata:\n  seen: {{ .Chart.Version }} {{ .Values.colour }}\n",
	}
}

func TestChartsAreDeliveredFromRepositoriesAndRegistries(t *testing.T) {
	type server interface {
		Publish(harness.Files) ([]byte, error)
		URL() string
		Host() string
		CA() []byte
		Downloads() int
		Close()
	}
	t.Parallel()
	options := chartserver.Options{TLS: true, Username: "reader", Password: "sesame"}
	for kind, start := range map[string]func() server{
		"HTTP": func() server { return chartserver.StartRepository(options) },
		"OCI":  func() server { return chartserver.StartRegistry(options) },
	} {
		t.Run(kind, func(t *testing.T) {
			f, charts := harness.Shared(t), start()
			defer charts.Close()
			f.Expose("https://" + charts.Host())
			for _, chart := range []harness.Files{smallChart("shop", "1.0.0", ""), smallChart("shop", "1.1.0", ""), smallChart("cache", "2.3.0", "")} {
				if _, err := charts.Publish(chart); err != nil {
					t.Fatal(err)
				}
			}
			login := func(password string) map[string]string {
				return map[string]string{"username": "reader", "password": password, "ca.crt": string(charts.CA())}
			}
			files := harness.Files{
				"envs/values.yaml":              "colour: green\n",
				"kustomized/kustomization.yaml": fmt.Sprintf("helmCharts: [{name: shop, version: 1.0.0, repo: %q, valuesInline: {colour: blue}}]", charts.URL()),
			}
			for name, content := range smallChart("own", "0.1.0", fmt.Sprintf("dependencies: [{name: cache, version: ^2, repository: %q}]", charts.URL())) {
				files["own/"+name] = content
			}
			source, dev, prod := f.NewSource(files), f.Spokes[0], f.Spokes[1]

			named := source.NewApp(harness.Path("envs"), harness.Only(dev, prod), func(s *v1alpha1.Sync) {
				s.Spec.Helm = &v1alpha1.Helm{ValuesFiles: []string{"values.yaml"}, Chart: &v1alpha1.HelmChart{
					URL: charts.URL(), Name: "shop", Version: "1.0.0", SecretRef: new(newSecretRef(f, login("sesame"))),
				}}
				s.Spec.Overrides = []v1alpha1.Override{{
					ClusterSelector: harness.Selector("env", "dev"),
					Customization:   v1alpha1.Customization{Helm: &v1alpha1.Helm{Chart: &v1alpha1.HelmChart{Version: "1.1.0"}}},
				}}
			})
			own := source.NewApp(harness.Path("own"), harness.Only(dev), opening(f, charts.URL(), login("sesame")))
			kustomized := source.NewApp(harness.Path("kustomized"), harness.Only(dev), opening(f, charts.URL(), login("sesame")))
			for _, app := range []*harness.App{named, own, kustomized} {
				app.WaitReady()
			}
			named.Object(dev, "ConfigMap", "shop").WantValue("data.seen", "1.1.0 green")
			named.Object(prod, "ConfigMap", "shop").WantValue("data.seen", "1.0.0 green")
			own.Object(dev, "ConfigMap", "cache").WantValue("data.seen", "2.3.0 red")
			kustomized.Object(dev, "ConfigMap", "shop").WantValue("data.seen", "1.0.0 blue")
			if n := charts.Downloads(); n != 3 {
				t.Errorf("three archives took %d downloads", n)
			}

			// What is cached is not for those who lack the password.
			stranger := source.NewApp(harness.Path("kustomized"), harness.Only(dev), opening(f, charts.URL(), login("wrong")))
			stranger.Wait(renderFailed("kustomized/kustomization.yaml:1", "401"))

			named.Edit(func(s *v1alpha1.Sync) { s.Spec.Helm.Chart.Version = "9.0.0" })
			named.Wait(renderFailed("shop", "9.0.0"))
			named.Object(prod, "ConfigMap", "shop").WantValue("data.seen", "1.0.0 green")
		})
	}
}

func TestASiblingWhoseChartIsWithdrawnHoldsAPruneOnlyOnceItsFilesChange(t *testing.T) {
	f, charts := harness.Exclusive(t), chartserver.StartRepository(chartserver.Options{})
	defer charts.Close()
	f.Expose(charts.URL())
	if _, err := charts.Publish(smallChart("shop", "1.0.0", "")); err != nil {
		t.Fatal(err)
	}
	spoke := f.Spokes[0]
	files := andFiles(mapFiles("maps/a", "maps/b", "maps/c", "maps/d"), harness.Files{"shop/values.yaml": "colour: green\n"})
	maps := previewable(t, f, files).NewApp(harness.Only(spoke), harness.Path("maps"))
	shop := maps.Source.NewApp(harness.Only(spoke), harness.Path("shop"), func(s *v1alpha1.Sync) {
		s.Spec.Helm = &v1alpha1.Helm{Chart: &v1alpha1.HelmChart{URL: charts.URL(), Name: "shop", Version: "1.0.0"}, ValuesFiles: []string{"values.yaml"}}
	})
	maps.WaitReady()
	shop.WaitReady()

	charts.Put("/index.yaml", []byte("apiVersion: v1\nentries: {}\n"))
	f.Controller.Restart()
	shop.Wait(renderFailed("shop"))
	maps.Source.Draft(nil, "maps/a.yaml")
	maps.Source.Nave("diff", "--allow-remote-host", charts.Host()).Exits(2, "no such chart", "/a, deleted")
	maps.Push(nil)
	maps.WaitReady()
	mapsOn(maps, spoke, "a").WantAbsent()

	maps.Push(harness.Files{"shop/values.yaml": "colour: blue\n"}, "maps/b.yaml")
	maps.Wait(pruneHeld(shop.Name, "cannot be rendered"))
}
