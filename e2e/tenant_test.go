package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// tenant has a namespace of one name on the hub and on the first spoke. It may
// reach that spoke alone, use ConfigMaps in that namespace, and fetch from loopback.
type tenant struct {
	f     *harness.Fleet
	name  string
	spoke *harness.Cluster
}

func newTenant(f *harness.Fleet) tenant {
	team := tenant{f, f.NewName(), f.Spokes[0]}
	for _, c := range []*harness.Cluster{f.Hub, team.spoke} {
		c.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.name}})
	}
	team.allowIn(team.name)
	team.admit()
	return team
}

func (team tenant) admit() {
	team.f.Hub.Create(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: team.name}, Spec: v1alpha1.TenantSpec{
		ClusterSelector: harness.Selector("name", team.spoke.Name),
		ServiceAccount:  v1alpha1.ServiceAccountRef{Namespace: team.name, Name: "deployer"},
		AllowedHosts:    []string{"127.0.0.1"},
	}})
}

func (team tenant) allowIn(namespace string) {
	named := metav1.ObjectMeta{Namespace: namespace, Name: team.name}
	team.spoke.Create(&rbacv1.Role{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get", "create", "patch", "delete"}},
	}})
	team.spoke.Create(&rbacv1.RoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: team.name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: team.name, Name: "deployer"}},
	})
}

// waitAllowed waits until the spoke's authorizer, which reads from a cache, knows the tenant's role.
func (team tenant) waitAllowed() {
	waitAnswers(team.f, team.spoke, team.user(), team.name, map[string]string{"patch configmaps": "yes"})
}

func (team tenant) user() string { return "system:serviceaccount:" + team.name + ":deployer" }

// repo is a repository whose GitSource, once registered, is the tenant's.
func (team tenant) repo(files harness.Files) *harness.Source {
	source := team.f.NewRepo(gitserver.Options{}, files)
	source.Namespace = team.name
	return source
}

func (team tenant) home(s *v1alpha1.Sync) { s.Spec.TargetNamespace = team.name }

// newApp selects every cluster, and delivers into the tenant's namespace.
func (team tenant) newApp(files harness.Files, changes ...func(*v1alpha1.Sync)) *harness.App {
	return team.repo(files).Register().NewApp(append([]func(*v1alpha1.Sync){team.home}, changes...)...)
}

// neighbour is an app of Nave's own namespace, on the tenant's spoke.
func (team tenant) neighbour() (_ *harness.App, wantUntouched func()) {
	app := team.f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("private", "owner", "platform")}, harness.Only(team.spoke))
	app.WaitReady()
	private := app.Object(team.spoke, "ConfigMap", "private")
	version := private.Value("metadata.resourceVersion")
	return app, func() { private.WantValue("metadata.resourceVersion", version) }
}

func tenantMap(namespace, name string) string {
	return manifest.In(namespace, manifest.ConfigMap(name, "owner", "tenant"))
}

func TestATenantActsAsItsAccountOnItsClustersAlone(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	since := f.Mark()
	app := team.newApp(harness.Files{"a.yaml": tenantMap(team.name, "a"), "b.yaml": tenantMap(team.name, "b")})
	if sync := app.WaitReady(); sync.Status.Clusters.Total != 1 {
		t.Errorf("the counts are %+v, want one cluster", sync.Status.Clusters)
	}
	a := app.Object(team.spoke, "ConfigMap", "a")
	a.Patch("kubectl-edit", "data: {owner: nobody, extra: field}")
	a.WaitValue("data", `{"owner":"tenant"}`)
	app.Push(nil, "b.yaml")
	app.Object(team.spoke, "ConfigMap", "b").WaitGone()
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.DeletionPolicy = v1alpha1.DeletionOrphan })
	app.Delete()
	app.WaitGone()
	a.WantValue(`metadata.labels.nave\.dev/hub`, "")

	// What a deletion would take along is looked up with the cluster's own credentials.
	made := since().In(team.name).Where(func(r harness.Request) bool { return r.Verb != "list" || r.Resource != "persistentvolumeclaims" })
	made.Where(func(r harness.Request) bool { return r.Impersonated != team.user() || r.Cluster != team.spoke.Name }).WantNone(t)
	for _, verb := range []string{"get", "patch", "delete"} {
		if len(made.Verb(verb)) == 0 {
			t.Errorf("no %s is among the requests:%s", verb, made)
		}
	}
}

func TestATenantDeliversNothingThatItsAccountMayNot(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	team.waitAllowed()
	other, wantUntouched := team.neighbour()
	fresh := f.NewName()
	app := team.newApp(harness.Files{"all.yaml": manifest.Join(
		tenantMap(team.name, "allowed"), tenantMap(other.Namespace, "private"), tenantMap(other.Namespace, "new"),
		tenantMap(harness.Namespace, fresh), manifest.In(team.name, manifest.Secret("kind", "a", "b")), manifest.Namespace(fresh),
	)}, harness.AsWritten)
	target := app.Target(team.spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonApplyFailed, "forbidden", team.user()))
	if len(target.Status.Errors) != 5 {
		t.Errorf("the errors are %v, want five", target.Status.Errors)
	}
	creating := team.newApp(harness.Files{"a.yaml": manifest.ConfigMap("a")}, func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = fresh })
	creating.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonApplyFailed, "forbidden"))

	team.spoke.Object("ConfigMap", team.name, "allowed").Get()
	harness.Objects{
		other.Object(team.spoke, "ConfigMap", "new"), team.spoke.Object("ConfigMap", harness.Namespace, fresh),
		team.spoke.Object("Secret", team.name, "kind"), team.spoke.Object("Namespace", "", fresh),
	}.WantAbsent()
	app.Remove()
	app.WaitGone()
	wantUntouched()
}

func TestATenantLearnsNothingOfObjectsThatItMayNotTouch(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	team.waitAllowed()
	other := f.NewApp(harness.Files{"a.yaml": manifest.Join(manifest.ConfigMap("x-owned"), manifest.ConfigMap("x-dying"))}, harness.Only(team.spoke))
	other.WaitReady()
	team.spoke.Apply(manifest.In(other.Namespace, manifest.ConfigMap("x-unmanaged")))
	dying := other.Object(team.spoke, "ConfigMap", "x-dying")
	dying.Patch(harness.Manager, "metadata: {finalizers: [example.com/private]}")
	t.Cleanup(func() { dying.Patch(harness.Manager, "metadata: {finalizers: null}") })
	dying.Delete()
	other.Wait(harness.Not(v1alpha1.ConditionReady))

	names := []string{"x-absent", "x-dying", "x-owned", "x-unmanaged"}
	files := harness.Files{"own.yaml": tenantMap(team.name, "own")}
	for _, name := range names {
		files["theirs/"+name+".yaml"] = tenantMap(other.Namespace, name)
	}
	app := team.newApp(files, harness.AsWritten)
	app.Target(team.spoke).Wait(harness.Not(v1alpha1.ConditionSynced))
	app.Settle()
	status := app.Target(team.spoke).Get().Status
	answers := map[string]int{}
	for _, e := range status.Errors {
		answers[strings.ReplaceAll(e.Message, e.Object.Name, "NAME")]++
	}
	if len(answers) != 1 || len(status.Errors) != len(names) || len(status.Unhealthy)+len(status.Protected)+len(status.Drift) > 0 {
		t.Errorf("the status tells the objects apart: %+v", status)
	}

	// Nor does withdrawing them: there is nothing to hold, prune or release.
	app.Push(nil, "theirs")
	app.WaitReady()
	for _, event := range app.Events() {
		if strings.Contains(event.Message, "x-") && !strings.Contains(event.Message, "forbidden") {
			t.Errorf("an Event says: %s", event.Message)
		}
	}
}

func TestATenantCannotUseTheSourceOrSecretOfAnotherNamespace(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	private := f.NewRepo(gitserver.Options{Username: "git", Password: "hunter2"}, harness.Files{"a.yaml": manifest.ConfigMap("a")})
	credentials := private.Credentials(map[string]string{"username": "git", "password": "hunter2"})
	private.Register(credentials).Wait(harness.Ready)

	borrowed := *private
	borrowed.Namespace, borrowed.Revision = team.name, ""
	app := borrowed.NewApp(team.home)
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSourceNotReady, "does not exist"))
	borrowed.Register(credentials).Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSecretUnavailable))
	borrowed.Edit(func(s *v1alpha1.GitSource) { s.Spec.SecretRef = nil })
	borrowed.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonAuthFailed))
	app.Settle()
	if sync := app.Get(); sync.Status.Revision != "" || len(app.Bundles()) > 0 {
		t.Errorf("the tenant got the commit: %+v", sync.Status)
	}
}

func TestWithoutItsTenantANamespaceReachesNothingAndLosesNothing(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	app := team.newApp(harness.Files{"a.yaml": tenantMap(team.name, "a")}, func(s *v1alpha1.Sync) { s.Spec.Unselect.Grace = &metav1.Duration{} })
	app.WaitReady()
	wantKept := harness.Objects{app.Object(team.spoke, "ConfigMap", "a")}.Remember()
	registration := f.Hub.Object("Tenant", "", team.name)
	waitNoTargets := func() {
		f.Eventually(func() error {
			if targets := app.Targets(); len(targets) > 0 {
				return fmt.Errorf("%s remains", targets[0].Name)
			}
			return nil
		})
	}
	since := f.Mark()

	registration.Patch(harness.Manager, "spec: {clusterSelector: {matchLabels: {name: none}}}")
	waitNoTargets()
	registration.Patch(harness.Manager, "spec: {clusterSelector: {matchLabels: {name: "+team.spoke.Name+"}}}")
	app.Target(team.spoke).Wait(harness.Ready)

	registration.Delete()
	waitNoTargets()
	// The commit is not even fetched, so the Sync stays at the one before.
	delivered := app.Source.Revision
	app.Push(harness.Files{"b.yaml": tenantMap(team.name, "b")})
	app.Source.Revision = delivered
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonNotPermitted, "needs a Tenant"))
	app.Settle()
	since().In(team.name).Writes().WantNone(t)

	team.admit()
	app.Object(team.spoke, "ConfigMap", "b").WaitExists()
	registration.Delete()
	waitNoTargets()
	app.Delete()
	app.WaitGone()
	wantKept()
}

func TestTheRolesForPeopleExcludeWhatOnlyNaveMayUse(t *testing.T) {
	f := harness.Shared(t)
	name := f.NewName()
	f.Hub.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	for role, answers := range map[string]map[string]string{
		"nave-view": {"list syncs": "yes", "get bundles": "no", "create interventions": "no"},
		"nave-edit": {
			"create syncs": "yes", "delete gitsources": "yes", "create interventions": "yes", "watch synctargets": "yes",
			"get bundles": "no", "create synctargets": "no", "get secrets": "no", "patch syncs --subresource=status": "no",
		},
		"nave-tenant": {
			"create syncs": "yes", "create interventions": "yes", "watch synctargets": "yes",
			"get bundles": "no", "create synctargets": "no", "patch syncreleases": "no", "patch syncs --subresource=status": "no",
		},
	} {
		f.Hub.Create(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: "User", Name: role}},
		})
		waitAnswers(f, f.Hub, role, name, answers)
	}
}
