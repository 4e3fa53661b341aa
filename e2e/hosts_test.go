package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/e2e/local/forgeserver"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// hostOf returns a URL's host and port. The port is what tells a test's servers apart.
func hostOf(t *testing.T, address string) string {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u.Host
}

// unflagged gives a server a name that the shared fleet's --allow-remote-host lacks.
func unflagged(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

// reach replaces the Tenant's allowedHosts with the hosts of some URLs.
func (team tenant) reach(t *testing.T, addresses ...string) {
	t.Helper()
	var hosts []string
	for _, address := range addresses {
		hosts = append(hosts, hostOf(t, address))
	}
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"allowedHosts": hosts}})
	if err != nil {
		t.Fatal(err)
	}
	team.f.Hub.Object("Tenant", "", team.name).Patch(harness.Manager, string(patch))
}

// confine is reach, and returns once the controller refuses the other ports of loopback.
func (team tenant) confine(t *testing.T, addresses ...string) {
	t.Helper()
	team.reach(t, addresses...)
	team.repo(colour("red")).Register().Wait(notPermitted("spec.allowedHosts of Tenant " + team.name))
}

// countingServer is a web server that counts its connections.
type countingServer struct {
	*httptest.Server
	connections atomic.Int32
}

func startCounting(t *testing.T, f *harness.Fleet, handler http.Handler) *countingServer {
	t.Helper()
	s := &countingServer{Server: httptest.NewUnstartedServer(handler)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	f.Expose(s.URL)
	return s
}

func (s *countingServer) wantUntouched(t *testing.T) {
	t.Helper()
	if n := s.connections.Load(); n > 0 {
		t.Errorf("%s had %d connections, want none", s.URL, n)
	}
}

func redirectingTo(base string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, base+r.URL.RequestURI(), http.StatusFound)
	})
}

func notPermitted(words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonNotPermitted, words...)
}

func TestASourceIsFetchedOnlyWhileItsTenantAllowsTheHost(t *testing.T) {
	f := harness.Shared(t)
	team := tenant{f, f.NewName(), f.Spokes[0]}
	for _, c := range []*harness.Cluster{f.Hub, team.spoke} {
		c.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.name}})
	}
	team.allowIn(team.name)
	source := f.NewRepo(gitserver.Options{Username: "git", Password: "hunter2"}, colour("red"))
	source.Namespace = team.name
	host := hostOf(t, source.Repo.URL())
	wantRequests := func(want int) {
		t.Helper()
		source.Fetch()
		if got := source.Server.Requests(); got != want {
			t.Fatalf("the server has had %d requests, want %d", got, want)
		}
	}

	source.Register(source.Credentials(map[string]string{"username": "git", "password": "hunter2"}))
	wantRequests(0)
	source.Wait(notPermitted(host, "no Tenant", "spec.allowedHosts"))

	f.Hub.Create(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: team.name}, Spec: v1alpha1.TenantSpec{
		ClusterSelector: harness.Selector("name", team.spoke.Name),
		ServiceAccount:  v1alpha1.ServiceAccountRef{Namespace: team.name, Name: "deployer"},
	}})
	refused := notPermitted(host, "spec.allowedHosts of Tenant "+team.name)
	source.Wait(refused)
	wantRequests(0)

	team.reach(t, source.Repo.URL())
	app := source.NewApp(team.home)
	app.WaitReady()
	wantKept := harness.Objects{app.Object(team.spoke, "ConfigMap", "settings")}.Remember()

	team.reach(t)
	source.Wait(refused)
	wantRequests(source.Server.Requests())
	// The commit that the controller had in memory serves no new Sync.
	source.Revision = ""
	late := source.NewApp(team.home)
	late.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSourceNotReady, host))
	if bundles := late.Bundles(); len(bundles) > 0 {
		t.Errorf("the Sync has %d Bundles, want none", len(bundles))
	}
	settings := app.Object(team.spoke, "ConfigMap", "settings")
	settings.Patch("kubectl-edit", "data: {colour: green}")
	settings.WaitValue("data.colour", "red")
	wantKept()
}

func TestATenantsSourceLeadsToNoOtherHost(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other := startCounting(t, f, http.NotFoundHandler())
	redirector := startCounting(t, f, redirectingTo(other.URL))
	home := team.repo(colour("red"))
	home.Link("library", other.URL+"/library.git", strings.Repeat("1", 40))
	home.Commit(nil)
	team.confine(t, home.Repo.URL(), redirector.URL)
	secret := func(data map[string]string) *v1alpha1.LocalRef {
		_, ref := home.Secret(data)
		return ref
	}
	proxy := secret(map[string]string{"address": other.URL})
	app := secret(map[string]string{
		"githubAppID": "1", "githubAppInstallationID": "2", "githubAppPrivateKey": "key", "githubAppBaseURL": other.URL,
	})

	for way, change := range map[string]func(*v1alpha1.GitSourceSpec){
		"its URL":       func(s *v1alpha1.GitSourceSpec) { s.URL = other.URL + "/repo.git" },
		"SSH":           func(s *v1alpha1.GitSourceSpec) { s.URL = "ssh://git@" + hostOf(t, other.URL) + "/repo.git" },
		"a redirect":    func(s *v1alpha1.GitSourceSpec) { s.URL = redirector.URL + "/repo.git" },
		"a submodule":   func(s *v1alpha1.GitSourceSpec) { s.Submodules = true },
		"a proxy":       func(s *v1alpha1.GitSourceSpec) { s.ProxySecretRef = proxy },
		"an App's host": func(s *v1alpha1.GitSourceSpec) { s.SecretRef = app },
	} {
		t.Log("By way of", way)
		source := *home
		source.Name = f.NewName()
		source.Register(func(s *v1alpha1.GitSource) { change(&s.Spec) }).Fetch()
		other.wantUntouched(t)
		source.Wait(notPermitted(hostOf(t, other.URL), "spec.allowedHosts"))
	}
}

func TestASubmoduleOnAnotherHostNeedsTheFlag(t *testing.T) {
	f := harness.Shared(t)
	other := startCounting(t, f, http.NotFoundHandler())
	source := f.NewRepo(gitserver.Options{}, colour("red"))
	source.Link("library", unflagged(other.URL)+"/library.git", strings.Repeat("1", 40))
	source.Commit(nil)
	source.Register(func(s *v1alpha1.GitSource) { s.Spec.Submodules = true }).Fetch()
	other.wantUntouched(t)
	source.Wait(notPermitted("submodule library", "localhost", "--allow-remote-host"))
}

func TestATenantsCommitStatusesGoOnlyToAnAllowedHost(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	api := &forgeserver.API{Project: "repo", Token: "right-token"}
	server := startCounting(t, f, api.Middleware(http.NotFoundHandler()))
	source := team.repo(colour("red"))
	team.confine(t, source.Repo.URL())
	_, token := source.Secret(map[string]string{"token": api.Token})
	app := source.Register(func(s *v1alpha1.GitSource) {
		s.Spec.CommitStatus = &v1alpha1.CommitStatus{Provider: "gitlab", APIURL: server.URL + "/api/v4", SecretRef: token}
	}).NewApp(team.home)
	app.WaitReady()
	server.wantUntouched(t)
	app.WaitEvent(v1alpha1.ReasonCommitStatusFailed, hostOf(t, server.URL), "spec.allowedHosts")

	team.reach(t, source.Repo.URL(), server.URL)
	reported{app, t, f, api}.waitStatus(source.Revision, "success", "1/1 cluster ready")
}

func TestATenantsRemoteInputsNeedBothItsHostsAndTheFlag(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	store := startCounting(t, f, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, manifest.ConfigMap("loose", "colour", "red"))
	}))
	front := startCounting(t, f, redirectingTo(store.URL))
	listing := func(server string) harness.Files {
		return harness.Files{"kustomization.yaml": manifest.Kustomization(server + "/loose.yaml")}
	}
	// This puts the file in the controller's cache.
	f.NewApp(listing(front.URL), harness.Only(team.spoke)).WaitReady()
	source := team.repo(listing(front.URL))
	team.reach(t, source.Repo.URL())
	app := source.Register().NewApp(team.home)
	app.Wait(renderFailed(hostOf(t, front.URL), "spec.allowedHosts"))

	team.reach(t, source.Repo.URL(), front.URL)
	app.Wait(renderFailed(hostOf(t, store.URL), "spec.allowedHosts"))
	team.reach(t, source.Repo.URL(), front.URL, store.URL)
	app.WaitReady()
	wantKept := harness.Objects{app.Object(team.spoke, "ConfigMap", "loose")}.Remember()
	team.reach(t, source.Repo.URL(), front.URL)
	app.Wait(renderFailed(hostOf(t, store.URL), "spec.allowedHosts"))

	team.reach(t, source.Repo.URL(), unflagged(store.URL))
	app.Push(listing(unflagged(store.URL)))
	app.Wait(renderFailed("localhost", "--allow-remote-host"))
	wantKept()
}

func TestAChartThatASyncNamesNeedsNoFlag(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	charts := chartserver.StartRepository(chartserver.Options{})
	defer charts.Close()
	f.Expose(charts.URL())
	if _, err := charts.Publish(smallChart("shop", "1.0.0", "")); err != nil {
		t.Fatal(err)
	}
	address := unflagged(charts.URL())
	front := unflagged(startCounting(t, f, redirectingTo(address)).URL)
	naming := func(s *v1alpha1.Sync) {
		s.Spec.Helm = &v1alpha1.Helm{Chart: &v1alpha1.HelmChart{URL: front, Name: "shop", Version: "1.0.0"}}
	}
	f.NewApp(colour("red"), harness.Only(team.spoke), naming).WaitReady()

	source := team.repo(colour("red"))
	team.reach(t, source.Repo.URL(), front)
	app := source.Register().NewApp(team.home, naming)
	app.Wait(renderFailed(hostOf(t, address), "spec.allowedHosts"))
	team.reach(t, source.Repo.URL(), front, address)
	app.WaitReady()

	inRepository := harness.Files{"kustomization.yaml": fmt.Sprintf("helmCharts: [{name: shop, version: 1.0.0, repo: %q}]", front)}
	f.NewApp(inRepository, harness.Only(team.spoke)).Wait(renderFailed("localhost", "--allow-remote-host"))
}
