//go:build servers && browser

package servers

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/browser"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

const (
	password       = "open-sesame-1"
	consoleAccount = "system:serviceaccount:nave-system:nave-ui"
)

// A sharedConsole is the Deployment that `nave install --ui` makes, run as its account, with Gitea as its provider.
type sharedConsole struct {
	t     *testing.T
	f     *harness.Fleet
	gitea *gitea
	url   string
}

func startSharedConsole(t *testing.T, f *harness.Fleet) sharedConsole {
	t.Helper()
	files := newServer(t)
	c := sharedConsole{t, f, startGitea(t), "http://" + files.address}
	var app struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	c.gitea.call(http.MethodPost, "/user/applications/oauth2", `{"name": "Nave", "confidential_client": true, "redirect_uris": ["`+c.url+`/callback"]}`, &app)
	files.write("clientSecret", []byte(app.Secret+"\n"))
	files.write("ca.crt", c.gitea.ca)
	f.Nave("install", "--ui", c.url, "--oidc-issuer", c.gitea.url(), "--oidc-client-id", app.ID).OK(c.url + "/callback")

	var deployment appsv1.Deployment
	check(t, f.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: harness.Namespace, Name: "nave-ui"}, &deployment))
	kubeconfig := must(clientcmd.Load(f.Hub.Kubeconfig()))(t)
	for user := range kubeconfig.AuthInfos {
		token := f.Hub.Kubectl("create", "token", deployment.Spec.Template.Spec.ServiceAccountName, "-n", harness.Namespace).OK().Stdout
		kubeconfig.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)}
	}
	check(t, clientcmd.WriteToFile(*kubeconfig, files.path("kubeconfig")))
	args := slices.Concat(deployment.Spec.Template.Spec.Containers[0].Args, []string{"--address=" + files.address, "--oidc-secret-dir=" + files.dir})
	process := must(local.StartProcess(harness.Binary(t), args, []string{"KUBECONFIG=" + files.path("kubeconfig")}, filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(process.Kill)
	f.Eventually(func() error {
		if check(t, process.Err()); !strings.Contains(process.Tail(), "Serving") {
			return fmt.Errorf("the console says: %s", process.Tail())
		}
		return nil
	})
	return c
}

// signIn makes a user of Gitea in an organization, and returns a browser that has signed in as that user on its way to a page.
func (c sharedConsole) signIn(name, organization, path string) *browser.Tab {
	c.t.Helper()
	c.gitea.call(http.MethodPost, "/admin/users", fmt.Sprintf(`{"username": %q, "email": "%[1]s@example.com", "password": %q, "must_change_password": false}`, name, password), nil)
	c.gitea.call(http.MethodPost, "/admin/users/"+name+"/orgs", `{"username": "`+organization+`"}`, nil)
	tab := browser.Start(c.t, c.gitea.url())
	tab.ExpectFailedLoads()
	tab.Open(c.url + path)
	tab.WaitTrue(`document.querySelector("#user_name")`)
	tab.Run(fmt.Sprintf(`user_name.value = %q; password.value = %q; password.form.submit()`, name, password))
	tab.Click("#authorize-app")
	tab.WaitText("#person", "oidc:"+name+"@example.com")
	return tab
}

// withSessionOf returns a client that has the cookie of a browser, and runs no script.
func (c sharedConsole) withSessionOf(tab *browser.Tab) harness.Console {
	jar := must(cookiejar.New(nil))(c.t)
	jar.SetCookies(must(url.Parse(c.url))(c.t), []*http.Cookie{{Name: "nave-session", Value: tab.Cookie("nave-session")}})
	return harness.Console{URL: c.url, T: c.t, Client: &http.Client{Jar: jar, Transport: c.gitea.client.Transport}}
}

func (c sharedConsole) grant(group, role, namespace string) harness.Object {
	named, ref := metav1.ObjectMeta{Namespace: namespace, Name: group}, rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	subjects := []rbacv1.Subject{{Kind: "Group", Name: "oidc:" + group}}
	if namespace == "" {
		c.f.Hub.Create(&rbacv1.ClusterRoleBinding{ObjectMeta: named, RoleRef: ref, Subjects: subjects})
		return c.f.Hub.Object("ClusterRoleBinding", "", group)
	}
	c.f.Hub.Create(&rbacv1.RoleBinding{ObjectMeta: named, RoleRef: ref, Subjects: subjects})
	return c.f.Hub.Object("RoleBinding", namespace, group)
}

// tenantApp delivers a ConfigMap for a new tenant, whose account may do anything in its namespace.
func tenantApp(f *harness.Fleet, name string) *harness.App {
	named := metav1.ObjectMeta{Name: name}
	f.Hub.Create(&corev1.Namespace{ObjectMeta: named})
	f.Spokes[0].Create(&corev1.Namespace{ObjectMeta: named})
	f.Spokes[0].Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name, Name: "deployer"}},
	})
	f.Hub.Create(&v1alpha1.Tenant{ObjectMeta: named, Spec: v1alpha1.TenantSpec{
		ServiceAccount: v1alpha1.ServiceAccountRef{Namespace: name, Name: "deployer"}, AllowedHosts: []string{"127.0.0.1"},
	}})
	source := f.NewRepo(gitserver.Options{}, colour(name+"-red"))
	source.Namespace = name
	app := source.Register().NewApp(func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = name })
	app.WaitReady()
	return app
}

// openStream returns the lines of a page's stream, after its first rendering.
func openStream(t *testing.T, as harness.Console) *bufio.Scanner {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, as.URL, nil))(t)
	request.Header.Set("Accept", "text/event-stream")
	response, err := as.Client.Do(request)
	check(t, err)
	t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && lines.Text() != "" {
		continue
	}
	return lines
}

func TestUIIsSharedAndEachPersonHasOnlyTheirOwnRights(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1})
	ours, theirs := tenantApp(f, "apples"), tenantApp(f, "pears")
	ourPath, theirPath := "/syncs/"+ours.Key().String(), "/syncs/"+theirs.Key().String()
	c := startSharedConsole(t, f)

	t.Log("A link leads through the provider to its page, which shows nothing until RBAC allows it.")
	tab := c.signIn("member", "orchard", ourPath)
	tab.WaitText("main", "no Sync that you may read", "oidc:orchard")
	binding := c.grant("orchard", "nave-tenant", "apples")
	tab.WaitText("h1", ours.Name)
	member := c.withSessionOf(tab)

	t.Log("One tenant cannot see another.")
	member.Wait("/", ours.Name).Without("pears", theirs.Name)
	for _, page := range []string{"", "/history", "/releases/1", "/difference", "/actions/pause", "/clusters/spoke-1", "/clusters/spoke-1/objects"} {
		member.Do(http.MethodGet, theirPath+page, nil, nil).Want(http.StatusNotFound)
	}
	member.Do(http.MethodPost, theirPath+"/actions/pause", nil, nil).Want(http.StatusNotFound)
	member.Wait(ourPath+"/clusters/spoke-1/object?kind=ConfigMap&name=settings&namespace=apples", "apples-red")
	member.Wait(ourPath+"/clusters/spoke-1/object?kind=ConfigMap&name=settings&namespace=pears", "forbidden").Without("pears-red")

	t.Log("A viewer sees all, and cannot act.")
	c.grant("auditors", "nave-view", "")
	viewer := c.withSessionOf(c.signIn("viewer", "auditors", "/"))
	viewer.Wait("/", ours.Name, theirs.Name)
	pause := member.Wait(ourPath+"/actions/pause", "Stop delivery")
	viewer.Do(http.MethodPost, ourPath+"/actions/pause", pause.Form(), nil).Want(http.StatusForbidden, "you may not do this")

	t.Log("A foreign page cannot post, though the browser sends the cookie: Gitea has the same host.")
	tab.Open(c.gitea.url() + "/api/healthz")
	tab.Run(fmt.Sprintf(`{ const form = document.body.appendChild(document.createElement("form"));
		Object.assign(form, {method: "post", action: %q, innerHTML: '<input name="shown" value=%q>'}).submit() }`, pause.URL, pause.Form().Get("shown")))
	tab.WaitText("body", "cross-origin request")
	ours.WaitInterventions(0)

	tab.Open(c.url + ourPath)
	tab.Click(`#actions a[href$="pause"]`)
	tab.Click("#confirm button")
	tab.WaitText("#history", "Suspended oidc:member@example.com")
	tab.Click(`#actions a[href$="resume"]`)
	tab.Click("#confirm button")
	tab.WaitText("#history", "Resumed oidc:member@example.com")

	t.Log("Fifty open pages add no watch.")
	var stream *bufio.Scanner
	for range 50 {
		stream = openStream(t, member)
	}
	if lists := f.Hub.RequestsBy(consoleAccount).Verb("watch"); len(lists) != 8 {
		t.Errorf("want one watch of each of eight kinds, got:%s", lists)
	}

	t.Log("A right that is taken away empties the open page, and an ended session stops its streams.")
	binding.Delete()
	tab.WaitText("main", "no Sync that you may read")
	member.Do(http.MethodPost, "/sign-out", nil, nil).Want(http.StatusOK, "You are signed out")
	tab.WaitText("main", "You are signed out")
	var rest []string
	for stream.Scan() {
		rest = append(rest, stream.Text())
	}
	if !slices.ContainsFunc(rest, func(line string) bool { return strings.Contains(line, "You are signed out") }) {
		t.Errorf("the stream ended with %q", rest)
	}
	c.withSessionOf(tab).Do(http.MethodPost, ourPath+"/actions/pause", pause.Form(), nil).Want(http.StatusUnauthorized)
}
